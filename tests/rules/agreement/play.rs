//! Plays a script, and notes after each step what the caller and an operator can see.

use super::interfaces::{Client, Interface, Items, Reply, describe};
use super::script::{OPTIONS, PLACES, Script, Step};
use breaker_runtime::{Breaker, Config, KeyedBreaker, Snapshot, testing::Sandbox};
use futures_util::{FutureExt, StreamExt, future::LocalBoxFuture};

/// One way to play a script. None of them may change what comes of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Variant {
    Through(Interface),
    WithoutFastPath,
    NeverSlow,
    NeverAtTheLimit,
    Listened,
    Keyed,
    /// It takes no snapshot until the end.
    Unread,
}

impl Variant {
    /// Whether it can be laid over these options without replacing one of them.
    pub fn fits(self, options: usize) -> bool {
        let given = format!("{:?}", OPTIONS[options]());
        match self {
            Self::NeverSlow => !given.contains("slow_call"),
            Self::NeverAtTheLimit => !given.contains("max_in_flight"),
            Self::Through(Interface::LowPriority) => {
                !given.contains("max_in_flight") && !given.contains("ramp_up")
            }
            _ => true,
        }
    }

    fn config(self, options: usize) -> Config {
        let options = OPTIONS[options]();
        match self {
            Self::NeverSlow => options.slow_call("1000h"),
            Self::NeverAtTheLimit => options.max_in_flight(1_000_000),
            _ => options,
        }
        .build()
        .unwrap()
    }
}

/// What one step gave its caller, and the snapshot after it.
pub type Seen = (Option<String>, Option<Snapshot>);

enum Place {
    Empty,
    Call(LocalBoxFuture<'static, Reply>),
    Opening(LocalBoxFuture<'static, Reply<Items>>),
    Stream(Items),
}

impl Place {
    fn poll(&mut self) -> Option<String> {
        let (seen, next) = match self {
            Self::Empty => return None,
            Self::Call(call) => (describe(&call.now_or_never()?), Self::Empty),
            Self::Opening(call) => {
                let reply = call.now_or_never()?;
                (describe(&reply), reply.map_or(Self::Empty, Self::Stream))
            }
            Self::Stream(items) => match items.next().now_or_never()? {
                Some(item) => return Some(describe(&item)),
                None => ("ended".into(), Self::Empty),
            },
        };
        *self = next;
        Some(seen)
    }
}

/// Gives one entry for each step, and a last one after every caller has left.
pub fn play(script: &Script, variant: Variant) -> Vec<Seen> {
    let sandbox = Sandbox::new();
    if variant == Variant::WithoutFastPath {
        sandbox.switch_off_the_fast_path();
    }
    // Each variant makes a key, since every breaker takes one of the sandbox's random seeds.
    let keyed = KeyedBreaker::new("agreement", variant.config(script.options));
    keyed.reconfigure(variant.config(script.options));
    let breaker = match variant {
        Variant::Keyed => keyed.get("key"),
        _ => Breaker::new("agreement", variant.config(script.options)),
    };
    breaker.state();
    let _listening = (variant == Variant::Listened).then(|| breaker.subscribe(|_| {}));
    let interface = if let Variant::Through(it) = variant { it } else { script.interface };
    let client = Client { breaker: breaker.clone(), interface, sandbox: sandbox.handle() };
    let mut places: Vec<_> = (0..PLACES).map(|_| Place::Empty).collect();
    let mut take = |step: &Step| {
        match step.clone() {
            Step::Call(place, body) => places[place] = Place::Call(client.call(body)),
            Step::Stream(place, body, items, end) => {
                places[place] = Place::Opening(client.stream(body, items, end));
            }
            Step::Poll(_) => {}
            Step::Leave(place) => places[place] = Place::Empty,
            Step::Pass(time) => sandbox.advance(time),
            Step::ForceOpen(None) => breaker.force_open(),
            Step::ForceOpen(Some(time)) => breaker.force_open_for(time),
            Step::ForceClosed(None) => breaker.force_closed(),
            Step::ForceClosed(Some(time)) => breaker.force_closed_for(time),
            Step::Reset => breaker.reset(),
            Step::ProbeNow => breaker.probe_now(),
            Step::Reconfigure(options) => breaker.reconfigure(variant.config(options)),
        }
        let reply = match *step {
            Step::Call(place, _) | Step::Stream(place, ..) | Step::Poll(place) => {
                places[place].poll()
            }
            _ => None,
        };
        (reply, (variant != Variant::Unread).then(|| breaker.snapshot()))
    };
    let mut seen: Vec<_> = script.steps.iter().map(&mut take).collect();
    drop(places);
    seen.push((None, Some(breaker.snapshot())));
    seen
}
