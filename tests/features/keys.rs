//! A breaker for each key, and which key goes when there are too many.

use crate::common::*;
use breaker_runtime::testing::Sandbox;
use breaker_runtime::{
    Config, KeyedBreaker, Outcome, Reason, SecretKey, State, all, circuit_breaker, find,
    keyed_breaker,
};
use std::sync::Arc;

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
fn a_key_that_someone_holds_stays_and_keeps_its_totals() {
    let _sandbox = Sandbox::new();
    let held = HOSTS.get("held");
    succeed(&held, 5);
    visit(&["a", "b", "c", "d"]);
    assert_eq!(live(), ["c", "d", "held"]);
    open(&["c", "d", "e", "f", "g"]);
    assert!(Arc::ptr_eq(&held, &HOSTS.get("held")) && held.snapshot().successes == 5);
}

#[test]
fn when_too_many_are_open_a_newcomer_goes_until_it_comes_back_and_that_is_announced_once() {
    let _sandbox = Sandbox::new();
    let (_subscription, heard) = listen(|reason| matches!(reason, Reason::KeysOverflowed { .. }));
    open(&["a", "b", "c"]);
    visit(&["c", "b", "a", "well", "well too"]);
    assert_eq!((live(), heard()), (["a", "b", "c", "well too"].map(String::from).into(), vec![]));
    open(&["d"]);
    visit(&["well", "a", "b"]);
    assert_eq!(live(), ["a", "b", "c", "well"]);
    open(&["d"]);
    visit(&["well"]);
    assert_eq!(live(), ["a", "b", "d", "well"]);
    let news = "hosts: over 3 keys are in trouble, so some go unguarded; raise `max_keys`";
    assert_eq!(heard(), [news]);
}

#[test]
fn a_key_that_has_recovered_goes_before_any_open_one() {
    let _sandbox = Sandbox::new();
    open(&["a", "b", "c", "d"]);
    HOSTS.get("c").reset();
    visit(&["e"]);
    assert_eq!(live(), ["a", "b", "d", "e"]);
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
fn a_key_is_its_text_and_a_secret_is_its_digest() {
    let _sandbox = Sandbox::new();
    HOSTS.get(&7u64).force_open();
    assert_eq!(HOSTS.get("7").state(), State::ForcedOpen);

    let (start, end) = ("x".repeat(60), "y".repeat(60));
    let in_pieces = HOSTS.get(&format_args!("{start}{end}"));
    assert!(Arc::ptr_eq(&in_pieces, &HOSTS.get(&(start + &end))));

    fail(&HOSTS.get(&SecretKey("hunter2")), 1);
    let states = ["hunter2", "hunter3"].map(|it| HOSTS.get(&SecretKey(it.to_owned())).state());
    assert_eq!(states, [State::Open, State::Closed]);
    assert!(!live().concat().contains("hunter"));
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

/// How many of the calls to dead keys go through, when each key is called in turn.
fn calls_to_the_dead(
    keyed: &KeyedBreaker,
    keys: u32,
    rounds: u32,
    is_dead: fn(u32) -> bool,
) -> usize {
    let reaches_a_dead_key = |&key: &u32| {
        let outcome = if is_dead(key) { Outcome::Failure } else { Outcome::Success };
        attempt(&keyed.get(&key), outcome) && is_dead(key)
    };
    (0..rounds).flat_map(|_| 0..keys).filter(reaches_a_dead_key).count()
}

#[test]
fn a_dead_key_opens_after_three_calls_however_many_healthy_ones_pass_between() {
    let _sandbox = Sandbox::new();
    assert_eq!(calls_to_the_dead(keyed_breaker!(), 20_000, 5, |key| key % 10 == 0), 3 * 2_000);
    assert_eq!(calls_to_the_dead(keyed_breaker!(max_keys = 64), 200, 20, |key| key == 0), 3);
}

#[test]
fn newly_dying_keys_find_room_in_a_table_of_open_ones() {
    let _sandbox = Sandbox::new();
    let keyed = keyed_breaker!(max_keys = 64);
    (0..64).for_each(|key| fail(&keyed.get(&format!("old {key}")), 3));
    assert_eq!(calls_to_the_dead(keyed, 100, 100, |key| key % 20 == 0), (1 + 3) * 5);
}

#[test]
fn no_dying_key_is_forgotten_for_the_sake_of_another_that_comes_as_often() {
    let _sandbox = Sandbox::new();
    let keyed = keyed_breaker!(max_keys = 64);
    (0..64).for_each(|key| fail(&keyed.get(&format!("old {key}")), 3));
    assert_eq!(calls_to_the_dead(keyed, 2000, 10, |key| key % 50 == 0), (1 + 3) * 40);
}

#[test]
fn a_key_that_fails_every_other_call_is_kept_until_its_rate_is_judged() {
    let _sandbox = Sandbox::new();
    let keyed = keyed_breaker!(failure_rate = "50%", max_keys = 4);
    for call in 0..20 {
        record(&keyed.get("flaky"), [Outcome::Failure, Outcome::Success][call % 2], 1);
        (0..10).for_each(|key| succeed(&keyed.get(&key), 1));
    }
    assert_eq!(keyed.get("flaky").state(), State::Open);
}

#[test]
fn forces_outlast_any_flood_until_they_are_reset() {
    let sandbox = Sandbox::new();
    let forced = ["a", "b", "c", "d", "e"];
    forced.iter().for_each(|key| HOSTS.get(key).force_open());
    sandbox.advance(7200 * SECOND);
    (0..100).for_each(|key| fail(&HOSTS.get(&key), 1));
    assert_eq!(forced.map(|key| HOSTS.get(key).state()), [State::ForcedOpen; 5]);
}

#[test]
fn a_force_on_all_keys_reaches_new_ones_without_keeping_them() {
    let _sandbox = Sandbox::new();
    visit(&["old"]);
    HOSTS.force_open();
    HOSTS.get("spared").reset();
    assert!(HOSTS.get("old").acquire().is_err());
    assert!((0..100).all(|key| HOSTS.get(&key).acquire().is_err()));
    assert_eq!((live().len(), HOSTS.get("spared").state()), (3, State::Closed));
    HOSTS.reset();
    assert_eq!(["99", "new"].map(|key| HOSTS.get(key).state()), [State::Closed; 2]);
}

#[test]
fn a_force_is_not_lost_to_an_eviction_that_races_with_it() {
    let keyed = KeyedBreaker::with_max_keys("racing", Config::default(), 1).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| (0..20_000).for_each(|key| drop(keyed.get(&key))));
        for _ in 0..20_000 {
            keyed.get("target").force_open();
            assert_eq!(keyed.get("target").state(), State::ForcedOpen);
            keyed.get("target").reset();
        }
    });
}

