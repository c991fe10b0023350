//! The reference's values as the library's. The differential tests and a fuzz target use this too.

use reference::formats::value::Value as Model;
use sealwright::record::{Timestamp, Value};
use sealwright::{Error, Result};

/// The same value. It is a usage error if the library's types cannot hold it.
pub fn value(model: &Model) -> Result<Value<'static>> {
    let time = |seconds, nanoseconds| Timestamp {
        seconds,
        nanoseconds,
    };
    Ok(match model.clone() {
        Model::Bytes(bytes) => Value::Bytes(bytes.into()),
        Model::Text(text) => Value::Text(text.into()),
        Model::Bool(value) => Value::Bool(value),
        Model::Int(value) => Value::Int(value.try_into().or(Err(Error::Usage("it is no i64")))?),
        Model::Float(value) => Value::Float(value),
        Model::Date(days) => Value::Date(days),
        Model::Timestamp(seconds, nanos) => Value::Timestamp(time(seconds, nanos)),
        Model::LocalTimestamp(seconds, nanos) => Value::LocalTimestamp(time(seconds, nanos)),
        Model::Decimal(digits, exponent) => Value::Decimal(format!("{digits}E{exponent}").parse()?),
        Model::Uuid(bytes) => Value::Uuid(bytes),
        Model::Json(text) => Value::Json(text.into()),
        Model::List(elements) => {
            let elements = elements.iter().map(|it| it.as_ref().map(value).transpose());
            Value::List(elements.collect::<Result<_>>()?)
        }
    })
}

/// A value in a form to compare, in which NaN equals itself and −0 does not equal 0.
pub fn shown(value: Value<'_>) -> String {
    format!("{value:?}")
}
