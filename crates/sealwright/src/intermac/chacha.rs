//! `im-chacha-poly`: ChaCha20, then Poly1305 over the ciphertext alone.
//!
//! The RFC 8439 AEAD also hashes padding and lengths, so the two parts are joined here.

use chacha20::cipher::inout::InOutBuf;
use chacha20::cipher::{Array, KeyIvInit, StreamCipherCore};
use chacha20::{ChaChaCore, R20, variants::Ietf};
use subtle::ConstantTimeEq;
use zeroize::Zeroizing;

use super::cipher::publish;
use super::{ChunkCipher, Error, NONCE_LEN, TAG_LEN};

const BLOCK: usize = 64;
/// The vector code takes as long for one block as for four, so blocks are asked for in fours.
const BATCH: usize = 4 * BLOCK;

pub(super) struct ChaChaPoly(Zeroizing<[u8; 32]>);

impl ChaChaPoly {
    pub(super) fn new(key: &[u8]) -> Result<Self, Error> {
        Ok(Self(Zeroizing::new(
            key.try_into().map_err(|_| Error::KeyLength)?,
        )))
    }
}

impl ChunkCipher for ChaChaPoly {
    fn seal(&self, nonce: &[u8; NONCE_LEN], chunk: &mut [u8]) -> Result<[u8; TAG_LEN], Error> {
        let mut stream = Keystream::new(&self.0, nonce);
        stream.apply(chunk.into());
        Ok(stream.tag(chunk))
    }

    fn open(
        &self,
        nonce: &[u8; NONCE_LEN],
        chunk: &[u8],
        tag: &[u8; TAG_LEN],
        out: &mut [u8],
    ) -> Result<(), Error> {
        let mut stream = Keystream::new(&self.0, nonce);
        let expected = u128::from_ne_bytes(stream.tag(chunk));
        let verdict = expected.ct_eq(&u128::from_ne_bytes(*tag));
        publish(verdict.unwrap_u8().into())?;
        stream.apply(InOutBuf::new(chunk, out).map_err(|_| Error::BufferLength)?);
        Ok(())
    }

    /// ChaCha20 is a function and not a permutation, so only the counters bound its use.
    fn chunk_limit(&self, _chunk_len: usize) -> u64 {
        u64::MAX
    }
}

/// The keystream of one chunk. Block 0 holds the Poly1305 key, and encryption starts at block 1.
struct Keystream {
    cipher: ChaChaCore<R20, Ietf>,
    first: [u8; BATCH],
    last: [u8; BATCH],
}

impl Keystream {
    #[inline(always)]
    fn new(key: &[u8; 32], nonce: &[u8; NONCE_LEN]) -> Self {
        let cipher = ChaChaCore::new(key.into(), nonce.into());
        let mut stream = Self {
            cipher,
            first: [0; BATCH],
            last: [0; BATCH],
        };
        stream
            .cipher
            .write_keystream_blocks(Array::slice_as_chunks_mut(&mut stream.first).0);
        stream
    }

    fn tag(&self, ciphertext: &[u8]) -> [u8; TAG_LEN] {
        poly1305(&self.first.as_chunks().0[0], ciphertext)
    }

    /// Encrypts or decrypts the whole chunk. It is called once.
    fn apply(&mut self, chunk: InOutBuf<'_, '_, u8>) {
        let head_len = chunk.len().min(BATCH - BLOCK);
        let batches_len = (chunk.len() - head_len) / BATCH * BATCH;
        let (head, rest) = chunk.split_at(head_len);
        let (batches, tail) = rest.split_at(batches_len);
        xor(head, &self.first[BLOCK..]);
        self.cipher
            .apply_keystream_blocks_inout(batches.into_chunks().0);
        if !tail.is_empty() {
            self.cipher
                .write_keystream_blocks(Array::slice_as_chunks_mut(&mut self.last).0);
            xor(tail, &self.last);
        }
    }
}

impl Drop for Keystream {
    /// `Zeroize` stores one byte at a time, which is too slow for every chunk.
    fn drop(&mut self) {
        self.first = [0; BATCH];
        self.last = [0; BATCH];
        zeroize::optimization_barrier(self);
    }
}

/// RustCrypto's Poly1305 has a fixed cost for each message that outweighs a whole chunk.
#[cfg(feature = "dryoc")]
fn poly1305(key: &[u8; 32], data: &[u8]) -> [u8; TAG_LEN] {
    let mut tag = [0; TAG_LEN];
    dryoc::classic::crypto_onetimeauth::crypto_onetimeauth(&mut tag, data, key);
    tag
}

#[cfg(not(feature = "dryoc"))]
fn poly1305(key: &[u8; 32], data: &[u8]) -> [u8; TAG_LEN] {
    use chacha20::cipher::KeyInit;
    poly1305::Poly1305::new(key.into())
        .compute_unpadded(data)
        .into()
}

fn xor(data: InOutBuf<'_, '_, u8>, keystream: &[u8]) {
    for (byte, mask) in data.into_out_with_copied_in().iter_mut().zip(keystream) {
        *byte ^= mask;
    }
}
