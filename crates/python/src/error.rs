//! The library's errors as Python exceptions.

use std::io;
use std::path::Path;

use pyo3::exceptions::{PyFileExistsError, PyMemoryError, PyOSError, PyTypeError};
use pyo3::prelude::*;
use sealwright::{Error, ErrorKind, SchemeError, channel};

pyo3::import_exception!(sealwright._errors, RejectedError);
pyo3::import_exception!(sealwright._errors, UsageError);

/// A Rust error that Python can raise.
pub trait Exception {
    fn exception(self) -> PyErr;
}

impl Exception for Error {
    fn exception(self) -> PyErr {
        match self {
            Self::Io(error) => os_error(error, None),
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
        match self {
            Self::Rejected | Self::Truncated => RejectedError::new_err(self.to_string()),
            Self::OutOfMemory => PyMemoryError::new_err(self.to_string()),
            Self::Random => PyOSError::new_err(self.to_string()),
            _ => UsageError::new_err(self.to_string()),
        }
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

/// The exception for an error with the file at `path`, which it names.
pub fn about_file(error: Error, path: &Path) -> PyErr {
    const EEXIST: i32 = 17;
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
    let Some(code) = error.raw_os_error().filter(|_| cfg!(unix)) else {
        return error.into();
    };
    let text = error.to_string();
    let text = text.split(" (os error").next().unwrap_or_default();
    let path = path.map(|path| path.as_os_str().to_owned());
    PyOSError::new_err((code, text.to_owned(), path))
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
