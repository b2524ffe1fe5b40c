use breaker_runtime::circuit_breaker;

#[circuit_breaker]
pub fn charge() -> std::future::Ready<std::io::Result<u32>> {
    std::future::ready(Ok(1))
}

pub type ReplyFuture = std::future::Ready<std::io::Result<u32>>;

#[circuit_breaker]
pub fn refund() -> ReplyFuture {
    std::future::ready(Ok(1))
}

fn main() {}
