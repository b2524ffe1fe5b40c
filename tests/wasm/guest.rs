//! Opens and closes breakers on the host's clock. A failed assertion traps.

use breaker_runtime::{Outcome, State, circuit_breaker, find, http::classify};
use std::io;

#[circuit_breaker(name = "plain")]
fn plain(works: bool) -> io::Result<()> {
    if works { Ok(()) } else { Err(io::Error::other("down")) }
}

#[circuit_breaker(key = host, threshold = 1, open_for = "1h")]
fn keyed(host: &str) -> io::Result<()> {
    if host == "well" { Ok(()) } else { Err(io::Error::other("down")) }
}

fn main() {
    let breaker = find("plain").unwrap();
    (0..3).for_each(|_| drop(plain(false)));
    assert_eq!(breaker.snapshot().opened, 1);
    while plain(true).is_err() {}
    assert_eq!(breaker.state(), State::Closed);

    assert!(keyed("down").is_err() && keyed("well").is_ok());
    assert_eq!(find("guest::keyed[down]").unwrap().state(), State::Open);

    let busy = http::Response::builder().status(503);
    let busy = busy.header("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT").body(());
    assert!(matches!(classify(&busy), Outcome::RetryAfter(_)));
}
