//! The subkeys of one purpose, found by id at a cost that does not grow with the keyring.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};
use std::ops::Deref;

use sealwright_core::flex::Flex;

use crate::KeyId;

/// A subkey for each key, the primary's first. Never empty.
#[derive(Clone)]
pub(super) struct Subkeys {
    list: Vec<(KeyId, Flex)>,
    /// The positions of all but the primary.
    older: HashMap<u32, usize, BuildHasherDefault<IdHasher>>,
}

impl Subkeys {
    pub(super) fn new(list: Vec<(KeyId, Flex)>) -> Self {
        let older = list.iter().zip(0..).skip(1);
        let older = older.map(|((id, _), at)| (number(*id), at)).collect();
        Self { list, older }
    }

    #[inline]
    pub(super) fn position(&self, id: KeyId) -> Option<usize> {
        if id == self.list[0].0 {
            return Some(0);
        }
        self.older.get(&number(id)).copied()
    }
}

impl Deref for Subkeys {
    type Target = [(KeyId, Flex)];

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.list
    }
}

#[inline]
fn number(id: KeyId) -> u32 {
    u32::from_ne_bytes(id.to_bytes())
}

/// Ids are pseudorandom already, and only the keyring puts any in the table. The default hasher
/// would cost a good part of opening a short record.
#[derive(Default)]
struct IdHasher(u64);

impl Hasher for IdHasher {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0 = (bytes.iter()).fold(self.0, |hash, &byte| hash << 8 | u64::from(byte));
    }

    /// The table uses the bits at both ends.
    #[inline]
    fn finish(&self) -> u64 {
        self.0 << 32 | self.0
    }
}
