//! The reader and the writer behind `sealwright.open`. Their Python wrappers do the locking.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::process;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};
use sealwright::file::{self, Decryptor, Encryptor, PassphraseCost};
use sealwright::flex::Mode;
use sealwright::{Error, Passphrase, Recipient, output};

use crate::buffer::{Bytes, Str, Text, fill, new_bytes, to_bytes};
use crate::error::{Exception, OrRaise, UsageError, about_file};
use crate::keys::{Identity, Keys};
use crate::schemes::flex::parse_permutation;
use crate::stream::{Object, Sink, Source};

/// The path, if `file` is one and not a file object.
fn path_of(file: &Bound<'_, PyAny>) -> PyResult<Option<PathBuf>> {
    (file.is_instance_of::<PyString>().then(|| file.extract())).transpose()
}

enum Reading {
    Stream(file::Reader<Source>),
    Seekable(file::SeekableReader<Source>),
}

impl Reading {
    fn start(decryptor: &Decryptor, mut source: Source, seekable: bool) -> Result<Self, Error> {
        if seekable {
            let start = source.stream_position()?;
            match decryptor.seekable(source.clone()) {
                Err(Error::NotSeekable) => source.seek(SeekFrom::Start(start))?,
                other => return other.map(Self::Seekable),
            };
        }
        decryptor.reader(source).map(Self::Stream)
    }
}

/// Decrypts a file.
#[pyclass(module = "sealwright._native")]
pub struct Reader(Box<Reading>);

#[pymethods]
impl Reader {
    #[new]
    fn new(
        file: &Bound<'_, PyAny>,
        seekable: bool,
        keys: Vec<Keys>,
        passphrase: Option<Str<'_>>,
        identities: Vec<Bound<'_, Identity>>,
        context: Text<'_>,
        max_passphrase_memory: Option<u64>,
    ) -> PyResult<Self> {
        let mut decryptor = Decryptor::new().context(context);
        for keys in &keys {
            decryptor = decryptor.keyring(&keys.0.keys);
        }
        for identity in &identities {
            decryptor = decryptor.identity(&identity.get().0);
        }
        if let Some(passphrase) = passphrase {
            decryptor = decryptor.passphrase(&Passphrase::new(passphrase.0).or_raise()?);
        }
        if let Some(bytes) = max_passphrase_memory {
            decryptor = decryptor.max_passphrase_memory(bytes);
        }
        let source = match path_of(file)? {
            Some(path) => {
                let file = File::open(&path).map_err(|error| about_file(error.into(), &path))?;
                Source::File(Arc::new(file), 0)
            }
            None => Source::Object(Object::new(file)),
        };
        let start = || Reading::start(&decryptor, source, seekable);
        Ok(Self(Box::new(file.py().detach(start).or_raise()?)))
    }

    /// The length of the plaintext, or `None` if the file cannot be read out of order.
    #[getter]
    fn length(&self) -> Option<u64> {
        match &*self.0 {
            Reading::Stream(_) => None,
            Reading::Seekable(reader) => Some(reader.len()),
        }
    }

    /// Read some bytes into `buffer`. A stream is at `position` already.
    fn read_into(&mut self, buffer: &Bound<'_, PyAny>, position: u64) -> PyResult<usize> {
        fill(buffer, |buffer| match &mut *self.0 {
            Reading::Stream(reader) => reader.read(buffer).or_raise(),
            Reading::Seekable(reader) => {
                // One chunk, as from a stream, so that damage further on is not met early.
                reader.seek(SeekFrom::Start(position)).or_raise()?;
                reader.read(buffer).or_raise()
            }
        })
    }

    /// Read from `position` to the end.
    fn read_all<'py>(&mut self, py: Python<'py>, position: u64) -> PyResult<Bound<'py, PyBytes>> {
        match &mut *self.0 {
            Reading::Stream(reader) => {
                let mut data = Vec::new();
                py.detach(|| reader.read_to_end(&mut data)).or_raise()?;
                to_bytes(py, &data)
            }
            Reading::Seekable(reader) => {
                let len = usize::try_from(reader.len().saturating_sub(position))?;
                Ok(new_bytes(py, len, |out| reader.read_at(out, position).or_raise())?.0)
            }
        }
    }
}

/// How a new file is made: scheme, permutation, chunk size, padding, armor and passphrase cost.
type Layout = (String, String, usize, bool, bool, Option<(u32, u32, u32)>);

