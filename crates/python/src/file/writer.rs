//! The writer. Its Python wrapper decides when a file is finished.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::{mem, process};

use pyo3::exceptions::PyOSError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use sealwright::Error;
use sealwright::file::{self, Encryptor};
use sealwright::flex::Mode;

use super::{exclusive, path_of};
use crate::access::{Access, warn_if_mixed};
use crate::buffer::{Bytes, Snapshot, Text, to_bytes};
use crate::error::{Exception, OrRaise, UsageError, about_file};
use crate::interpreter::{call, call_function, call_method};
use crate::keys::Keys;
use crate::schemes::flex::parse_permutation;
use crate::stack;
use crate::stream::{Object, Sink, Target};

/// How a new file is made: format, scheme, permutation, chunk size, padding and armor.
pub type Layout = (String, String, String, Option<usize>, bool, bool);

fn lay_out(encryptor: Encryptor, layout: &Layout) -> PyResult<Encryptor> {
    let (format, scheme, permutation, chunk_size, pad, armor) = layout;
    let mut modes = [Mode::Och, Mode::Civ].into_iter();
    let mode = (modes.find(|mode| mode.name() == scheme))
        .ok_or_else(|| UsageError::new_err("scheme must be 'och' or 'civ'"))?;
    let encryptor = chunk_size
        .iter()
        .copied()
        .fold(encryptor, Encryptor::chunk_size);
    Ok(encryptor
        .format(format.parse().or_raise()?)
        .mode(mode)
        .permutation(parse_permutation(permutation)?)
        .pad(*pad)
        .armor(*armor))
}

/// The checked settings for a new file.
pub fn encryptor(
    keys: &[Keys],
    context: Text<'_>,
    layout: &Layout,
    keywords: &Bound<'_, PyDict>,
) -> PyResult<Encryptor> {
    let mut access = Access::new(Some(keywords));
    let encryptor = lay_out(access.encryptor("")?, layout)?.context(context);
    let encryptor = access.sign(encryptor)?;
    access.finish()?;
    let encryptor = (keys.iter().map(|keys| &keys.0)).fold(encryptor, Encryptor::keyring);
    encryptor.check().or_raise()?;
    warn_if_mixed(keywords.py(), &encryptor, 3)?;
    Ok(encryptor)
}

/// The library's own choice is this or a multiple of it.
const LEAST_DEFAULT_CHUNK_SIZE: usize = 1 << 16;

/// How much of a buffer that may change is copied at a time: little enough to stay in the cache.
const STAGE_LEN: usize = 1 << 18;

/// A file that is being written.
struct Open {
    writer: file::Writer<Sink>,
    stage: Snapshot,
}

impl Open {
    /// Writes bytes that may change, after `held` bytes of a chunk. The library seals a whole chunk
    /// from where it lies, so those are copied here. It copies the bytes around them itself.
    fn write_copies(&mut self, data: &[u8], held: usize, chunk_size: usize) -> PyResult<()> {
        let (head, rest) = data.split_at(data.len().min((chunk_size - held) % chunk_size));
        let (chunks, tail) = rest.split_at(rest.len() - rest.len() % chunk_size);
        self.writer.write_all(head).or_raise()?;
        for part in chunks.chunks(chunk_size.max(STAGE_LEN)) {
            self.writer.write_all(self.stage.of(part)?).or_raise()?;
        }
        self.writer.write_all(tail).or_raise()
    }
}

/// Encrypts a file. Only `finish` completes it.
#[pyclass(frozen, module = "sealwright._native")]
pub struct Writer {
    /// The `threading.RLock` that `write` takes, and that callers of the other methods hold.
    #[pyo3(get)]
    lock: Py<PyAny>,
    /// `None` once finished or discarded.
    inner: Mutex<Option<Box<Open>>>,
    /// What `prepare` has left for `finish`.
    prepared: Mutex<Option<Sink>>,
    /// The size of a chunk, or a divisor of it. Each end of a chunk is then at a multiple of this.
    chunk_size: u64,
    position: AtomicU64,
    /// Whether a write was given up before it began. A wrapper may not offer those bytes again.
    missed: AtomicBool,
    stopped: AtomicBool,
    finished: AtomicBool,
    process: u32,
}

fn closed() -> PyErr {
    UsageError::new_err("the file is closed")
}

impl Writer {
    fn check_whole(&self) -> PyResult<()> {
        if self.missed.load(Relaxed) {
            return Err(PyOSError::new_err("an earlier write to this file failed"));
        }
        Ok(())
    }

    fn miss(&self, error: PyErr) -> PyErr {
        self.missed.store(true, Relaxed);
        error
    }

    /// Writes the last chunk, and with `sync` waits until a path's new file is on the disk.
    fn end(&self, py: Python<'_>, sync: bool) -> PyResult<Sink> {
        self.stop();
        let open = exclusive(&self.inner)?.take().ok_or_else(closed)?;
        self.check_whole()?;
        let mut sink = py.detach(move || open.writer.finish()).or_raise()?;
        if let Sink::Path(target) = &mut sink
            && sync
            && target.output.direct().is_none()
        {
            py.detach(|| target.output.sync()).or_raise()?;
        }
        Ok(sink)
    }

