//! The parser of a key's id.

#![no_main]

use sealwright::{Error, KeyId};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let blank = |c: char| c.is_whitespace() || c == '\u{feff}' || c == '\u{200b}';
    let digits = text.trim_matches(blank).to_ascii_lowercase();
    let is_id = digits.len() == 8 && digits.chars().all(|c| "0123456789abcdef".contains(c));
    match text.parse::<KeyId>() {
        Ok(id) => assert_eq!(id.to_string(), digits),
        Err(error) => assert!(!is_id && matches!(error, Error::Usage(_))),
    }
});
