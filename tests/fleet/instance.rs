//! One instance of a service: `instance URL [OPTION...]`. It answers each line of input with one
//! line of output, and exits when its input ends.

use breaker_runtime::{Breaker, Config, Event, Outcome, fleet::Fleet};
use std::sync::{Arc, Mutex};
use std::{error::Error, io, thread, time::Duration};

pub fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let mut config = Config::builder().threshold(1).open_for("1h");
    let (mut namespace, mut others, mut sentinels) = ("test", 1, Vec::new());
    for option in &arguments[1..] {
        config = match option.split_once('=').ok_or("an option is name=value")? {
            ("open_for", wait) => config.open_for(wait),
            ("max_open_for", wait) => config.max_open_for(wait),
            ("ramp_up", time) => config.ramp_up(time),
            ("threshold", count) => config.threshold(count.parse::<u32>()?),
            ("shadow", flag) => config.shadow(flag.parse()?),
            ("namespace", name) => {
                namespace = name;
                config
            }
            ("others", count) => {
                others = count.parse()?;
                config
            }
            ("sentinel", url) => {
                sentinels.push(url);
                config
            }
            _ => return Err(format!("unknown option {option}").into()),
        };
    }
    let breaker = Breaker::new("payments", config.build()?);
    let events = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&events);
    breaker
        .subscribe(move |it| log.lock().unwrap().push(format!("{}: {}", it.to, it.reason)))
        .detach();
    let other = |number| Breaker::new(format!("other {number}"), Config::default());
    let others: Vec<_> = (0..others).map(other).collect();
    let join = || {
        let builder = Fleet::builder(&arguments[0], namespace).share("payments");
        let builder = others.iter().fold(builder, |builder, other| builder.share(other.name()));
        sentinels.iter().fold(builder, |builder, url| builder.sentinel(url)).join()
    };
    let mut fleet = Some(join()?);

    let traffic = Arc::new(Mutex::new(String::new()));
    let (caller, how) = (Arc::clone(&breaker), Arc::clone(&traffic));
    thread::spawn(move || {
        loop {
            let how = how.lock().unwrap().clone();
            call(&caller, &how);
            thread::sleep(Duration::from_millis(10));
        }
    });

    for line in io::stdin().lines() {
        let line = line?;
        let (command, argument) = line.split_once(' ').unwrap_or((&line, ""));
        match command {
            "traffic" => argument.clone_into(&mut traffic.lock().unwrap()),
            "force_closed" => breaker.force_closed(),
            "reset" => breaker.reset(),
            "probe_now" => breaker.probe_now(),
            "block_listeners" => breaker.subscribe(block_for_ever_in_the_background).detach(),
            "leave" => fleet = None,
            _ => {}
        }
        let answer = match (command, &fleet) {
            (
                "traffic" | "force_closed" | "reset" | "probe_now" | "block_listeners" | "leave",
                _,
            ) => "done".to_owned(),
            ("call", _) => call(&breaker, argument).to_string(),
            ("state", _) => breaker.state().to_string(),
            ("wait", _) => {
                breaker.snapshot().retry_after.unwrap_or_default().as_millis().to_string()
            }
            ("failed_probes", _) => breaker.snapshot().probes_failed.to_string(),
            ("refused", _) => breaker.snapshot().rejected.to_string(),
            ("events", _) => events.lock().unwrap().join("; "),
            ("join", _) => format!("{:?}", join().map(|joined| fleet = Some(joined))),
            ("status", Some(fleet)) => format!("{:?} {fleet:?}", fleet.status()),
            ("order_open", Some(fleet)) => format!("{:?}", fleet.force_open("payments")),
            ("joined", Some(fleet)) => format!("{:?}", fleet.wait_until_joined(millis(argument)?)),
            ("order_open_for", Some(fleet)) => {
                format!("{:?}", fleet.force_open_for("payments", millis(argument)?))
            }
            ("order_closed", Some(fleet)) => format!("{:?}", fleet.force_closed("payments")),
            ("order_reset", Some(fleet)) => format!("{:?}", fleet.reset("payments")),
            _ => return Err(format!("cannot {line}").into()),
        };
        println!("{answer}");
    }
    Ok(())
}

fn millis(text: &str) -> Result<Duration, Box<dyn Error>> {
    Ok(Duration::from_millis(text.parse()?))
}

fn block_for_ever_in_the_background(_: &Event) {
    while thread::current().name().is_some_and(|name| name.starts_with("breaker-")) {
        thread::park();
    }
}

/// Makes a call that ends as `how` says, or none at all, and says whether it was admitted.
fn call(breaker: &Breaker, how: &str) -> bool {
    match how {
        "ok" => breaker.acquire().map(|permit| permit.record(Outcome::Success)).is_ok(),
        "fail" => breaker.acquire().map(|permit| permit.record(Outcome::Failure)).is_ok(),
        "drop" => breaker.acquire().map(|_held| thread::sleep(Duration::from_millis(300))).is_ok(),
        "linger" => breaker.acquire().map(|_held| thread::sleep(Duration::from_secs(2))).is_ok(),
        "hang" => breaker.acquire().map(std::mem::forget).is_ok(),
        _ => false,
    }
}
