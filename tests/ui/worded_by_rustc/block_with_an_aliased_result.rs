use breaker_runtime::circuit_breaker;

pub type Reply = std::io::Result<u32>;
pub struct Client;

#[circuit_breaker]
impl Client {
    pub fn get(&self) -> std::io::Result<u32> {
        Ok(1)
    }

    pub fn get_again(&self) -> Reply {
        self.get()
    }
}

fn main() {}
