//! A shop rides out a payment outage.
//!
//! `cargo run --example shop` tells the story. With `-- --serve` you drive it from a browser.
//! The breakers are in `payments.rs` and `recommendations.rs`; start reading there.

mod payments;
mod playground;
mod providers;
mod recommendations;
mod shop;
mod story;
mod why;

use anyhow::bail;

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match &arguments[..] {
        [] => _ = story::tell(tokio::time::sleep).await?,
        [flag] if flag == "--serve" => {
            println!("Open {} and press Ctrl-C when you are done.", playground::start().await?);
            tokio::signal::ctrl_c().await?;
        }
        _ => bail!("unknown arguments {arguments:?}; give none, or --serve"),
    }
    Ok(())
}
