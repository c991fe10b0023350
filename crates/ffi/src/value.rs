//! Typed values as C holds them. The library alone encodes them.

use std::io::Write;
use std::ptr;

use sealwright::record::{Encoding, RowId, Timestamp, Value};
use zeroize::{Zeroize, Zeroizing};

use crate::call::{Call, Out};
use crate::status::{Failure, Result, sealwright_status};

/// The room that an integer or a UUID takes as associated data.
pub const SEALWRIGHT_ROW_ID_SIZE: usize = 36;

/// The types of a `sealwright_value`, and the fields that they use. This one uses none, and only
/// an element of a list may be null.
pub const SEALWRIGHT_VALUE_NULL: u32 = 0;
/// Any bytes in `data` and `len`.
pub const SEALWRIGHT_VALUE_BYTES: u32 = 1;
/// UTF-8 in `data` and `len`.
pub const SEALWRIGHT_VALUE_TEXT: u32 = 2;
/// 0 or 1 in `integer`.
pub const SEALWRIGHT_VALUE_BOOL: u32 = 3;
/// A number in `integer`.
pub const SEALWRIGHT_VALUE_INT: u32 = 4;
/// A number in `real`. Negative zero comes back as 0, and all NaNs as one.
pub const SEALWRIGHT_VALUE_FLOAT: u32 = 5;
/// Days since 1970-01-01 in `integer`.
pub const SEALWRIGHT_VALUE_DATE: u32 = 6;
/// Seconds since 1970 UTC in `integer`, rounded down, and `nanoseconds`.
pub const SEALWRIGHT_VALUE_TIMESTAMP: u32 = 7;
/// The same for a clock time that has no zone.
pub const SEALWRIGHT_VALUE_LOCAL_TIMESTAMP: u32 = 8;
/// A number such as "-12.50" or "1E+40" in `data` and `len`, of up to 38 significant digits.
/// It comes back without its scale, as "-12.5".
pub const SEALWRIGHT_VALUE_DECIMAL: u32 = 9;
/// 16 bytes in `data` and `len`, in RFC 9562's order.
pub const SEALWRIGHT_VALUE_UUID: u32 = 10;
/// JSON in `data` and `len`, which is checked and kept as it is spelt.
pub const SEALWRIGHT_VALUE_JSON: u32 = 11;
/// `len` values in `elements`, each null or of the list's type.
pub const SEALWRIGHT_VALUE_LIST: u32 = 12;

/// A typed value. It owns nothing. The fields that its type does not use are ignored, and are 0
/// in a value that was opened.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct sealwright_value {
    /// One of the SEALWRIGHT_VALUE_ constants.
    pub r#type: u32,
    /// A timestamp's fraction of a second, below 10^9.
    pub nanoseconds: u32,
    /// A bool, an int, a date's days or a timestamp's seconds.
    pub integer: i64,
    /// A float.
    pub real: f64,
    /// Bytes, text, a decimal, a UUID or JSON. No NUL is needed or added.
    pub data: *const u8,
    /// A list's elements.
    pub elements: *const sealwright_value,
    /// The number of bytes in `data`, or of `elements`.
    pub len: usize,
}

/// A caller's value as the library takes it.
pub(crate) struct Given<'a>(pub(crate) Value<'a>);

impl<'a> Given<'a> {
    /// Call this after every output has been claimed.
    pub(crate) fn read(call: &mut Call<'a>, value: *const sealwright_value) -> Result<Self> {
        let value = &call.input_array(value, 1)?[0];
        if value.r#type != SEALWRIGHT_VALUE_LIST {
            let null = || Failure::argument("only an element of a list may be null");
            return scalar(call, value)?.map(Self).ok_or_else(null);
        }
        let elements = call.nested_input(value.elements, value.len)?;
        let mut list = Vec::new();
        (list.try_reserve_exact(elements.len())).map_err(|_| Failure::memory())?;
        let read = elements.iter().enumerate().try_for_each(|(at, element)| {
            let element = scalar(call, element);
            list.push(element.map_err(|failure| failure.within(format_args!("element {at}")))?);
            Ok(())
        });
        let given = Self(Value::List(list));
        read.map(|()| given)
    }

    /// A bound on the length of its encoding, padding apart.
    pub(crate) fn size(&self) -> usize {
        let size = |value: &Value<'_>| match value {
            Value::Bytes(bytes) => bytes.len(),
            Value::Text(text) | Value::Json(text) => text.len(),
            _ => 18,
        };
        match &self.0 {
            Value::List(list) => {
                (list.iter().flatten().map(size)).fold(4 * list.len(), usize::saturating_add)
            }
            value => size(value),
        }
    }
}

