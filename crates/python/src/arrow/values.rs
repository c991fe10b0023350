//! Finding the values of an imported array.
//!
//! Its memory may be a NumPy array's or a mapped file's, and can change while we work. So a check
//! beforehand would not do: each offset and view is read once, and checked as it is used.

use std::ops::Range;
use std::ptr;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BinaryViewArray, GenericBinaryArray, OffsetSizeTrait};
use arrow_buffer::{NullBuffer, ToByteSlice};
use arrow_schema::DataType;

/// A loop over bytes, which is compiled once for each layout. `get` gives `None` for a value that
/// lies outside its buffer.
pub trait ByteVisitor<'a> {
    type Output;

    fn visit(self, get: impl Fn(usize) -> Option<&'a [u8]>) -> Self::Output;
}

/// Gives `visitor` the values of an array of a binary type, or the null type.
#[inline]
pub fn visit_bytes<'a, V: ByteVisitor<'a>>(array: &'a ArrayRef, visitor: V) -> V::Output {
    match array.data_type() {
        DataType::Binary => visitor.visit(by_offsets(array.as_binary::<i32>())),
        DataType::LargeBinary => visitor.visit(by_offsets(array.as_binary::<i64>())),
        DataType::BinaryView => visitor.visit(by_view(array.as_binary_view())),
        _ => {
            let fixed = array.as_fixed_size_binary_opt();
            visitor.visit(|row| Some(fixed?.value(row)))
        }
    }
}

/// Folds these rows in order, with `None` for a null. Gives `None` at a value that lies outside its
/// buffer. The state is passed by value so that it stays in registers.
#[inline]
pub fn fold<'a, T>(
    array: &'a ArrayRef,
    rows: Range<usize>,
    state: T,
    each: &mut impl FnMut(T, Option<&'a [u8]>) -> T,
) -> Option<T> {
    if array.data_type() == &DataType::Null {
        return Some(rows.fold(state, |state, _| each(state, None)));
    }
    let nulls = array.nulls();
    visit_bytes(
        array,
        Walk {
            nulls,
            rows,
            state,
            each,
        },
    )
}

struct Walk<'a, T, F> {
    nulls: Option<&'a NullBuffer>,
    rows: Range<usize>,
    state: T,
    each: F,
}

impl<'a, T, F: FnMut(T, Option<&'a [u8]>) -> T> ByteVisitor<'a> for Walk<'a, T, F> {
    type Output = Option<T>;

    #[inline]
    fn visit(self, value: impl Fn(usize) -> Option<&'a [u8]>) -> Option<T> {
        let Self {
            nulls,
            mut rows,
            state,
            mut each,
        } = self;
        let Some(nulls) = nulls else {
            return rows.try_fold(state, |state, row| Some(each(state, Some(value(row)?))));
        };
        rows.try_fold(state, |state, row| {
            let value = if nulls.is_null(row) {
                None
            } else {
                Some(value(row)?)
            };
            Some(each(state, value))
        })
    }
}

/// `bytes` as text. For short ASCII, this is several times faster than `str::from_utf8`.
#[inline(always)]
pub fn as_text(bytes: &[u8]) -> Option<&str> {
    if bytes.is_ascii() {
        // SAFETY: ASCII is UTF-8.
        return Some(unsafe { str::from_utf8_unchecked(bytes) });
    }
    str::from_utf8(bytes).ok()
}

#[inline]
fn by_offsets<'a, O: OffsetSizeTrait>(
    array: &'a GenericBinaryArray<O>,
) -> impl Fn(usize) -> Option<&'a [u8]> {
    let (offsets, bytes) = (array.value_offsets(), array.value_data());
    // A negative offset becomes one past any buffer.
    move |row| bytes.get(once(&offsets[row]).as_usize()..once(&offsets[row + 1]).as_usize())
}

#[inline]
fn by_view<'a>(array: &'a BinaryViewArray) -> impl Fn(usize) -> Option<&'a [u8]> {
    const INLINE: usize = 12;
    let (views, buffers) = (array.views(), array.data_buffers());
    move |row| {
        let view = once(&views[row]);
        let [len, buffer, start] = [0, 64, 96].map(|bits| (view >> bits) as u32 as usize);
        if len <= INLINE {
            Some(&views[row].to_byte_slice()[4..4 + len])
        } else {
            buffers.get(buffer)?.get(start..)?.get(..len)
        }
    }
}

/// Keeps the compiler from loading `number` again after it has been checked.
#[inline]
pub fn once<T: Copy>(number: &T) -> T {
    // SAFETY: a reference is valid for reads.
    unsafe { ptr::read_volatile(number) }
}
