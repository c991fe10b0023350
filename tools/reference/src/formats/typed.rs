//! Typed records, their padding, and blind indexes.

use super::key::{self, Key};
use super::value::{Type, Value};
use super::{CIV, Refusal, Verdict, derive, require};
use crate::flex::Flex;

/// Typed records of one purpose.
#[derive(Clone, Copy, Debug)]
pub struct Typed<'a> {
    /// Whether they are randomized, and not deterministic.
    pub randomized: bool,
    /// The type.
    pub of: Type,
    /// The padding, or 0 for none.
    pub pad_to: usize,
    /// The purpose.
    pub purpose: &'a [u8],
}

impl Typed<'_> {
    /// Refuses what the specification has no records for.
    pub fn check(&self) -> Verdict<()> {
        let searchable = self.randomized || self.of.is_searchable();
        require(searchable && self.pad_to <= 65_536, Refusal::Unusable)
    }

    fn flex(&self, key: &Key) -> Flex {
        let config = if self.randomized { [1, 16, 32] } else { CIV };
        let setup = match [self.of.byte(), u8::from(self.pad_to > 0)] {
            [0, 0] => [b"sealwright record\0", self.purpose].concat(),
            form => [b"sealwright typed\0", &form[..], self.purpose].concat(),
        };
        Flex::new(config, key, &setup)
    }

    /// The message that holds `value`.
    pub fn message(&self, value: &Value) -> Verdict<Vec<u8>> {
        let bytes = self.of.encode(value)?;
        Ok(match self.pad_to {
            0 => bytes,
            n => crate::pad(&bytes, (bytes.len() + 1).next_multiple_of(n)),
        })
    }

    /// The value that `message` holds.
    pub fn value(&self, mut message: &[u8]) -> Verdict<Value> {
        if self.pad_to > 0 {
            while let [rest @ .., 0] = message {
                message = rest;
            }
            message = message.strip_suffix(&[0x80]).ok_or(Refusal::Value)?;
        }
        self.of.decode(message)
    }

    /// The record of a [`message`](Self::message). Only a randomized one uses `random`.
    pub fn seal(&self, key: &Key, random: &[u8; 16], ad: &[u8], message: &[u8]) -> Vec<u8> {
        let nonce: &[u8] = if self.randomized { random } else { b"" };
        [key::id(key), self.flex(key).seal(nonce, ad, message)].concat()
    }

    /// The value.
    pub fn open(&self, keys: &[Key], ad: &[u8], record: &[u8]) -> Verdict<Value> {
        let open = |key| {
            let sealed = record.strip_prefix(&key::id(key)[..])?;
            self.flex(key).open(b"", ad, sealed)
        };
        self.value(&keys.iter().find_map(open).ok_or(Refusal::Record)?)
    }
}

/// The blind index of `value`.
pub fn index(key: &Key, purpose: &[u8], of: Type, value: &Value) -> Verdict<Vec<u8>> {
    require(of.is_searchable(), Refusal::Unusable)?;
    let setup = [b"sealwright index\0", &[of.byte()][..], purpose].concat();
    Ok(derive(key, &setup, &of.encode(value)?)[..16].to_vec())
}
