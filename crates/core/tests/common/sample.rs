//! Seeded inputs for the property tests.

use proptest::collection::vec;
use proptest::prelude::{Strategy, any};
use proptest::test_runner::{Config, RngSeed};

pub const KEY: [u8; 16] = *b"sixteen byte key";
pub const NONCE: [u8; 16] = *b"a nonce this big";

pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(0x5ea1),
        failure_persistence: None,
        ..Config::default()
    }
}

pub fn up_to(len: usize) -> impl Strategy<Value = Vec<u8>> {
    vec(any::<u8>(), 0..=len)
}

/// `len` bytes in which no two blocks are alike.
pub fn bytes(len: usize) -> Vec<u8> {
    let mix = |i: u64| (i * i + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56;
    (0..len as u64).map(|i| mix(i) as u8).collect()
}

pub fn flipped(data: &[u8], bit: usize) -> Vec<u8> {
    let mut data = data.to_vec();
    data[bit / 8] ^= 1 << (bit % 8);
    data
}

pub fn is_zero(data: &[u8]) -> bool {
    data.iter().all(|&byte| byte == 0)
}