#[test]
fn one_made_at_run_time_serves_the_attribute_and_is_listed_while_it_lives() {
    #[circuit_breaker(breaker = tenants, key = tenant)]
    fn query(tenants: &Arc<KeyedBreaker>, tenant: u32) -> Reply {
        Err(Fault::Down)
    }

    let _sandbox = Sandbox::new();
    let tenants = KeyedBreaker::new("made later", fixed().threshold(1).build().unwrap());
    assert_eq!(query(&tenants, 7), Err(Fault::Down));
    assert_eq!(find("made later[7]").unwrap().state(), State::Open);
    let error = KeyedBreaker::with_max_keys("empty", Config::default(), 0).unwrap_err();
    assert_eq!(error.to_string(), "`max_keys` must be at least 1");
}

#[test]
fn max_in_flight_stays_exact_for_a_key_among_many() {
    let _sandbox = Sandbox::new();
    let keyed = keyed_breaker!(max_in_flight = 1, max_keys = 2);
    let permits: Vec<_> = (0..50).map(|key| keyed.get(&key).acquire_owned().unwrap()).collect();
    assert!((0..50).all(|key| keyed.get(&key).acquire().is_err()));
    drop(permits);
    assert!((0..50).all(|key| keyed.get(&key).acquire().is_ok()));
}

#[test]
fn past_max_keys_those_that_fit_stay_protected() {
    let _sandbox = Sandbox::new();
    for dead in [1000, 1002, 3000] {
        let keyed = KeyedBreaker::with_max_keys("dead", Config::default(), 1000).unwrap();
        assert_eq!(
            calls_to_the_dead(&keyed, dead, 20, |_| true),
            3 * 1000 + 20 * (dead as usize - 1000)
        );
    }
}

#[test]
fn hanging_keys_open_in_a_table_of_keys_that_each_failed_once() {
    let (sandbox, keyed) = (Sandbox::new(), keyed_breaker!(max_keys = 100));
    (0..100).for_each(|key| fail(&keyed.get(&key), 1));
    for key in ["one", "other"].repeat(200) {
        let breaker = keyed.get(key);
        let mut call = Box::pin(breaker.call_async(std::future::pending::<Reply>()));
        _ = poll_once(&mut call);
        sandbox.advance(100 * MILLI);
    }
    assert!(keyed.snapshot().rejected > 300, "{:?}", keyed.snapshot());
}

#[test]
fn a_reader_holds_one_key_at_a_time() {
    let (sandbox, keyed) = (
        Sandbox::new(),
        keyed_breaker!(name = "read", threshold = 1, open_for = "1s", max_keys = 100),
    );
    (0..100).for_each(|key| succeed(&keyed.get(&key), 1));
    fail(&keyed.get(&7), 1);
    sandbox.advance(SECOND);
    // The reader finds that the wait is over, so this runs in the middle of its reading.
    let _listening = keyed.subscribe(|_| (100..1000).for_each(|key| succeed(&keyed.get(&key), 1)));
    keyed.snapshot();
    assert_eq!(all().iter().filter(|it| it.name().starts_with("read[")).count(), 100);
    assert!(find("read[0]").is_none() && keyed.snapshot().successes == 1000);
}

#[test]
fn the_keys_can_be_heard_listed_and_probed_together() {
    let (_sandbox, (sender, heard)) = (Sandbox::new(), std::sync::mpsc::channel());
    let _listening = HOSTS.subscribe(move |event| _ = sender.send(event.name().to_owned()));
    visit(&["well"]);
    open(&["b", "a"]);
    assert!(heard.try_iter().eq(["hosts[b]", "hosts[a]"]));
    HOSTS.probe_now();
    visit(&["b"]);
    let troubled: Vec<_> =
        HOSTS.troubled_keys().into_iter().map(|(key, it)| (key, it.state)).collect();
    assert_eq!(troubled, [("a".into(), State::HalfOpen)]);
    assert_eq!(totals(&HOSTS.snapshot()), [2, 2, 0, 0, 0]);
}

#[test]
fn a_long_keys_digest_is_the_same_in_every_process() {
    let _sandbox = Sandbox::new();
    assert!(HOSTS.get(&"a".repeat(1_000_000)).name().ends_with("a…34aa973cd4c4daa4]"));
}
