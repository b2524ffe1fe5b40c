use breaker_runtime::circuit_breaker;

#[circuit_breaker]
pub fn charge() -> impl Future<Output = std::io::Result<u32>> + std::fmt::Debug {
    std::future::ready(Ok(1))
}

#[circuit_breaker(map_err = |why| why.to_string(), fallback = |_| Ok(0))]
pub fn refund() -> Result<u32, String> {
    Ok(1)
}

fn main() {}