impl Drop for Given<'_> {
    fn drop(&mut self) {
        // Bytes and text are borrowed, but a list holds copies of its numbers.
        if let Value::List(list) = &mut self.0 {
            list.clear();
            list.spare_capacity_mut().zeroize();
        }
    }
}

fn scalar<'a>(call: &Call<'a>, value: &sealwright_value) -> Result<Option<Value<'a>>> {
    let bytes = || call.nested_input(value.data, value.len);
    let text = || str::from_utf8(bytes()?).map_err(|_| Failure::argument("the value is not UTF-8"));
    let time = || Timestamp {
        seconds: value.integer,
        nanoseconds: value.nanoseconds,
    };
    Ok(Some(match value.r#type {
        SEALWRIGHT_VALUE_NULL => return Ok(None),
        SEALWRIGHT_VALUE_BYTES => Value::Bytes(bytes()?.into()),
        SEALWRIGHT_VALUE_TEXT => Value::Text(text()?.into()),
        SEALWRIGHT_VALUE_BOOL => match value.integer {
            bit @ (0 | 1) => Value::Bool(bit == 1),
            _ => return Err(Failure::argument("a bool is 0 or 1")),
        },
        SEALWRIGHT_VALUE_INT => Value::Int(value.integer),
        SEALWRIGHT_VALUE_FLOAT => Value::Float(value.real),
        SEALWRIGHT_VALUE_DATE => Value::Date(value.integer),
        SEALWRIGHT_VALUE_TIMESTAMP => Value::Timestamp(time()),
        SEALWRIGHT_VALUE_LOCAL_TIMESTAMP => Value::LocalTimestamp(time()),
        SEALWRIGHT_VALUE_DECIMAL => Value::Decimal(text()?.parse()?),
        SEALWRIGHT_VALUE_UUID => match bytes()?.try_into() {
            Ok(bytes) => Value::Uuid(bytes),
            Err(_) => return Err(Failure::argument("a UUID is 16 bytes, not its text")),
        },
        SEALWRIGHT_VALUE_JSON => Value::Json(text()?.into()),
        SEALWRIGHT_VALUE_LIST => return Err(Failure::argument("there are no lists of lists")),
        _ => return Err(Failure::argument("the value's type is unknown")),
    }))
}

/// `value` for C. `keep` is given its bytes, if its type has any, and says where they will lie.
fn export(
    value: Option<&Value<'_>>,
    mut keep: impl FnMut(&[u8]) -> *const u8,
) -> sealwright::Result<sealwright_value> {
    let plain = |of| sealwright_value {
        r#type: of,
        ..Default::default()
    };
    let number = |of, integer, nanoseconds| sealwright_value {
        integer,
        nanoseconds,
        ..plain(of)
    };
    let time = |of, time: &Timestamp| number(of, time.seconds, time.nanoseconds);
    let mut bytes = |of, bytes: &[u8]| sealwright_value {
        data: keep(bytes),
        len: bytes.len(),
        ..plain(of)
    };
    Ok(match value {
        None => plain(SEALWRIGHT_VALUE_NULL),
        Some(Value::Bytes(data)) => bytes(SEALWRIGHT_VALUE_BYTES, data),
        Some(Value::Text(text)) => bytes(SEALWRIGHT_VALUE_TEXT, text.as_bytes()),
        Some(&Value::Bool(bit)) => number(SEALWRIGHT_VALUE_BOOL, bit.into(), 0),
        Some(&Value::Int(integer)) => number(SEALWRIGHT_VALUE_INT, integer, 0),
        Some(&Value::Float(real)) => sealwright_value {
            real,
            ..plain(SEALWRIGHT_VALUE_FLOAT)
        },
        Some(&Value::Date(days)) => number(SEALWRIGHT_VALUE_DATE, days, 0),
        Some(Value::Timestamp(it)) => time(SEALWRIGHT_VALUE_TIMESTAMP, it),
        Some(Value::LocalTimestamp(it)) => time(SEALWRIGHT_VALUE_LOCAL_TIMESTAMP, it),
        Some(Value::Decimal(decimal)) => {
            // The longest is a sign, 38 digits and 38 zeros.
            let mut text = Zeroizing::new([0; 80]);
            let mut rest = &mut text[..];
            write!(rest, "{decimal}")?;
            let unused = rest.len();
            bytes(SEALWRIGHT_VALUE_DECIMAL, &text[..text.len() - unused])
        }
        Some(Value::Uuid(uuid)) => bytes(SEALWRIGHT_VALUE_UUID, uuid),
        Some(Value::Json(text)) => bytes(SEALWRIGHT_VALUE_JSON, text.as_bytes()),
        Some(_) => unreachable!("C has every type, and a list is taken apart before"),
    })
}

