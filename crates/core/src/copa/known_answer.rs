//! COPA's part of the check that a wide back end must pass before it is used.

use super::block::read;
use super::call::Call;
use super::ending::Ending;
use super::key::Key;
use crate::Backend;

const LEN: usize = 512;
/// A row, and the last block, which goes alone.
const AD: [u8; 272] = [0; _];

/// The tag of `LEN` zeros and [`AD`] in the paper's form, under the zero key, as `tools/reference`
/// computes it.
const ANSWER: u128 = 0xdc7e_d6a5_fd97_b11f_ef58_da2a_a74a_940e;

/// Seals two rows behind a row of associated data, and opens them again. The kernels for several
/// threads are parts of the one that seals here.
pub(crate) fn known_answer(backend: Backend) -> bool {
    let key = Key::new(backend, &[0; 16]);
    let call = || Call::new(&key, Ending::V1, &[], &AD);
    let mut buffer = [0; LEN + 16];
    call().seal_in_place(&mut buffer, LEN).is_ok()
        && read(&buffer[LEN..]) == ANSWER
        && call()
            .open_in_place(&mut buffer)
            .is_ok_and(|message| *message == [0; LEN])
}
