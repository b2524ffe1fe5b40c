#[path = "../instance.rs"]
mod instance;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    if std::env::var_os("NO_PROVIDER").is_none() {
        // This installs ring. It would panic if a second provider were compiled in.
        _ = rustls::ClientConfig::builder();
    }
    instance::main()
}
