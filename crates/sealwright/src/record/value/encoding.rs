//! From a value to the message that is sealed, and back.

use std::borrow::Borrow;
use std::mem::ManuallyDrop;

use serde_core::de::IgnoredAny;
use zeroize::{Zeroize, Zeroizing};

use super::types::Scalar;
use super::{Decimal, Timestamp, Type, Value};
use crate::record::no_memory;
use crate::{Error, Result};

const MAX_PAD: usize = 65_536;
const PAD_MARK: u8 = 0x80;
const NAN: u64 = 0x7ff8_0000_0000_0000;
const SECOND: u32 = 1_000_000_000;
/// What stands for the length of a list's element that is null.
const NULL: u32 = u32::MAX;
const LENGTH_LEN: usize = size_of::<u32>();

const WRONG_TYPE: Error = Error::Usage("the value is not of the type that was named");

/// A [`Type`], and the padding of its values if they have any.
///
/// [`TypedRecords`](crate::record::TypedRecords) encodes and decodes by itself. The calls here are
/// for batches, which take messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Encoding {
    value_type: Type,
    pad_to: Option<usize>,
}

impl From<Type> for Encoding {
    /// Without padding.
    fn from(value_type: Type) -> Self {
        Self {
            value_type,
            pad_to: None,
        }
    }
}

impl Encoding {
    /// Pads each value by at least one byte, to a multiple of `pad_to`.
    ///
    /// Padded and unpadded records do not open as each other. A reader accepts any amount of
    /// padding, but a search needs the `pad_to` of the records that it is to find.
    ///
    /// # Errors
    /// [`Error::Usage`] unless `pad_to` is 1 to 65,536.
    pub fn padded(value_type: Type, pad_to: usize) -> Result<Self> {
        if !(1..=MAX_PAD).contains(&pad_to) {
            return Err(Error::Usage("pad_to is 1 to 65,536 bytes"));
        }
        Ok(Self {
            value_type,
            pad_to: Some(pad_to),
        })
    }

    /// The type of the values.
    #[inline]
    pub const fn value_type(self) -> Type {
        self.value_type
    }

    /// What a message's length is a multiple of, if it is padded.
    #[inline]
    pub const fn pad_to(self) -> Option<usize> {
        self.pad_to
    }

    /// The length of the message for a value of `len` bytes. For a list, that is the sum for its
    /// `elements`, of which nulls have no bytes; other values have no elements.
    #[inline]
    pub fn message_len(self, len: usize, elements: usize) -> usize {
        let len = len.saturating_add(elements.saturating_mul(LENGTH_LEN));
        match self.pad_to {
            None => len,
            // This spares a division, which takes as long as encoding does.
            Some(unit) if len < unit => unit,
            Some(unit) => (len - len % unit).saturating_add(unit),
        }
    }

    /// Appends the message for `value` to `out`.
    ///
    /// # Errors
    /// [`Error::Usage`] for a value of another type, malformed JSON, 10<sup>9</sup> nanoseconds or
    /// more, or an element of 4 GiB. [`Error::Io`] if memory runs out. `out` is then as it was.
    #[inline(always)]
    pub fn encode(self, value: &Value<'_>, out: &mut Vec<u8>) -> Result<()> {
        match value {
            Value::List(elements) => self.encode_list(elements.iter().map(Option::as_ref), out),
            _ if self.value_type.list => Err(WRONG_TYPE),
            _ => {
                let start = out.len();
                let written = write(self.value_type.scalar, value, out);
                self.finish(written, start, out)
            }
        }
    }

