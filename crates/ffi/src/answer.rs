//! Callbacks that are asked something, and answer into a buffer of ours.

use std::ffi::c_void;
use std::io;
use std::mem::take;

use zeroize::{Zeroize, Zeroizing};

use crate::callback::outcome;

/// The pointer that C wants back in a callback.
pub(crate) struct User(pub(crate) *mut c_void);

// SAFETY: it is only handed back to C, on the thread that made the call. The header says that a
// callback runs on every thread that uses its handle.
unsafe impl Send for User {}
// SAFETY: as above.
unsafe impl Sync for User {}

/// Lends `callback` a buffer of `room` bytes, and gives as many as it says that it wrote. All else
/// is wiped. The answer stays where it was written, so whoever wipes it leaves no copy.
pub(crate) fn collect(room: usize, callback: impl Fn(&mut [u8]) -> isize) -> io::Result<Vec<u8>> {
    let mut buffer = Zeroizing::new(Vec::new());
    buffer.try_reserve_exact(room)?;
    buffer.resize(room, 0);
    let len = loop {
        match outcome(callback(&mut buffer), room) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            other => break other?,
        }
    };
    buffer[len..].zeroize();
    buffer.truncate(len);
    Ok(take(&mut buffer))
}

/// Says in the library's terms what an error of [`collect`] means.
pub(crate) fn for_library(error: io::Error) -> io::Error {
    match error.raw_os_error() {
        // This kind ends the whole call, where any other lets it try the next key.
        Some(libc::ECANCELED) => {
            io::Error::new(io::ErrorKind::Interrupted, "a callback cancelled the call")
        }
        // A callback's ENOMEM must not pass for ours.
        Some(_) => io::Error::other(format!("a callback said: {error}")),
        None => error,
    }
}
