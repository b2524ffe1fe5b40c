use breaker_runtime::circuit_breaker;
use std::io;

#[circuit_breaker(retries = 2)]
fn consumes(message: String) -> io::Result<Vec<u8>> {
    Ok(message.into_bytes())
}

#[circuit_breaker(retries = 2)]
async fn consumes_later(message: String) -> io::Result<Vec<u8>> {
    Ok(message.into_bytes())
}

#[circuit_breaker(retries = 2)]
async fn changes(rows: Vec<u8>) -> io::Result<Option<u8>> {
    Ok(rows.pop())
}

fn main() {}