    /// [`Encoding::encode`] for the elements of a list, which need not be collected first.
    ///
    /// # Errors
    /// The same.
    #[inline(always)]
    pub fn encode_list<'a>(
        self,
        elements: impl IntoIterator<Item = Option<impl Borrow<Value<'a>>>>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        if !self.value_type.list {
            return Err(WRONG_TYPE);
        }
        let start = out.len();
        let written = elements.into_iter().try_for_each(
            #[inline(always)]
            |element| {
                put(out, &NULL.to_le_bytes())?;
                let Some(element) = element else {
                    return Ok(());
                };
                let at = out.len();
                write(self.value_type.scalar, element.borrow(), out)?;
                let len = u32::try_from(out.len() - at).unwrap_or(NULL);
                if len == NULL {
                    return Err(Error::Usage("an element of a list must be under 4 GiB"));
                }
                out[at - LENGTH_LEN..at].copy_from_slice(&len.to_le_bytes());
                Ok(())
            },
        );
        self.finish(written, start, out)
    }

    /// Pads the value that begins at `start`, or takes it back.
    #[inline(always)]
    fn finish(self, mut result: Result<()>, start: usize, out: &mut Vec<u8>) -> Result<()> {
        if result.is_ok() && self.pad_to.is_some() {
            let len = out.len() - start;
            let padding = self.message_len(len, 0) - len;
            result = out.try_reserve(padding).map_err(no_memory);
            if result.is_ok() {
                out.resize(start + len + padding, 0);
                out[start + len] = PAD_MARK;
            }
        }
        if result.is_err() {
            out[start..].zeroize();
            out.truncate(start);
        }
        result
    }

    /// The message for `value`, in memory that never grew and is wiped.
    pub(in crate::record) fn message(self, value: &Value<'_>) -> Result<Zeroizing<Vec<u8>>> {
        let scalar_len = |value: &Value<'_>| match value {
            Value::Bytes(bytes) => bytes.len(),
            Value::Text(text) | Value::Json(text) => text.len(),
            _ => (self.value_type.element().unwrap_or(self.value_type).width()).unwrap_or(0),
        };
        let len = match value {
            Value::List(elements) => {
                let lens = elements.iter().flatten().map(scalar_len);
                self.message_len(lens.fold(0, usize::saturating_add), elements.len())
            }
            _ => self.message_len(scalar_len(value), 0),
        };
        let mut message = Zeroizing::new(Vec::new());
        message.try_reserve_exact(len).map_err(no_memory)?;
        self.encode(value, &mut message)?;
        Ok(message)
    }

    /// The message for the value of `message`, which may have another amount of padding.
    pub(in crate::record) fn repad(self, message: &[u8]) -> Result<Zeroizing<Vec<u8>>> {
        self.decode_each(message, |_| Ok(()))?;
        // A value has one form, so its bytes stay.
        let value = Value::Bytes(self.unpad(message)?.into());
        let value_type = Type::BYTES;
        Self { value_type, ..self }.message(&value)
    }

    /// The value of a message.
    ///
    /// # Errors
    /// [`Error::BadValue`] unless the message holds a value of the type in its one form.
    /// [`Error::Io`] if memory runs out.
    pub fn decode(self, message: &[u8]) -> Result<Value<'_>> {
        let (mut single, mut elements) = (None, Vec::new());
        self.decode_each(message, |value| {
            if self.value_type.list {
                elements.try_reserve(1).map_err(no_memory)?;
                elements.push(value.cloned());
            } else {
                single = value.cloned();
            }
            Ok(())
        })?;
        Ok(single.unwrap_or(Value::List(elements)))
    }

    /// [`Encoding::decode`] without allocating: gives `visit` the value, or each element of a list.
    ///
    /// # Errors
    /// The first of `visit`'s, or [`Error::BadValue`]. Earlier elements have then been visited.
    #[inline(always)]
    pub fn decode_each<'a>(
        self,
        message: &'a [u8],
        mut visit: impl FnMut(Option<&Value<'a>>) -> Result<()>,
    ) -> Result<()> {
        const CUT: Error = Error::BadValue("an element of the list is cut short");
        let (scalar, mut rest) = (self.value_type.scalar, self.unpad(message)?);
        if !self.value_type.list {
            return read(scalar, rest, &mut visit);
        }
        while let Some((&len, after)) = rest.split_first_chunk() {
            rest = after;
            match u32::from_le_bytes(len) {
                NULL => visit(None)?,
                len => match rest.split_off(..len as usize) {
                    Some(bytes) => read(scalar, bytes, &mut visit)?,
                    None => return Err(CUT),
                },
            }
        }
        if rest.is_empty() { Ok(()) } else { Err(CUT) }
    }

    #[inline(always)]
    fn unpad(self, message: &[u8]) -> Result<&[u8]> {
        if self.pad_to.is_none() {
            return Ok(message);
        }
        // A word at a time: the most significant byte that is not zero is the last.
        let (head, words) = message.as_rchunks::<8>();
        let last = match words.iter().rposition(|word| *word != [0; 8]) {
            Some(at) => {
                Some(head.len() + 8 * at + u64::from_le_bytes(words[at]).ilog2() as usize / 8)
            }
            None => head.iter().rposition(|&byte| byte != 0),
        };
        match last {
            Some(len) if message[len] == PAD_MARK => Ok(&message[..len]),
            _ => Err(Error::BadValue("its padding is malformed")),
        }
    }
}

#[inline(always)]
fn put(out: &mut Vec<u8>, bytes: &[u8]) -> Result<()> {
    if out.capacity() - out.len() < bytes.len() {
        out.try_reserve(bytes.len()).map_err(no_memory)?;
    }
    out.extend_from_slice(bytes);
    Ok(())
}

