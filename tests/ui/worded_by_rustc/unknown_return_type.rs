use breaker_runtime::circuit_breaker;

pub struct Client;

#[circuit_breaker]
impl Client {
    pub fn get(&self) -> Result<u32, MissingError> {
        Ok(1)
    }

    pub fn name(&self) -> MissingName {
        todo!()
    }

    pub async fn list(&self) -> missing::Result<Vec<MissingItem>> {
        todo!()
    }
}

#[circuit_breaker]
pub fn plain() -> MissingResult {
    todo!()
}

#[circuit_breaker(classify = |_| breaker_runtime::Outcome::Success, fallback = |_| todo!())]
pub async fn classified() -> MissingValue {
    todo!()
}

fn main() {}
