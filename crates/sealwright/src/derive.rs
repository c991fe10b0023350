//! Flex as the formats start it, and their one way to derive a value from a key.

use sealwright_core::flex::{Config, Flex};
use zeroize::Zeroizing;

use crate::backend;

pub(crate) const KEY_LEN: usize = 32;

/// Every Flex instance of this crate is made here.
pub(crate) fn flex(config: Config, key: &[u8; KEY_LEN], setup: &[u8]) -> Flex {
    Flex::with_backend(backend::current(), config, key, setup).expect("Flex takes a 32-byte key")
}

/// `Flex(CIV, key, setup).seal("", ad, "")`, which is how the formats derive one value from another.
pub(crate) fn derive(key: &[u8; KEY_LEN], setup: &[u8], ad: &[u8]) -> Zeroizing<[u8; KEY_LEN]> {
    let mut derived = Zeroizing::new([0; KEY_LEN]);
    flex(Config::CIV, key, setup)
        .seal_in_place(b"", ad, &mut *derived)
        .expect("CIV makes a 32-byte tag");
    derived
}
