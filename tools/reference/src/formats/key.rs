//! A key's text and its id.

use bech32::primitives::decode::CheckedHrpstring;
use bech32::{Bech32m, Hrp};

use super::{Refusal, Verdict, derive, require};

/// A key.
pub type Key = [u8; 32];

/// The human-readable part of a key's text.
pub const PREFIX: &str = "sealwright-key-";

/// The text form.
pub fn to_text(key: &Key) -> String {
    bech32::encode_upper::<Bech32m>(Hrp::parse_unchecked(PREFIX), key).expect("a key is short")
}

/// The key that `text` spells, in either letter case.
pub fn parse(text: &str) -> Verdict<Key> {
    let checked = CheckedHrpstring::new::<Bech32m>(text).map_err(|_| Refusal::Key)?;
    let bytes: Vec<u8> = checked.byte_iter().collect();
    let key = Key::try_from(bytes).map_err(|_| Refusal::Key)?;
    // Another prefix, or padding bits that are not zero, would make a second spelling.
    require(to_text(&key).eq_ignore_ascii_case(text), Refusal::Key)?;
    Ok(key)
}

/// The id.
pub fn id(key: &Key) -> Vec<u8> {
    derive(key, b"sealwright key id\0", b"")[..4].to_vec()
}
