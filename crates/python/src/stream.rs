//! What a file is read from and written to: a path or a Python file object.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use pyo3::exceptions::{PyNotImplementedError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use sealwright::output::Output;

use crate::buffer::{Bytes, to_bytes};
use crate::interpreter::{attach, call, call_function, call_method, optional};

/// A binary Python file object. What it raises travels inside the `io::Error`.
pub struct Object(Py<PyAny>);

impl Object {
    pub fn new(object: &Bound<'_, PyAny>) -> Self {
        Self(object.clone().unbind())
    }

    fn call<T>(&self, call: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<T>) -> io::Result<T> {
        attach(|py| call(self.0.bind(py))).map_err(io::Error::other)
    }

    /// A file that cannot find its end gives [`io::ErrorKind::NotSeekable`].
    fn seek(&self, to: SeekFrom) -> io::Result<u64> {
        let position = self.call(|file| {
            let (py, seek) = (file.py(), intern!(file.py(), "seek"));
            let moved = match to {
                SeekFrom::Start(offset) => call_method(file, seek, (offset, 0)),
                SeekFrom::Current(offset) => call_method(file, seek, (offset, 1)),
                SeekFrom::End(offset) => call_method(file, seek, (offset, 2)),
            };
            match (moved, to) {
                (Err(error), SeekFrom::End(_)) if is_refusal(py, &error) => return Ok(None),
                (moved, _) => moved?,
            };
            // Not every `seek` returns the position.
            call_method(file, intern!(py, "tell"), ())?
                .extract()
                .map(Some)
        })?;
        position.ok_or_else(|| io::ErrorKind::NotSeekable.into())
    }
}

/// Whether a file object says that it lacks an operation. `io.UnsupportedOperation` is a `ValueError`.
fn is_refusal(py: Python<'_>, error: &PyErr) -> bool {
    error.is_instance_of::<PyValueError>(py) || error.is_instance_of::<PyNotImplementedError>(py)
}

fn is_raw(file: &Bound<'_, PyAny>) -> PyResult<bool> {
    let raw = file.py().import("io")?.getattr("RawIOBase")?;
    call_function(file.py(), ("builtins", "isinstance"), (file, raw))?.extract()
}

fn blocked() -> PyErr {
    let reason = "the file object is non-blocking and not ready";
    io::Error::new(io::ErrorKind::WouldBlock, reason).into()
}

fn too_many() -> PyErr {
    io::Error::other("the file object moved more bytes than it was asked to").into()
}

pub enum Source {
    /// A regular file and a position in it. The system's own position is shared after a fork.
    File(File, u64),
    Object(Object),
    /// A file object that cannot seek.
    Stream(Object),
}

impl Source {
    /// Goes to the end, if it can, and tells how far that is from `start`.
    pub fn len_from(&mut self, start: u64) -> io::Result<Option<u64>> {
        match self.seek(SeekFrom::End(0)) {
            Err(error) if error.kind() == io::ErrorKind::NotSeekable => Ok(None),
            end => Ok(end?.checked_sub(start)),
        }
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::File(file, position) => {
                #[cfg(unix)]
                let count = std::os::unix::fs::FileExt::read_at(&*file, buffer, *position)?;
                #[cfg(windows)]
                let count = std::os::windows::fs::FileExt::seek_read(&*file, buffer, *position)?;
                *position += count as u64;
                Ok(count)
            }
            Self::Object(object) | Self::Stream(object) => object.call(|file| {
                let data = call_method(file, intern!(file.py(), "read"), (buffer.len(),))?;
                let data = data.extract::<Option<Bytes<'_>>>()?.ok_or_else(blocked)?;
                (buffer.get_mut(..data.len()).ok_or_else(too_many)?).copy_from_slice(&data);
                Ok(data.len())
            }),
        }
    }
}

impl Seek for Source {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        match self {
            Self::File(file, position) => {
                *position = match to {
                    SeekFrom::Start(offset) => Some(offset),
                    SeekFrom::Current(offset) => position.checked_add_signed(offset),
                    SeekFrom::End(offset) => file.metadata()?.len().checked_add_signed(offset),
                }
                .ok_or(io::ErrorKind::InvalidInput)?;
                Ok(*position)
            }
            Self::Object(object) => object.seek(to),
            Self::Stream(_) => Err(io::ErrorKind::NotSeekable.into()),
        }
    }
}

/// The output for a path.
pub struct Target {
    pub output: Output,
    /// The first bytes, which hold enough randomness to tell this file from any other.
    pub start: Vec<u8>,
}

impl Target {
    const START_LEN: usize = 512;

    pub fn new(output: Output) -> Box<Self> {
        let start = Vec::with_capacity(Self::START_LEN);
        Box::new(Self { output, start })
    }

    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        // A pipe can block for good, and the library repeats a write that a signal cuts short.
        if self.output.direct().is_some() {
            attach(|py| py.check_signals()).map_err(io::Error::other)?;
        }
        let count = self.output.write(data)?;
        let wanted = count.min(Self::START_LEN - self.start.len());
        self.start.extend_from_slice(&data[..wanted]);
        Ok(count)
    }
}

pub enum Sink {
    Path(Box<Target>),
    Object(Object),
}

impl Write for Sink {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        match self {
            Self::Path(target) => target.write(data),
            Self::Object(object) => object.call(|file| {
                let py = file.py();
                let count = call_method(file, intern!(py, "write"), (to_bytes(py, data)?,))?;
                match count.extract::<Option<usize>>()? {
                    Some(count) if count > data.len() => Err(too_many()),
                    Some(count) => Ok(count),
                    // From a raw file `None` means nothing was written. Others just do not count.
                    None if is_raw(file)? => Err(blocked()),
                    None => Ok(data.len()),
                }
            }),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Path(target) => target.output.flush(),
            Self::Object(object) => object.call(|file| {
                let flush = optional(file, intern!(file.py(), "flush"))?;
                flush.map_or(Ok(()), |flush| call(&flush, ()).map(drop))
            }),
        }
    }
}
