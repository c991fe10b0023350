//! Outputs on Windows, where locks bind readers too, and an open file may not be replaceable.

pub(super) mod aside;
mod hidden;
mod lock;
mod original;
pub(super) mod place;
mod rename;

use std::io;
use std::time::{Duration, Instant};

use windows_sys::Win32::Foundation::{
    ERROR_ACCESS_DENIED, ERROR_DELETE_PENDING, ERROR_SHARING_VIOLATION,
};

pub(super) use self::hidden::Hidden;
pub(super) use self::lock::{open_to_read, wait_for};
pub(super) use self::original::Original;
use crate::win32;

/// How long a virus scanner, an indexer or a reader may be in the way.
const PATIENCE: Duration = Duration::from_secs(3);
const PAUSE: Duration = Duration::from_millis(10);

/// Whether another program's handle can be the cause. Windows often says "access denied" for that.
fn may_be_busy(error: &io::Error) -> bool {
    let codes = [
        ERROR_SHARING_VIOLATION,
        ERROR_ACCESS_DENIED,
        ERROR_DELETE_PENDING,
    ];
    win32::is_any(error, &codes)
}

/// Repeats `call` for at most `limit`, while the file may be busy.
fn patiently<T>(limit: Duration, mut call: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let start = Instant::now();
    loop {
        match call() {
            Err(error) if may_be_busy(&error) && start.elapsed() < limit => {
                std::thread::sleep(PAUSE)
            }
            result => return result,
        }
    }
}
