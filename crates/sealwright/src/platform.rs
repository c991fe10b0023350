//! The process and the clock: all that WebAssembly lacks, apart from files and threads.

use std::time::Duration;

/// Whether this is WebAssembly with no system under it, as in a browser. The standard library's
/// calls for a process and a clock panic there, and no thread starts.
pub(crate) const IS_WEB: bool = cfg!(all(target_family = "wasm", target_os = "unknown"));

/// The process that something was made in. Its copy in a fork must not use nonces or release locks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Process(u32);

impl Process {
    pub(crate) fn current() -> Self {
        Self(if IS_WEB { 0 } else { std::process::id() })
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
#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
pub(crate) fn since_epoch() -> Duration {
    use std::time::{SystemTime, UNIX_EPOCH};
    (SystemTime::now().duration_since(UNIX_EPOCH)).unwrap_or_else(|early| early.duration())
}

/// How far JavaScript's clock is from 1970.
#[cfg(all(target_family = "wasm", target_os = "unknown"))]
pub(crate) fn since_epoch() -> Duration {
    Duration::from_millis(js_sys::Date::now().abs() as u64)
}
