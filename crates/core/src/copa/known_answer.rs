//! COPA's part of the check that a wide back end must pass before it is used.

use super::call::Call;
use super::ending::Ending;
use super::key::{Key, read};
use crate::Backend;

const LEN: usize = 512;

/// The tag of `LEN` zeros in the paper's form, under the zero key, as `tools/reference` computes it.
const ANSWER: u128 = 0xd059_dbb1_b8e0_2dd5_2ecf_9505_5677_5c8a;

/// Seals two rows, and opens them again. The kernels for several threads are parts of the one that
/// seals here.
pub(crate) fn known_answer(backend: Backend) -> bool {
    let key = Key::new(backend, &[0; 16]);
    let call = Call::new(&key, Ending::V1, &[], &[]);
    let mut buffer = [0; LEN + 16];
    call.seal_in_place(&mut buffer, LEN).is_ok()
        && read(&buffer[LEN..]) == ANSWER
        && call
            .open_in_place(&mut buffer)
            .is_ok_and(|message| *message == [0; LEN])
}