/// The value of `message`, with its elements and its bytes in `out`. That is written only once
/// the whole message has been found sound.
pub(crate) fn decode_into(
    encoding: Encoding,
    message: &[u8],
    mut out: Out<'_>,
) -> Result<sealwright_value> {
    const SIZE: usize = size_of::<sealwright_value>();
    const ALIGN: usize = align_of::<sealwright_value>();
    let is_list = encoding.value_type().element().is_some();

    let (mut count, mut data_len) = (0_usize, 0_usize);
    encoding.decode_each(message, |value| {
        count += usize::from(is_list);
        let measure = |bytes: &[u8]| {
            data_len = data_len.saturating_add(bytes.len());
            ptr::null()
        };
        export(value, measure).map(drop)
    })?;
    // The room to align the elements always counts, so that the answer holds for any buffer.
    let array_len = if count == 0 {
        0
    } else {
        count.saturating_mul(SIZE).saturating_add(ALIGN - 1)
    };
    let needed = array_len.saturating_add(data_len);
    out.require(needed)?;

    // Every pointer that C is given comes from this one, and so does every write.
    let start = out.buffer.as_mut_ptr();
    let array = start
        .wrapping_add(start.addr().wrapping_neg() % ALIGN)
        .cast::<sealwright_value>();
    let (mut last, mut written, mut end) = (sealwright_value::default(), 0, array_len);
    encoding.decode_each(message, |value| {
        last = export(value, |bytes| {
            if bytes.is_empty() {
                // With no buffer, `start` dangles.
                return &0;
            }
            let place = start.wrapping_add(end);
            end += bytes.len();
            assert!(end <= needed);
            // SAFETY: the buffer has `needed` bytes, and `bytes` are the library's own.
            unsafe { place.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
            place
        })?;
        if is_list {
            assert!(written < count);
            // SAFETY: `array` is aligned, and `count` values from it end within `array_len`.
            unsafe { array.add(written).write(last) };
            written += 1;
        }
        Ok(())
    })?;
    *out.len = needed;
    if !is_list {
        return Ok(last);
    }
    Ok(sealwright_value {
        r#type: SEALWRIGHT_VALUE_LIST,
        elements: if count == 0 { ptr::null() } else { array },
        len: count,
        ..Default::default()
    })
}

/// Writes the associated data for a row's id, as every language does: an int's decimal digits, or
/// a UUID's text in lower case. Those take at most SEALWRIGHT_ROW_ID_SIZE bytes. Bytes and text
/// stay as they are, and any other type gives SEALWRIGHT_ERROR_ARGUMENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_row_id(
    id: *const sealwright_value,
    out: *mut u8,
    out_capacity: usize,
    out_len: *mut usize,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let out = call.out(out, out_capacity, out_len)?;
        match &Given::read(call, id)?.0 {
            Value::Bytes(bytes) => out.put(bytes),
            Value::Text(text) => out.put(text.as_bytes()),
            &Value::Int(number) => out.put(&RowId::from(number)),
            &Value::Uuid(bytes) => out.put(&RowId::uuid(bytes)),
            _ => Err(Failure::argument("an id is bytes, text, an int or a UUID")),
        }
    })
}
