//! Files whose bytes are pushed in and taken out, with no I/O, for async streams and iterables.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use sealwright::Error;
use sealwright::file::{Encryptor, Opener, Sealer};

use super::writer::{Layout, encryptor};
use super::{decryptor, exclusive};
use crate::access::Access;
use crate::buffer::{Bytes, Text, run, to_bytes};
use crate::error::{OrRaise, UsageError};
use crate::keys::{Keys, Signer};
use crate::stack;

fn closed() -> PyErr {
    UsageError::new_err("the file is closed")
}

/// Encrypts a file. Each call returns its next bytes: first `start`, then `push`, `pad` and `finish`.
#[pyclass(frozen, module = "sealwright._native")]
pub struct FileSealer {
    /// `None` once started.
    encryptor: Mutex<Option<Box<Encryptor>>>,
    /// `None` until then, and once finished.
    sealer: Mutex<Option<Box<Sealer>>>,
}

#[pymethods]
impl FileSealer {
    #[new]
    fn new(
        keys: Vec<Keys>,
        context: Text<'_>,
        layout: Layout,
        keywords: &Bound<'_, PyDict>,
    ) -> PyResult<Self> {
        let encryptor = Box::new(encryptor(&keys, context, &layout, keywords)?);
        Ok(Self {
            encryptor: Mutex::new(Some(encryptor)),
            sealer: Mutex::new(None),
        })
    }

    /// Make the header, which may take long: it stretches a passphrase and calls wrappers.
    fn start<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        let encryptor = exclusive(&self.encryptor)?.take().ok_or_else(closed)?;
        let mut out = Vec::new();
        let start = || encryptor.sealer(&mut out).map(Box::new);
        let sealer = py.detach(|| stack::with_room(start)).or_raise()?;
        *exclusive(&self.sealer)? = Some(sealer);
        to_bytes(py, &out)
    }

    /// Take all of `data`, and return the chunks that it completes.
    #[pyo3(signature = (data, /))]
    fn push<'py>(&self, py: Python<'py>, data: Bytes<'_>) -> PyResult<Bound<'py, PyBytes>> {
        let mut sealer = exclusive(&self.sealer)?;
        let (sealer, mut out) = (sealer.as_mut().ok_or_else(closed)?, Vec::new());
        data.steady(|data| run(py, data.len(), || sealer.push(data, &mut out)).or_raise())?;
        to_bytes(py, &out)
    }

    /// End the data, and return one more chunk, or `None` if only the last is left.
    fn pad<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyBytes>>> {
        let mut sealer = exclusive(&self.sealer)?;
        let (sealer, mut out) = (sealer.as_mut().ok_or_else(closed)?, Vec::new());
        let padded = py.detach(|| sealer.pad_some(&mut out)).or_raise()?;
        padded.then(|| to_bytes(py, &out)).transpose()
    }

    /// Return the rest of the file.
    fn finish<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        let sealer = exclusive(&self.sealer)?.take().ok_or_else(closed)?;
        let mut out = Vec::new();
        py.detach(|| sealer.finish(&mut out)).or_raise()?;
        to_bytes(py, &out)
    }
}

/// Decrypts a Sealwright file. Only `finish` shows that it is whole.
#[pyclass(frozen, module = "sealwright._native")]
pub struct FileOpener {
    /// `None` once finished.
    opener: Mutex<Option<Box<Opener>>>,
    is_age: AtomicBool,
}

impl FileOpener {
    fn note_age(&self, error: &Error) {
        let is_age =
            matches!(error, Error::NotSealwright(it) if it.starts_with("it is an age file"));
        self.is_age.store(is_age, Relaxed);
    }
}

#[pymethods]
impl FileOpener {
    #[new]
    fn new(keys: Vec<Keys>, context: Text<'_>, keywords: &Bound<'_, PyDict>) -> PyResult<Self> {
        let mut access = Access::new(Some(keywords));
        let decryptor = decryptor(&mut access, &keys, context)?;
        access.finish()?;
        Ok(Self {
            opener: Mutex::new(Some(Box::new(decryptor.opener()))),
            is_age: AtomicBool::new(false),
        })
    }

    /// Whether the header has come and is authentic. Until then, `push` may take long.
    #[getter]
    fn started(&self) -> PyResult<bool> {
        let opener = exclusive(&self.opener)?;
        Ok(opener.as_ref().is_some_and(|it| it.info().is_some()))
    }

    /// Who signed the file, if `signers` were given.
    #[getter]
    fn signer(&self) -> PyResult<Option<Signer>> {
        let opener = exclusive(&self.opener)?;
        let signer = || opener.as_ref()?.info()?.signer().cloned();
        Ok(signer().map(Signer))
    }

    /// Whether the input was refused for being an age file.
    #[getter]
    fn is_age(&self) -> bool {
        self.is_age.load(Relaxed)
    }

    /// Take the file's next bytes, and return the data of the chunks that they complete.
    ///
    /// Damage that follows some data is raised by the next call.
    #[pyo3(signature = (data, /))]
    fn push<'py>(&self, py: Python<'py>, data: Bytes<'_>) -> PyResult<Bound<'py, PyBytes>> {
        let mut opener = exclusive(&self.opener)?;
        let (opener, mut out) = (opener.as_mut().ok_or_else(closed)?, Vec::new());
        let pushed = data.steady(|data| {
            Ok(match opener.info() {
                Some(_) => run(py, data.len(), || opener.push(data, &mut out)),
                None => py.detach(|| stack::with_room(|| opener.push(data, &mut out))),
            })
        })?;
        if out.is_empty() {
            pushed.inspect_err(|it| self.note_age(it)).or_raise()?;
        }
        to_bytes(py, &out)
    }

    /// Say that the file has ended, and return the last of its data.
    fn finish<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        let opener = exclusive(&self.opener)?.take().ok_or_else(closed)?;
        let mut out = Vec::new();
        let finished = py.detach(|| stack::with_room(|| opener.finish(&mut out)));
        finished.inspect_err(|it| self.note_age(it)).or_raise()?;
        to_bytes(py, &out)
    }
}
