//! The message of each thread's latest failure.

use std::cell::RefCell;
use std::ffi::c_char;

const ROOM: usize = 2048;
const GAP: &str = " ... ";

thread_local! {
    /// It has no destructor: glibc aborts if it has no memory to register one, and one would lose
    /// the message of a call made while the thread or the process ends.
    static LAST_ERROR: RefCell<[u8; ROOM]> = const { RefCell::new([0; ROOM]) };
}

/// Why this thread's latest failed call failed, or "" if none has. It never holds a secret.
///
/// The string is valid until the thread's next failed call, or its end.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_last_error() -> *const c_char {
    LAST_ERROR.with(|last| last.as_ptr().cast_const().cast())
}

/// Keeps `message`. One that is too long loses its middle, since the cause follows the path.
pub(crate) fn set(message: &str) {
    let half = (ROOM - 1 - GAP.len()) / 2;
    let parts = if message.len() < ROOM {
        [message, "", ""]
    } else {
        let head = message.floor_char_boundary(half);
        let tail = message.ceil_char_boundary(message.len() - half);
        [&message[..head], GAP, &message[tail..]]
    };
    let text = parts.iter().flat_map(|part| part.bytes());
    let text = text.map(|byte| if byte == 0 { b' ' } else { byte });
    LAST_ERROR.with_borrow_mut(|last| {
        for (place, byte) in last.iter_mut().zip(text.chain([0])) {
            *place = byte;
        }
    });
}
