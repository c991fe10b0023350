//! The robust mode's cipher for 64 bytes or more: PIV (Shrimpton and Terashima, 2013).

use super::civ::{ctr, prf};
use super::engine::{Engine, no_slices};
use super::lanes::{Lanes, Steps};
use super::subkey::Subkey;
use crate::backend::{Block, Vector};

#[derive(Default)]
pub(super) struct Piv;

impl Steps for Piv {
    #[inline(always)]
    fn run<E: Engine<N>, const N: usize, const OPEN: bool>(
        e: E,
        key: &Subkey,
        contexts: &mut [E::Block; N],
        lanes: &mut Lanes<N>,
    ) {
        let n = lanes.count();
        let (mut heads, mut lasts) = (no_slices::<N>(), no_slices::<N>());
        let mut blocks = [e.zero(); N];
        for (i, payload) in lanes.payloads[..n].iter_mut().enumerate() {
            (heads[i], lasts[i]) = payload.split_at_mut(payload.len() - 64);
            blocks[i] = Vector::load(e.token(), lasts[i]);
        }

        // The inverse has the same shape, with the two tweaks in the other order.
        for layer in 0..2 {
            if layer == 1 {
                ctr(e, key, &blocks[..n], &mut heads);
            }
            let mut masks = [e.zero(); N];
            prf(e, key, contexts, &mut heads, &mut masks[..n]);
            let offset = key.mask(e.token(), layer ^ u64::from(OPEN), 2);
            for mask in &mut masks[..n] {
                *mask = mask.repeat_low() ^ offset;
            }
            e.cipher::<OPEN>(&mut blocks[..n], &masks);
        }

        for (block, last) in blocks[..n].iter().zip(lasts) {
            block.store(last);
        }
    }
}
