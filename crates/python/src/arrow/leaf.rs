//! From the values of an Arrow array to the library's.

use std::borrow::Borrow;
use std::mem::ManuallyDrop;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    ArrowPrimitiveType, Date32Type, Date64Type, Decimal32Type, Decimal64Type, Decimal128Type,
    Decimal256Type, Float16Type, Float32Type, Float64Type, TimestampMicrosecondType,
    TimestampMillisecondType, TimestampNanosecondType, TimestampSecondType,
};
use arrow_array::{Array, ArrayRef, downcast_integer_array};
use arrow_buffer::i256;
use arrow_schema::{DataType, TimeUnit};
use sealwright::record::{Decimal, Timestamp, Type, Value};
use sealwright::{Error, Result};
use uuid::Uuid;

use super::Shape;
use super::values::{ByteVisitor, as_text, visit_bytes};

pub const SECOND: i64 = 1_000_000_000;
pub const DAY_IN_MILLISECONDS: i64 = 86_400_000;

pub const OUTSIDE: &str = "the Arrow column is malformed: a value lies outside its buffer";

/// A value that owns nothing. As it is never dropped, it can stay in registers.
pub struct Lent<'a>(ManuallyDrop<Value<'a>>);

impl<'a> From<Value<'a>> for Lent<'a> {
    #[inline(always)]
    fn from(value: Value<'a>) -> Self {
        Self(ManuallyDrop::new(value))
    }
}

impl<'a> Borrow<Value<'a>> for Lent<'a> {
    #[inline(always)]
    fn borrow(&self) -> &Value<'a> {
        &self.0
    }
}

/// A loop over values, which is compiled once for each way to get one from its position.
pub trait Visitor<'a> {
    type Output;

    fn visit(self, get: impl Fn(usize) -> Result<Value<'a>>) -> Self::Output;
}

