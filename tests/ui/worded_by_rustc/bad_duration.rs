use breaker_runtime::circuit_breaker;

#[circuit_breaker(open_for = "30")]
fn charge() -> std::io::Result<u32> {
    Ok(1)
}

#[circuit_breaker(open_for = 30)]
fn refund() -> std::io::Result<u32> {
    Ok(1)
}

#[circuit_breaker(open_for = "")]
fn void() -> std::io::Result<u32> {
    Ok(1)
}

#[circuit_breaker(open_for = "0s")]
fn capture() -> std::io::Result<u32> {
    Ok(1)
}

#[circuit_breaker(open_for = "11years")]
fn settle() -> std::io::Result<u32> {
    Ok(1)
}

#[circuit_breaker(open_for = "off")]
fn dispute() -> std::io::Result<u32> {
    Ok(1)
}

#[circuit_breaker(open_for = "5M")]
pub fn review() -> std::io::Result<u32> {
    Ok(1)
}

#[circuit_breaker(open_for = "18446744073709551615s 1000ms")]
pub fn archive() -> std::io::Result<u32> {
    Ok(1)
}

fn main() {
    let _ = charge();
    let _ = refund();
    let _ = void();
    let _ = capture();
    let _ = settle();
    let _ = dispute();
}
