//! When Redis itself is the problem.

use crate::support::*;

#[test]
#[ignore = "needs redis-server"]
fn without_redis_each_is_a_plain_local_breaker_and_then_rejoins() {
    type Act = fn(&mut Redis);
    let troubles: [(Act, Act); 2] = [
        (Redis::kill, Redis::restart),
        (|redis| redis.signal("STOP"), |redis| redis.signal("CONT")),
    ];
    for (break_it, mend_it) in troubles {
        let mut redis = Redis::start();
        let (voters, follower) = (redis.instances(2, "open_for=300ms"), redis.instances(1, ""));
        tell(&voters, "traffic fail");
        come_to_be(&follower, "open");

        break_it(&mut redis);
        all_say(&follower, "events", "closed: lost the fleet, and deciding alone");
        all_say(&voters, "events", "lost the fleet, and deciding alone");
        throughout("each waits only its own time", || {
            voters.iter().all(|it| it.number("wait") <= 300)
        });

        mend_it(&mut redis);
        all_say(&follower, "events", "closed: joined the fleet");
        eventually("they take turns again", || voters.iter().any(|it| it.number("wait") > 300));
    }
}

#[test]
#[ignore = "needs redis-server"]
fn a_flush_is_reported_and_made_up_for() {
    let redis = Redis::start();
    let fleet = redis.instances(3, "");
    tell(&fleet[..2], "call fail");
    come_to_be(&fleet, "open");
    redis.run::<()>(&["FLUSHALL"]);
    all_say(&fleet, "events", "lost the fleet");
    come_to_be(&fleet, "open");
}

#[test]
#[ignore = "needs redis-server"]
fn a_few_sick_hosts_are_no_quorum_for_being_the_first_to_report_after_a_flush() {
    let redis = Redis::start();
    let fleet = redis.instances(9, "");
    let (sick, healthy) = fleet.split_at(2);
    redis.run::<()>(&["FLUSHALL"]);
    // Opening has them report at once, ahead of the others.
    tell(sick, "call fail");
    all_say(&fleet, "events", "lost the fleet");
    throughout("the others never open", || {
        healthy.iter().all(|it| !it.ask("events").contains("open"))
    });
}

#[test]
#[ignore = "needs redis-server"]
fn a_listener_that_blocks_freezes_nothing() {
    let mut redis = Redis::start();
    let (fleet, stuck) = (redis.instances(2, ""), redis.instances(1, ""));
    tell(&stuck, "block_listeners");
    tell(&fleet, "call fail");
    eventually("the fleet is down", || redis.is_down());
    for (order, state) in [("order_open", "forced open"), ("order_reset", "closed")] {
        throughout("its listener gets an event to block on", || !are(&fleet, "closed"));
        fleet[0].ask(order);
        come_to_be(&stuck, state);
    }
    redis.kill();
    all_say(&stuck, "status", "Err");
    assert_eq!([stuck[0].ask("call ok"), stuck[0].ask("leave")], ["true", "done"]);
}

#[test]
#[ignore = "needs redis-server"]
fn a_malformed_or_newer_message_is_skipped_and_reported() {
    let redis = Redis::start();
    for message in ["v2 payments", "v1", "\0\u{fffd}"] {
        let fleet = redis.instances(1, "");
        eventually("it is reported", || {
            redis.run::<()>(&["PUBLISH", "breaker:test", message]);
            fleet[0].ask("events").contains("closed: skipped a malformed or newer fleet message")
        });
        assert!(fleet[0].ask("status").starts_with("Ok"));
    }
}

#[test]
#[ignore = "needs redis-server"]
fn malformed_data_leaves_it_alone_until_the_data_is_gone() {
    let redis = Redis::start();
    let fleet = redis.instances(1, "");
    let (record, order) = ("breaker:v1:test:record:payments", "breaker:v1:test:order:payments");
    for damage in
        [&["SET", record, "no hash"][..], &["HSET", order, "version", "5", "command", "dance"]]
    {
        redis.run::<()>(damage);
        all_say(&fleet, "status", "Err");
        assert_eq!(fleet[0].ask("call ok"), "true");
        redis.run::<()>(&["DEL", damage[1]]);
        all_say(&fleet, "status", "Ok");
    }
}

#[test]
#[ignore = "needs redis-server"]
fn a_breaker_with_damaged_keys_neither_spins_nor_holds_up_the_others() {
    let redis = Redis::start();
    redis.run::<()>(&["SET", "breaker:v1:test:record:other 0", "damaged"]);
    let fleet = [(); 3].map(|()| Instance::start(&redis.url(), ""));
    all_say(&fleet, "status", "other 0");
    tell(&fleet[..2], "call fail");
    come_to_be(&fleet, "open");
    assert_eq!(fleet[2].ask("events").matches("joined the fleet").count(), 1);
}
