//! The key that every variant holds.

use super::block::Block;
use super::masks::Ring;
use crate::Backend;
use crate::backend::BlockCipher;

#[derive(Clone)]
pub(super) struct Key {
    pub(super) cipher: BlockCipher,
    /// From L on.
    pub(super) ring: Ring,
}

impl Key {
    pub(super) fn new(backend: Backend, key: &[u8; 16]) -> Self {
        let cipher = BlockCipher::new(backend, key);
        let ring = Ring::starting_at(cipher.encrypt(0).swap_bytes());
        Self { cipher, ring }
    }

    #[inline]
    pub(super) fn encrypt(&self, block: Block) -> Block {
        self.cipher.encrypt(block.swap_bytes()).swap_bytes()
    }

    #[inline]
    pub(super) fn decrypt(&self, block: Block) -> Block {
        self.cipher.decrypt(block.swap_bytes()).swap_bytes()
    }
}
