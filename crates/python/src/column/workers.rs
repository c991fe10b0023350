//! Spreading a column over threads, which a signal's exception stops.

use std::num::NonZero;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use pyo3::exceptions::PyInterruptedError;
use pyo3::prelude::*;

use super::failure::Failure;
use super::group::GROUP;
use crate::arrow::check_room;
use crate::interpreter::attach;

/// How many rows a thread takes at a time: milliseconds of work, which is worth starting one for.
pub const PART: usize = 256 * GROUP;
const MAX_THREADS: usize = 8;
/// The memory that a thread needs beside the rows: its stack, and allocations that cannot fail
/// gracefully.
const THREAD_ROOM: usize = 4 << 20;
/// How often signal handlers get to run. Taking the interpreter lock for them can cost 5 ms.
const PERIOD: Duration = Duration::from_millis(100);

/// Cuts `rows` into pieces of at most `len`.
pub fn pieces(rows: Range<usize>, len: usize) -> impl Iterator<Item = Range<usize>> {
    let end = rows.end;
    rows.step_by(len)
        .map(move |start| start..end.min(start + len))
}

/// A thread's way to learn that it must stop.
pub struct Pulse<'a> {
    stop: &'a AtomicBool,
    /// On the caller's thread, when it last looked for signals.
    looked: Option<Instant>,
    raised: Option<PyErr>,
}

impl Pulse<'_> {
    #[inline]
    pub fn check(&mut self) -> PyResult<()> {
        if self.looked.is_some_and(|then| then.elapsed() >= PERIOD) {
            self.raised = attach(|py| py.check_signals()).err();
            self.looked = self.raised.is_none().then(Instant::now);
            self.stop.store(self.raised.is_some(), Ordering::Relaxed);
        }
        if self.stop.load(Ordering::Relaxed) {
            // `run` gives what the handler raised in place of this.
            return Err(PyInterruptedError::new_err(()));
        }
        Ok(())
    }
}

/// Works on the parts, on this thread and on others that end with the call. Gives what a signal's
/// handler raised, or else the failure of the first part that has one.
pub fn run<P: Send>(
    parts: &mut [P],
    work: impl Sync + Fn(&mut P, &mut Pulse<'_>) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let threads = match parts.len() {
        0 | 1 => 1,
        parts => thread::available_parallelism()
            .map_or(1, NonZero::get)
            .min(parts)
            .min(MAX_THREADS),
    };
    let threads = (2..=threads).rfind(|count| check_room::<u8>(count * THREAD_ROOM).is_ok());
    let queue = Mutex::new(parts.iter_mut().enumerate());
    let next = || queue.lock().ok()?.next();
    let share = |pulse: &mut Pulse<'_>| {
        while let Some((at, part)) = next() {
            if let Err(failure) = work(part, pulse) {
                // The parts before this one are all taken already.
                while next().is_some() {}
                return Some((at, failure));
            }
        }
        None
    };
    let stop = AtomicBool::new(false);
    let pulse = |looked| Pulse {
        stop: &stop,
        looked,
        raised: None,
    };
    thread::scope(|scope| {
        let (sender, outcomes) = mpsc::channel();
        for _ in 1..threads.unwrap_or(1) {
            let sender = sender.clone();
            let help = move || drop(sender.send(share(&mut pulse(None))));
            // If the system refuses a thread, the others do its share.
            drop(thread::Builder::new().spawn_scoped(scope, help));
        }
        drop(sender);
        let mut pulse = pulse(Some(Instant::now()));
        let mut failures = Vec::from_iter(share(&mut pulse));
        loop {
            match outcomes.recv_timeout(PERIOD) {
                Ok(outcome) => failures.extend(outcome),
                Err(RecvTimeoutError::Timeout) => drop(pulse.check()),
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        let first = failures.into_iter().min_by_key(|failure| failure.0);
        let failure = (pulse.raised.map(Failure::Other)).or(first.map(|first| first.1));
        failure.map_or(Ok(()), Err)
    })
}
