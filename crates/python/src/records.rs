//! Records, one at a time and by the column.

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use sealwright::{Error, record};
use zeroize::Zeroizing;

use crate::buffer::{Bytes, Text, new_bytes_from, or_empty, run, to_bytes};
use crate::column::{self, Action};
use crate::error::{Exception, OrRaise, bad_record, not_picklable};
use crate::keys::{Key, Keys};

/// Encrypts the short values of one purpose, such as "users.email": fields, cookies, tokens.
///
/// Make one with `randomized`, `deterministic` or `compact`, and keep it. A record opens under no
/// other purpose or kind. No kind hides the length of a value.
#[pyclass(frozen, module = "sealwright")]
pub struct Records(record::Records);

/// Lets `work` turn `input` and `ad` into a `bytes` object of `len`, all of which it must write.
#[inline]
fn call<'py>(
    py: Python<'py>,
    (input, ad): (&Bytes<'_>, &Option<Bytes<'_>>),
    len: usize,
    work: impl Send + FnOnce(&[u8], &[u8], &mut [u8]) -> PyResult<usize>,
) -> PyResult<Bound<'py, PyBytes>> {
    let ad = or_empty(ad);
    let fill = |out: &mut [u8]| input.steady(|input| work(input, ad, out));
    Ok(new_bytes_from(py, len, input.len() + ad.len(), fill)?.0)
}

impl Records {
    #[cold]
    fn explain(&self, error: Error, record: &[u8]) -> PyErr {
        match (error, self.0.missing_key(record)) {
            (Error::Rejected, missing @ Some(_)) => bad_record(missing, ""),
            (error, _) => error.exception(),
        }
    }
}

#[pymethods]
impl Records {
    /// The default: equal values give unrelated records, 52 bytes longer than the value.
    #[staticmethod]
    fn randomized(keyring: Keys, purpose: Text<'_>) -> Self {
        Self(record::Records::randomized(&keyring.0, purpose))
    }

    /// Equal values with equal associated data give equal records, 36 bytes longer than the value.
    ///
    /// A database can search and join them, and anyone who reads it sees which rows are equal.
    #[staticmethod]
    fn deterministic(keyring: Keys, purpose: Text<'_>) -> Self {
        Self(record::Records::deterministic(&keyring.0, purpose))
    }

    /// Deterministic records that are only `stretch` bytes longer than the value: 1 to 32.
    ///
    /// One forgery in 256**stretch is accepted, and opens to random bytes. The record names no
    /// key, so this takes one key and never a keyring.
    #[staticmethod]
    fn compact(key: &Key, purpose: Text<'_>, stretch: usize) -> PyResult<Self> {
        (record::Records::compact(&key.0, purpose, stretch).or_raise()).map(Self)
    }

    /// Compact records of exactly the value's length, which ARE NOT AUTHENTICATED.
    ///
    /// A changed record, or one under another key, opens to random bytes without an error.
    #[staticmethod]
    fn compact_unauthenticated(key: &Key, purpose: Text<'_>) -> Self {
        let records = record::Records::compact_unauthenticated(&key.0, purpose);
        Self(records)
    }

    /// How many bytes longer a record is than its value.
    #[getter]
    fn overhead(&self) -> usize {
        self.0.overhead()
    }

