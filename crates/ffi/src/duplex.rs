//! A channel's callbacks as one stream, whose reads can be given a time limit.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::io::{self, Read, Write};
use std::time::Duration;

use sealwright::channel::noise::ReadTimeout;

use crate::callback::{Sink, Source, outcome, present, sealwright_read_fn, sealwright_write_fn};
use crate::status::Result;

/// Waits, as poll does, until the read callback would not block: for bytes, the end of the stream
/// or an error. Returns 1 then, 0 once `timeout_ms` have passed, or a negated errno value.
/// After -EINTR it is called again, with the time that is left. `timeout_ms` is at least 1.
pub type sealwright_wait_fn =
    Option<unsafe extern "C" fn(user: *mut c_void, timeout_ms: c_int) -> isize>;

/// A time as `poll` takes it. It is rounded up, so that whoever waits that long finds it over.
pub(crate) fn to_poll_timeout(time: Duration) -> c_int {
    // Not `as_nanos`: the compiler divides 128 bits even for a `None`, which valgrind reports.
    let part = u64::from(time.subsec_nanos().div_ceil(1_000_000));
    let millis = time.as_secs().saturating_mul(1000).saturating_add(part);
    millis.try_into().unwrap_or(c_int::MAX)
}

pub(crate) struct Duplex {
    source: Source,
    sink: Sink,
    wait: sealwright_wait_fn,
    user: *mut c_void,
    /// Set only during a Noise handshake.
    timeout: Cell<Option<Duration>>,
}

impl Duplex {
    /// See [`Source::new`].
    pub(crate) fn new(
        read: sealwright_read_fn,
        write: sealwright_write_fn,
        user: *mut c_void,
    ) -> Result<Self> {
        Ok(Self {
            source: Source::new(read, user)?,
            sink: Sink::new(write, user)?,
            wait: None,
            user,
            timeout: Cell::new(None),
        })
    }

    /// Lets reads be timed. `wait` is valid for as long as the other callbacks.
    pub(crate) fn with_wait(self, wait: sealwright_wait_fn) -> Result<Self> {
        let wait = Some(present(wait)?);
        Ok(Self { wait, ..self })
    }
}

impl ReadTimeout for Duplex {
    fn read_timeout(&self) -> io::Result<Option<Duration>> {
        Ok(self.timeout.get())
    }

    fn set_read_timeout(&self, timeout: Option<Duration>) -> io::Result<()> {
        self.timeout.set(timeout);
        Ok(())
    }
}

impl Read for Duplex {
    /// An interrupted wait is not repeated here, since only the library knows how much time is left.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let (Some(wait), Some(timeout)) = (self.wait, self.timeout.get()) {
            // SAFETY: the callback is valid, as `with_wait` says.
            let returned = unsafe { wait(self.user, to_poll_timeout(timeout)) };
            if outcome(returned, usize::MAX)? == 0 {
                return Err(io::ErrorKind::TimedOut.into());
            }
        }
        self.source.read(buffer)
    }
}

impl Write for Duplex {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        self.sink.write(data)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.sink.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_no_time_is_zero_and_no_time_is_negative() {
        let nanos = [0, 1, 1_000_000, 1_000_001, u64::MAX];
        let timeouts = nanos.map(Duration::from_nanos).map(to_poll_timeout);
        assert_eq!(timeouts, [0, 1, 1, 2, c_int::MAX]);
    }
}
