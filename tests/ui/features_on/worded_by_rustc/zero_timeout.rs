use breaker_runtime::circuit_breaker;
use std::{io, time::Duration};

#[circuit_breaker(timeout = Duration::ZERO)]
pub async fn named() -> io::Result<()> {
    Ok(())
}

#[circuit_breaker(timeout = std::time::Duration::from_secs(0))]
pub async fn computed() -> io::Result<()> {
    Ok(())
}

fn main() {}
