//! The raw reader. The `BufferedReader` around it does the locking.

use std::io::{BufRead, Read, Seek, SeekFrom};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use sealwright::file::{Info, Plaintext};

use super::{decryptor, exclusive, source_of};
use crate::access::Access;
use crate::buffer::{Text, fill, new_bytes, to_bytes};
use crate::error::{OrRaise, RejectedError};
use crate::interpreter::{call, call_function};
use crate::keys::{Keys, Signer};
use crate::stack;
use crate::stream::Source;

pyo3::import_exception!(io, UnsupportedOperation);

/// Decrypts a file.
#[pyclass(frozen, module = "sealwright._native")]
pub struct Reader {
    /// `None` once closed.
    reading: Mutex<Option<Box<Plaintext<Source>>>>,
    /// The length of the plaintext, or `None` if the file cannot be read out of order.
    #[pyo3(get)]
    length: Option<u64>,
    signer: Option<sealwright::Signer>,
    /// Is told how many bytes each read asks for, so that a remote source can fetch them at once.
    announce: Option<Py<PyAny>>,
    position: AtomicU64,
    /// Whether bytes were given out since the last seek.
    flowing: AtomicBool,
    /// Whether a read failed after that. A `BufferedReader` then drops what it had gathered.
    broken: AtomicBool,
    /// The message of that failure, if it was a rejection.
    rejection: Mutex<Option<String>>,
    closed: AtomicBool,
}

fn closed() -> PyErr {
    PyValueError::new_err("I/O operation on closed file")
}

fn message_if_rejection(py: Python<'_>, error: &PyErr) -> Option<String> {
    let rejection = Some(error.value(py)).filter(|_| error.is_instance_of::<RejectedError>(py))?;
    let message = call_function(py, ("builtins", "str"), (rejection,));
    message.and_then(|message| message.extract()).ok()
}

impl Reader {
    fn announce(&self, py: Python<'_>, count: usize) -> PyResult<()> {
        (self.announce.iter()).try_for_each(|it| call(it.bind(py), (count,)).map(drop))
    }

    /// Runs one read from the position, which gives its result and how many bytes that is.
    fn advance<T>(
        &self,
        py: Python<'_>,
        read: impl FnOnce(&mut Plaintext<Source>, u64) -> PyResult<(T, usize)>,
    ) -> PyResult<T> {
        let mut reading = exclusive(&self.reading)?;
        let reading = reading.as_mut().ok_or_else(closed)?;
        if self.broken.load(Relaxed) {
            return Err(match (exclusive(&self.rejection)?.clone(), self.length) {
                (Some(message), _) => RejectedError::new_err(message),
                (None, None) => PyOSError::new_err("an earlier read of this file failed"),
                (None, Some(_)) => {
                    PyOSError::new_err("an earlier read of this file failed; seek to go on")
                }
            });
        }
        match read(reading, self.position.load(Relaxed)) {
            Ok((result, count)) => {
                self.position.fetch_add(count as u64, Relaxed);
                self.flowing.store(true, Relaxed);
                Ok(result)
            }
            Err(error) => {
                // After a rejection too: the position may be in a sound chunk, past what was dropped.
                let lossy = self.length.is_none() || self.flowing.load(Relaxed);
                self.broken.store(lossy, Relaxed);
                *exclusive(&self.rejection)? = message_if_rejection(py, &error);
                Err(error)
            }
        }
    }
}

#[pymethods]
impl Reader {
    #[new]
    #[pyo3(signature = (file, seekable, keys, context, keywords, announce=None))]
    fn new(
        file: &Bound<'_, PyAny>,
        seekable: bool,
        keys: Vec<Keys>,
        context: Text<'_>,
        keywords: &Bound<'_, PyDict>,
        announce: Option<Py<PyAny>>,
    ) -> PyResult<Self> {
        let mut access = Access::new(Some(keywords));
        let decryptor = decryptor(&mut access, &keys, context)?;
        access.finish()?;
        let source = source_of(file, seekable)?;
        let start = || decryptor.open(source).map(Box::new);
        let reading = file.py().detach(|| stack::with_room(start)).or_raise()?;
        Ok(Self {
            length: reading.length(),
            signer: reading.info().and_then(Info::signer).cloned(),
            reading: Mutex::new(Some(reading)),
            announce,
            position: AtomicU64::new(0),
            flowing: AtomicBool::new(false),
            broken: AtomicBool::new(false),
            rejection: Mutex::new(None),
            closed: AtomicBool::new(false),
        })
    }

