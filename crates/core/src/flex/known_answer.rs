//! Flex's part of the check that a wide back end must pass before it is used.

use super::permutation::MAX_WIDTH;
use super::subkey::Subkey;
use super::{Config, Flex, Message, Permutation, TAG_LEN, hazmat};
use crate::Backend;

/// The last tag of the chain below, as `tools/model` computes it.
const ANSWER: [u8; TAG_LEN] = [
    0xa7, 0xfa, 0x8e, 0x0f, 0x68, 0x35, 0x24, 0x58, 0x7d, 0xef, 0xb8, 0x12, 0x7e, 0x71, 0x09, 0x6c,
    0x6d, 0x14, 0x48, 0x87, 0x4a, 0xe1, 0x22, 0x1c, 0x8c, 0x52, 0x52, 0x65, 0xdb, 0xaf, 0x59, 0x70,
];

/// Runs every wide kernel of both permutations, each on the output of the one before.
pub(crate) fn known_answer(backend: Backend) -> bool {
    let mut buffer = [0; 64 * 27];
    let mut tag = [0; TAG_LEN];
    for permutation in [Permutation::Sparkle, Permutation::Simpira] {
        let och = Subkey::new(
            backend,
            Config::OCH.with_permutation(permutation),
            &tag,
            &[],
        );
        let civ = Flex(Subkey::new(
            backend,
            Config::CIV.with_permutation(permutation),
            &tag,
            &[],
        ));
        // These lengths leave, after the full rows, a row of over half and one of under half.
        for len in [64 * 27, 64 * 23, 64 * 18] {
            tag = och.run::<false>(&tag, &[], &mut buffer[..len], tag);
            tag = och.run::<true>(&tag, &[], &mut buffer[..len], tag);
        }
        let (short, long) = buffer.split_at_mut(100);
        civ.seal_batch(&mut [
            Message::new(&tag, b"ad", short),
            Message::new(&tag, &[], long),
        ]);
        tag = civ.0.run::<false>(&tag, &[], &mut buffer, tag);
    }
    tag == ANSWER && full_width_agrees(backend, &buffer)
}

/// Only large batches reach Simpira's kernels for whole rows and for most of a row, so they are
/// compared with the one-block code.
fn full_width_agrees(backend: Backend, data: &[u8]) -> bool {
    [hazmat::permute, hazmat::unpermute].iter().all(|apply| {
        let mut together: [_; MAX_WIDTH + 7] = core::array::from_fn(|i| data.as_chunks().0[i]);
        let mut alone = together;
        apply(backend, Permutation::Simpira, &mut together);
        for block in alone.chunks_mut(1) {
            apply(backend, Permutation::Simpira, block);
        }
        together == alone
    })
}
