//! One key.

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};

use crate::buffer::{Bytes, Str};
use crate::error::{OrRaise, not_picklable};

/// A secret key of 32 random bytes. It prints as its id, and cannot be pickled.
#[pyclass(frozen, module = "sealwright")]
pub struct Key(pub sealwright::Key);

impl From<sealwright::Key> for Key {
    fn from(key: sealwright::Key) -> Self {
        Self(key)
    }
}

#[pymethods]
impl Key {
    /// Draw a key from the operating system's random source.
    #[staticmethod]
    fn generate() -> PyResult<Self> {
        sealwright::Key::generate().or_raise().map(Self::from)
    }

    /// Take 32 uniformly random bytes, as from a key management service. Never a passphrase.
    #[staticmethod]
    fn from_bytes(data: Bytes<'_>) -> PyResult<Self> {
        Ok(sealwright::Key::from_bytes(data.exactly("a key")?).into())
    }

    /// Read the text form, `SEALWRIGHT-KEY-1...`.
    #[staticmethod]
    fn parse(text: Str<'_>) -> PyResult<Self> {
        (text.0.parse::<sealwright::Key>().or_raise()).map(Self::from)
    }

    /// The public name of the key, which files and records carry: 8 hex digits.
    #[getter]
    fn id(&self) -> String {
        self.0.id().to_string()
    }

    /// The secret in its text form. Python cannot wipe the copy.
    fn to_text<'py>(&self, py: Python<'py>) -> Bound<'py, PyString> {
        PyString::new(py, &self.0.to_text())
    }

    /// The secret itself. Python cannot wipe the copy.
    fn expose_bytes<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, self.0.expose_bytes())
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.0 == other.0
    }

    pub(super) fn __hash__(&self) -> u32 {
        u32::from_be_bytes(self.0.id().to_bytes())
    }

    fn __repr__(&self) -> String {
        format!("<sealwright.Key {}>", self.id())
    }

    fn __reduce__(&self) -> PyResult<()> {
        Err(not_picklable())
    }
}
