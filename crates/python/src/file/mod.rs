//! The reader and the writer behind `sealwright.open`, and the calls on a file's header.
//!
//! The `io` wrappers call their methods directly. Python code in between could be interrupted after
//! bytes have moved and before the wrapper knows, and it would then lose or repeat them.

mod header;
mod pushed;
mod reader;
mod writer;

use std::fs::File;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::PyString;
use sealwright::file::Decryptor;

pub use self::header::{rewrite, summarize};
pub use self::pushed::{FileOpener, FileSealer};
pub use self::reader::Reader;
pub use self::writer::Writer;
use crate::access::Access;
use crate::buffer::Text;
use crate::error::about_file;
use crate::keys::Keys;
use crate::stream::{Object, Source};

/// The path, if `file` is one and not a file object.
fn path_of(file: &Bound<'_, PyAny>) -> PyResult<Option<PathBuf>> {
    (file.is_instance_of::<PyString>().then(|| file.extract())).transpose()
}

fn source_of(file: &Bound<'_, PyAny>, seekable: bool) -> PyResult<Source> {
    Ok(match path_of(file)? {
        Some(path) => {
            let file = File::open(&path).map_err(|error| about_file(error.into(), &path))?;
            Source::File(file, 0)
        }
        None if seekable => Source::Object(Object::new(file)),
        None => Source::Stream(Object::new(file)),
    })
}

fn decryptor(access: &mut Access<'_, '_>, keys: &[Keys], context: Text<'_>) -> PyResult<Decryptor> {
    let decryptor = access.decryptor()?.context(context);
    let decryptor = access.signers(decryptor)?;
    Ok((keys.iter().map(|keys| &keys.0)).fold(decryptor, Decryptor::keyring))
}

/// Never waits: a lock of Python's keeps other threads out, but not a signal handler.
fn exclusive<T>(state: &Mutex<T>) -> PyResult<MutexGuard<'_, T>> {
    (state.try_lock()).map_err(|_| PyRuntimeError::new_err("the file is in use by another call"))
}
