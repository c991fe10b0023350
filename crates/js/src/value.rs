//! Typed values, in the plain forms that `ts/values.ts` gives and takes.
//!
//! | type | form |
//! |---|---|
//! | bytes, UUID | `Uint8Array` |
//! | text, decimal, JSON | string |
//! | bool, float | boolean, number |
//! | int, date, both timestamps | BigInt: the integer, days, nanoseconds |
//! | list | array of those and `null` |

use js_sys::{Array, Uint8Array};
use sealwright::record::{Timestamp, Type, Value};
use sealwright::{Error, Result};
use wasm_bindgen::{JsCast, JsValue};

const WRONG_FORM: Error = Error::Usage("the value is not of this type");
const OUT_OF_RANGE: Error = Error::Usage("the integer does not fit 64 bits with its sign");
const SECOND: i128 = 1_000_000_000;

pub fn from_js(value_type: Type, value: JsValue) -> Result<Value<'static>> {
    if let Some(element) = value_type.element() {
        let each = |it: JsValue| (!it.is_null()).then(|| from_js(element, it)).transpose();
        let array: Array = value.dyn_into().map_err(|_| WRONG_FORM)?;
        let elements: Result<_> = array.iter().map(each).collect();
        return elements.map(Value::List);
    }
    let bytes = || value.dyn_ref().map(Uint8Array::to_vec).ok_or(WRONG_FORM);
    let text = || value.as_string().ok_or(WRONG_FORM);
    let integer = || i64::try_from(value.clone()).map_err(|_| OUT_OF_RANGE);
    let time = || {
        let nanoseconds = i128::try_from(value.clone()).map_err(|_| OUT_OF_RANGE)?;
        Ok::<_, Error>(Timestamp {
            seconds: (nanoseconds.div_euclid(SECOND).try_into()).map_err(|_| OUT_OF_RANGE)?,
            nanoseconds: nanoseconds.rem_euclid(SECOND) as u32,
        })
    };
    Ok(match value_type {
        Type::BYTES => bytes()?.into(),
        Type::TEXT => text()?.into(),
        Type::BOOL => value.as_bool().ok_or(WRONG_FORM)?.into(),
        Type::INT => integer()?.into(),
        Type::FLOAT => value.as_f64().ok_or(WRONG_FORM)?.into(),
        Type::DATE => Value::Date(integer()?),
        Type::TIMESTAMP => Value::Timestamp(time()?),
        Type::LOCAL_TIMESTAMP => Value::LocalTimestamp(time()?),
        Type::DECIMAL => Value::Decimal(text()?.parse()?),
        Type::UUID => Value::Uuid(bytes()?.try_into().map_err(|_| WRONG_FORM)?),
        Type::JSON => Value::Json(text()?.into()),
        _ => return Err(WRONG_FORM),
    })
}

pub fn to_js(value: Value<'_>) -> Result<JsValue> {
    Ok(match value {
        Value::Bytes(bytes) => Uint8Array::new_from_slice(&bytes).into(),
        Value::Text(text) | Value::Json(text) => JsValue::from_str(&text),
        Value::Bool(value) => value.into(),
        Value::Int(value) | Value::Date(value) => value.into(),
        Value::Float(value) => value.into(),
        Value::Timestamp(time) | Value::LocalTimestamp(time) => {
            (i128::from(time.seconds) * SECOND + i128::from(time.nanoseconds)).into()
        }
        Value::Decimal(value) => value.to_string().into(),
        Value::Uuid(bytes) => Uint8Array::new_from_slice(&bytes).into(),
        Value::List(elements) => {
            let each = |it: Option<_>| it.map_or(Ok(JsValue::NULL), to_js);
            let array: Result<Array> = elements.into_iter().map(each).collect();
            array?.into()
        }
        _ => return Err(WRONG_FORM),
    })
}
