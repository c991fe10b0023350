//! Typed values and their one encoding. Nothing here knows a key.
//!
//! Unlike the schemes, this code branches on the values that it is given.

mod decimal;
mod encoding;
mod row_id;
mod types;

use std::borrow::Cow;

pub use self::decimal::Decimal;
pub use self::encoding::Encoding;
pub use self::row_id::RowId;
pub use self::types::Type;
use super::no_memory;
use crate::Result;

/// A value of some [`Type`]. A null is no value: it is neither encrypted nor authenticated.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value<'a> {
    /// Any bytes.
    Bytes(Cow<'a, [u8]>),
    /// Text, which is not normalised.
    Text(Cow<'a, str>),
    /// True or false.
    Bool(bool),
    /// An integer, whatever its width was.
    Int(i64),
    /// A float. −0 is stored as 0, and all NaNs as one.
    Float(f64),
    /// Days since 1970-01-01.
    Date(i64),
    /// An instant, counted from 1970 UTC.
    Timestamp(Timestamp),
    /// What a clock with no zone shows, counted from its 1970.
    LocalTimestamp(Timestamp),
    /// A decimal number.
    Decimal(Decimal),
    /// A UUID, in RFC 9562's order.
    Uuid([u8; 16]),
    /// The text of a JSON value, which is checked and kept as it is spelt.
    Json(Cow<'a, str>),
    /// Values of one type other than a list, and nulls.
    List(Vec<Option<Value<'a>>>),
}

/// A time since the start of 1970, without leap seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp {
    /// Whole seconds, rounded down: −1 for the last half second of 1969.
    pub seconds: i64,
    /// The rest, below 10<sup>9</sup>.
    pub nanoseconds: u32,
}

impl Value<'_> {
    /// The same value, borrowing nothing.
    pub(super) fn into_owned(self) -> Result<Value<'static>> {
        let own = |text: &str| -> Result<Cow<'static, str>> {
            let mut owned = String::new();
            owned.try_reserve_exact(text.len()).map_err(no_memory)?;
            owned.push_str(text);
            Ok(owned.into())
        };
        Ok(match self {
            Self::Bytes(bytes) => {
                let mut owned = Vec::new();
                owned.try_reserve_exact(bytes.len()).map_err(no_memory)?;
                owned.extend_from_slice(&bytes);
                Value::Bytes(owned.into())
            }
            Self::Text(text) => Value::Text(own(&text)?),
            Self::Bool(value) => Value::Bool(value),
            Self::Int(value) => Value::Int(value),
            Self::Float(value) => Value::Float(value),
            Self::Date(days) => Value::Date(days),
            Self::Timestamp(time) => Value::Timestamp(time),
            Self::LocalTimestamp(time) => Value::LocalTimestamp(time),
            Self::Decimal(value) => Value::Decimal(value),
            Self::Uuid(bytes) => Value::Uuid(bytes),
            Self::Json(text) => Value::Json(own(&text)?),
            Self::List(elements) => {
                let mut owned = Vec::new();
                owned.try_reserve_exact(elements.len()).map_err(no_memory)?;
                for element in elements {
                    owned.push(element.map(Self::into_owned).transpose()?);
                }
                Value::List(owned)
            }
        })
    }
}

macro_rules! conversions {
    ($($from:ty => $variant:ident,)*) => {$(
        impl<'a> From<$from> for Value<'a> {
            #[inline]
            fn from(value: $from) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

conversions! {
    &'a [u8] => Bytes,
    Vec<u8> => Bytes,
    &'a str => Text,
    String => Text,
    bool => Bool,
    i64 => Int,
    f64 => Float,
    Decimal => Decimal,
}
