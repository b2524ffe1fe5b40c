//! An operator's word to the whole fleet.

use crate::support::*;

#[test]
#[ignore = "needs redis-server"]
fn an_order_reaches_everyone_but_a_local_force_wins() {
    let redis = Redis::start();
    let (fleet, stubborn) = (redis.instances(3, ""), redis.instances(1, ""));
    tell(&stubborn, "force_closed");
    tell(&fleet[..2], "call fail");
    come_to_be(&fleet, "open");
    for (order, state) in [
        ("order_reset", "closed"),
        ("order_closed", "forced closed"),
        ("order_open", "forced open"),
    ] {
        assert_eq!(fleet[0].ask(order), "Ok(())");
        come_to_be(&fleet, state);
    }
    come_to_be(&redis.instances(1, ""), "forced open");
    assert_eq!(redis.run::<i64>(&["TTL", "breaker:v1:test:order:payments"]), -1);
    assert!(!stubborn[0].ask("events").contains("open"));

    tell(&stubborn, "reset");
    come_to_be(&stubborn, "forced open");
}

#[test]
#[ignore = "needs redis-server"]
fn a_force_outlasts_a_flush_and_an_outage_and_a_local_reset_lifts_it_meanwhile() {
    let mut redis = Redis::start();
    let fleet = redis.instances(2, "");
    fleet[0].ask("order_open");
    come_to_be(&fleet, "forced open");
    redis.run::<()>(&["FLUSHALL"]);
    come_to_be(&redis.instances(1, ""), "forced open");

    redis.kill();
    all_say(&fleet, "status", "Err");
    assert!(fleet[0].ask("order_reset").starts_with("Err"));
    fleet[0].ask("reset");
    throughout("only the one is lifted", || {
        are(&fleet[..1], "closed") && are(&fleet[1..], "forced open")
    });
    redis.restart();
    come_to_be(&fleet, "forced open");

    redis.kill();
    all_say(&fleet, "status", "Err");
    tell(&fleet, "reset");
    fleet[1].ask("force_closed");
    redis.restart();
    all_say(&fleet, "status", "Ok");
    throughout("nobody puts back a force that all have lifted", || are(&fleet[..1], "closed"));
}

#[test]
#[ignore = "needs redis-server"]
fn an_instance_that_missed_a_reset_does_not_bring_the_force_back() {
    let redis = Redis::start();
    let fleet = redis.instances(2, "");
    fleet[0].ask("order_open");
    come_to_be(&fleet, "forced open");
    fleet[1].signal("STOP");
    fleet[0].ask("order_reset");
    come_to_be(&fleet[..1], "closed");
    redis.run::<()>(&["FLUSHALL"]);
    fleet[1].signal("CONT");
    come_to_be(&fleet, "closed");
    throughout("the reset stands", || are(&fleet, "closed"));
}

#[test]
#[ignore = "needs redis-server"]
fn an_instance_that_rejoins_after_a_reset_is_no_longer_forced() {
    let redis = Redis::start();
    let fleet = redis.instances(2, "");
    fleet[0].ask("order_open");
    come_to_be(&fleet, "forced open");
    fleet[1].ask("leave");
    assert_eq!([fleet[0].ask("order_reset"), fleet[0].ask("state")], ["Ok(())", "closed"]);
    assert!(are(&fleet[1..], "forced open"));
    fleet[1].ask("join");
    come_to_be(&fleet, "closed");
}

/// Releases 0.1 and 0.2 store a standing force just so.
const AS_RELEASED: &str =
    "HSET breaker:v1:test:order:payments version 1767225600000 command force_open";

#[test]
#[ignore = "needs redis-server"]
fn a_force_that_an_earlier_release_stored_holds() {
    let redis = Redis::start();
    redis.say(AS_RELEASED);
    assert!(are(&redis.instances(1, ""), "forced open"));
    assert_eq!(redis.run::<i64>(&["TTL", "breaker:v1:test:order:payments"]), -1);

    // Release 0.2 leaves a reset of the same version beside a timed force.
    redis.say("HSET breaker:v1:test:order:payments version 1767225600001 command reset");
    redis.say(
        "HSET breaker:v1:test:timed:payments version 1767225600001 command force_closed \
         ends 4102444800000",
    );
    assert!(are(&redis.instances(1, ""), "forced closed"));
}

#[test]
#[ignore = "needs redis-server"]
fn a_timed_force_outlasts_a_flush_replaces_a_standing_one_and_ends_by_itself() {
    let redis = Redis::start();
    let standing_command =
        || redis.run::<Option<String>>(&["HGET", "breaker:v1:test:order:payments", "command"]);
    let fleet = redis.instances(2, "");
    assert_eq!(fleet[0].ask("order_open_for 3600000"), "Ok(())");
    come_to_be(&fleet, "forced open");
    redis.say("FLUSHALL");
    come_to_be(&redis.instances(1, ""), "forced open");
    assert_eq!(standing_command(), None);

    fleet[0].ask("order_open");
    fleet[0].ask("order_open_for 1000");
    assert_eq!(standing_command(), None, "the standing force is replaced");
    all_say(&fleet[..1], "events", "closed: the force ran out");
    come_to_be(&fleet, "closed");
    assert!(are(&redis.instances(1, ""), "closed"));
}

#[test]
#[ignore = "needs redis-server"]
fn an_order_that_fails_says_whether_it_may_be_stored() {
    let redis = Redis::start();
    let fleet = redis.instances(1, "");
    redis.say("SET breaker:v1:test:members:payments damaged");
    assert!(fleet[0].ask("order_closed").contains("kind: Unconfirmed"));
    redis.say("DEL breaker:v1:test:members:payments");
    come_to_be(&fleet, "forced closed");

    redis.signal("STOP");
    all_say(&fleet, "status", "no answer in time");
    assert!(fleet[0].ask("order_open").contains("the order was not stored"));
    redis.signal("CONT");
    all_say(&fleet, "status", "Ok");
    throughout("it never takes effect", || are(&fleet, "forced closed"));
}

#[test]
#[ignore = "needs redis-server"]
fn a_timed_force_that_was_reset_does_not_come_back_when_the_reset_expires() {
    let redis = Redis::start();
    let operator = redis.instances(1, "");
    for order in ["order_open_for 600000000", "order_reset"] {
        assert_eq!(operator[0].ask(order), "Ok(())");
    }
    drop(operator);
    redis.say("DEL breaker:v1:test:order:payments");
    assert!(are(&redis.instances(1, ""), "closed"));
}
