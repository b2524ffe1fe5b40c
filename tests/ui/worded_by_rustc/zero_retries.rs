#[breaker_runtime::circuit_breaker(retries = 0)]
fn send() -> std::io::Result<()> {
    Ok(())
}

fn main() {}
