use breaker_runtime::circuit_breaker;

pub struct Client;

#[circuit_breaker]
impl Client {
    #[circuit_breaker(fallback = Self::cached)]
    pub fn get(&self) -> std::io::Result<u32> {
        Ok(1)
    }

    pub fn cached(&self) -> std::io::Result<u32> {
        Ok(0)
    }
}

fn main() {}
