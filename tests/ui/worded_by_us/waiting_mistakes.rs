use breaker_runtime::circuit_breaker;
use std::{future::Future, io};

#[circuit_breaker(queue_for = "1s")]
fn returns_a_future() -> impl Future<Output = io::Result<()>> {
    async { Ok(()) }
}

#[circuit_breaker(retries = 2)]
fn changes_its_argument(mut rows: Vec<u8>) -> io::Result<Option<u8>> {
    Ok(rows.pop())
}

#[circuit_breaker(retry_backoff = "1s")]
fn has_no_retries() -> io::Result<()> {
    Ok(())
}

#[circuit_breaker(low_priority = |_| true)]
fn gives_a_closure() -> io::Result<()> {
    Ok(())
}

struct Client;

#[circuit_breaker(retries = 2)]
impl Client {
    fn pay(&self) -> io::Result<()> {
        Ok(())
    }
}

fn main() {}
