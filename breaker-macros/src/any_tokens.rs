//! Whatever is typed as options gives code or one error at a place in it, and never a panic.

use crate::check::{self, Shape};
use fastrand::Rng;
use proc_macro2::TokenStream;
use quote::quote;

const NAMES: &str = "name threshold open_for probes successes probe_timeout failure_rate window_calls \
    window min_calls hung_after slow_call slow_rate max_open_for jitter ramp_up max_in_flight map_err skip shadow max_keys \
    breaker failure_if classify timeout fallback fallback_on key crate cooldown r#name _ é self";

const VALUES: &str = r#"0 3 -1 --1 -x 3u8 30s 0x10 1e9 0.5 999999999999999999999999999999999999999999
    "" "30s" "30" "off" "50%" "failure" "99999999999999999999y" "1é" r"1s" b"1s" c"1s" 'a' true
    LIMIT a::b ::a <A>::b a::<u8> self.breaker &x (1,2) [] {} x? f(1) m!() |_|0 ||0 |a,b|0
    async|why|why move|_:T|->R{0} ..3 _ 'a:loop{}"#;

const NOISE: &str = "= , , ; : :: | # ! . < > - async fn 'a () {} [] 1";

fn pick(rng: &mut Rng, words: &'static str) -> &'static str {
    rng.choice(words.split_whitespace().collect::<Vec<_>>()).unwrap()
}

fn options(rng: &mut Rng) -> String {
    let mut words = Vec::new();
    for _ in 0..rng.usize(0..4) {
        words.extend([pick(rng, NAMES), "=", pick(rng, VALUES), ","]);
    }
    for _ in 0..rng.usize(0..4).saturating_sub(1) {
        let place = rng.usize(0..=words.len());
        match rng.bool() && place < words.len() {
            true => _ = words.remove(place),
            false => words.insert(place, pick(rng, NOISE)),
        }
    }
    words.join(" ")
}

#[test]
fn give_code_or_one_spanned_error() {
    let items = [
        quote!(
            fn f(&self, (a, _): (A, B), _c: C) -> R {
                a
            }
        ),
        quote!(
            async fn f(mut x: X, #[cfg(y)] y: impl Y) -> Result<impl T, E> {
                x.await
            }
        ),
        quote!(
            fn f(x: X) -> Pin<Box<dyn Future<Output = R>>> {
                Box::pin(async move { x })
            }
        ),
    ];
    let (mut rng, mut accepted) = (Rng::with_seed(1), 0);
    for _ in 0..20_000 {
        let text = options(&mut rng);
        let tokens: TokenStream = text.parse().unwrap();
        let item = rng.choice(&items).unwrap();
        let guarded = crate::guard(tokens.clone(), item.clone());
        let declared = crate::declare(tokens.clone(), Shape::Keyed);
        let file: syn::File =
            syn::parse2(guarded).unwrap_or_else(|error| panic!("{text}: {error}"));
        syn::parse2::<syn::Expr>(declared).unwrap_or_else(|error| panic!("{text}: {error}"));

        let function = crate::Function::parse(item.clone()).unwrap();
        let error =
            syn::parse2(tokens).and_then(|options| check::guard(options, function, false)).err();
        assert_eq!(file.items.len(), 1 + usize::from(error.is_some()), "{text}");
        match error {
            None => accepted += 1,
            // With nothing left to point at, the compiler points at the attribute.
            Some(error) if error.to_string().starts_with("unexpected end of input") => {}
            Some(error) => {
                let culprit = error.span().source_text().unwrap_or_default();
                assert!(!culprit.is_empty() && text.contains(&culprit), "{text}: {error}");
            }
        }
    }
    assert!((2000..18_000).contains(&accepted), "{accepted} accepted is no mix of good and bad");
}
