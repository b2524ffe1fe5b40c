use breaker_runtime::circuit_breaker;

pub struct Client;

#[circuit_breaker]
impl Client {
    pub fn new() -> std::io::Result<Self> {
        Ok(Self)
    }
}

#[circuit_breaker]
impl Client {
    #[circuit_breaker(threshold = 3)]
    pub fn get(&self) -> std::io::Result<u32> {
        Ok(1)
    }

    #[circuit_breaker(skip)]
    pub fn close(self) {}
}

#[circuit_breaker(skip)]
pub fn alone() {}

fn main() {}
