//! AES-128 on loose blocks, for the short steps around a scheme's loops.

use super::field::{from_integer, last_lane};
use super::rounds::Rounds;
use super::{Aes128, Backend, Job, Token};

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

    /// Encrypts a block, given and returned as a little-endian integer.
    #[inline]
    pub(crate) fn encrypt(&self, block: u128) -> u128 {
        self.backend.run_narrow(One::<false>(&self.aes, block))
    }

    /// The inverse of [`BlockCipher::encrypt`].
    #[inline]
    pub(crate) fn decrypt(&self, block: u128) -> u128 {
        self.backend.run_narrow(One::<true>(&self.aes, block))
    }
}

struct One<'a, const INVERSE: bool>(&'a Aes128, u128);

impl<const INVERSE: bool> Job for One<'_, INVERSE> {
    type Output = u128;

    #[inline(always)]
    fn run<T: Token>(self, token: T) -> u128 {
        let mut word = [from_integer::<T::Word>(token, self.1)];
        T::Word::cipher::<1, INVERSE>(token, self.0, &mut word, &mut ());
        u128::from_le_bytes(last_lane(word[0]))
    }
}
