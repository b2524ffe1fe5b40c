use breaker_runtime::circuit_breaker;

struct Opaque;

#[circuit_breaker(error_text = true, fallback = |_| Ok(()))]
fn charge() -> Result<(), Opaque> {
    Err(Opaque)
}

#[circuit_breaker(error_text = "true")]
fn refund() -> std::io::Result<()> {
    Ok(())
}

fn main() {}
