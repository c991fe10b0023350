//! From the library's values to a part of an Arrow array. A value is stored exactly, or refused.

use arrow_array::types::{ArrowPrimitiveType, Float16Type};
use arrow_buffer::i256;
use sealwright::record::{Decimal, Encoding, RowId, Timestamp, Value};
use sealwright::{Error, Result};

use super::Target;
use super::export::prefer_huge_pages;
use super::leaf::{DAY_IN_MILLISECONDS, SECOND};
use super::target::Slot;

type Half = <Float16Type as ArrowPrimitiveType>::Native;

const POWERS_OF_TEN: [u128; 39] = {
    let (mut powers, mut i) = ([1; 39], 1);
    while i < powers.len() {
        powers[i] = powers[i - 1] * 10;
        i += 1;
    }
    powers
};

/// The rows of a list, or the values beneath.
#[derive(Default)]
pub(super) struct Level {
    pub len: usize,
    /// Where each ends in what lies beneath, unless all have one size.
    pub ends: Vec<usize>,
    /// Which are null, in rising order.
    pub nulls: Vec<usize>,
}

impl Level {
    /// Adds `other`, whose contents will start at `beneath`.
    fn append(&mut self, other: &Self, beneath: usize) -> Result<()> {
        for (own, more, shift) in [
            (&mut self.ends, &other.ends, beneath),
            (&mut self.nulls, &other.nulls, self.len),
        ] {
            own.try_reserve(more.len()).map_err(|_| no_memory())?;
            own.extend(more.iter().map(|at| at + shift));
        }
        self.len += other.len;
        Ok(())
    }
}

/// Some rows on their way into an array.
pub struct Piece {
    slot: Slot,
    list: bool,
    fixed_list: Option<usize>,
    pub(super) lists: Level,
    pub(super) values: Level,
    pub(super) bytes: Vec<u8>,
}

#[cold]
fn no_memory() -> Error {
    Error::Io(std::io::ErrorKind::OutOfMemory.into())
}

#[inline(always)]
fn extend<T: Copy>(items: &mut Vec<T>, more: &[T]) -> Result<()> {
    if items.capacity() - items.len() < more.len() {
        items.try_reserve(more.len()).map_err(|_| no_memory())?;
    }
    items.extend_from_slice(more);
    Ok(())
}

/// What [`Piece::push`] gives for a value that the type cannot hold.
#[cold]
fn no_fit() -> Error {
    Error::Usage("the Arrow type cannot hold the value exactly")
}

impl Piece {
    pub fn new(target: &Target) -> Self {
        Self {
            slot: target.slot,
            list: target.is_list(),
            fixed_list: target.fixed_list,
            lists: Level::default(),
            values: Level::default(),
            bytes: Vec::new(),
        }
    }

    pub fn rows(&self) -> usize {
        if self.list {
            self.lists.len
        } else {
            self.values.len
        }
    }

    /// Makes room for about `rows` in all, going by those that it has. That spares copies as it grows.
    pub fn expect(&mut self, rows: usize) {
        fn grow<T>(items: &mut Vec<T>, factor: usize) {
            // Only a guess is lost if there is no room.
            _ = items.try_reserve_exact(items.len().saturating_mul(factor));
            prefer_huge_pages(items);
        }
        let factor = rows.saturating_sub(1) / self.rows().max(1);
        grow(&mut self.bytes, factor);
        grow(&mut self.values.ends, factor);
        grow(&mut self.lists.ends, factor);
    }

    /// Adds the rows of `other`.
    pub fn append(&mut self, other: &Self) -> Result<()> {
        self.lists.append(&other.lists, self.values.len)?;
        self.values.append(&other.values, self.bytes.len())?;
        extend(&mut self.bytes, &other.bytes)
    }

    /// Adds a row that is null.
    pub fn push_null(&mut self) -> Result<()> {
        if !self.list {
            return self.push_null_value();
        }
        extend(&mut self.lists.nulls, &[self.lists.len])?;
        let start = self.values.len;
        (0..self.fixed_list.unwrap_or(0)).try_for_each(|_| self.push_null_value())?;
        self.end_list(start)
    }

    /// Adds the row that `message` encodes. After [`Error::BadValue`] the piece is as it was.
    #[inline(always)]
    pub fn push_message(&mut self, encoding: Encoding, message: &[u8]) -> Result<()> {
        let (start, bytes) = (self.values.len, self.bytes.len());
        let pushed = encoding.decode_each(
            message,
            #[inline(always)]
            |value| match value {
                Some(value) => self.push(value),
                None => self.push_null_value(),
            },
        );
        if let Err(error) = pushed {
            self.take_back(start, bytes);
            return Err(error);
        }
        if self.list {
            self.end_list(start)
        } else {
            Ok(())
        }
    }

    #[cold]
    fn take_back(&mut self, values: usize, bytes: usize) {
        let nulls = self.values.nulls.partition_point(|&at| at < values);
        self.values.len = values;
        self.values.ends.truncate(values);
        self.values.nulls.truncate(nulls);
        self.bytes.truncate(bytes);
    }

    /// Makes a row of the values from `start` on.
    #[inline(always)]
    fn end_list(&mut self, start: usize) -> Result<()> {
        self.lists.len += 1;
        match self.fixed_list {
            None => extend(&mut self.lists.ends, &[self.values.len]),
            Some(len) if self.values.len - start == len => Ok(()),
            Some(_) => Err(no_fit()),
        }
    }

