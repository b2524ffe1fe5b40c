//! A thousand shared breakers, and a Redis that is 20 ms away.

use crate::{SECOND, delay, instances::Instances, provider::Provider, redis::Redis};
use breaker_runtime::fleet::Fleet;
use std::{thread::sleep, time::Instant};

const OTHERS: u32 = 999;
const INSTANCES: u8 = 4;

pub fn run() -> anyhow::Result<()> {
    let (redis, provider) = (Redis::start()?, Provider::start()?);
    let url = format!("redis://{}", delay::start(redis.address, SECOND / 100)?);
    let instances = Instances::start(INSTANCES, &provider, "1s", &url, OTHERS)?;
    println!("{INSTANCES} instances share {} breakers, through a round trip of 20 ms.", OTHERS + 1);
    sleep(2 * SECOND);
    let ((), load) = redis.meter(INSTANCES, || {
        sleep(20 * SECOND);
        Ok(())
    })?;
    println!("Redis while all is well, for each instance and second: {load}");

    let operator = Fleet::builder(&url, "example").share("provider").join()?;
    operator.wait_until_joined(5 * SECOND)?;
    let mut times = Vec::new();
    for _ in 0..10 {
        let start = Instant::now();
        operator.force_open("provider")?;
        times.push(instances.time_until_all("forced open", start)?);
        let start = Instant::now();
        operator.reset("provider")?;
        times.push(instances.time_until_all("closed", start)?);
        sleep(SECOND / 3);
    }
    times.sort();
    println!("An order reached everyone in {:.0?} to {:.0?}.", times[0], times[times.len() - 1]);
    Ok(())
}
