//! The streaming decoder of armor against a plain model.

#![no_main]

use std::io;
use std::sync::LazyLock;

use base64::Engine;
use sealwright::file::Decryptor;
use sealwright_fuzz::{Pipe, keyring};

static DECRYPTOR: LazyLock<Decryptor> = LazyLock::new(|| Decryptor::new().keyring(&keyring()));

/// Takes the armor off all at once.
fn model(bytes: &[u8]) -> Option<Vec<u8>> {
    let utf16 = |unit: fn([u8; 2]) -> u16| match bytes.as_chunks() {
        (units, []) => char::decode_utf16(units.iter().copied().map(unit))
            .map(Result::ok)
            .collect(),
        _ => None,
    };
    let text: String = match bytes {
        [0xff, 0xfe, ..] => utf16(u16::from_le_bytes)?,
        [0xfe, 0xff, ..] => utf16(u16::from_be_bytes)?,
        _ => str::from_utf8(bytes).ok()?.into(),
    };
    let blank = |c: char| c.is_whitespace() || c == '\u{feff}' || c == '\u{200b}';
    let body = (text
        .trim_matches(blank)
        .strip_prefix("-----BEGIN SEALWRIGHT FILE-----")?)
    .strip_suffix("-----END SEALWRIGHT FILE-----")?;
    base64::engine::general_purpose::STANDARD
        .decode(body.replace(blank, ""))
        .ok()
}

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    if text.starts_with(b"\x89SWR") {
        return;
    }
    let opens = |file: Pipe<'_>| DECRYPTOR.decrypt(file, io::sink()).is_ok();
    let expected =
        model(text).is_some_and(|file| file.starts_with(b"\x89") && opens(Pipe(&file, usize::MAX)));
    for size in [1 + text.len() % 7, usize::MAX] {
        assert_eq!(opens(Pipe(text, size)), expected);
    }
});
