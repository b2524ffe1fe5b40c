//! A breaker for each key, and which key goes when there are too many.

use crate::common::*;
use breaker_runtime::testing::Sandbox;
use breaker_runtime::{Config, KeyedBreaker, State, all, circuit_breaker, find, keyed_breaker};
use std::fmt;
use std::hash::{Hash, Hasher};

static HOSTS: &KeyedBreaker =
    keyed_breaker!(name = "hosts", threshold = 1, open_for = "30s", max_keys = 3);

fn live() -> Vec<String> {
    let key = |name: &str| Some(name.strip_prefix("hosts[")?.strip_suffix(']')?.to_owned());
    all().iter().filter_map(|breaker| key(breaker.name())).collect()
}

fn open(keys: &[&str]) {
    keys.iter().for_each(|key| fail(&HOSTS.get(key), 1));
}

fn visit(keys: &[&str]) {
    keys.iter().for_each(|key| _ = HOSTS.get(key).call(|| Reply::Ok(())));
}

#[test]
fn one_bad_key_does_not_block_the_others() {
    #[circuit_breaker(name = "tenants", key = tenant, threshold = 1)]
    async fn query(tenant: u32) -> Reply {
        if tenant == 13 { Err(Fault::Down) } else { Ok(tenant) }
    }

    let _sandbox = Sandbox::new();
    let answers = [13, 13, 7].map(|tenant| pollster::block_on(query(tenant)));
    assert_eq!(answers, [Err(Fault::Down), Err(Fault::Refused(State::Open)), Ok(7)]);
    assert_eq!(find("tenants[13]").unwrap().state(), State::Open);
}

#[test]
fn functions_share_a_keyed_breaker_whatever_kind_of_string_they_hold() {
    #[circuit_breaker(breaker = HOSTS, key = host)]
    fn put(host: String) -> Reply {
        drop(host);
        Err(Fault::Down)
    }

    #[circuit_breaker(breaker = HOSTS, key = url.split('/').next().unwrap())]
    fn get(url: &str) -> Reply {
        Ok(1)
    }

    let _sandbox = Sandbox::new();
    assert_eq!(put("a".into()), Err(Fault::Down));
    assert_eq!([get("a/x"), get("b/x")], [Err(Fault::Refused(State::Open)), Ok(1)]);
}

#[test]
fn it_holds_exactly_max_keys_and_the_longest_unused_closed_key_goes() {
    let _sandbox = Sandbox::new();
    visit(&["a", "b", "c"]);
    assert_eq!(live(), ["a", "b", "c"]);
    visit(&["a", "d"]);
    assert_eq!(live(), ["a", "c", "d"]);
}

#[test]
fn a_flood_of_new_keys_does_not_make_it_forget_an_open_or_forced_one() {
    let sandbox = Sandbox::new();
    open(&["open"]);
    HOSTS.get("forced").force_closed();
    sandbox.advance(60 * SECOND);
    (0..10_000).for_each(|key| succeed(&HOSTS.get(&key), 1));
    assert_eq!(live(), ["9999", "forced", "open"]);
}

#[test]
fn a_key_with_a_call_in_flight_outlasts_idle_ones_but_not_open_ones() {
    let _sandbox = Sandbox::new();
    let _in_flight = HOSTS.get("busy").acquire_owned();
    visit(&["a", "b", "c", "d"]);
    assert_eq!(live(), ["busy", "c", "d"]);
    open(&["c", "d"]);
    visit(&["e"]);
    assert_eq!(live(), ["c", "d", "e"]);
}

#[test]
fn when_all_are_open_the_longest_unused_goes() {
    let _sandbox = Sandbox::new();
    open(&["a", "b", "c"]);
    visit(&["c", "b", "a"]);
    open(&["d"]);
    assert_eq!(live(), ["a", "b", "d"]);
}

#[test]
fn a_key_that_has_recovered_goes_before_any_open_one() {
    let _sandbox = Sandbox::new();
    open(&["a", "b", "c", "d"]);
    HOSTS.get("c").reset();
    visit(&["e"]);
    assert_eq!(live(), ["b", "d", "e"]);
}

#[test]
fn open_keys_that_nobody_calls_stop_crowding_out_new_ones_after_an_hour() {
    let sandbox = Sandbox::new();
    open(&["gone", "gone too"]);
    visit(&["a", "b"]);
    sandbox.advance(3630 * SECOND);
    visit(&["c", "d", "e", "f", "g", "h"]);
    assert_eq!(live(), ["f", "g", "h"]);
}

#[test]
fn a_troubled_key_is_protected_for_exactly_an_hour_after_its_wait() {
    for is_read_meanwhile in [false, true] {
        for (idle, is_kept) in
            [(3600 * SECOND - NANO, true), (3600 * SECOND, false), (7200 * SECOND, false)]
        {
            let sandbox = Sandbox::new();
            open(&["gone"]);
            sandbox.advance(30 * SECOND + idle);
            if is_read_meanwhile {
                assert_eq!(find("hosts[gone]").unwrap().state(), State::HalfOpen);
            }
            visit(&["a", "b", "c"]);
            assert_eq!(live().contains(&"gone".into()), is_kept, "after {idle:?}");
        }
    }
}

#[test]
fn overlong_keys_stay_short_and_apart() {
    let _sandbox = Sandbox::new();
    let long = |end| format!("{}{end}", "é".repeat(100_000));
    open(&[&long('a')]);
    assert_eq!(
        [long('a'), long('b')].map(|key| HOSTS.get(&key).state()),
        [State::Open, State::Closed]
    );
    assert!(matches!(&live()[..], [a, b] if a != b && a.len() < 128));
}

#[test]
fn keys_that_only_hash_alike_or_only_display_alike_stay_apart() {
    #[derive(PartialEq, Eq)]
    struct Key {
        hashed: u32,
        shown: &'static str,
    }

    impl Hash for Key {
        fn hash<H: Hasher>(&self, state: &mut H) {
            self.hashed.hash(state);
        }
    }

    impl fmt::Display for Key {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str(self.shown)
        }
    }

    let _sandbox = Sandbox::new();
    let of = |hashed, shown| HOSTS.get(&Key { hashed, shown });
    fail(&of(1, "ab"), 1);
    for other in [of(1, "a"), of(1, "abc"), of(2, "ab")] {
        assert_eq!(other.state(), State::Closed);
    }
}

#[test]
fn a_key_cannot_forge_a_log_line() {
    let _sandbox = Sandbox::new();
    open(&["a\nINFO all is well"]);
    assert!(!HOSTS.get("a\nINFO all is well").acquire().unwrap_err().to_string().contains('\n'));
}

#[test]
fn reconfiguring_reaches_present_and_future_keys() {
    let _sandbox = Sandbox::new();
    visit(&["old"]);
    HOSTS.reconfigure(Config::builder().threshold(2).build().unwrap());
    open(&["old", "new"]);
    assert_eq!(["old", "new"].map(|key| HOSTS.get(key).state()), [State::Closed; 2]);
}
