//! Who opens, and on whose word.

use crate::support::*;

#[test]
#[ignore = "needs redis-server"]
fn a_quarter_opens_the_rest_and_latecomers_but_fewer_open_only_themselves() {
    let redis = Redis::start();
    let fleet = redis.instances(9, "");
    let strangers = redis.instances(1, "namespace=other");
    tell(&fleet[..2], "call fail");
    throughout("two of nine open only themselves", || {
        are(&fleet[..2], "open") && are(&fleet[2..], "closed")
    });

    tell(&fleet[2..3], "call fail");
    all_say(&fleet[3..], "events", "open: 3 of 9 instances are open");
    let latecomers = redis.instances(4, "");
    throughout("all stay open", || {
        are(&fleet, "open") && are(&latecomers, "open") && are(&strangers, "closed")
    });
    assert_eq!(latecomers[0].ask("call ok"), "false");
}

#[test]
#[ignore = "needs redis-server"]
fn votes_expire_and_following_is_no_vote() {
    let redis = Redis::start();
    let mut fleet = redis.instances(5, "");
    tell(&fleet[..2], "call fail");
    come_to_be(&fleet, "open");
    fleet.remove(0);
    all_say(&fleet[1..], "events", "closed: too few instances are still open");
    assert!(are(&fleet[..1], "open") && are(&fleet[1..], "closed"));
}

#[test]
#[ignore = "needs redis-server"]
fn one_instance_is_never_a_quorum_and_a_shadow_breaker_has_no_vote() {
    let redis = Redis::start();
    let (fleet, shadows) = (redis.instances(2, ""), redis.instances(2, "shadow=true"));
    tell(&shadows, "call fail");
    tell(&fleet[..1], "call fail");
    throughout("the other stays closed", || are(&fleet[1..], "closed"));
}

#[test]
#[ignore = "needs redis-server"]
fn every_key_is_namespaced_versioned_and_expires() {
    let redis = Redis::start();
    let fleet = redis.instances(2, "open_for=200ms");
    assert_eq!(fleet[0].ask("order_reset"), "Ok(())");
    tell(&fleet, "traffic fail");
    let keys = || redis.run::<Vec<String>>(&["KEYS", "*payments"]);
    eventually("all five kinds of key exist", || keys().len() == 5);
    for key in redis.run::<Vec<String>>(&["KEYS", "*"]) {
        assert!(
            key.starts_with("breaker:v1:test:") && redis.run::<i64>(&["PTTL", &key]) > 0,
            "{key}"
        );
    }
}

#[test]
#[ignore = "needs redis-server"]
fn a_zone_that_is_cut_off_opens_no_instance_whose_calls_succeed_and_holds_up_none_of_its_own() {
    let redis = Redis::start();
    let (cut_off, healthy) = (redis.instances(3, "open_for=200ms"), redis.instances(4, ""));
    tell(&healthy, "call ok");
    tell(&healthy[1..], "traffic ok");
    tell(&cut_off, "traffic fail");
    eventually("the votes reach a quorum, and the successes overrule it", || {
        let record = ["HMGET", "breaker:v1:test:record:payments", "since", "down"];
        matches!(redis.run::<[Option<u64>; 2]>(&record), [Some(1..), Some(0)])
    });
    let idle = redis.instances(1, "");
    throughout("the others stay closed", || are(&healthy, "closed") && are(&idle, "closed"));
    assert!(healthy.iter().all(|it| it.number("refused") == 0));
    assert!(cut_off.iter().all(|it| it.number("wait") <= 200));
}

#[test]
#[ignore = "needs redis-server"]
fn a_quorum_is_of_those_that_share_the_breaker() {
    let redis = Redis::start();
    let (fleet, _shadows) = (redis.instances(3, ""), redis.instances(9, "shadow=true"));
    tell(&fleet[..2], "call fail");
    all_say(&fleet[2..], "events", "open: 2 of 3 instances are open");
}
