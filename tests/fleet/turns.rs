//! Who probes while the dependency is down.

use crate::support::*;
use std::{thread, time::Duration};

/// A fleet of busy instances whose calls all fail.
fn failing(redis: &Redis, count: usize, options: &str) -> Vec<Instance> {
    let fleet = redis.instances(count, options);
    tell(&fleet, "traffic fail");
    eventually("the fleet is down", || redis.is_down());
    fleet
}

fn failed_probes(fleet: &[Instance]) -> Vec<u64> {
    fleet.iter().map(|instance| instance.number("failed_probes")).collect()
}

/// Waits until the fleet holds this instance for longer than its own wait.
fn until_held(instance: &Instance, own_wait: u64) {
    eventually("it is held", || instance.number("wait") > own_wait);
}

#[test]
#[ignore = "needs redis-server"]
fn busy_instances_take_turns_to_probe_and_all_come_back() {
    let redis = Redis::start();
    let fleet = failing(&redis, 6, "open_for=1s");
    fleet.iter().for_each(|instance| until_held(instance, 1000));
    let (before, started) = (failed_probes(&fleet), std::time::Instant::now());
    eventually("each has had a turn", || {
        failed_probes(&fleet).iter().zip(&before).all(|(now, before)| now > before)
    });
    let probes = failed_probes(&fleet).iter().sum::<u64>() - before.iter().sum::<u64>();
    let alone = 6 * started.elapsed().as_secs();
    assert!(probes <= alone / 2, "{probes} probes, and {alone} if they were alone");

    tell(&fleet, "traffic ok");
    come_to_be(&fleet, "closed");
}

#[test]
#[ignore = "needs redis-server"]
fn no_sick_dead_paused_idle_or_hung_instance_keeps_another_open() {
    let redis = Redis::start();
    let mut fleet = failing(&redis, 8, "open_for=300ms");
    let recovered = fleet.split_off(7);
    until_held(&recovered[0], 300);
    drop(fleet.pop());
    fleet[0].signal("STOP");
    for (instance, traffic) in fleet[1..].iter().zip(["none", "hang", "drop"]) {
        instance.ask(&format!("traffic {traffic}"));
    }
    tell(&recovered, "traffic ok");
    come_to_be(&recovered, "closed");
    throughout("the sick ones stay open, and it does not", || {
        are(&recovered, "closed") && fleet[4..].iter().all(|it| it.ask("state").ends_with("open"))
    });
}

#[test]
#[ignore = "needs redis-server"]
fn instances_with_a_long_wait_hold_up_no_others_and_hear_of_their_recovery() {
    let redis = Redis::start();
    let patient = failing(&redis, 2, "open_for=10m");
    let eager = failing(&redis, 2, "open_for=300ms");
    eventually("both go on probing", || failed_probes(&eager).iter().all(|&probes| probes > 2));
    tell(&patient, "traffic ok");
    tell(&eager, "traffic ok");
    come_to_be(&eager, "closed");
    come_to_be(&patient, "closed");
}

#[test]
#[ignore = "needs redis-server"]
fn a_quiet_instance_is_refused_nothing_that_it_would_not_be_alone() {
    let redis = Redis::start();
    let _busy = failing(&redis, 2, "open_for=300ms");
    let quiet = redis.instances(1, "open_for=300ms");
    for outcome in ["fail", "fail", "ok"] {
        // Its calls must be further apart than its wait, on the real clock.
        thread::sleep(Duration::from_secs(2));
        assert_eq!(quiet[0].ask(&format!("call {outcome}")), "true");
    }
    assert!(are(&quiet, "closed"));
}

#[test]
#[ignore = "needs redis-server"]
fn probe_now_stands_until_a_call_comes() {
    let redis = Redis::start();
    let fleet = failing(&redis, 3, "");
    fleet[2].ask("traffic none");
    throughout("it waits", || are(&fleet, "open"));
    fleet[2].ask("probe_now");
    throughout("nothing undoes it", || are(&fleet[2..], "half-open"));
    assert_eq!(fleet[2].ask("call ok"), "true");
    all_say(&fleet[..2], "events", "half-open: a call in the fleet succeeded");
}

#[test]
#[ignore = "needs redis-server"]
fn a_probe_without_a_verdict_holds_nobody_for_a_wait() {
    let redis = Redis::start();
    let fleet = failing(&redis, 2, "open_for=2m");
    tell(&fleet, "traffic none");
    let cycle = || redis.run::<u64>(&["HGET", "breaker:v1:test:record:payments", "cycle"]);
    throughout("the last attempt stands for a whole wait", || cycle() >= 120_000);
    fleet[0].ask("probe_now");
    assert_eq!(fleet[0].ask("call linger"), "true");
    eventually("the next probe is due", || cycle() == 0);
}

#[test]
#[ignore = "needs redis-server"]
fn failed_probes_double_the_whole_fleets_wait() {
    let redis = Redis::start();
    let fleet = redis.instances(3, "open_for=600ms max_open_for=1h");
    throughout("the fleet counts its instances", || are(&fleet, "closed"));
    tell(&fleet, "traffic fail");
    eventually("the wait has doubled three times", || {
        fleet.iter().all(|it| it.number("wait") > 4500)
    });
    assert!(
        failed_probes(&fleet).iter().sum::<u64>() < 9,
        "alone, each would have probed three times"
    );
}
