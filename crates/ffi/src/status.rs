//! Error codes, their messages, and the barrier that stops panics.

use std::borrow::Cow;
use std::ffi::c_char;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{fmt, io};

use sealwright::{Error, ErrorKind, SchemeError, channel};

use self::sealwright_status::*;
use crate::last_error;

/// What a call came to. Later versions may add errors.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum sealwright_status {
    /// Success.
    SEALWRIGHT_OK = 0,
    /// The input is not authentic, no key fits, no trusted key has signed it, or a Noise handshake
    /// was refused.
    SEALWRIGHT_ERROR_REJECTED = 1,
    /// A channel ended in its handshake or without its close, or bare InterMAC inside a message.
    SEALWRIGHT_ERROR_TRUNCATED = 2,
    /// An argument is null, overlaps an output or is out of range.
    SEALWRIGHT_ERROR_ARGUMENT = 3,
    /// The output buffer is too short.
    SEALWRIGHT_ERROR_BUFFER = 4,
    /// A key, keyring, passphrase, recipient or identity cannot be used.
    SEALWRIGHT_ERROR_KEY = 5,
    /// A message is longer than its limit.
    SEALWRIGHT_ERROR_TOO_LONG = 6,
    /// A bare InterMAC key has been used as much as is safe.
    SEALWRIGHT_ERROR_KEY_EXHAUSTED = 7,
    /// The handle cannot do this now: for example, it is finished, closed or forked.
    SEALWRIGHT_ERROR_STATE = 8,
    /// The output file exists.
    SEALWRIGHT_ERROR_EXISTS = 9,
    /// A file, a callback, a plugin, ssh-agent or the system's random source failed, or a Noise
    /// handshake took too long.
    SEALWRIGHT_ERROR_IO = 10,
    /// There is not enough memory.
    SEALWRIGHT_ERROR_MEMORY = 11,
    /// A bug in the library. Free the handles that the call used.
    SEALWRIGHT_ERROR_INTERNAL = 12,
    /// A token is authentic, but has expired or is older than the reader allows.
    SEALWRIGHT_ERROR_EXPIRED = 13,
}

/// A static description of a `sealwright_status`. It takes any number.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_status_message(status: std::ffi::c_int) -> *const c_char {
    let messages = [
        c"success",
        c"the input is not authentic, or no key fits",
        c"the stream was cut short",
        c"an argument is not valid",
        c"the output buffer is too short",
        c"the key cannot be used",
        c"the message is too long",
        c"the key has reached its usage limit",
        c"the handle cannot do this now",
        c"the file already exists",
        c"input or output failed",
        c"there is not enough memory",
        c"internal error",
        c"the token has expired",
    ];
    let known = usize::try_from(status).ok().and_then(|i| messages.get(i));
    known.unwrap_or(&c"unknown status").as_ptr()
}

/// A status and the message that goes with it.
pub(crate) struct Failure(sealwright_status, String);

pub(crate) type Result<T = ()> = std::result::Result<T, Failure>;

impl Failure {
    pub(crate) fn new(status: sealwright_status, message: impl fmt::Display) -> Self {
        Self(status, message.to_string())
    }

    pub(crate) fn argument(message: impl fmt::Display) -> Self {
        Self::new(SEALWRIGHT_ERROR_ARGUMENT, message)
    }

    pub(crate) fn memory() -> Self {
        Self::new(SEALWRIGHT_ERROR_MEMORY, "there is not enough memory")
    }

    pub(crate) fn finished() -> Self {
        Self::new(SEALWRIGHT_ERROR_STATE, "the handle is already finished")
    }

    /// Puts `place` before the message.
    pub(crate) fn within(self, place: impl fmt::Display) -> Self {
        Self(self.0, format!("{place}: {}", self.1))
    }

    /// Names the file that `error` is about, unless a key was given in place of its path.
    pub(crate) fn at(path: &std::path::Path, error: impl Into<Self>) -> Self {
        let name = path.to_string_lossy();
        match sealwright::redact(&name) {
            Cow::Borrowed(name) => error.into().within(name),
            Cow::Owned(_) => error.into().within("a path that looks like a key"),
        }
    }
}

