//! Records, one at a time and by the column.

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};
use sealwright::record::{self, Encoding, TypedRecords};
use sealwright::{Error, Result};
use zeroize::Zeroizing;

use crate::buffer::{Bytes, Text, new_bytes_from, run, to_bytes};
use crate::column::{self, Action, Leniency, Options};
use crate::error::{Exception, OrRaise, bad_record, not_picklable};
use crate::keys::{Key, Keys};
use crate::tokens::Untrusted;
use crate::value::{Ad, to_python, with_value};

/// Encrypts the short values of one purpose, such as "users.email".
///
/// Make one with `randomized`, `deterministic` or `compact`, and keep it. A record opens under no
/// other purpose, kind or type. Only `pad_to` hides the length of a value.
#[pyclass(frozen, module = "sealwright")]
pub struct Records(Inner);

enum Inner {
    Untyped(record::Records),
    Typed(TypedRecords),
}

/// Lets `work` turn `input` and `ad` into a `bytes` object of `len`, all of which it must write.
#[inline]
fn call<'py>(
    py: Python<'py>,
    (input, ad): (&Bytes<'_>, &[u8]),
    len: usize,
    work: impl Send + FnOnce(&[u8], &mut [u8]) -> PyResult<usize>,
) -> PyResult<Bound<'py, PyBytes>> {
    let fill = |out: &mut [u8]| input.steady(|input| work(input, out));
    Ok(new_bytes_from(py, len, input.len() + ad.len(), fill)?.0)
}

