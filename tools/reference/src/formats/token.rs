//! Tokens, and the text form that they share with records.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use super::key::{self, Key};
use super::{Refusal, Verdict, integer, require};
use crate::flex::Flex;

/// How a token starts.
pub const TOKEN: &str = "swt1.";
/// How the text form of a record starts.
pub const RECORD: &str = "swr1.";
/// The longest text that a reader takes.
pub const MAX_TEXT: usize = 1 << 20;

/// `prefix ‖ base64url(bytes)`.
pub fn to_text(prefix: &str, bytes: &[u8]) -> String {
    format!("{prefix}{}", URL_SAFE_NO_PAD.encode(bytes))
}

/// The bytes that `text` is the one spelling of.
pub fn from_text(prefix: &str, text: &[u8]) -> Verdict<Vec<u8>> {
    require(text.len() <= MAX_TEXT, Refusal::Text)?;
    let base64 = text.strip_prefix(prefix.as_bytes()).ok_or(Refusal::Text)?;
    let bytes = URL_SAFE_NO_PAD.decode(base64).map_err(|_| Refusal::Text)?;
    require(to_text(prefix, &bytes).as_bytes() == text, Refusal::Text)?;
    Ok(bytes)
}

/// `issued ‖ expires ‖ M`.
pub fn plaintext(issued: u64, expires: u64, message: &[u8]) -> Vec<u8> {
    [&issued.to_le_bytes(), &expires.to_le_bytes(), message].concat()
}

/// Tokens of one purpose.
#[derive(Clone, Copy, Debug)]
pub struct Tokens<'a> {
    /// The purpose.
    pub purpose: &'a [u8],
}

impl Tokens<'_> {
    fn flex(&self, key: &Key) -> Flex {
        let setup = [b"sealwright token\0", self.purpose].concat();
        Flex::new([1, 16, 32], key, &setup)
    }

    /// A token with this [`plaintext`].
    pub fn seal(&self, key: &Key, random: &[u8; 16], ad: &[u8], plaintext: &[u8]) -> String {
        let sealed = self.flex(key).seal(random, ad, plaintext);
        to_text(TOKEN, &[key::id(key), sealed].concat())
    }

    /// The plaintext of an authentic token, whatever its times.
    pub fn authenticate(&self, keys: &[Key], ad: &[u8], token: &[u8]) -> Verdict<Vec<u8>> {
        let bytes = from_text(TOKEN, token)?;
        let open = |key| {
            let sealed = bytes.strip_prefix(&key::id(key)[..])?;
            self.flex(key).open(b"", ad, sealed)
        };
        keys.iter().find_map(open).ok_or(Refusal::Record)
    }

    /// The message, for a reader whose clock says `now`.
    pub fn open(
        &self,
        keys: &[Key],
        ad: &[u8],
        token: &[u8],
        now: u64,
        max_age: Option<u64>,
    ) -> Verdict<Vec<u8>> {
        let plaintext = self.authenticate(keys, ad, token)?;
        require(plaintext.len() >= 16, Refusal::Record)?;
        let [issued, expires] = [0, 8].map(|at| i128::from(integer(&plaintext[at..at + 8])));
        let now = i128::from(now);
        let age = (now - issued).max(0);
        let too_old = max_age.is_some_and(|max_age| age > max_age.into());
        require(now < expires && !too_old, Refusal::Expired)?;
        require(issued <= now + 60, Refusal::NotYetValid)?;
        Ok(plaintext[16..].to_vec())
    }
}