/// Runs `body`, keeps the message of a failure, and lets no panic out.
pub(crate) fn guard(body: impl FnOnce() -> Result) -> sealwright_status {
    let Failure(status, message) = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => return SEALWRIGHT_OK,
        Ok(Err(failure)) => failure,
        Err(_) => Failure::new(SEALWRIGHT_ERROR_INTERNAL, "a bug in libsealwright: a panic"),
    };
    last_error::set(&message);
    status
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match (&error, error.kind()) {
            (Error::BadKey { .. } | Error::LockedIdentity, _) => SEALWRIGHT_ERROR_KEY,
            (Error::LockedKeyring(_) | Error::NoSuchKey(_), _) => SEALWRIGHT_ERROR_KEY,
            (Error::Scheme(SchemeError::KeyLength), _) => SEALWRIGHT_ERROR_KEY,
            (Error::Scheme(SchemeError::BufferLength), _) => SEALWRIGHT_ERROR_BUFFER,
            (Error::Scheme(SchemeError::TooLong), _) => SEALWRIGHT_ERROR_TOO_LONG,
            (Error::Expired, _) => SEALWRIGHT_ERROR_EXPIRED,
            (Error::OutputExists, _) => SEALWRIGHT_ERROR_EXISTS,
            // An errno is the word of a file or a callback, and not about our memory.
            (Error::Io(inner), _)
                if inner.kind() == io::ErrorKind::OutOfMemory && inner.raw_os_error().is_none() =>
            {
                SEALWRIGHT_ERROR_MEMORY
            }
            (_, ErrorKind::Rejected) => SEALWRIGHT_ERROR_REJECTED,
            (_, ErrorKind::Usage) => SEALWRIGHT_ERROR_ARGUMENT,
            (_, ErrorKind::Io) => SEALWRIGHT_ERROR_IO,
        };
        Self::new(status, error)
    }
}

impl From<SchemeError> for Failure {
    fn from(error: SchemeError) -> Self {
        Error::from(error).into()
    }
}

impl From<channel::Error> for Failure {
    fn from(error: channel::Error) -> Self {
        use channel::Error as E;
        let status = match (error, error.kind()) {
            (E::Truncated, _) => SEALWRIGHT_ERROR_TRUNCATED,
            (E::BufferLength, _) => SEALWRIGHT_ERROR_BUFFER,
            (E::KeyLength | E::TooManyKeys, _) => SEALWRIGHT_ERROR_KEY,
            (E::MessageTooLong, _) => SEALWRIGHT_ERROR_TOO_LONG,
            (E::KeyExhausted, _) => SEALWRIGHT_ERROR_KEY_EXHAUSTED,
            (E::Closed | E::Forked | E::Counters, _) => SEALWRIGHT_ERROR_STATE,
            (E::NoFiller | E::HandshakeOver, _) => SEALWRIGHT_ERROR_STATE,
            (E::OutOfMemory, _) => SEALWRIGHT_ERROR_MEMORY,
            (E::Cipher, _) => SEALWRIGHT_ERROR_INTERNAL,
            (_, ErrorKind::Rejected) => SEALWRIGHT_ERROR_REJECTED,
            (_, ErrorKind::Usage) => SEALWRIGHT_ERROR_ARGUMENT,
            (_, ErrorKind::Io) => SEALWRIGHT_ERROR_IO,
        };
        Self::new(status, error)
    }
}

impl From<io::Error> for Failure {
    /// Readers, writers and channels carry their own errors inside an `io::Error`.
    fn from(error: io::Error) -> Self {
        match error.downcast::<channel::Error>() {
            Ok(error) => error.into(),
            Err(error) => Error::from(error).into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status() {
        assert_eq!(guard(|| panic!("planted")), SEALWRIGHT_ERROR_INTERNAL);
        // SAFETY: it is a C string, and no call fails before it has been read.
        let message = unsafe { std::ffi::CStr::from_ptr(last_error::sealwright_last_error()) };
        let message = message.to_string_lossy();
        assert!(message.contains("panic"), "{message}");
    }
}
