//! The vector runner for JavaScript. It reaches the schemes that the npm package does not offer.

use conformance::Tally;
use wasm_bindgen::prelude::*;

/// Runs a vector file, and returns how many checks passed. It throws the failures, if there are any.
#[wasm_bindgen]
pub fn run(name: &str, json: &str) -> Result<usize, JsError> {
    let mut tally = Tally::default();
    (tally.run(name, json, &[])).map_err(|why| JsError::new(&why.to_string()))?;
    match tally.failures.is_empty() {
        true => Ok(tally.passed),
        false => Err(JsError::new(&tally.failures.join("\n"))),
    }
}
