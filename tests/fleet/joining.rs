//! Start-up, leaving and passwords.

use crate::support::*;
use breaker_runtime::{breaker, fleet::Fleet};

#[test]
fn a_mistake_is_refused_by_name_and_without_the_password() {
    let _declared = [breaker!(name = "payments"), breaker!(name = "twin"), breaker!(name = "twin")];
    let url = format!("redis://:{PASSWORD}@127.0.0.1");
    let builder = || Fleet::builder(&url, "shop");
    for (builder, error) in [
        (builder(), "no breaker is shared"),
        (builder().share("paymnts"), "did you mean \"payments\"?"),
        (builder().share("twin"), "joining.rs:"),
        (builder().share("payments").share("payments"), "shared already"),
        (builder().share("payments").quorum("0.25", 2), "`quorum` takes a percentage"),
        (builder().share("payments").quorum("25%", 0), "at least 1"),
        (builder().share("payments").sentinel(&format!("{url}:port")), "a sentinel's URL is not"),
        (Fleet::builder("shop", &url).share("payments"), "the namespace takes"),
        (Fleet::builder(&format!("{url}:port"), "shop").share("payments"), "the Redis URL is not"),
    ] {
        let said = format!("{builder:?}") + &builder.join().unwrap_err().to_string();
        assert!(said.contains(error) && !said.contains(PASSWORD), "{said}");
    }
}

#[test]
#[ignore = "needs redis-server"]
fn it_starts_without_redis_leaves_when_dropped_and_can_join_again() {
    let mut redis = Redis::start();
    redis.kill();
    let fleet = [(); 3].map(|()| Instance::start(&redis.url(), ""));
    all_say(&fleet, "events", "closed: lost the fleet");
    tell(&fleet[..2], "call fail");
    redis.restart();
    come_to_be(&fleet, "open");

    fleet[2].ask("leave");
    assert!(are(&fleet[2..], "closed"));
    assert_eq!(fleet[2].ask("join"), "Ok(())");
    come_to_be(&fleet, "open");
}

#[test]
#[ignore = "needs redis-server"]
fn a_wrong_password_is_reported_and_never_shown() {
    let redis = Redis::start();
    let instance = [Instance::start(&redis.url().replace(PASSWORD, "wr0ng-secret"), "")];
    all_say(&instance, "status", "WRONGPASS");
    let without = Instance::start(&redis.url().replace(PASSWORD, "").replace(":@", ""), "");
    all_say(&[without], "status", "it needs a password");
    for question in ["status", "events", "order_open"] {
        assert!(!instance[0].ask(question).contains("wr0ng-secret"));
    }
}

#[test]
#[ignore = "needs redis-server"]
fn waiting_to_join_keeps_a_restarted_instance_from_slipping_past_a_force() {
    let redis = Redis::start();
    redis.instances(1, "")[0].ask("order_open");
    redis.signal("STOP");
    let restarted = Instance::start(&redis.url(), "others=2500");
    assert!(restarted.ask("joined 100").starts_with("Err"));
    redis.signal("CONT");
    assert_eq!([restarted.ask("joined 40000"), restarted.ask("call ok")], ["Ok(())", "false"]);
}

#[test]
#[ignore = "needs redis-server"]
fn a_thousand_healthy_breakers_take_no_more_round_trips_than_one() {
    let redis = Redis::start();
    let fleet = redis.instances(1, "others=1000");
    redis.say("CONFIG RESETSTAT");
    let started = std::time::Instant::now();
    throughout("it stays joined", || fleet[0].ask("status").starts_with("Ok"));
    let (scripts, seconds) = (redis.calls_of("evalsha"), started.elapsed().as_secs() + 1);
    assert!((1..=5 * seconds).contains(&scripts), "{scripts} in {seconds} s");
}
