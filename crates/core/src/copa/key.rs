//! The key, and what is done with it before a message starts.

use super::masks::{Masks, double, power, times};
use crate::Backend;
use crate::backend::BlockCipher;
use crate::secret::wipe;

/// A block as the spec reads it: big-endian.
pub(super) type Block = u128;

#[derive(Clone)]
pub(super) struct Key {
    pub(super) cipher: BlockCipher,
    /// From L on.
    pub(super) masks: Masks,
}

impl Key {
    pub(super) fn new(backend: Backend, key: &[u8; 16]) -> Self {
        let cipher = BlockCipher::new(backend, key);
        let masks = Masks::starting_at(Block::from_be_bytes(cipher.encrypt([0; 16])));
        Self { cipher, masks }
    }

    pub(super) fn l(&self) -> Block {
        self.masks.current()
    }

    pub(super) fn encrypt(&self, block: Block) -> Block {
        Block::from_be_bytes(self.cipher.encrypt(block.to_be_bytes()))
    }

    pub(super) fn decrypt(&self, block: Block) -> Block {
        Block::from_be_bytes(self.cipher.decrypt(block.to_be_bytes()))
    }

    /// The spec's V. `nonce` has 16 bytes or none.
    pub(super) fn digest(&self, nonce: &[u8], ad: &[u8]) -> Block {
        let Some(last_byte) = (ad.len() + nonce.len()).checked_sub(1) else {
            return 0;
        };
        // The blocks that lie within `ad` and are not the last, and up to two more.
        let (direct, rest) = ad.split_at(last_byte.min(ad.len()) / 16 * 16);
        let mut joined = [0; 32];
        joined[..rest.len()].copy_from_slice(rest);
        joined[rest.len()..][..nonce.len()].copy_from_slice(nonce);
        let joined = &joined[..rest.len() + nonce.len()];
        let (straddling, last) = joined.split_at((joined.len() - 1) / 16 * 16);

        let (mut sum, mut mask) = (0, times(self.l(), const { power(3, 3) }));
        let mut staged = [[0; 16]; 16];
        let runs = direct.as_chunks().0.chunks(staged.len());
        for run in runs.chain(straddling.as_chunks().0.chunks(1)) {
            let staged = &mut staged[..run.len()];
            for (slot, block) in staged.iter_mut().zip(run) {
                *slot = (Block::from_be_bytes(*block) ^ mask).to_be_bytes();
                mask = double(mask);
            }
            self.cipher.encrypt_each(staged);
            for slot in staged {
                sum ^= Block::from_be_bytes(*slot);
            }
        }
        wipe(staged.as_flattened_mut());

        self.encrypt(match last.first_chunk() {
            Some(whole) => sum ^ Block::from_be_bytes(*whole) ^ times(mask, 3),
            None => sum ^ pad(last) ^ times(mask, const { power(3, 2) }),
        })
    }
}

/// The spec's `pad`, for fewer than 16 bytes.
pub(super) fn pad(bytes: &[u8]) -> Block {
    let mut block = [0; 16];
    block[..bytes.len()].copy_from_slice(bytes);
    block[bytes.len()] = 0x80;
    Block::from_be_bytes(block)
}

/// The block at the start of `bytes`.
pub(super) fn read(bytes: &[u8]) -> Block {
    Block::from_be_bytes(bytes.as_chunks().0[0])
}

/// Puts `block` at the start of `bytes`.
pub(super) fn write(block: Block, bytes: &mut [u8]) {
    bytes[..16].copy_from_slice(&block.to_be_bytes());
}
