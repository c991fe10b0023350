//! Blind indexes.

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use sealwright::record;

use crate::buffer::{Text, run, to_bytes};
use crate::error::{OrRaise, not_picklable};
use crate::keys::Key;
use crate::value::with_value;

/// Gives equal values an equal index of 16 bytes, which a database can search and keep unique.
///
/// It takes one key that is kept out of the keyring, so the index stays the same while the records
/// beside it move to a new key. A wrong key gives no error, only no matches.
#[pyclass(frozen, module = "sealwright")]
pub struct Index(Box<record::Index>);

#[pymethods]
impl Index {
    #[new]
    #[pyo3(signature = (key, purpose, r#type="text"), text_signature = "(key, purpose, type='text')")]
    fn new(key: &Key, purpose: Text<'_>, r#type: &str) -> PyResult<Self> {
        let index = record::Index::new(&key.0, purpose, r#type.parse().or_raise()?);
        Ok(Self(Box::new(index.or_raise()?)))
    }

    /// Return the index of `value`. Text is not normalised.
    fn of<'py>(&self, value: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyBytes>> {
        let py = value.py();
        let index = with_value(self.0.value_type(), value, |value, len| {
            run(py, len, || self.0.of(value).or_raise())
        });
        to_bytes(py, &index?)
    }

    fn __repr__(&self) -> String {
        format!("<sealwright.{:?}>", self.0)
    }

    fn __reduce__(&self) -> PyResult<()> {
        Err(not_picklable())
    }
}
