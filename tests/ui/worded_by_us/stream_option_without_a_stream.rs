use breaker_runtime::circuit_breaker;
use std::io;

#[circuit_breaker(idle_timeout = "3s")]
async fn whole() -> io::Result<String> {
    Ok(String::new())
}

#[circuit_breaker(item_failure_if = |_| true)]
fn plain() -> io::Result<Vec<u8>> {
    Ok(Vec::new())
}

fn main() {}
