//! The known answers that a wide back end must give before it is used.

use crate::Backend;

pub(crate) fn passes(backend: Backend) -> bool {
    crate::flex::known_answer(backend)
        && crate::mee_cbc::known_answer(backend)
        && crate::riv::known_answer(backend)
        && crate::copa::known_answer(backend)
}
