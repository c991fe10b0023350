//! The process and the clock: all that WebAssembly lacks, apart from files and threads.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// The process that something was made in. Its copy in a fork must not use nonces or release locks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Process(u32);

impl Process {
    pub(crate) fn current() -> Self {
        Self(std::process::id())
    }

    /// Whether the caller is this process, and not a fork of it.
    pub(crate) fn is_current(self) -> bool {
        self == Self::current()
    }

    pub(crate) fn id(self) -> u32 {
        self.0
    }

    /// What a forked process holds.
    #[cfg(test)]
    pub(crate) fn other() -> Self {
        Self(std::process::id().wrapping_add(1))
    }
}

/// A time limit that has begun to run. Setting the clock does not move it.
#[cfg(feature = "noise")]
#[derive(Clone, Copy, Debug)]
pub(crate) struct Deadline {
    start: std::time::Instant,
    limit: Duration,
}

#[cfg(feature = "noise")]
impl Deadline {
    pub(crate) fn after(limit: Duration) -> Self {
        let start = std::time::Instant::now();
        Self { start, limit }
    }

    pub(crate) fn left(self) -> Duration {
        self.limit.saturating_sub(self.start.elapsed())
    }
}

/// How far the clock is from 1970.
pub(crate) fn since_epoch() -> Duration {
    (SystemTime::now().duration_since(UNIX_EPOCH)).unwrap_or_else(|early| early.duration())
}