/// Gives `work` the record that `given` is, or is the text of.
#[inline]
fn with_record<T>(
    given: &Bound<'_, PyAny>,
    work: impl FnOnce(&Bytes<'_>) -> PyResult<T>,
) -> PyResult<T> {
    let decoded;
    let record = if !given.is_exact_instance_of::<PyBytes>() && given.is_instance_of::<PyString>() {
        decoded = given.extract::<Untrusted<'_>>()?.record()?;
        Bytes::Plain(&decoded)
    } else {
        given.extract()?
    };
    work(&record)
}

/// The encoding that these arguments name, if they name one.
fn encoding(name: Option<&str>, pad_to: Option<i64>) -> Result<Option<Encoding>> {
    let kind = name.unwrap_or("bytes").parse()?;
    match pad_to {
        Some(unit) => Encoding::padded(kind, unit.try_into().unwrap_or(0)).map(Some),
        None => Ok(name.map(|_| kind.into())),
    }
}

impl Records {
    /// The records of encoded messages.
    #[inline]
    pub fn bytes(&self) -> &record::Records {
        match &self.0 {
            Inner::Untyped(records) => records,
            Inner::Typed(typed) => typed.records(),
        }
    }

    #[inline]
    pub fn encoding(&self) -> Option<Encoding> {
        match &self.0 {
            Inner::Untyped(_) => None,
            Inner::Typed(typed) => Some(typed.encoding()),
        }
    }

    /// Without a type, a NumPy number is its bytes, as in the records that are stored already.
    #[inline(always)]
    pub fn ad<'a>(&self, given: Option<&'a Bound<'_, PyAny>>) -> PyResult<Ad<'a>> {
        Ad::read(given, self.encoding().is_none())
    }

    #[cold]
    fn explain(&self, error: Error, record: &[u8]) -> PyErr {
        match (error, self.bytes().missing_key(record)) {
            (Error::Rejected, missing @ Some(_)) => bad_record(missing, ""),
            (error, _) => error.exception(),
        }
    }

    /// Runs a call of the library's that opens `record`.
    fn opening<T: Send>(
        &self,
        py: Python<'_>,
        (record, ad): (&Bytes<'_>, &[u8]),
        work: impl Send + FnOnce(&[u8]) -> Result<T>,
    ) -> PyResult<T> {
        run(py, record.len() + ad.len(), || {
            record.steady(|record| work(record).map_err(|error| self.explain(error, record)))
        })
    }
}

#[pymethods]
impl Records {
    /// The default: equal values give unrelated records, 52 bytes longer than the value.
    ///
    /// `type` is "bytes", "text", "bool", "int", "float", "date", "timestamp", "local_timestamp",
    /// "decimal", "uuid", "json", or a list of one of those, as in "list[int]". Without it the
    /// values are bytes. `pad_to` pads each to a multiple of that many bytes.
    #[staticmethod]
    #[pyo3(signature = (keyring, purpose, r#type=None, pad_to=None))]
    #[pyo3(text_signature = "(keyring, purpose, type=None, pad_to=None)")]
    fn randomized(
        keyring: Keys,
        purpose: Text<'_>,
        r#type: Option<&str>,
        pad_to: Option<i64>,
    ) -> PyResult<Self> {
        Ok(Self(match encoding(r#type, pad_to).or_raise()? {
            None => Inner::Untyped(record::Records::randomized(&keyring.0, purpose)),
            Some(encoding) => Inner::Typed(TypedRecords::randomized(&keyring.0, purpose, encoding)),
        }))
    }

    /// Equal values with equal associated data give equal records, 36 bytes longer than the value.
    ///
    /// A database can search and join them, and anyone who reads it sees which rows are equal.
    /// `type` and `pad_to` are as for `randomized`, but JSON is refused.
    #[staticmethod]
    #[pyo3(signature = (keyring, purpose, r#type=None, pad_to=None))]
    #[pyo3(text_signature = "(keyring, purpose, type=None, pad_to=None)")]
    fn deterministic(
        keyring: Keys,
        purpose: Text<'_>,
        r#type: Option<&str>,
        pad_to: Option<i64>,
    ) -> PyResult<Self> {
        Ok(Self(match encoding(r#type, pad_to).or_raise()? {
            None => Inner::Untyped(record::Records::deterministic(&keyring.0, purpose)),
            Some(encoding) => {
                Inner::Typed(TypedRecords::deterministic(&keyring.0, purpose, encoding).or_raise()?)
            }
        }))
    }

    /// Deterministic records that are only `stretch` bytes longer than the value: 1 to 32.
    ///
    /// One forgery in 256**stretch is accepted, and opens to random bytes. The record names no
    /// key, so this takes one key and never a keyring.
    #[staticmethod]
    fn compact(key: &Key, purpose: Text<'_>, stretch: usize) -> PyResult<Self> {
        let records = record::Records::compact(&key.0, purpose, stretch);
        Ok(Self(Inner::Untyped(records.or_raise()?)))
    }

    /// Compact records of exactly the value's length, which ARE NOT AUTHENTICATED.
    ///
    /// A changed record, or one under another key, opens to random bytes without an error.
    #[staticmethod]
    fn compact_unauthenticated(key: &Key, purpose: Text<'_>) -> Self {
        let records = record::Records::compact_unauthenticated(&key.0, purpose);
        Self(Inner::Untyped(records))
    }

    /// How many bytes longer a record is than its value, once that is encoded and padded.
    #[getter]
    fn overhead(&self) -> usize {
        self.bytes().overhead()
    }

    /// Encrypt `data` under the primary key.
    ///
    /// Decrypting needs the same `associated_data`, which is not stored: bytes, text, an integer or
    /// a UUID. Give the row's id, and the record cannot be moved to another row.
    #[pyo3(signature = (data, associated_data=None))]
    fn encrypt<'py>(
        &self,
        data: &Bound<'py, PyAny>,
        associated_data: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let (py, ad) = (data.py(), &*self.ad(associated_data)?);
        match &self.0 {
            Inner::Untyped(records) => {
                let data: Bytes<'_> = data.extract()?;
                let len = data.len() + records.overhead();
                call(py, (&data, ad), len, |data, out| {
                    records.seal_into(ad, data, out).or_raise()
                })
            }
            Inner::Typed(typed) => with_value(typed.encoding().value_type(), data, |value, len| {
                let record = run(py, len + ad.len(), || typed.seal(ad, value));
                to_bytes(py, &record.or_raise()?)
            }),
        }
    }

    /// Decrypt a record of any key in the keyring, or its text form, or raise `RejectedError`.
    ///
    /// That is an `UnknownKeyError` if the record names a key that the keyring lacks.
    #[pyo3(signature = (record, associated_data=None))]
    fn decrypt<'py>(
        &self,
        record: &Bound<'py, PyAny>,
        associated_data: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, ad) = (record.py(), &*self.ad(associated_data)?);
        with_record(record, |record| match &self.0 {
            Inner::Untyped(records) => {
                let len = record.len().saturating_sub(records.overhead());
                let open = |record: &[u8], out: &mut [u8]| {
                    (records.open_into(ad, record, out)).map_err(|it| self.explain(it, record))
                };
                call(py, (record, ad), len, open).map(Bound::into_any)
            }
            Inner::Typed(typed) => {
                let open = |record: &[u8]| typed.records().open(ad, record).map(Zeroizing::new);
                let message = self.opening(py, (record, ad), open)?;
                to_python(py, &typed.encoding().decode(&message).or_raise()?)
            }
        })
    }

    /// Decrypt a record and encrypt its value again, under the primary key. Text gives text.
    #[pyo3(signature = (record, associated_data=None))]
    fn reencrypt<'py>(
        &self,
        record: &Bound<'py, PyAny>,
        associated_data: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, ad) = (record.py(), &*self.ad(associated_data)?);
        let moved = with_record(record, |record| {
            self.opening(py, (record, ad), |record| match &self.0 {
                Inner::Untyped(records) => records.reseal(ad, record),
                Inner::Typed(typed) => typed.reseal(ad, record),
            })
        })?;
        if record.is_instance_of::<PyString>() {
            return Ok(PyString::new(py, &record::to_text(&moved).or_raise()?).into_any());
        }
        to_bytes(py, &moved).map(Bound::into_any)
    }

    /// Return the record of `data` under each key, the primary's first.
    ///
    /// Search for all of them, and no row is missed while a rotation is under way. Randomized
    /// records cannot be searched, and raise `UsageError`.
    #[pyo3(signature = (data, associated_data=None))]
    fn lookup_values<'py>(
        &self,
        data: &Bound<'py, PyAny>,
        associated_data: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Vec<Bound<'py, PyBytes>>> {
        let (py, ad) = (data.py(), &*self.ad(associated_data)?);
        let records = match &self.0 {
            Inner::Untyped(records) => {
                let data: Bytes<'_> = data.extract()?;
                run(py, data.len() + ad.len(), || {
                    data.steady(|data| records.lookup_values(ad, data).or_raise())
                })
            }
            Inner::Typed(typed) => with_value(typed.encoding().value_type(), data, |value, len| {
                run(py, len + ad.len(), || typed.lookup_values(ad, value)).or_raise()
            }),
        };
        (records?.iter())
            .map(|record| to_bytes(py, record))
            .collect()
    }

    /// Return the id of the key that a record names, unchecked. A compact record names none.
    fn key_id(&self, record: &Bound<'_, PyAny>) -> PyResult<Option<String>> {
        let id = with_record(record, |record| Ok(self.bytes().key_id(record)))?;
        Ok(id.map(|id| id.to_string()))
    }

    /// Tell whether a record names a key other than the primary. This does not authenticate it.
    fn needs_rotation(&self, record: &Bound<'_, PyAny>) -> PyResult<bool> {
        with_record(record, |record| Ok(self.bytes().needs_rotation(record)))
    }

    /// Encrypt each value of an Arrow column. Nulls stay null.
    ///
    /// A pyarrow array, chunked array, polars series or pandas series gives one of its own kind.
    /// `associated_data` is bytes or an id for all rows, or a second column of the same length. Two
    /// pandas series must have the same index, and a NumPy array is no column.
    #[pyo3(signature = (column, associated_data=None))]
    fn encrypt_column<'py>(
        this: &Bound<'py, Self>,
        column: &Bound<'py, PyAny>,
        associated_data: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        column::apply(
            this,
            Action::Encrypt,
            column,
            associated_data,
            Options::default(),
        )
    }

    /// Decrypt each record of a column. Nulls stay null.
    ///
    /// The result has `arrow_type`, a type of pyarrow or polars, or else the usual one for the
    /// records' type. With `text`, bytes become strings.
    ///
    /// A bad record raises `RejectedError`, whose `row` counts from 0. With `errors="null"` it
    /// becomes null. A record whose key is missing still raises, unless `missing_keys="null"`. If
    /// the records have no type, `missing_keys` is by default the same as `errors`.
    ///
    /// `legacy` is a list of `sealwright.legacy` readers, for rows that are no records.
    #[pyo3(signature = (
        column, associated_data=None, *, text=false, errors="raise", missing_keys=None, arrow_type=None,
        legacy=None
    ))]
    #[allow(clippy::too_many_arguments)]
    fn decrypt_column<'py>(
        this: &Bound<'py, Self>,
        column: &Bound<'py, PyAny>,
        associated_data: Option<&Bound<'py, PyAny>>,
        text: bool,
        errors: &str,
        missing_keys: Option<&str>,
        arrow_type: Option<&Bound<'py, PyAny>>,
        legacy: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let leniency = Leniency::new(errors, missing_keys, this.get().encoding().is_some())?;
        let options = Options {
            leniency,
            arrow_type,
            legacy,
        };
        column::apply(
            this,
            Action::Decrypt { text },
            column,
            associated_data,
            options,
        )
    }

    /// Encrypt each record of a column again, under the primary key. A bad one raises.
    ///
    /// With `legacy`, a list of `sealwright.legacy` readers, old values become records too.
    #[pyo3(signature = (column, associated_data=None, *, legacy=None))]
    fn reencrypt_column<'py>(
        this: &Bound<'py, Self>,
        column: &Bound<'py, PyAny>,
        associated_data: Option<&Bound<'py, PyAny>>,
        legacy: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let options = Options {
            legacy,
            ..Options::default()
        };
        column::apply(this, Action::Reencrypt, column, associated_data, options)
    }

    fn __repr__(&self) -> String {
        let encoding = self
            .encoding()
            .map(|it| format!(" of {it:?}"))
            .unwrap_or_default();
        format!("<sealwright.{:?}{encoding}>", self.bytes())
    }

    fn __reduce__(&self) -> PyResult<()> {
        Err(not_picklable())
    }
}
