//! Whole columns through the batch path.

mod decoded;
mod failure;
mod group;
mod laid_out;
mod source;
mod workers;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyString;
use sealwright::record::{self, Encoding, Type};

use self::failure::Failure;
pub use self::failure::Leniency;
use self::source::Source;
use crate::arrow::{Column, HELPERS, Target, check_room, import_type, is_column};
use crate::error::{OrRaise, UsageError};
use crate::interpreter::call_function;
use crate::records::Records;
use crate::stack;
use crate::value::Ad;

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Encrypt,
    Decrypt { text: bool },
    Reencrypt,
}

#[derive(Default)]
pub struct Options<'a, 'py> {
    pub leniency: Leniency,
    pub arrow_type: Option<&'a Bound<'py, PyAny>>,
    /// The readers of old data.
    pub legacy: Option<&'a Bound<'py, PyAny>>,
}

/// The associated data of a column's rows.
enum Ids<'a> {
    Same(Ad<'a>),
    Each(Source),
}

struct Job<'a> {
    records: &'a record::Records,
    /// `None` if the caller named no type.
    encoding: Option<Encoding>,
    action: Action,
    leniency: Leniency,
    /// What `values` came from.
    column: &'a Py<PyAny>,
    values: Source,
    ids: Ids<'a>,
}

/// Applies `action` to each row of `column`, and returns a column of the same library.
pub fn apply<'py>(
    object: &Bound<'py, Records>,
    action: Action,
    column: &Bound<'py, PyAny>,
    ad: Option<&Bound<'py, PyAny>>,
    Options {
        leniency,
        arrow_type,
        legacy,
    }: Options<'_, 'py>,
) -> PyResult<Bound<'py, PyAny>> {
    let records = object.get();
    let (py, typed) = (column.py(), records.encoding().is_some());
    let mut encoding = records.encoding().unwrap_or(Type::BYTES.into());
    let action = match (action, encoding.value_type()) {
        (Action::Decrypt { text: true }, Type::BYTES) | (Action::Decrypt { .. }, Type::TEXT) => {
            encoding = as_type(encoding, Type::TEXT)?;
            Action::Decrypt { text: true }
        }
        (Action::Decrypt { text: true }, kind) => {
            return Err(UsageError::new_err(format!(
                "text=True is for bytes, not {kind}"
            )));
        }
        _ => action,
    };
    let kind = (typed && action == Action::Encrypt).then(|| encoding.value_type().to_string());
    let exported = call_function(py, (HELPERS, "exportable"), (column, kind))?;
    let mut values = match action {
        Action::Encrypt => Source::values(&exported, encoding)?,
        _ => Source::records(&exported, typed)?,
    };
    // A wrong reading makes decrypting fail by itself, and what was stored under one must open.
    if typed || !matches!(action, Action::Decrypt { .. }) {
        call_function(py, (HELPERS, "check"), (column, ad, values.len()))?;
    }
    let ids = ids(records, ad, values.len())?;
    if let Some(readers) = legacy {
        let kind = (records.encoding().map(|it| it.value_type().to_string()))
            .ok_or_else(|| UsageError::new_err("legacy needs records with a type"))?;
        let arguments = (object, kind, column, ad, readers);
        let moved = call_function(py, ("sealwright._legacy_columns", "as_records"), arguments)?;
        values = Source::records(&moved, typed)?;
    }
    let job = Job {
        records: records.bytes(),
        encoding: records.encoding(),
        action,
        leniency,
        column: column.as_unbound(),
        ids,
        values,
    };
    let target = job.target(encoding, arrow_type)?;
    let result = py.detach(|| stack::with_room(|| job.run(encoding, target.as_ref())));
    let result = result.map_err(|failure| failure.exception(py))?;
    call_function(py, (HELPERS, "like"), (column, result, arrow_type))
}

/// The padding of `encoding`, for values of the type `kind`.
fn as_type(encoding: Encoding, kind: Type) -> PyResult<Encoding> {
    match encoding.pad_to() {
        Some(unit) => Encoding::padded(kind, unit).or_raise(),
        None => Ok(kind.into()),
    }
}

fn ids<'a>(records: &Records, ad: Option<&'a Bound<'_, PyAny>>, rows: usize) -> PyResult<Ids<'a>> {
    match ad {
        Some(ad) if is_column(ad)? => {
            let ad = call_function(ad.py(), (HELPERS, "exportable"), (ad, None::<&str>))?;
            let ids = Source::ids(&ad, records.encoding().is_some())?;
            if ids.len() != rows {
                return Err(UsageError::new_err(format!(
                    "the column has {rows} rows, but the associated data has {}",
                    ids.len()
                )));
            }
            Ok(Ids::Each(ids))
        }
        // In Spark and polars, it would be the name of a column.
        Some(ad) if ad.is_instance_of::<PyString>() => Err(PyTypeError::new_err(
            "expected a column or bytes, not str; give the column itself, or encode the text",
        )),
        _ => records.ad(ad).map(Ids::Same),
    }
}

impl Job<'_> {
    /// The type of the result, unless that is the plain bytes or text that can be laid out first.
    fn target(
        &self,
        encoding: Encoding,
        named: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Option<Target>> {
        let (kind, large) = (encoding.value_type(), self.values.column.is_large());
        if let Some(named) = named {
            let plain = call_function(named.py(), (HELPERS, "plain_type"), (self.column, named))?;
            return Target::named(import_type(&plain)?, kind).map(Some);
        }
        let same_length = encoding.pad_to().is_none() && !self.values.is_text_form();
        match self.action {
            Action::Encrypt => Ok(None),
            Action::Decrypt { .. } if same_length && matches!(kind, Type::BYTES | Type::TEXT) => {
                Ok(None)
            }
            Action::Decrypt { .. } => Target::usual(kind, large).map(Some),
            Action::Reencrypt if same_length => Ok(None),
            Action::Reencrypt if self.values.is_text_form() => {
                Target::usual(Type::TEXT, large).map(Some)
            }
            Action::Reencrypt => Target::usual(Type::BYTES, large).map(Some),
        }
    }

    fn run(&self, encoding: Encoding, target: Option<&Target>) -> Result<Column, Failure> {
        // Nulls take no memory, so a column may have more rows than could be measured or made.
        check_room::<u32>(self.values.len())?;
        match target {
            Some(target) => self.decode(encoding, target),
            None => self.lay_out().map(Column::from),
        }
    }
}
