//! HMAC-SHA256 of a message whose length is secret.

use zeroize::Zeroize;

use super::compress256;
use super::masked::{TAG_LEN, mask_block};
use crate::secret::wipe;

/// FIPS 180-4, 5.3.3.
const INITIAL_STATE: [u32; 8] = [
    0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
];

/// The states of the two hashes after their key blocks.
#[derive(Clone)]
pub(super) struct Hmac {
    inner: [u32; 8],
    outer: [u32; 8],
}

impl Hmac {
    pub(super) fn new(key: &[u8; 32]) -> Self {
        let mut this = Self {
            inner: INITIAL_STATE,
            outer: INITIAL_STATE,
        };
        for (state, pad) in [(&mut this.inner, 0x36), (&mut this.outer, 0x5c)] {
            let mut block = [[pad; 64]];
            for (byte, key) in block[0].iter_mut().zip(key) {
                *byte ^= key;
            }
            compress256(state, &block);
            wipe(&mut block[0]);
        }
        this
    }

    /// The tag of `header ‖ data[..len]`, for a header shorter than a block.
    ///
    /// `len` is secret. That it lies in `shortest..=data.len()`, a range of at most 256, is public,
    /// and fixes the work: as many compressions as all of `data` would need.
    ///
    /// `bulk` must compress the blocks that it is given. It may do other work among them.
    pub(super) fn tag(
        &self,
        header: &[u8],
        data: &[u8],
        shortest: usize,
        len: usize,
        bulk: impl FnOnce(&mut [u32; 8], &[[u8; 64]]),
    ) -> [u8; TAG_LEN] {
        let certain = (header.len() + shortest) / 64;
        let possible = (header.len() + data.len() + 9).div_ceil(64);
        let mut state = self.inner;
        let mut block = [[0; 64]];

        if certain > 0 {
            read_block(header, data, 0, &mut block[0]);
            compress256(&mut state, &block);
            let rest = data[64 - header.len()..].as_chunks().0;
            bulk(&mut state, &rest[..certain - 1]);
        }

        // Positions and lengths in the hash count the key block too.
        let hashed = len.wrapping_add(64 + header.len());
        let mut digest = [0; 8];
        for index in certain..possible {
            read_block(header, data, index, &mut block[0]);
            let is_final = mask_block(&mut block[0], 64 + 64 * index, hashed);
            compress256(&mut state, &block);
            for (kept, word) in digest.iter_mut().zip(state) {
                *kept |= word & is_final;
            }
        }

        block[0][..TAG_LEN].copy_from_slice(&to_bytes(digest));
        mask_block(&mut block[0], 64, 64 + TAG_LEN);
        state = self.outer;
        compress256(&mut state, &block);
        let tag = to_bytes(state);
        // Each of these gives the tag, which the caller may have to keep to itself.
        wipe(&mut block[0]);
        state.zeroize();
        digest.zeroize();
        tag
    }
}

/// Copies block `index` of `header ‖ data`, as far as there is any. The rest of `block` is left
/// for [`mask_block`] to clear.
fn read_block(header: &[u8], data: &[u8], index: usize, block: &mut [u8; 64]) {
    let (target, start) = if index == 0 {
        block[..header.len()].copy_from_slice(header);
        (&mut block[header.len()..], 0)
    } else {
        (&mut block[..], 64 * index - header.len())
    };
    let source = data.get(start..).unwrap_or_default();
    let len = source.len().min(target.len());
    target[..len].copy_from_slice(&source[..len]);
}

fn to_bytes(state: [u32; 8]) -> [u8; TAG_LEN] {
    let mut bytes = [0; TAG_LEN];
    for (bytes, word) in bytes.as_chunks_mut().0.iter_mut().zip(state) {
        *bytes = word.to_be_bytes();
    }
    bytes
}

impl Drop for Hmac {
    fn drop(&mut self) {
        self.inner.zeroize();
        self.outer.zeroize();
    }
}
