//! `bind WASM FOLDER` writes the JavaScript that runs a module. It is built from the same lock file
//! as the module, which keeps their versions of wasm-bindgen equal.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().collect();
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    Ok(bindgen.input_path(&arguments[1]).nodejs(true)?.generate(&arguments[2])?)
}
