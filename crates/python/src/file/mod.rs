//! The reader and the writer behind `sealwright.open`.
//!
//! The `io` wrappers call their methods directly. Python code in between could be interrupted after
//! bytes have moved and before the wrapper knows, and it would then lose or repeat them.

mod reader;
mod writer;

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::PyString;

pub use self::reader::Reader;
pub use self::writer::Writer;

/// The path, if `file` is one and not a file object.
fn path_of(file: &Bound<'_, PyAny>) -> PyResult<Option<PathBuf>> {
    (file.is_instance_of::<PyString>().then(|| file.extract())).transpose()
}

/// Never waits: a lock of Python's keeps other threads out, but not a signal handler.
fn exclusive<T>(state: &Mutex<T>) -> PyResult<MutexGuard<'_, T>> {
    (state.try_lock()).map_err(|_| PyRuntimeError::new_err("the file is in use by another call"))
}
