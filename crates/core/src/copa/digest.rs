//! The spec's V: PMAC of the associated data and the nonce.

use core::ops::Range;

use super::block::{Block, double, pad, power, times};
use super::key::Key;
use super::masks::Masks;
use crate::backend::field::xor_lanes;
use crate::backend::kernel::{Kernel, load_all, xor_all, xor_each};
use crate::backend::rounds::Rounds;
use crate::backend::{Aes128, FieldVector};
use crate::secret::wipe;

/// What 2^(i-1) · L is multiplied by to mask block i, unless that is the last.
const LEADING: Block = power(3, 3);

/// `nonce` has 16 bytes or none.
pub(super) fn digest(key: &Key, nonce: &[u8], ad: &[u8]) -> Block {
    let Some(last_byte) = (ad.len() + nonce.len()).checked_sub(1) else {
        return 0;
    };
    // The blocks that lie within `ad` and are not the last, and up to two more.
    let (direct, rest) = ad.split_at(last_byte.min(ad.len()) / 16 * 16);
    let (mut sum, mask) = sum_leading(key, direct.as_chunks().0);
    let mut mask = times(mask, LEADING);

    let mut joined = [0; 32];
    let mut last = if rest.is_empty() {
        nonce
    } else {
        joined[..rest.len()].copy_from_slice(rest);
        joined[rest.len()..][..nonce.len()].copy_from_slice(nonce);
        &joined[..rest.len() + nonce.len()]
    };
    if let Some((straddling, after @ [_, ..])) = last.split_first_chunk() {
        sum ^= key.encrypt(Block::from_be_bytes(*straddling) ^ mask);
        (mask, last) = (double(mask), after);
    }
    key.encrypt(match last.first_chunk() {
        Some(whole) => sum ^ Block::from_be_bytes(*whole) ^ times(mask, 3),
        None => sum ^ pad(last) ^ times(mask, const { power(3, 2) }),
    })
}

/// The spec's U as far as `blocks` go, and 2^i · L for the i of them.
fn sum_leading(key: &Key, blocks: &[[u8; 16]]) -> (Block, Block) {
    key.ring.lend(blocks.len(), |masks| {
        let mut kernel = Leading {
            aes: &key.cipher.aes,
            masks,
            sum: [0; 16],
            blocks,
        };
        key.cipher.backend.run_kernel(&mut kernel, 0, blocks.len());
        let sum = Block::from_be_bytes(kernel.sum);
        wipe(&mut kernel.sum);
        (sum, kernel.masks.current())
    })
}

struct Leading<'a, 'm> {
    aes: &'a Aes128,
    masks: Masks<'m>,
    sum: [u8; 16],
    blocks: &'a [[u8; 16]],
}

impl Kernel for Leading<'_, '_> {
    #[inline(always)]
    fn run<V: Rounds + FieldVector, const N: usize>(
        &mut self,
        token: V::Token,
        range: Range<usize>,
    ) {
        let mut sum = V::load_partial(token, &self.sum);
        for words in self.blocks[range].chunks_exact(N * V::LANES) {
            let mut vectors = load_all::<V, N>(token, words);
            let mut masks = self.masks.step::<V, N>(token);
            xor_all(&mut vectors, &masks.times::<LEADING>());
            V::cipher::<N, false>(token, self.aes, &mut vectors, &mut masks);
            sum = xor_each(sum, &vectors);
        }
        self.sum = xor_lanes(token, sum);
    }
}