    /// Encrypt `data` under the primary key.
    ///
    /// Decrypting needs the same `associated_data`, which is not stored. Give the row's id, and
    /// the record cannot be moved to another row.
    #[pyo3(signature = (data, associated_data=None))]
    fn encrypt<'py>(
        &self,
        py: Python<'py>,
        data: Bytes<'_>,
        associated_data: Option<Bytes<'_>>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let len = data.len() + self.0.overhead();
        call(py, (&data, &associated_data), len, |data, ad, out| {
            self.0.seal_into(ad, data, out).or_raise()
        })
    }

    /// Decrypt a record of any key in the keyring, or raise `RejectedError`.
    ///
    /// That is an `UnknownKeyError` if the record names a key that the keyring lacks.
    #[pyo3(signature = (record, associated_data=None))]
    fn decrypt<'py>(
        &self,
        py: Python<'py>,
        record: Bytes<'_>,
        associated_data: Option<Bytes<'_>>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let len = record.len().saturating_sub(self.0.overhead());
        call(py, (&record, &associated_data), len, |record, ad, out| {
            (self.0.open_into(ad, record, out)).map_err(|error| self.explain(error, record))
        })
    }

    /// Decrypt a record and encrypt its value again, under the primary key.
    #[pyo3(signature = (record, associated_data=None))]
    fn reencrypt<'py>(
        &self,
        py: Python<'py>,
        record: Bytes<'_>,
        associated_data: Option<Bytes<'_>>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let len = record.len();
        call(py, (&record, &associated_data), len, |record, ad, out| {
            let value = (self.0.open(ad, record)).map_err(|error| self.explain(error, record))?;
            self.0.seal_into(ad, &Zeroizing::new(value), out).or_raise()
        })
    }

    /// Return the record of `data` under each key, the primary's first.
    ///
    /// Search for all of them, and no row is missed while a rotation is under way. Randomized
    /// records cannot be searched, and raise `UsageError`.
    #[pyo3(signature = (data, associated_data=None))]
    fn lookup_values<'py>(
        &self,
        py: Python<'py>,
        data: Bytes<'_>,
        associated_data: Option<Bytes<'_>>,
    ) -> PyResult<Vec<Bound<'py, PyBytes>>> {
        let ad = or_empty(&associated_data);
        let records = run(py, data.len() + ad.len(), || {
            data.steady(|data| self.0.lookup_values(ad, data).or_raise())
        });
        (records?.iter())
            .map(|record| to_bytes(py, record))
            .collect()
    }

    /// Return the id of the key that a record names, unchecked. A compact record names none.
    fn key_id(&self, record: Bytes<'_>) -> Option<String> {
        self.0.key_id(&record).map(|id| id.to_string())
    }

    /// Tell whether a record names a key other than the primary. This does not authenticate it.
    fn needs_rotation(&self, record: Bytes<'_>) -> bool {
        self.0.needs_rotation(&record)
    }

    /// Encrypt each value of a string or binary Arrow column. Nulls stay null.
    ///
    /// A pyarrow array, chunked array, polars series or pandas series gives one of its own kind.
    /// `associated_data` is bytes for all rows, or a second column of the same length. Two
    /// pandas series must have the same index, and a NumPy array is no column.
    #[pyo3(signature = (column, associated_data=None))]
    fn encrypt_column<'py>(
        &self,
        column: &Bound<'py, PyAny>,
        associated_data: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        column::apply(&self.0, Action::Encrypt, column, associated_data, "raise")
    }

    /// Decrypt each record of a column, into strings if `text` is true. Nulls stay null.
    ///
    /// A bad record raises `RejectedError`, whose `row` counts from 0. With `errors="null"` it
    /// becomes null.
    #[pyo3(signature = (column, associated_data=None, *, text=false, errors="raise"))]
    fn decrypt_column<'py>(
        &self,
        column: &Bound<'py, PyAny>,
        associated_data: Option<&Bound<'py, PyAny>>,
        text: bool,
        errors: &str,
    ) -> PyResult<Bound<'py, PyAny>> {
        let step = Action::Decrypt { text };
        column::apply(&self.0, step, column, associated_data, errors)
    }

    /// Encrypt each record of a column again, under the primary key. A bad one raises.
    #[pyo3(signature = (column, associated_data=None))]
    fn reencrypt_column<'py>(
        &self,
        column: &Bound<'py, PyAny>,
        associated_data: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        column::apply(&self.0, Action::Reencrypt, column, associated_data, "raise")
    }

    fn __repr__(&self) -> String {
        format!("<sealwright.{:?}>", self.0)
    }

    fn __reduce__(&self) -> PyResult<()> {
        Err(not_picklable())
    }
}
