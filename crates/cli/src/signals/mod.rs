//! Ending on a signal without leaving anything behind.
//!
//! A handler records the signal at once, so that [`obey`] can keep a file from being finished. A
//! thread then cleans up and lets the signal end the process, even while the others wait for input.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};
use std::thread;
use std::time::{Duration, Instant};

#[cfg(unix)]
pub use self::unix::*;
#[cfg(windows)]
pub use self::windows::*;

/// How long a signal waits for an uninterrupted step, which may be stuck on a lock or a disk.
const PATIENCE: Duration = Duration::from_secs(60);

type Cleanup = Box<dyn Fn(i32) + Send>;

static CLEANUPS: Mutex<Vec<Cleanup>> = Mutex::new(Vec::new());

fn cleanups() -> MutexGuard<'static, Vec<Cleanup>> {
    CLEANUPS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Has `cleanup` called with the signal's number before a signal ends the process.
pub fn on_signal(cleanup: impl Fn(i32) + Send + 'static) {
    listen();
    cleanups().push(Box::new(cleanup));
}

/// Runs a short step that cleans up after itself, and holds signals back until it is over.
pub fn uninterrupted<T>(step: impl FnOnce() -> T) -> T {
    listen();
    let _held = cleanups();
    step()
}

/// Runs the cleanups. While the result is held, no uninterrupted step starts.
fn clean_up(signal: i32) -> Option<MutexGuard<'static, Vec<Cleanup>>> {
    let started = Instant::now();
    let cleanups = loop {
        match CLEANUPS.try_lock() {
            Err(TryLockError::WouldBlock) if started.elapsed() < PATIENCE => {
                thread::sleep(Duration::from_millis(5));
            }
            locked => break locked.ok(),
        }
    };
    cleanups
        .iter()
        .flat_map(|all| all.iter())
        .for_each(|cleanup| cleanup(signal));
    crate::progress::clear();
    cleanups
}