/// Gives `visitor` the values of `leaf`, which lies in a column of `shape` and holds the type `kind`.
pub fn visit<'a, V: Visitor<'a>>(
    leaf: &'a ArrayRef,
    shape: &Shape,
    kind: Type,
    visitor: V,
) -> V::Output {
    fn numbers<'a, T: ArrowPrimitiveType, V: Visitor<'a>>(
        (leaf, visitor): (&'a ArrayRef, V),
        value: impl Fn(T::Native) -> Result<Value<'a>>,
    ) -> V::Output {
        let numbers = &leaf.as_primitive::<T>().values()[..];
        visitor.visit(
            #[inline(always)]
            |at| value(numbers[at]),
        )
    }

    let both = (leaf, visitor);
    macro_rules! each {
        ($arrow:ty, |$number:ident| $value:expr) => {
            numbers::<$arrow, V>(
                both,
                #[inline(always)]
                |$number| $value,
            )
        };
    }
    macro_rules! times {
        ($arrow:ty, $per_second:expr, $zone:expr) => {
            match $zone {
                Some(_) => each!($arrow, |it| Ok(Value::Timestamp(time(it, $per_second)))),
                None => each!($arrow, |it| Ok(Value::LocalTimestamp(time(
                    it,
                    $per_second
                )))),
            }
        };
    }
    match leaf.data_type() {
        DataType::Boolean => {
            let bits = leaf.as_boolean().values();
            both.1.visit(|at| Ok(Value::Bool(bits.value(at))))
        }
        DataType::Float16 => each!(Float16Type, |it| Ok(Value::Float(it.to_f64()))),
        DataType::Float32 => each!(Float32Type, |it| Ok(Value::Float(it.into()))),
        DataType::Float64 => each!(Float64Type, |it| Ok(Value::Float(it))),
        DataType::Date32 => each!(Date32Type, |it| Ok(Value::Date(it.into()))),
        DataType::Date64 => each!(Date64Type, |it| match it % DAY_IN_MILLISECONDS {
            0 => Ok(Value::Date(it / DAY_IN_MILLISECONDS)),
            _ => Err(Error::Usage("the date has a time of day")),
        }),
        DataType::Timestamp(unit, zone) => match unit {
            TimeUnit::Second => times!(TimestampSecondType, 1, zone),
            TimeUnit::Millisecond => times!(TimestampMillisecondType, 1000, zone),
            TimeUnit::Microsecond => times!(TimestampMicrosecondType, 1_000_000, zone),
            TimeUnit::Nanosecond => times!(TimestampNanosecondType, SECOND, zone),
        },
        &DataType::Decimal32(_, scale) => {
            each!(Decimal32Type, |it| decimal(it.into(), scale.into()))
        }
        &DataType::Decimal64(_, scale) => {
            each!(Decimal64Type, |it| decimal(it.into(), scale.into()))
        }
        &DataType::Decimal128(_, scale) => each!(Decimal128Type, |it| decimal(it, scale.into())),
        &DataType::Decimal256(_, scale) => each!(Decimal256Type, |it| wide(it, scale.into())),
        _ => downcast_integer_array! {
            leaf => {
                let numbers = &leaf.values()[..];
                both.1.visit(#[inline(always)] |at| integer(numbers[at]))
            }
            _ => visit_bytes(leaf, Strings { kind, strings: shape.is_string(), visitor: both.1 })
        },
    }
}

/// Reads a type that Arrow keeps as strings or bytes.
struct Strings<V> {
    kind: Type,
    strings: bool,
    visitor: V,
}

impl<'a, V: Visitor<'a>> ByteVisitor<'a> for Strings<V> {
    type Output = V::Output;

    fn visit(self, get: impl Fn(usize) -> Option<&'a [u8]>) -> V::Output {
        macro_rules! each {
            (|$bytes:ident| $value:expr) => {
                self.visitor.visit(
                    #[inline(always)]
                    |at| match get(at) {
                        Some($bytes) => $value,
                        None => Err(Error::Usage(OUTSIDE)),
                    },
                )
            };
        }
        match self.kind {
            Type::TEXT => each!(|bytes| text(bytes).map(|it| Value::Text(it.into()))),
            Type::JSON => each!(|bytes| text(bytes).map(|it| Value::Json(it.into()))),
            Type::UUID if self.strings => {
                each!(|bytes| uuid(Uuid::try_parse_ascii(bytes).ok().map(Uuid::into_bytes)))
            }
            Type::UUID => each!(|bytes| uuid(bytes.try_into().ok())),
            _ => each!(|bytes| Ok(Value::Bytes(bytes.into()))),
        }
    }
}

#[inline(always)]
fn text(bytes: &[u8]) -> Result<&str> {
    match as_text(bytes) {
        Some(text) => Ok(text),
        None => Err(Error::Usage("the value is not UTF-8 text")),
    }
}

#[inline(always)]
fn uuid(bytes: Option<[u8; 16]>) -> Result<Value<'static>> {
    match bytes {
        Some(bytes) => Ok(Value::Uuid(bytes)),
        None => Err(Error::Usage("the value is no UUID")),
    }
}

#[inline(always)]
fn integer(number: impl TryInto<i64>) -> Result<Value<'static>> {
    (number.try_into().map(Value::Int))
        .map_err(|_| Error::Usage("an int has 64 bits with its sign; use the type decimal"))
}

#[inline(always)]
fn time(count: i64, per_second: i64) -> Timestamp {
    Timestamp {
        seconds: count.div_euclid(per_second),
        nanoseconds: (count.rem_euclid(per_second) * (SECOND / per_second)) as u32,
    }
}

#[inline(always)]
fn decimal(coefficient: i128, scale: i32) -> Result<Value<'static>> {
    Decimal::new(coefficient, -scale).map(Value::Decimal)
}

#[inline]
fn wide(coefficient: i256, scale: i32) -> Result<Value<'static>> {
    match coefficient.to_i128() {
        Some(coefficient) => decimal(coefficient, scale),
        None => (format!("{coefficient}E{}", -scale).parse()).map(Value::Decimal),
    }
}
