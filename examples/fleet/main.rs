//! Twenty instances ride out the same troubles, with and without sharing:
//! `cargo run --release --example fleet --features redis`. Each instance is this program again.
//!
//! `-- automatic` plays a one-minute outage with no options, and `-- scale` shares a thousand breakers.
//! With `QUEUE_FOR=600` in the environment, each call waits that many seconds to be admitted.

mod delay;
mod instance;
mod instances;
mod provider;
mod redis;
mod scale;

use anyhow::bail;
use provider::Provider;
use std::time::{Duration, Instant};
use std::{env, sync::Arc, thread::sleep};
use {instances::Instances, redis::Redis};

const INSTANCES: u8 = 20;
const SECOND: Duration = Duration::from_secs(1);

fn main() -> anyhow::Result<()> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => fixed(),
        ["automatic"] => automatic(),
        ["scale"] => scale::run(),
        ["instance", ref rest @ ..] => instance::run(rest),
        _ => bail!("unknown arguments {arguments:?}; give none, `automatic` or `scale`"),
    }
}

/// Instances, and a provider that only they call.
struct Side {
    label: &'static str,
    provider: Arc<Provider>,
    instances: Instances,
}

fn side_by_side(redis: &Redis, open_for: &str) -> anyhow::Result<[Side; 2]> {
    let side = |label, url| {
        let provider = Provider::start()?;
        let instances = Instances::start(INSTANCES, &provider, open_for, url, 0)?;
        anyhow::Ok(Side { label, provider, instances })
    };
    let sides = [side("alone", "")?, side("shared", &redis.url)?];
    // A new fleet takes a moment to count its instances before it will open.
    sleep(2 * SECOND);
    Ok(sides)
}

fn fixed() -> anyhow::Result<()> {
    let redis = Redis::start()?;
    let sides = side_by_side(&redis, "1s")?;
    println!(
        "{INSTANCES} busy instances wait 1 s between probes. Calls count from the first wait's end."
    );
    let ((), load) = redis.meter(INSTANCES, || outage(&sides, SECOND, 9 * SECOND))?;
    println!("Redis, for each instance and second: {load}");

    println!("\nFive of them are cut off for nine seconds.");
    let served = |side: &Side| side.provider.successes();
    sides.iter().for_each(|side| side.provider.fail_for(5));
    let before = sides.each_ref().map(served);
    sleep(9 * SECOND);
    for (side, before) in sides.iter().zip(before) {
        println!(
            "{:>6}: the other fifteen were served {} times",
            side.label,
            served(side) - before
        );
    }

    redis.freeze()?;
    let took = sides[1].instances.time_until_all("alone", Instant::now())?;
    println!("\nOnce Redis froze, everyone was deciding alone within {took:.1?}.");
    Ok(())
}

fn automatic() -> anyhow::Result<()> {
    let redis = Redis::start()?;
    let sides = side_by_side(&redis, "auto")?;
    println!("{INSTANCES} busy instances with no options; the provider is down for a minute.");
    let ((), load) = redis.meter(INSTANCES, || outage(&sides, Duration::ZERO, 60 * SECOND))?;
    println!("Redis, for each instance and second: {load}");
    Ok(())
}

fn outage(sides: &[Side; 2], uncounted: Duration, counted: Duration) -> anyhow::Result<()> {
    sides.iter().for_each(|side| side.provider.fail_for(INSTANCES));
    sleep(uncounted);
    let before = sides.each_ref().map(|side| side.provider.failures());
    sleep(counted);
    sides.iter().for_each(|side| side.provider.fail_for(0));
    let recovered = Instant::now();
    for (Side { label, provider, instances }, before) in sides.iter().zip(before) {
        let (calls, took) =
            (provider.failures() - before, instances.time_until_all("closed", recovered)?);
        println!(
            "{label:>6}: {calls:>4} calls reached it; everyone was closed {took:.0?} after it recovered"
        );
    }
    Ok(())
}