    fn push_null_value(&mut self) -> Result<()> {
        extend(&mut self.values.nulls, &[self.values.len])?;
        self.values.len += 1;
        let Some(width) = self.slot.width() else {
            return self.push_bytes(&[]);
        };
        self.bytes.try_reserve(width).map_err(|_| no_memory())?;
        self.bytes.resize(self.bytes.len() + width, 0);
        Ok(())
    }

    /// Adds a row that is no list, or an element.
    #[inline(always)]
    pub fn push(&mut self, value: &Value<'_>) -> Result<()> {
        self.values.len += 1;
        match (value, self.slot) {
            (Value::Bytes(bytes), _) => self.push_bytes(bytes),
            (Value::Text(text) | Value::Json(text), _) => self.push_bytes(text.as_bytes()),
            (&Value::Uuid(bytes), Slot::String) => self.push_bytes(&RowId::uuid(bytes)),
            (Value::Uuid(bytes), _) => self.push_bytes(bytes),
            (&Value::Bool(value), _) => extend(&mut self.bytes, &[value.into()]),
            (&Value::Int(number), Slot::Integer { width, least, most }) => {
                self.push_integer(Some(number).filter(|it| (least..=most).contains(it)), width)
            }
            (&Value::Float(number), Slot::Float { width }) => {
                self.push_integer(float_bits(number, width), width)
            }
            (&Value::Date(days), Slot::Date32) => {
                self.push_integer(i32::try_from(days).ok().map(i64::from), 4)
            }
            (Value::Date(days), _) => self.push_integer(days.checked_mul(DAY_IN_MILLISECONDS), 8),
            (
                &(Value::Timestamp(time) | Value::LocalTimestamp(time)),
                Slot::Time { per_second },
            ) => {
                // A division by a constant is a product.
                let count = match per_second {
                    1_000_000 => ticks(time, 1_000_000),
                    SECOND => ticks(time, SECOND),
                    _ => ticks(time, per_second),
                };
                self.push_integer(count, 8)
            }
            (
                &Value::Decimal(number),
                Slot::Decimal {
                    width,
                    precision,
                    scale,
                },
            ) => self.push_decimal(number, width, precision, scale),
            _ => Err(no_fit()),
        }
    }

    #[inline(always)]
    fn push_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        extend(&mut self.bytes, bytes)?;
        match self.slot {
            Slot::Fixed(len) if len == bytes.len() => Ok(()),
            Slot::Fixed(_) => Err(no_fit()),
            _ => extend(&mut self.values.ends, &[self.bytes.len()]),
        }
    }

    #[inline(always)]
    fn push_integer(&mut self, number: Option<i64>, width: usize) -> Result<()> {
        let number = number.ok_or_else(no_fit)?;
        match width {
            8 => extend(&mut self.bytes, &number.to_ne_bytes()),
            4 => extend(&mut self.bytes, &(number as i32).to_ne_bytes()),
            2 => extend(&mut self.bytes, &(number as i16).to_ne_bytes()),
            _ => extend(&mut self.bytes, &[number as u8]),
        }
    }

    #[inline(always)]
    fn push_decimal(
        &mut self,
        number: Decimal,
        width: usize,
        precision: i32,
        scale: i32,
    ) -> Result<()> {
        let coefficient = number.coefficient();
        let zeros = if coefficient == 0 {
            0
        } else {
            i32::from(number.exponent()) + scale
        };
        let (Ok(zeros), Ok(digits)) = (u32::try_from(zeros), usize::try_from(precision - zeros))
        else {
            return Err(no_fit());
        };
        if coefficient.unsigned_abs() >= POWERS_OF_TEN[digits.min(38)] {
            return Err(no_fit());
        }
        // The precision fits the width, so no product overflows.
        if width == size_of::<i256>() {
            let wide =
                i256::from_i128(coefficient).wrapping_mul(i256::from(10).wrapping_pow(zeros));
            return extend(&mut self.bytes, &wide.to_le_bytes());
        }
        let scaled = coefficient * POWERS_OF_TEN[zeros as usize].cast_signed();
        if width == size_of::<i128>() {
            return extend(&mut self.bytes, &scaled.to_ne_bytes());
        }
        self.push_integer(Some(scaled as i64), width)
    }
}

#[inline(always)]
fn float_bits(number: f64, width: usize) -> Option<i64> {
    let (bits, back) = match width {
        8 => return Some(number.to_bits().cast_signed()),
        4 => ((number as f32).to_bits(), f64::from(number as f32)),
        _ => {
            let half = Half::from_f64(number);
            (half.to_bits().into(), half.to_f64())
        }
    };
    (back == number || number.is_nan()).then_some(bits.into())
}

#[inline(always)]
fn ticks(time: Timestamp, per_second: i64) -> Option<i64> {
    let (nanoseconds, tick) = (i64::from(time.nanoseconds), SECOND / per_second);
    // The earliest time of a unit has seconds that are out of its range by themselves.
    let count = i128::from(time.seconds) * i128::from(per_second) + i128::from(nanoseconds / tick);
    count.try_into().ok().filter(|_| nanoseconds % tick == 0)
}
