//! Each scheme and format as its page in `docs/spec` reads. The tests compare the library with this.
//!
//! It is slow, leaks through timing, panics on bad arguments, and shares no code with the library.
#![forbid(unsafe_code)]

mod block_cipher;
pub mod copa;
pub mod flex;
pub mod formats;
pub mod intermac;
pub mod mee_cbc;
pub mod permutations;
pub mod riv;

/// XOR, cut to the shorter operand.
pub fn xor(a: &[u8], b: &[u8]) -> Vec<u8> {
    a.iter().zip(b).map(|(a, b)| a ^ b).collect()
}

/// `data ‖ 0x80`, filled with zeros to `len` bytes.
pub fn pad(data: &[u8], len: usize) -> Vec<u8> {
    assert!(data.len() < len);
    zero_fill(&[data, &[0x80]].concat(), len)
}

/// `data`, filled with zeros to `len` bytes.
pub fn zero_fill(data: &[u8], len: usize) -> Vec<u8> {
    [data, &vec![0; len - data.len()]].concat()
}
