//! Keeps replacements of one file apart.
//!
//! A lock on the file itself would shut out its readers, and those who waited for it would hold it
//! open against the rename. So the lock is an empty file beside it that is opened without sharing.
//! The system removes it with its handle, also after a kill, and this holds across a share.

use std::fs::File;
use std::os::windows::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{io, thread};

use windows_sys::Win32::Foundation::ERROR_SHARING_VIOLATION;
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_DELETE_ON_CLOSE, FILE_FLAG_OPEN_REPARSE_POINT,
};

use super::{PATIENCE, PAUSE, aside, may_be_busy, patiently, place};
use crate::win32;

/// How long [`wait_for`] waits before its caller may look for Ctrl-C.
const TICK: Duration = Duration::from_millis(200);
/// How long a file can seem forbidden while it is replaced.
const MOMENT: Duration = Duration::from_millis(200);

fn lock_path(path: &Path) -> io::Result<PathBuf> {
    place::companion(path, ".sealwright-lock-")
}

fn is_taken(error: &io::Error) -> bool {
    win32::is_any(error, &[ERROR_SHARING_VIOLATION])
}

/// Waits for the lock on `path`, which lasts until the result is closed.
pub(super) fn take(path: &Path) -> io::Result<File> {
    let lock = lock_path(path)?;
    let mut options = File::options();
    options.write(true).create(true).share_mode(0);
    options.custom_flags(FILE_FLAG_DELETE_ON_CLOSE | FILE_FLAG_OPEN_REPARSE_POINT);
    let mut last_taken = Instant::now();
    loop {
        match options.open(&lock) {
            Err(error) if is_taken(&error) => last_taken = Instant::now(),
            // It is being removed, or the directory is not ours to write.
            Err(error) if may_be_busy(&error) && last_taken.elapsed() < PATIENCE => {}
            taken => return taken,
        }
        thread::sleep(PAUSE);
    }
}

/// Whether the lock on `path` is free, or becomes so within `limit`.
fn becomes_free(path: &Path, limit: Duration) -> bool {
    let (Ok(lock), start) = (lock_path(path), Instant::now()) else {
        return true;
    };
    while File::open(&lock).is_err_and(|error| is_taken(&error)) {
        if start.elapsed() >= limit {
            return false;
        }
        thread::sleep(PAUSE);
    }
    true
}

pub(in crate::output) fn wait_for(path: &Path) -> io::Result<()> {
    match place::is_device(path) || becomes_free(path, TICK) {
        true => Ok(()),
        false => Err(io::ErrorKind::Interrupted.into()),
    }
}

/// Opens a file that may be in the middle of its replacement.
pub(in crate::output) fn open_to_read(path: &Path) -> io::Result<File> {
    let open = || patiently(MOMENT, || File::open(path));
    match open() {
        // The old version may have stepped aside.
        Err(error) if error.kind() == io::ErrorKind::NotFound && !place::is_device(path) => {
            becomes_free(path, PATIENCE);
            open().or_else(|error| aside::check(path).and(Err(error)))
        }
        opened => opened,
    }
}
