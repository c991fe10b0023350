//! The back end on which this crate makes its keys.

use crate::Backend;

#[cfg(not(feature = "_conformance"))]
pub(crate) fn current() -> Backend {
    Backend::best()
}

#[cfg(feature = "_conformance")]
thread_local! {
    static CHOSEN: std::cell::Cell<Option<Backend>> = const { std::cell::Cell::new(None) };
}

#[cfg(feature = "_conformance")]
pub(crate) fn current() -> Backend {
    CHOSEN.get().unwrap_or_else(Backend::best)
}

/// Makes this thread's later keys, records and files run on `backend`. It is for the vector runner,
/// and is no part of the stable interface.
#[cfg(feature = "_conformance")]
pub fn _use_backend(backend: Backend) {
    CHOSEN.set(Some(backend));
}

#[cfg(all(test, feature = "_conformance"))]
mod tests {
    use super::*;
    use crate::flex::Config;

    #[test]
    fn the_chosen_back_end_is_used() {
        for backend in Backend::available() {
            _use_backend(backend);
            let flex = crate::derive::flex(Config::CIV, &[1; 32], b"");
            assert!(format!("{flex:?}").contains(&format!("backend: {backend:?},")));
        }
    }
}
