//! The library's errors as Python exceptions.

use std::borrow::Cow;
use std::error::Error as _;
use std::io;
use std::path::{Path, PathBuf};

use pyo3::exceptions::{PyFileExistsError, PyMemoryError, PyOSError, PyTimeoutError, PyTypeError};
use pyo3::prelude::*;
use sealwright::file::Slot;
use sealwright::{Error, ErrorKind, KeyId, SchemeError, channel};

use crate::callbacks::raised_by_wrapper;
use crate::interpreter::attach;

pyo3::import_exception!(sealwright._errors, ExpiredError);
pyo3::import_exception!(sealwright._errors, RejectedError);
pyo3::import_exception!(sealwright._errors, UnknownKeyError);
pyo3::import_exception!(sealwright._errors, UsageError);

/// Gives an exception an attribute.
pub fn with_attribute<'py>(
    py: Python<'py>,
    error: PyErr,
    name: &str,
    value: impl IntoPyObject<'py>,
) -> PyErr {
    error.value(py).setattr(name, value).err().unwrap_or(error)
}

pub fn unknown_key(id: KeyId, message: String) -> PyErr {
    let error = UnknownKeyError::new_err(message);
    attach(|py| with_attribute(py, error, "key_id", id.to_string()))
}

/// The exception for a record that did not open. `place` goes before its message.
pub fn bad_record(missing_key: Option<KeyId>, place: &str) -> PyErr {
    match missing_key {
        Some(id) => {
            let reason = format!("the record names key {id}, which is not in the keyring");
            unknown_key(id, format!("{place}{reason}"))
        }
        None => RejectedError::new_err(format!("{place}the record is not authentic")),
    }
}

fn first_key(slots: &[Slot]) -> Option<KeyId> {
    slots.iter().find_map(|slot| match slot {
        Slot::Key(id) => Some(*id),
        _ => None,
    })
}

/// A Rust error that Python can raise.
pub trait Exception {
    fn exception(self) -> PyErr;
}

impl Exception for Error {
    fn exception(self) -> PyErr {
        if let Self::NoKeyFits(slots) = &self
            && let Some(id) = first_key(slots)
        {
            return unknown_key(id, self.to_string());
        }
        match self {
            Self::Io(error) => os_error(error, None),
            Self::Expired => ExpiredError::new_err(self.to_string()),
            _ if self.kind() == ErrorKind::Rejected => RejectedError::new_err(self.to_string()),
            _ => UsageError::new_err(self.to_string()),
        }
    }
}

impl Exception for SchemeError {
    fn exception(self) -> PyErr {
        Error::from(self).exception()
    }
}

impl Exception for io::Error {
    fn exception(self) -> PyErr {
        Error::from(self).exception()
    }
}

impl Exception for channel::Error {
    fn exception(self) -> PyErr {
        channel_exception(self, self.kind())
    }
}

/// The exception for a channel's error, whose `kind` depends on the direction.
pub fn channel_exception(error: channel::Error, kind: ErrorKind) -> PyErr {
    match (error, kind) {
        (channel::Error::OutOfMemory, _) => PyMemoryError::new_err(error.to_string()),
        (channel::Error::TimedOut, _) => PyTimeoutError::new_err(error.to_string()),
        (_, ErrorKind::Rejected) => RejectedError::new_err(error.to_string()),
        (_, ErrorKind::Usage) => UsageError::new_err(error.to_string()),
        (_, ErrorKind::Io) => PyOSError::new_err(error.to_string()),
    }
}

/// Turns the error of a result into its exception.
pub trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T, E: Exception> OrRaise<T> for Result<T, E> {
    #[inline]
    fn or_raise(self) -> PyResult<T> {
        self.map_err(E::exception)
    }
}

/// The exception for an error with the file at `path`, which it names unless that shows a key.
pub fn about_file(error: Error, path: &Path) -> PyErr {
    const EEXIST: i32 = 17;
    let text = path.to_string_lossy();
    let path = match &sealwright::redact(&text) {
        Cow::Borrowed(_) => path,
        Cow::Owned(hidden) => &PathBuf::from(hidden),
    };
    match error {
        Error::Io(error) => os_error(error, Some(path)),
        Error::OutputExists => {
            PyFileExistsError::new_err((EEXIST, "File exists", path.as_os_str().to_owned()))
        }
        _ if error.kind() == ErrorKind::Usage => {
            UsageError::new_err(format!("{}: {error}", path.display()))
        }
        _ => error.exception(),
    }
}

/// An `OSError` as Python's own calls raise it. What a Python file object raised passes through.
fn os_error(error: io::Error, path: Option<&Path>) -> PyErr {
    if let Some(cause) = raised_by_wrapper(&error) {
        let exception = PyOSError::new_err(error.to_string());
        attach(|py| exception.set_cause(py, Some(cause.clone_ref(py))));
        return exception;
    }
    // The library may explain the system's error, as when a file was replaced but not synced.
    let cause = || error.source()?.downcast_ref::<io::Error>()?.raw_os_error();
    let Some(code) = error.raw_os_error().or_else(cause).filter(|_| cfg!(unix)) else {
        return error.into();
    };
    let text = (error.to_string()).replace(&format!(" (os error {code})"), "");
    let path = path.map(|path| path.as_os_str().to_owned());
    PyOSError::new_err((code, text, path))
}

/// A `TypeError` that names the type of `object` and never shows its value, which may be secret.
pub fn wrong_type(expected: &str, object: &Bound<'_, PyAny>) -> PyErr {
    match object.get_type().name() {
        Ok(name) => PyTypeError::new_err(format!("expected {expected}, not {name}")),
        Err(error) => error,
    }
}

/// What `__reduce__` raises for an object that holds a key.
pub fn not_picklable() -> PyErr {
    PyTypeError::new_err(
        "an object that holds a key cannot be pickled; load the key in the process that needs it",
    )
}
