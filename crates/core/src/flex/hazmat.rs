//! The bare permutations. They have no key and protect nothing; they are here to be tested and
//! measured.

use super::Permutation;
use super::engine::{Engine, Single};
use super::permutation::Pi;
use crate::backend::{Backend, Job, Token, Vector};

/// Applies the permutation to each block.
pub fn permute(backend: Backend, permutation: Permutation, blocks: &mut [[u8; 64]]) {
    apply::<false>(
        Pi {
            backend,
            permutation,
        },
        blocks,
    );
}

/// Applies the inverse of the permutation to each block.
pub fn unpermute(backend: Backend, permutation: Permutation, blocks: &mut [[u8; 64]]) {
    apply::<true>(
        Pi {
            backend,
            permutation,
        },
        blocks,
    );
}

fn apply<const INVERSE: bool>(pi: Pi, blocks: &mut [[u8; 64]]) {
    match blocks {
        [block] => pi.backend.run_narrow(One::<INVERSE>(pi, block)),
        _ => pi.many::<INVERSE>(blocks),
    }
}

struct One<'a, const INVERSE: bool>(Pi, &'a mut [u8; 64]);

impl<const INVERSE: bool> Job for One<'_, INVERSE> {
    type Output = ();

    #[inline(always)]
    fn run<T: Token>(self, token: T) {
        let e = Single(token, self.0);
        let mut blocks = [e.load(self.1)];
        e.permute::<INVERSE>(&mut blocks);
        blocks[0].store(self.1);
    }
}
