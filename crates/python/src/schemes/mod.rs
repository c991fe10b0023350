//! The schemes themselves, for `sealwright.schemes` and `sealwright.hazmat`.

pub mod copa;
pub mod flex;
pub mod mee_cbc;
pub mod riv;

use std::ops::Range;

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use sealwright::SchemeError;

use crate::buffer::produce;
use crate::error::OrRaise;

type Output<'py> = PyResult<Bound<'py, PyBytes>>;

/// Gives `work` room of `len` bytes, and returns as many as it says it wrote.
#[inline]
fn write<'py>(
    py: Python<'py>,
    len: usize,
    work: impl Send + FnOnce(&mut [u8]) -> Result<usize, SchemeError>,
) -> Output<'py> {
    produce(py, len, |out| Ok(0..work(out).or_raise()?))
}

/// Gives `work` a copy of `data` to change, and returns the part that it names.
fn in_place<'py>(
    py: Python<'py>,
    data: &[u8],
    work: impl Send + FnOnce(&mut [u8]) -> Result<&mut [u8], SchemeError>,
) -> Output<'py> {
    produce(py, data.len(), |buffer| -> PyResult<Range<usize>> {
        buffer.copy_from_slice(data);
        let base = buffer.as_ptr().addr();
        let part = work(buffer).or_raise()?;
        let start = part.as_ptr().addr() - base;
        Ok(start..start + part.len())
    })
}