    fn write_locked(&self, py: Python<'_>, data: &Bytes<'_>) -> PyResult<()> {
        let mut inner = exclusive(&self.inner)?;
        let open = inner.as_mut().filter(|_| !self.stopped.load(Relaxed));
        let open = open.ok_or_else(closed)?;
        self.check_whole()?;
        let (len, held) = (data.len() as u64, self.position() % self.chunk_size);
        // What does not fill a chunk is only copied. But age holds a full chunk until more data comes.
        let written = if held != 0 && held + len < self.chunk_size {
            open.writer.write_all(data).or_raise()
        } else if data.may_change() {
            py.detach(|| open.write_copies(data, held as usize, self.chunk_size as usize))
        } else {
            py.detach(|| open.writer.write_all(data).or_raise())
        };
        written.map_err(|error| self.miss(error))?;
        self.position.fetch_add(len, Relaxed);
        Ok(())
    }
}

#[pymethods]
impl Writer {
    #[new]
    fn new(
        file: &Bound<'_, PyAny>,
        overwrite: bool,
        keys: Vec<Keys>,
        context: Text<'_>,
        layout: Layout,
        keywords: &Bound<'_, PyDict>,
    ) -> PyResult<Self> {
        let py = file.py();
        let encryptor = encryptor(&keys, context, &layout, keywords)?;
        let options = encryptor.output_options().overwrite(overwrite);
        let sink = match path_of(file)? {
            Some(path) => {
                let pipe = call_function(py, ("sealwright._files", "_await_reader"), (file,))?;
                let target = py.detach(|| options.open(&path).map(Target::new));
                if !pipe.is_none() {
                    call_method(&pipe, intern!(py, "close"), ())?;
                }
                Sink::Path(target.map_err(|error| about_file(error, &path))?)
            }
            None => Sink::Object(Object::new(file)),
        };
        let stage = Snapshot::default();
        let start = || (encryptor.writer(sink)).map(|writer| Box::new(Open { writer, stage }));
        Ok(Self {
            lock: call_function(py, ("_thread", "RLock"), ())?.unbind(),
            inner: Mutex::new(Some(py.detach(|| stack::with_room(start)).or_raise()?)),
            prepared: Mutex::new(None),
            chunk_size: layout.3.unwrap_or(LEAST_DEFAULT_CHUNK_SIZE) as u64,
            position: AtomicU64::new(0),
            missed: AtomicBool::new(false),
            stopped: AtomicBool::new(false),
            finished: AtomicBool::new(false),
            process: process::id(),
        })
    }

    /// The plaintext bytes written so far.
    #[getter]
    fn position(&self) -> u64 {
        self.position.load(Relaxed)
    }

    /// Whether `finish` has succeeded.
    #[getter]
    fn finished(&self) -> bool {
        self.finished.load(Relaxed)
    }

    /// Whether it takes no more data.
    #[getter]
    fn stopped(&self) -> bool {
        self.stopped.load(Relaxed)
    }

    /// Encrypt all of `data`, and return its length in bytes.
    #[pyo3(signature = (data, /))]
    fn write(&self, py: Python<'_>, data: Bytes<'_>) -> PyResult<usize> {
        // A forked child may have inherited the lock while it was held.
        if self.process != process::id() {
            let reason = "an open stream cannot be used in a forked process";
            return Err(UsageError::new_err(reason));
        }
        let lock = self.lock.bind(py);
        call_method(lock, intern!(py, "acquire"), ()).map_err(|error| self.miss(error))?;
        let written = self.write_locked(py, &data);
        call_method(lock, intern!(py, "release"), ())?;
        written.map(|()| data.len())
    }

    /// Flush the whole chunks written so far.
    fn flush(&self, py: Python<'_>) -> PyResult<()> {
        let mut inner = exclusive(&self.inner)?;
        let open = inner.as_mut().ok_or_else(closed)?;
        py.detach(|| open.writer.flush()).or_raise()
    }

    /// Refuse further data.
    fn stop(&self) {
        self.stopped.store(true, Relaxed);
    }

    /// Do the long part of `finish`, after which a path can still be left as it was.
    fn prepare(&self, py: Python<'_>) -> PyResult<()> {
        let sink = self.end(py, true)?;
        *exclusive(&self.prepared)? = Some(sink);
        Ok(())
    }

    /// Write the last chunk and, for a path, give the file its name.
    ///
    /// `before_naming` is called once nothing else is left to do, with a path's first bytes.
    #[pyo3(signature = (before_naming=None, /))]
    fn finish(&self, py: Python<'_>, before_naming: Option<&Bound<'_, PyAny>>) -> PyResult<()> {
        let prepared = exclusive(&self.prepared)?.take();
        let sink = prepared.map_or_else(|| self.end(py, before_naming.is_some()), Ok)?;
        if let Sink::Path(target) = sink {
            let Target { output, start } = *target;
            if let (Some(notify), None) = (before_naming, output.direct()) {
                call(notify, (to_bytes(py, &start)?,))?;
            }
            py.detach(|| output.commit()).map_err(|error| match error {
                Error::OutputExists => io::Error::from(io::ErrorKind::AlreadyExists).into(),
                other => other.exception(),
            })?;
        } else if let Some(notify) = before_naming {
            call(notify, (to_bytes(py, b"")?,))?;
        }
        self.finished.store(true, Relaxed);
        Ok(())
    }

    /// Give up the file.
    fn discard(&self) -> PyResult<()> {
        self.stop();
        let _writer = exclusive(&self.inner)?.take();
        let _sink = exclusive(&self.prepared)?.take();
        Ok(())
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        // In a forked child, dropping would delete a temporary file that the parent still writes.
        if self.process != process::id() {
            let inner = self.inner.get_mut().unwrap_or_else(PoisonError::into_inner);
            mem::forget(inner.take());
            let prepared = self.prepared.get_mut();
            mem::forget(prepared.unwrap_or_else(PoisonError::into_inner).take());
        }
    }
}
