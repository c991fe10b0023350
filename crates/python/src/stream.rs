//! What a file is read from and written to: a path or a Python file object.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::Arc;

use pyo3::intern;
use pyo3::prelude::*;
use sealwright::output::Output;

use crate::buffer::{Bytes, to_bytes};

/// A binary Python file object. What it raises travels inside the `io::Error`.
#[derive(Clone)]
pub struct Object(Arc<Py<PyAny>>);

impl Object {
    pub fn new(object: &Bound<'_, PyAny>) -> Self {
        Self(Arc::new(object.clone().unbind()))
    }

    fn call<T>(&self, call: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<T>) -> io::Result<T> {
        Python::attach(|py| call(self.0.bind(py))).map_err(io::Error::other)
    }
}

fn blocked() -> PyErr {
    let reason = "the file object is non-blocking and not ready";
    io::Error::new(io::ErrorKind::WouldBlock, reason).into()
}

fn too_many() -> PyErr {
    io::Error::other("the file object moved more bytes than it was asked to").into()
}

#[derive(Clone)]
pub enum Source {
    /// A regular file and a position in it. The system's own position is shared after a fork.
    File(Arc<File>, u64),
    Object(Object),
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::File(file, position) => {
                #[cfg(unix)]
                let count = std::os::unix::fs::FileExt::read_at(&**file, buffer, *position)?;
                #[cfg(windows)]
                let count = std::os::windows::fs::FileExt::seek_read(&**file, buffer, *position)?;
                *position += count as u64;
                Ok(count)
            }
            Self::Object(object) => object.call(|file| {
                let data = file.call_method1(intern!(file.py(), "read"), (buffer.len(),))?;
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
            Self::Object(object) => object.call(|file| {
                let seek = intern!(file.py(), "seek");
                match to {
                    SeekFrom::Start(offset) => file.call_method1(seek, (offset, 0)),
                    SeekFrom::Current(offset) => file.call_method1(seek, (offset, 1)),
                    SeekFrom::End(offset) => file.call_method1(seek, (offset, 2)),
                }?;
                // Not every `seek` returns the position.
                file.call_method0(intern!(file.py(), "tell"))?.extract()
            }),
        }
    }
}

pub enum Sink {
    Path(Output),
    Object(Object),
}

impl Write for Sink {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        match self {
            Self::Path(output) => output.write(data),
            Self::Object(object) => object.call(|file| {
                let py = file.py();
                let count = file.call_method1(intern!(py, "write"), (to_bytes(py, data)?,))?;
                match count.extract::<Option<usize>>()? {
                    Some(count) if count > data.len() => Err(too_many()),
                    Some(count) => Ok(count),
                    // From a raw file `None` means nothing was written. Others just do not count.
                    None if file.is_instance(&py.import("io")?.getattr("RawIOBase")?)? => {
                        Err(blocked())
                    }
                    None => Ok(data.len()),
                }
            }),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Path(output) => output.flush(),
            Self::Object(object) => object.call(|file| {
                let flush = file.getattr_opt(intern!(file.py(), "flush"))?;
                flush.map_or(Ok(()), |flush| flush.call0().map(drop))
            }),
        }
    }
}