#[inline(always)]
fn write(scalar: Scalar, value: &Value<'_>, out: &mut Vec<u8>) -> Result<()> {
    match (scalar, value) {
        (Scalar::Bytes, Value::Bytes(bytes)) => put(out, bytes),
        (Scalar::Text, Value::Text(text)) => put(out, text.as_bytes()),
        (Scalar::Bool, &Value::Bool(value)) => put(out, &[value.into()]),
        (Scalar::Int, Value::Int(number)) | (Scalar::Date, Value::Date(number)) => {
            put(out, &number.to_le_bytes())
        }
        (Scalar::Float, &Value::Float(number)) => put(out, &float_bits(number).to_le_bytes()),
        (Scalar::Timestamp, Value::Timestamp(time))
        | (Scalar::LocalTimestamp, Value::LocalTimestamp(time)) => {
            if time.nanoseconds >= SECOND {
                return Err(Error::Usage("a timestamp's nanoseconds are below 10^9"));
            }
            put(out, &time.seconds.to_le_bytes())?;
            put(out, &time.nanoseconds.to_le_bytes())
        }
        (Scalar::Decimal, Value::Decimal(number)) => {
            put(out, &number.coefficient().to_le_bytes())?;
            put(out, &number.exponent().to_le_bytes())
        }
        (Scalar::Uuid, Value::Uuid(bytes)) => put(out, bytes),
        (Scalar::Json, Value::Json(text)) if is_json(text) => put(out, text.as_bytes()),
        (Scalar::Json, Value::Json(_)) => Err(Error::Usage("the text is not JSON")),
        _ => Err(WRONG_TYPE),
    }
}

/// Each arm calls `visit` itself, with a value that is never dropped since it owns nothing. The value
/// then stays in registers, where returning it would go through memory.
#[inline(always)]
fn read<'a>(
    scalar: Scalar,
    bytes: &'a [u8],
    visit: &mut impl FnMut(Option<&Value<'a>>) -> Result<()>,
) -> Result<()> {
    macro_rules! give {
        ($variant:ident($value:expr)) => {
            (*visit)(Some(&ManuallyDrop::new(Value::$variant($value))))
        };
    }
    match scalar {
        Scalar::Bytes => give!(Bytes(bytes.into())),
        Scalar::Text => give!(Text(text(bytes)?.into())),
        Scalar::Bool => match *exactly(bytes)? {
            [byte @ (0 | 1)] => give!(Bool(byte == 1)),
            _ => Err(Error::BadValue("a bool is 0 or 1")),
        },
        Scalar::Int => give!(Int(i64::from_le_bytes(*exactly(bytes)?))),
        Scalar::Date => give!(Date(i64::from_le_bytes(*exactly(bytes)?))),
        Scalar::Float => match f64::from_le_bytes(*exactly(bytes)?) {
            number if float_bits(number) == number.to_bits() => give!(Float(number)),
            _ => Err(Error::BadValue("the float is not in its one form")),
        },
        Scalar::Timestamp | Scalar::LocalTimestamp => {
            let [seconds @ .., a, b, c, d] = *exactly::<12>(bytes)?;
            let time = Timestamp {
                seconds: i64::from_le_bytes(seconds),
                nanoseconds: u32::from_le_bytes([a, b, c, d]),
            };
            match scalar {
                _ if time.nanoseconds >= SECOND => {
                    Err(Error::BadValue("it has 10^9 nanoseconds or more"))
                }
                Scalar::Timestamp => give!(Timestamp(time)),
                _ => give!(LocalTimestamp(time)),
            }
        }
        Scalar::Decimal => {
            let [coefficient @ .., low, high] = *exactly::<18>(bytes)?;
            let exponent = i16::from_le_bytes([low, high]);
            match Decimal::from_parts(i128::from_le_bytes(coefficient), exponent) {
                Some(number) => give!(Decimal(number)),
                None => Err(Error::BadValue("the decimal is not in its one form")),
            }
        }
        Scalar::Uuid => give!(Uuid(*exactly(bytes)?)),
        Scalar::Json => match text(bytes)? {
            text if is_json(text) => give!(Json(text.into())),
            _ => Err(Error::BadValue("it is not JSON")),
        },
    }
}

#[inline(always)]
fn exactly<const N: usize>(bytes: &[u8]) -> Result<&[u8; N]> {
    (bytes.try_into()).map_err(|_| Error::BadValue("it has the wrong length"))
}

#[inline(always)]
fn text(bytes: &[u8]) -> Result<&str> {
    str::from_utf8(bytes).map_err(|_| Error::BadValue("it is not UTF-8 text"))
}

/// The bits that stand for all floats that are equal to `number`, or for all NaNs.
#[inline(always)]
fn float_bits(number: f64) -> u64 {
    // By the bits, since a process may have told the CPU to take subnormal numbers for zero.
    match number.to_bits() {
        _ if number.is_nan() => NAN,
        bits if bits << 1 == 0 => 0,
        bits => bits,
    }
}

/// This walk keeps its own stack, so nesting has no limit.
fn is_json(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}
