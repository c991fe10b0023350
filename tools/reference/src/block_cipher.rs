//! AES-128 on each block of a string, from the `aes` crate.

use aes::cipher::{BlockCipherDecrypt, BlockCipherEncrypt, KeyInit};
use aes::{Aes128, Block};

fn each(key: &[u8], data: &[u8], apply: fn(&Aes128, &mut [Block])) -> Vec<u8> {
    let mut data = data.to_vec();
    let (blocks, rest) = Block::slice_as_chunks_mut(&mut data);
    assert!(rest.is_empty());
    apply(&Aes128::new_from_slice(key).unwrap(), blocks);
    data
}

pub fn encrypt(key: &[u8], data: &[u8]) -> Vec<u8> {
    each(key, data, Aes128::encrypt_blocks)
}

pub fn decrypt(key: &[u8], data: &[u8]) -> Vec<u8> {
    each(key, data, Aes128::decrypt_blocks)
}
