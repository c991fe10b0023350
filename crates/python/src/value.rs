//! Python's values as the library's, and back. `_values.py` takes apart what is not built in.

use std::ops::Deref;

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyFloat, PyInt, PyList, PyString, PyTuple};
use sealwright::record::{RowId, Timestamp, Type, Value};

use crate::buffer::{Bytes, Str, to_bytes};
use crate::error::{OrRaise, UsageError, wrong_type};
use crate::interpreter::call_function;

const HELPERS: &str = "sealwright._values";

/// Gives `work` the value of `object`, which must be of the type `kind`, and the bytes that it holds.
pub fn with_value<T>(
    kind: Type,
    object: &Bound<'_, PyAny>,
    work: impl FnOnce(&Value<'_>, usize) -> PyResult<T>,
) -> PyResult<T> {
    let size = |value: &Value<'_>| match value {
        Value::Bytes(bytes) => bytes.len(),
        Value::Text(text) | Value::Json(text) => text.len(),
        _ => 16,
    };
    let Some(element) = kind.element() else {
        let plain = plain(kind, object)?;
        let value = borrow(kind, &plain)?;
        return work(&value, size(&value));
    };
    let items = match (object.cast::<PyList>(), object.cast::<PyTuple>()) {
        (Ok(list), _) => list.as_sequence().to_tuple()?,
        (_, Ok(tuple)) => tuple.clone(),
        _ => return Err(wrong_type("a list", object)),
    };
    let (mut plains, mut values) = (with_room(items.len())?, with_room(items.len())?);
    for item in &items {
        plains.push(
            (!item.is_none())
                .then(|| plain(element, &item))
                .transpose()?,
        );
    }
    for plain in &plains {
        values.push(plain.as_ref().map(|it| borrow(element, it)).transpose()?);
    }
    let len = values
        .iter()
        .flatten()
        .map(size)
        .fold(0, usize::saturating_add);
    work(&Value::List(values), len)
}

fn with_room<T>(len: usize) -> PyResult<Vec<T>> {
    let mut room = Vec::new();
    (room.try_reserve_exact(len)).map_err(|_| PyMemoryError::new_err(()))?;
    Ok(room)
}

/// `object` as the built-in type that [`borrow`] takes for `kind`.
fn plain<'py>(kind: Type, object: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let is_plain = match kind {
        Type::BYTES => object.is_instance_of::<PyBytes>(),
        Type::TEXT => object.is_instance_of::<PyString>(),
        Type::BOOL => object.is_instance_of::<PyBool>(),
        Type::INT => object.is_exact_instance_of::<PyInt>(),
        Type::FLOAT => object.is_exact_instance_of::<PyFloat>(),
        _ => false,
    };
    if is_plain {
        return Ok(object.clone());
    }
    call_function(object.py(), (HELPERS, "plain"), (kind.to_string(), object))
}

fn borrow<'a>(kind: Type, plain: &'a Bound<'_, PyAny>) -> PyResult<Value<'a>> {
    let text = || plain.extract::<Str<'a>>().map(|text| text.0);
    let time = || {
        (plain.extract()).map(|(seconds, nanoseconds)| Timestamp {
            seconds,
            nanoseconds,
        })
    };
    Ok(match kind {
        Type::BYTES => plain.extract::<&[u8]>()?.into(),
        Type::TEXT => text()?.into(),
        Type::BOOL => Value::Bool(plain.extract()?),
        Type::INT => Value::Int(
            (plain.extract())
                .map_err(|_| UsageError::new_err("an int has 64 bits; use the type decimal"))?,
        ),
        Type::FLOAT => Value::Float(plain.extract()?),
        Type::DATE => Value::Date(plain.extract()?),
        Type::TIMESTAMP => Value::Timestamp(time()?),
        Type::LOCAL_TIMESTAMP => Value::LocalTimestamp(time()?),
        Type::DECIMAL => Value::Decimal(text()?.parse().or_raise()?),
        Type::UUID => Value::Uuid(plain.extract()?),
        Type::JSON => Value::Json(text()?.into()),
        _ => return Err(unsupported()),
    })
}