    /// Who signed the file, if `signers` were given.
    #[getter]
    fn signer(&self) -> Option<Signer> {
        self.signer.clone().map(Signer)
    }

    /// Read some bytes into `buffer`, and return how many.
    #[pyo3(signature = (buffer, /))]
    fn readinto(&self, buffer: &Bound<'_, PyAny>) -> PyResult<usize> {
        self.advance(buffer.py(), |reading, position| {
            if self.announce.is_some() {
                self.announce(buffer.py(), fill(buffer, |buffer| Ok(buffer.len()))?)?;
            }
            let count = fill(buffer, |buffer| {
                if self.length.is_some() {
                    reading.seek(SeekFrom::Start(position)).or_raise()?;
                }
                // One chunk, as from a stream, so that damage further on is not met early.
                copy_checked(reading, buffer)
            })?;
            Ok((count, count))
        })
    }

    /// Read to the end.
    fn readall<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        self.advance(py, |reading, position| match self.length {
            None => {
                let mut data = Vec::new();
                py.detach(|| reading.read_to_end(&mut data)).or_raise()?;
                Ok((to_bytes(py, &data)?, data.len()))
            }
            Some(length) => {
                let len = usize::try_from(length.saturating_sub(position))?;
                self.announce(py, len)?;
                new_bytes(py, len, |out| reading.read_at(out, position).or_raise())
            }
        })
    }

    /// Return the position in the plaintext.
    fn tell(&self) -> PyResult<u64> {
        if self.closed.load(Relaxed) {
            return Err(closed());
        }
        Ok(self.position.load(Relaxed))
    }

    /// Move to a position in the plaintext, and return it.
    #[pyo3(signature = (offset, whence=0, /))]
    fn seek(&self, offset: &Bound<'_, PyAny>, whence: i32) -> PyResult<u64> {
        const EINVAL: i32 = 22;
        let in_order = "an armored file or a pipe is read in order only";
        let length = (self.length).ok_or_else(|| UnsupportedOperation::new_err(in_order))?;
        let base = match (whence, self.tell()?) {
            (0, _) => 0,
            (1, position) => position,
            (2, _) => length,
            _ => {
                let reason = format!("whence value {whence} unsupported");
                return Err(PyValueError::new_err(reason));
            }
        };
        let offset = call_function(offset.py(), ("operator", "index"), (offset,))?;
        let position = (offset.extract().ok())
            .and_then(|offset| base.checked_add_signed(offset))
            .filter(|&position| i64::try_from(position).is_ok())
            // As from a plain file: zipfile relies on it to recognise a short one.
            .ok_or_else(|| PyOSError::new_err((EINVAL, "the position is out of range")))?;
        self.position.store(position, Relaxed);
        self.flowing.store(false, Relaxed);
        self.broken.store(false, Relaxed);
        Ok(position)
    }

    /// Let go of the keys and the source.
    fn close(&self) -> PyResult<()> {
        let _reading = exclusive(&self.reading)?.take();
        self.closed.store(true, Relaxed);
        Ok(())
    }
}

/// `read`, but never straight into `buffer`: other threads, or the processes that share a mapping, would
/// see a chunk there before it is checked.
fn copy_checked(reader: &mut impl BufRead, buffer: &mut [u8]) -> PyResult<usize> {
    let count = reader
        .fill_buf()
        .and_then(|mut checked| checked.read(buffer))
        .or_raise()?;
    reader.consume(count);
    Ok(count)
}
