//! Trying one secret after another, and choosing what to report if none opens a file.

use crate::{Error, ErrorKind, Result};

/// The best reason so far why nothing has opened.
#[derive(Default)]
pub(crate) struct Attempts {
    reason: Option<Error>,
}

impl Attempts {
    /// Keeps a failure for later, so that the next attempt can be made. Only an interruption
    /// comes back at once.
    pub(crate) fn note<T>(&mut self, attempt: Result<Option<T>>) -> Result<Option<T>> {
        let error = match attempt {
            Err(error) if !error.is_interruption() => error,
            other => return other,
        };
        // After an outage nobody knows whether the file would have opened, so that is reported.
        let is_outage = |error: &Error| error.kind() == ErrorKind::Io;
        if (self.reason.as_ref()).is_none_or(|first| is_outage(&error) && !is_outage(first)) {
            self.reason = Some(error);
        }
        Ok(None)
    }

    /// The outcome when all have been made: the reason, or `None` if nothing was for this file.
    pub(crate) fn end<T>(self) -> Result<Option<T>> {
        self.reason.map_or(Ok(None), Err)
    }

    /// Draws from `attempts` until one opens.
    pub(crate) fn first<T>(
        attempts: impl IntoIterator<Item = Result<Option<T>>>,
    ) -> Result<Option<T>> {
        let mut failed = Self::default();
        for attempt in attempts {
            if let Some(opened) = failed.note(attempt)? {
                return Ok(Some(opened));
            }
        }
        failed.end()
    }
}

/// Asks for a secret until `attempt` takes one, at most `tries` times and at least once. `None` if
/// all were wrong, or the user gave up after a wrong one.
#[cfg(any(feature = "age", feature = "passphrase"))]
pub(crate) fn ask_until<S, T>(
    tries: u32,
    ask: impl Fn() -> Result<S>,
    mut attempt: impl FnMut(S) -> Result<Option<T>>,
) -> Result<Option<T>> {
    for failures in 0..tries.max(1) {
        let secret = match ask() {
            Err(error) if failures > 0 && !error.is_interruption() => break,
            secret => secret?,
        };
        if let Some(opened) = attempt(secret)? {
            return Ok(Some(opened));
        }
    }
    Ok(None)
}
