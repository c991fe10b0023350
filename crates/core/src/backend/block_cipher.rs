//! AES-128 on loose blocks, for the short steps around a scheme's loops.

use core::ops::Range;

use super::kernel::{Kernel, load_all, store_all};
use super::rounds::Rounds;
use super::{Aes128, Backend};

/// A key and the back end to use it on.
#[derive(Clone)]
pub(crate) struct BlockCipher {
    pub(crate) aes: Aes128,
    pub(crate) backend: Backend,
}

impl BlockCipher {
    pub(crate) fn new(backend: Backend, key: &[u8; 16]) -> Self {
        let aes = Aes128::new(key);
        Self { aes, backend }
    }

    pub(crate) fn encrypt(&self, block: [u8; 16]) -> [u8; 16] {
        let mut blocks = [block];
        self.apply::<false>(&mut blocks);
        blocks[0]
    }

    pub(crate) fn decrypt(&self, block: [u8; 16]) -> [u8; 16] {
        let mut blocks = [block];
        self.apply::<true>(&mut blocks);
        blocks[0]
    }

    pub(crate) fn encrypt_each(&self, blocks: &mut [[u8; 16]]) {
        self.apply::<false>(blocks);
    }

    fn apply<const INVERSE: bool>(&self, blocks: &mut [[u8; 16]]) {
        let all = 0..blocks.len();
        self.backend
            .run_by_words(&mut Each::<INVERSE>(&self.aes, blocks), all);
    }
}

struct Each<'a, const INVERSE: bool>(&'a Aes128, &'a mut [[u8; 16]]);

impl<const INVERSE: bool> Kernel for Each<'_, INVERSE> {
    #[inline(always)]
    fn run<V: Rounds, const N: usize>(&mut self, token: V::Token, range: Range<usize>) {
        for words in self.1[range].chunks_exact_mut(N * V::LANES) {
            let mut vectors = load_all::<V, N>(token, words);
            V::cipher::<N, INVERSE>(token, self.0, &mut vectors, &mut ());
            store_all(&vectors, words);
        }
    }
}