pub fn to_python<'py>(py: Python<'py>, value: &Value<'_>) -> PyResult<Bound<'py, PyAny>> {
    let rich = |kind: Type, plain| call_function(py, (HELPERS, "rich"), (kind.to_string(), plain));
    let text = |text: &str| PyString::from_bytes(py, text.as_bytes()).map(Bound::into_any);
    let time = |time: &Timestamp| (time.seconds, time.nanoseconds).into_bound_py_any(py);
    match value {
        Value::Bytes(bytes) => to_bytes(py, bytes).map(Bound::into_any),
        Value::Text(value) => text(value),
        Value::Bool(value) => value.into_bound_py_any(py),
        Value::Int(value) => value.into_bound_py_any(py),
        Value::Float(value) => value.into_bound_py_any(py),
        Value::Date(days) => rich(Type::DATE, days.into_bound_py_any(py)?),
        Value::Timestamp(value) => rich(Type::TIMESTAMP, time(value)?),
        Value::LocalTimestamp(value) => rich(Type::LOCAL_TIMESTAMP, time(value)?),
        Value::Decimal(value) => rich(Type::DECIMAL, text(&value.to_string())?),
        Value::Uuid(bytes) => rich(Type::UUID, to_bytes(py, bytes)?.into_any()),
        Value::Json(value) => rich(Type::JSON, text(value)?),
        Value::List(elements) => {
            let list = PyList::empty(py);
            for element in elements {
                list.append(element.as_ref().map(|it| to_python(py, it)).transpose()?)?;
            }
            Ok(list.into_any())
        }
        _ => Err(unsupported()),
    }
}

fn unsupported() -> PyErr {
    UsageError::new_err("the type has no form in Python")
}

/// The associated data of one call.
pub enum Ad<'a> {
    Bytes(Bytes<'a>),
    Id(RowId),
}

impl<'a> Ad<'a> {
    /// Takes bytes, text, an integer or a UUID.
    #[inline]
    pub fn new(given: Option<&'a Bound<'_, PyAny>>) -> PyResult<Self> {
        Self::read(given, false)
    }

    /// With `any_buffer`, whatever has bytes is those bytes, even a number of NumPy's.
    #[inline(always)]
    pub fn read(given: Option<&'a Bound<'_, PyAny>>, any_buffer: bool) -> PyResult<Self> {
        match given {
            None => Ok(Self::Bytes(Bytes::EMPTY)),
            Some(bytes) if bytes.is_exact_instance_of::<PyBytes>() => {
                Ok(Self::Bytes(Bytes::Plain(bytes.extract()?)))
            }
            Some(other) => Self::convert(other, any_buffer),
        }
    }

    #[inline(never)]
    fn convert(given: &'a Bound<'_, PyAny>, any_buffer: bool) -> PyResult<Self> {
        if given.is_instance_of::<PyString>() {
            let text: Str<'a> = given.extract()?;
            return Ok(Self::Bytes(Bytes::Plain(text.0.as_bytes())));
        }
        if given.is_exact_instance_of::<PyInt>() {
            return integer(given).map(Self::Id);
        }
        let plain = call_function(
            given.py(),
            (HELPERS, "associated_data"),
            (given, any_buffer),
        )?;
        if plain.is(given) {
            given.extract().map(Self::Bytes)
        } else if plain.is_instance_of::<PyInt>() {
            integer(&plain).map(Self::Id)
        } else {
            Ok(Self::Id(RowId::uuid(plain.extract()?)))
        }
    }
}

fn integer(id: &Bound<'_, PyAny>) -> PyResult<RowId> {
    (id.extract::<i64>().map(RowId::from))
        .or_else(|_| id.extract::<i128>().map(RowId::from))
        .or_else(|_| id.extract::<u128>().map(RowId::from))
        .map_err(|_| UsageError::new_err("an integer as associated data has at most 128 bits"))
}

impl Deref for Ad<'_> {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Bytes(bytes) => bytes,
            Self::Id(id) => id,
        }
    }
}
