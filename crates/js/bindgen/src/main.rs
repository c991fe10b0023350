//! Writes the JavaScript that calls a WebAssembly module. The command `wasm-bindgen` does the same,
//! but must have the very version that the module was built with, and takes minutes to install.

use anyhow::{Result, bail};
use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [module, directory, name] = &arguments[..] else {
        bail!("usage: sealwright-bindgen MODULE DIRECTORY NAME");
    };
    Bindgen::new()
        .input_path(module)
        .out_name(name)
        .web(true)?
        .typescript(true)
        .omit_default_module_path(true)
        .remove_name_section(true)
        .remove_producers_section(true)
        // The package starts a new instance after a trap.
        .reset_state_function(true)
        .generate(directory)
}
