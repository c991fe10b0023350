//! AES-128-CBC in place, on whole blocks of which the first is the IV.

use super::compress256;
use crate::Backend;
use crate::backend::rounds::Rounds;
use crate::backend::{Aes128, Job, Token, Vector};

pub(super) fn encrypt(backend: Backend, key: &Aes128, blocks: &mut [u8]) {
    backend.run_narrow(Encrypt(key, blocks));
}

/// Encrypts `blocks`, and compresses `hashed`, which has as many bytes as follow the IV.
///
/// Each step of CBC waits for the last, and so does each of SHA-256. Taken in turns, the two chains
/// overlap in the CPU.
pub(super) fn encrypt_and_hash(
    backend: Backend,
    key: &Aes128,
    blocks: &mut [u8],
    state: &mut [u32; 8],
    hashed: &[[u8; 64]],
) {
    backend.run_narrow(InTurns(key, blocks, state, hashed));
}

pub(super) fn decrypt(backend: Backend, key: &Aes128, blocks: &mut [u8]) {
    backend.run(Decrypt(key, blocks));
}

struct Encrypt<'a>(&'a Aes128, &'a mut [u8]);

impl Job for Encrypt<'_> {
    type Output = ();

    #[inline(always)]
    fn run<T: Token>(self, token: T) {
        let Self(key, blocks) = self;
        let (iv, blocks) = blocks.split_at_mut(16);
        encrypt_after(token, key, T::Word::load(token, iv), blocks);
    }
}

struct InTurns<'a>(&'a Aes128, &'a mut [u8], &'a mut [u32; 8], &'a [[u8; 64]]);

impl Job for InTurns<'_> {
    type Output = ();

    #[inline(always)]
    fn run<T: Token>(self, token: T) {
        let Self(key, blocks, state, hashed) = self;
        let mut last = T::Word::load(token, blocks);
        for (blocks, hashed) in blocks[16..].as_chunks_mut::<64>().0.iter_mut().zip(hashed) {
            last = encrypt_after(token, key, last, blocks);
            compress256(state, core::slice::from_ref(hashed));
        }
    }
}

/// Encrypts the `blocks` that follow the ciphertext block `last`, and returns their own last.
#[inline(always)]
fn encrypt_after<V: Rounds>(token: V::Token, key: &Aes128, last: V, blocks: &mut [u8]) -> V {
    let mut chain = [last];
    for block in blocks.as_chunks_mut::<16>().0 {
        chain[0] = chain[0] ^ V::load(token, block);
        V::cipher::<1, false>(token, key, &mut chain, &mut ());
        chain[0].store(block);
    }
    chain[0]
}

struct Decrypt<'a>(&'a Aes128, &'a mut [u8]);

impl Job for Decrypt<'_> {
    type Output = ();

    #[inline(always)]
    fn run<T: Token>(self, token: T) {
        let Self(key, blocks) = self;
        let rest = decrypt_rows::<T::Wide, 8>(token, key, blocks);
        let rest = decrypt_rows::<T::Wide, 1>(token, key, rest);
        if T::Wide::LANES > 1 {
            decrypt_rows::<T::Word, 1>(token, key, rest);
        }
    }
}

/// Decrypts rows of `N` vectors from the end, so that the block before each is still ciphertext.
/// Returns the IV and the blocks that did not fill a row.
#[inline(always)]
fn decrypt_rows<'a, V: Rounds, const N: usize>(
    token: V::Token,
    key: &Aes128,
    mut blocks: &'a mut [u8],
) -> &'a mut [u8] {
    while let Some(start) = blocks.len().checked_sub(16 + N * V::BYTES) {
        let row = &mut blocks[start..][..16 + N * V::BYTES];
        let mut words = [V::zero(token); N];
        for (i, word) in words.iter_mut().enumerate() {
            *word = V::load(token, &row[16 + i * V::BYTES..]);
        }
        V::cipher::<N, true>(token, key, &mut words, &mut ());
        for i in (0..N).rev() {
            let previous = V::load(token, &row[i * V::BYTES..]);
            (words[i] ^ previous).store(&mut row[16 + i * V::BYTES..]);
        }
        blocks = &mut blocks[..start + 16];
    }
    blocks
}

/// Whether the wide kernel undoes what the one-block instructions encrypt.
pub(crate) fn known_answer(backend: Backend) -> bool {
    // With two lanes or four, 39 blocks are whole rows, single vectors and single blocks.
    let plaintext: [u8; 16 + 39 * 16] = core::array::from_fn(|i| i as u8);
    let key = Aes128::new(b"a key for a test");
    let mut blocks = plaintext;
    encrypt(backend, &key, &mut blocks);
    decrypt(backend, &key, &mut blocks);
    blocks == plaintext
}
