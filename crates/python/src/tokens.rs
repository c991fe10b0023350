//! Tokens, and the text form of records.

use std::time::Duration;

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyFloat, PyInt, PyString};
use sealwright::{Error, record};

use crate::buffer::{Bytes, Snapshot, Text, run, to_bytes};
use crate::error::{Exception, OrRaise, UsageError, not_picklable, unknown_key, wrong_type};
use crate::interpreter::{call, optional};
use crate::keys::Keys;
use crate::value::Ad;

/// Issues and opens the tokens of one purpose, such as "password reset".
///
/// A token is text that is safe in a URL and a cookie. It hides its data, and can be used any number
/// of times until it expires.
#[pyclass(frozen, module = "sealwright")]
pub struct Tokens(record::Tokens);

#[pymethods]
impl Tokens {
    #[new]
    fn new(keyring: Keys, purpose: Text<'_>) -> Self {
        Self(record::Tokens::new(&keyring.0, purpose))
    }

    /// Return a token for `data` that expires after `ttl`: seconds or a `timedelta`.
    ///
    /// Opening needs the same `associated_data`, which is not stored.
    #[pyo3(signature = (data, ttl, associated_data=None))]
    fn issue(
        &self,
        py: Python<'_>,
        data: Bytes<'_>,
        ttl: Seconds,
        associated_data: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<String> {
        let ad = &*Ad::new(associated_data)?;
        run(py, data.len() + ad.len(), || {
            self.0.issue(ad, &data, ttl.0).or_raise()
        })
    }

    /// Return the data of a token, or raise `RejectedError`.
    ///
    /// That is an `ExpiredError` if the token is authentic but has expired or is older than
    /// `max_age`, and an `UnknownKeyError` if it names a key that the keyring lacks.
    #[pyo3(signature = (token, associated_data=None, max_age=None))]
    fn open<'py>(
        &self,
        py: Python<'py>,
        token: Untrusted<'_>,
        associated_data: Option<&Bound<'_, PyAny>>,
        max_age: Option<Seconds>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let (token, ad) = (token.0.as_ref(), &*Ad::new(associated_data)?);
        let data = run(py, token.len() + ad.len(), || {
            self.0.open(ad, token, max_age.map(|age| age.0))
        });
        let missing =
            |error: &Error| matches!(error, Error::Rejected).then(|| self.0.missing_key(token))?;
        let explain = |error| match missing(&error) {
            Some(id) => {
                let reason = format!("the token names key {id}, which is not in the keyring");
                unknown_key(id, reason)
            }
            None => error.exception(),
        };
        to_bytes(py, &Snapshot::from(data.map_err(explain)?))
    }

    fn __repr__(&self) -> String {
        format!("<sealwright.{:?}>", self.0)
    }

    fn __reduce__(&self) -> PyResult<()> {
        Err(not_picklable())
    }
}

/// Return the text form of a record: "swr1." and then only letters, digits, "-" and "_".
#[pyfunction]
pub fn record_to_text(record: Bytes<'_>) -> PyResult<String> {
    record::to_text(&record).or_raise()
}

/// Return the record of a text that `record_to_text` made, or raise `RejectedError`.
#[pyfunction]
pub fn record_from_text<'py>(
    py: Python<'py>,
    text: Untrusted<'_>,
) -> PyResult<Bound<'py, PyBytes>> {
    to_bytes(py, &text.record()?)
}

/// A token or the text of a record. It comes from anyone, so every string is at worst rejected.
pub struct Untrusted<'a>(Text<'a>);

impl Untrusted<'_> {
    pub fn record(&self) -> PyResult<Vec<u8>> {
        record::from_text(&self.0).or_raise()
    }
}

impl<'a, 'py> FromPyObject<'a, 'py> for Untrusted<'a> {
    type Error = PyErr;

    fn extract(object: Borrowed<'a, 'py, PyAny>) -> PyResult<Self> {
        object.extract().map(Self).map_err(|error: PyErr| {
            if object.is_instance_of::<PyString>()
                && error.is_instance_of::<UsageError>(object.py())
            {
                Error::BadText("it is not ASCII").exception()
            } else {
                error
            }
        })
    }
}

/// A number of seconds, or a `timedelta`.
#[derive(Clone, Copy)]
struct Seconds(Duration);

impl<'py> FromPyObject<'_, 'py> for Seconds {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if object.is_exact_instance_of::<PyInt>()
            && let Ok(seconds) = object.extract()
        {
            return Ok(Self(Duration::from_secs(seconds)));
        }
        let is_number = object.is_instance_of::<PyInt>() || object.is_instance_of::<PyFloat>();
        let seconds = if is_number && !object.is_instance_of::<PyBool>() {
            object.extract()
        } else if let Some(total) = optional(&object, intern!(object.py(), "total_seconds"))? {
            call(&total, ())?.extract()
        } else if object
            .get_type()
            .hasattr(intern!(object.py(), "__index__"))?
            && !is_number
        {
            object.extract()
        } else {
            return Err(wrong_type("seconds or a timedelta", &object));
        };
        let duration = seconds
            .ok()
            .and_then(|it| Duration::try_from_secs_f64(it).ok());
        (duration.map(Self))
            .ok_or_else(|| UsageError::new_err("a time must be finite, and not negative"))
    }
}
