//! One instance: it calls the provider a hundred times a second, and prints each new state.

use breaker_runtime::{Breaker, Config, Reason, breaker, circuit_breaker, fleet::Fleet};
use std::io::{self, Read, Write};
use std::{net::TcpStream, thread, time::Duration};

static PROVIDER: &Breaker = breaker!(name = "provider");

#[circuit_breaker(breaker = PROVIDER, queue_for = patience)]
fn call(provider: &mut TcpStream, number: u8, patience: Duration) -> io::Result<()> {
    let mut is_up = [0];
    provider.write_all(&[number])?;
    provider.read_exact(&mut is_up)?;
    if is_up == [1] { Ok(()) } else { Err(io::Error::other("the provider is down")) }
}

pub fn run(arguments: &[&str]) -> anyhow::Result<()> {
    let &[number, provider, open_for, url, others] = arguments else {
        anyhow::bail!("an instance takes five arguments");
    };
    let (number, mut provider) = (number.parse()?, TcpStream::connect(provider)?);
    PROVIDER.reconfigure(Config::builder().open_for(open_for).build()?);
    let _reporting = PROVIDER.subscribe(|event| match event.reason {
        Reason::FleetLost => println!("alone"),
        _ => println!("{}", event.to),
    });
    let other = |number| Breaker::new(format!("other {number}"), Config::default());
    let others: Vec<_> = (0..others.parse::<u32>()?).map(other).collect();

    // This is all that sharing takes.
    let builder = Fleet::builder(url, "example").share("provider");
    let builder = others.iter().fold(builder, |builder, other| builder.share(other.name()));
    let fleet = (!url.is_empty()).then(|| builder.join()).transpose()?;
    fleet.iter().try_for_each(|fleet| fleet.wait_until_joined(Duration::from_secs(20)))?;
    println!("ready");

    let patience = Duration::from_secs(std::env::var("QUEUE_FOR").map_or(Ok(0), |it| it.parse())?);
    thread::spawn(move || {
        loop {
            let _ = call(&mut provider, number, patience);
            thread::sleep(Duration::from_millis(10));
        }
    });
    // Its input ends when the main program does, however that ends.
    io::stdin().read_to_end(&mut Vec::new())?;
    Ok(())
}
