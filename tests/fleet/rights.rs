//! Users with few rights.

use crate::support::*;

/// The user of docs/fleet.md, less one rule. Gives its URL.
fn user_without(redis: &Redis, rule: &str) -> String {
    let docs = include_str!("../../breaker-runtime/docs/fleet.md").replace("shop", "test");
    let command =
        docs.split("```").find_map(|block| block.strip_prefix("text\nACL SETUSER")).unwrap();
    let mut words: Vec<_> = command.split_whitespace().filter(|word| *word != rule).collect();
    // The name is in Redis's errors, and must not be taken for a word of theirs.
    words[0] = "keymaster";
    words.insert(1, "reset resetchannels");
    redis.say(&format!("ACL SETUSER {}", words.join(" ")));
    format!("redis://keymaster:password@127.0.0.1:{}", redis.port)
}

#[test]
#[ignore = "needs redis-server"]
fn the_documented_rights_are_enough_and_without_the_channel_it_polls() {
    for missing in ["", "&breaker:test", "+subscribe", "+publish"] {
        let redis = Redis::start();
        let url = user_without(&redis, missing);
        let fleet = [(); 3].map(|()| Instance::start(&url, ""));
        all_say(&fleet, "status", "Ok");
        tell(&fleet[..2], "traffic fail");
        come_to_be(&fleet, "open");
        for (order, state) in
            [("order_closed", "forced closed"), ("order_open_for 3600000", "forced open")]
        {
            assert_eq!(fleet[0].ask(order), "Ok(())");
            come_to_be(&fleet, state);
        }
        assert!(!fleet[2].ask("events").contains("lost"));
        let denied =
            redis.run::<Vec<std::collections::HashMap<String, redis::Value>>>(&["ACL", "LOG"]);
        assert_eq!(denied.is_empty(), missing.is_empty(), "without {missing:?}");
    }
}

#[test]
#[ignore = "needs redis-server"]
fn a_missing_right_is_named_before_any_outage_and_no_order_is_stored() {
    let redis = Redis::start();
    for (missing, named) in [
        ("+zrank", "+zrank"),
        ("+pexpire", "+pexpire"),
        ("+time", "+time"),
        ("+evalsha", "'evalsha'"),
        ("~breaker:v1:test:*", "~breaker:v1:test:*"),
    ] {
        let instance = [Instance::start(&user_without(&redis, missing), "")];
        all_say(&instance, "status", named);
        assert!(instance[0].ask("order_open").contains("the order was not stored"));
        assert!(!redis.say("KEYS *").contains("order"));
        assert_eq!(instance[0].ask("events"), "closed: lost the fleet, and deciding alone");
    }
}
