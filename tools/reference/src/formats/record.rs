//! Records.

use super::key::{self, Key};
use super::{CIV, Refusal, Verdict};
use crate::flex::Flex;

/// A kind of record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// With 16 random bytes inside.
    Randomized,
    /// Equal values give equal records.
    Deterministic,
    /// With this stretch, and no key id.
    Compact(u8),
}

/// One kind of record for one purpose.
#[derive(Clone, Copy, Debug)]
pub struct Records<'a> {
    /// The kind.
    pub kind: Kind,
    /// The purpose.
    pub purpose: &'a [u8],
}

impl Records<'_> {
    fn flex(&self, key: &Key) -> Flex {
        let config = match self.kind {
            Kind::Randomized => [1, 16, 32],
            Kind::Deterministic => CIV,
            Kind::Compact(stretch) => [2, 0, stretch],
        };
        Flex::new(
            config,
            key,
            &[b"sealwright record\0", self.purpose].concat(),
        )
    }

    fn id(&self, key: &Key) -> Vec<u8> {
        match self.kind {
            Kind::Compact(_) => Vec::new(),
            _ => key::id(key),
        }
    }

    /// A record. Only a randomized one uses `random`.
    pub fn seal(&self, key: &Key, random: &[u8; 16], ad: &[u8], value: &[u8]) -> Vec<u8> {
        let nonce: &[u8] = match self.kind {
            Kind::Randomized => random,
            _ => b"",
        };
        [self.id(key), self.flex(key).seal(nonce, ad, value)].concat()
    }

    /// The value. A compact record takes exactly one key.
    pub fn open(&self, keys: &[Key], ad: &[u8], record: &[u8]) -> Verdict<Vec<u8>> {
        assert!(keys.len() == 1 || !matches!(self.kind, Kind::Compact(_)));
        let open = |key| {
            let sealed = record.strip_prefix(&self.id(key)[..])?;
            self.flex(key).open(b"", ad, sealed)
        };
        keys.iter().find_map(open).ok_or(Refusal::Record)
    }
}
