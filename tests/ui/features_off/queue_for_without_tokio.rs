#[breaker_runtime::circuit_breaker(queue_for = "1s")]
async fn send() -> std::io::Result<()> {
    Ok(())
}

fn main() {}
