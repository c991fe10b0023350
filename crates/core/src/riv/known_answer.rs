//! RIV's part of the check that a wide back end must pass before it is used.

use super::BlockSize;
use super::instance::{Key, Passes};
use crate::Backend;

/// The second tag below, as `tools/reference` computes it.
const ANSWER: u128 = 0x9666_950e_dfcc_5225_a1d2_8b0e_4e12_33f1;

/// Seals in two passes and then in three, which between them use every kernel.
pub(crate) fn known_answer(backend: Backend) -> bool {
    let (mut data, mut tag) = ([0; 512], [0; 16]);
    for passes in [Passes::Two, Passes::Three] {
        let key = Key::new(backend, BlockSize::B256, passes, &tag);
        let Ok(call) = key.call(&[], &[], data.len()) else {
            return false;
        };
        tag = call.seal(&mut data);
    }
    tag == ANSWER.to_be_bytes()
}