fn encryptor((scheme, permutation, chunk_size, pad, armor, cost): &Layout) -> PyResult<Encryptor> {
    let mode = match &**scheme {
        "och" => Mode::Och,
        "civ" => Mode::Civ,
        _ => return Err(UsageError::new_err("scheme must be 'och' or 'civ'")),
    };
    let cost =
        cost.map(|(memory_kib, passes, lanes)| PassphraseCost::new(memory_kib, passes, lanes));
    Ok(Encryptor::new()
        .mode(mode)
        .permutation(parse_permutation(permutation)?)
        .chunk_size(*chunk_size)
        .pad(*pad)
        .armor(*armor)
        .passphrase_cost(cost.transpose().or_raise()?.unwrap_or_default()))
}

/// Encrypts a file. Only `finish` completes it.
#[pyclass(module = "sealwright._native")]
pub struct Writer {
    /// `None` once finished or discarded.
    inner: Option<Box<file::Writer<Sink>>>,
    chunk_size: u64,
    /// The plaintext bytes written so far.
    #[pyo3(get)]
    position: u64,
    process: u32,
}

fn closed() -> PyErr {
    UsageError::new_err("the file is closed")
}

#[pymethods]
impl Writer {
    #[new]
    fn new(
        file: &Bound<'_, PyAny>,
        overwrite: bool,
        keys: Vec<Keys>,
        passphrase: Option<Str<'_>>,
        recipients: Vec<String>,
        context: Text<'_>,
        layout: Layout,
    ) -> PyResult<Self> {
        let py = file.py();
        let mut encryptor = encryptor(&layout)?.context(context);
        let mut options = output::Options::new().overwrite(overwrite);
        for Keys(loaded) in &keys {
            encryptor = encryptor.keyring(&loaded.keys);
            options = loaded
                .files()
                .iter()
                .fold(options, output::Options::protect);
        }
        for list in &recipients {
            let list = Recipient::parse_list(list).or_raise()?;
            encryptor = list.iter().fold(encryptor, Encryptor::recipient);
        }
        if let Some(passphrase) = passphrase {
            encryptor = encryptor.passphrase(&Passphrase::new(passphrase.0).or_raise()?);
        }
        let sink = match path_of(file)? {
            Some(path) => Sink::Path(
                (py.detach(|| options.open(&path))).map_err(|error| about_file(error, &path))?,
            ),
            None => Sink::Object(Object::new(file)),
        };
        Ok(Self {
            inner: Some(Box::new(py.detach(|| encryptor.writer(sink)).or_raise()?)),
            chunk_size: layout.2 as u64,
            position: 0,
            process: process::id(),
        })
    }

    /// Encrypt all of `data`, and return its length.
    fn write(&mut self, py: Python<'_>, data: Bytes<'_>) -> PyResult<usize> {
        let writer = self.inner.as_mut().ok_or_else(closed)?;
        let len = data.len() as u64;
        // What does not fill a chunk is only copied.
        if self.position % self.chunk_size + len < self.chunk_size {
            writer.write_all(&data).or_raise()?;
        } else {
            py.detach(|| writer.write_all(&data)).or_raise()?;
        }
        self.position += len;
        Ok(data.len())
    }

    /// Flush the whole chunks written so far.
    fn flush(&mut self, py: Python<'_>) -> PyResult<()> {
        let writer = self.inner.as_mut().ok_or_else(closed)?;
        py.detach(|| writer.flush()).or_raise()
    }

    /// Write the last chunk and, for a path, give the file its name.
    fn finish(&mut self, py: Python<'_>) -> PyResult<()> {
        let writer = self.inner.take().ok_or_else(closed)?;
        let finish = || match writer.finish()? {
            Sink::Path(output) => output.commit(),
            Sink::Object(_) => Ok(()),
        };
        py.detach(finish).map_err(|error| match error {
            Error::OutputExists => std::io::Error::from(std::io::ErrorKind::AlreadyExists).into(),
            other => other.exception(),
        })
    }

    /// Give up the file.
    fn discard(&mut self) {
        let writer = self.inner.take();
        // In a forked child, dropping would delete a temporary file that the parent still writes.
        if self.process != process::id() {
            std::mem::forget(writer);
        }
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.discard();
    }
}
