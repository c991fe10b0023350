//! Why a row or a column has no result, and which rows become null instead.

use pyo3::prelude::*;
use sealwright::{Error, ErrorKind, KeyId};

use crate::error::{Exception, RejectedError, UsageError, bad_record, with_attribute};

/// Why a row has no result.
pub enum Fault {
    /// With the key that the record names, if the keyring lacks it.
    Rejected(Option<KeyId>),
    NullAd,
    /// The library refused the value.
    Value(Error),
}

impl Fault {
    /// For an authentic value that should be text.
    pub fn not_text(typed: bool) -> Self {
        Self::Value(if typed {
            Error::BadValue("it is not UTF-8 text")
        } else {
            Error::Usage("the value is not UTF-8 text")
        })
    }
}

/// Why a column has no result. The threads that find out never take the interpreter lock.
pub enum Failure {
    Row(usize, Fault),
    Other(PyErr),
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self::Other(error)
    }
}

impl Failure {
    pub fn exception(self, py: Python<'_>) -> PyErr {
        let (row, fault) = match self {
            Self::Row(row, fault) => (row, fault),
            Self::Other(error) => return error,
        };
        let place = format!("row {row}: ");
        let error = match fault {
            Fault::Rejected(missing_key) => bad_record(missing_key, &place),
            Fault::NullAd => UsageError::new_err(place + "the associated data is null"),
            Fault::Value(error) => match error.kind() {
                ErrorKind::Rejected => RejectedError::new_err(format!("{place}{error}")),
                ErrorKind::Usage => UsageError::new_err(format!("{place}{error}")),
                ErrorKind::Io => return error.exception(),
            },
        };
        with_attribute(py, error, "row", row)
    }
}

/// Which bad rows become null.
#[derive(Default)]
pub struct Leniency {
    errors: bool,
    missing_keys: bool,
}

impl Leniency {
    /// Without a type, `errors` also covers a missing key, as programs rely on that.
    pub fn new(errors: &str, missing_keys: Option<&str>, typed: bool) -> PyResult<Self> {
        let is_null = |name, choice| match choice {
            "raise" => Ok(false),
            "null" => Ok(true),
            _ => Err(UsageError::new_err(format!(
                "{name} must be 'raise' or 'null'"
            ))),
        };
        let usual = if typed { "raise" } else { errors };
        Ok(Self {
            errors: is_null("errors", errors)?,
            missing_keys: is_null("missing_keys", missing_keys.unwrap_or(usual))?,
        })
    }

    /// Fails unless the row is to become null.
    pub fn forgive(&self, row: usize, fault: Fault) -> Result<(), Failure> {
        let forgiven = match fault {
            Fault::Rejected(Some(_)) => self.missing_keys,
            _ => self.errors,
        };
        forgiven.then_some(()).ok_or(Failure::Row(row, fault))
    }
}
