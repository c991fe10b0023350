//! Finding the values of an imported array.
//!
//! Its memory may be a NumPy array's or a mapped file's, and can change while we work. So a check
//! beforehand would not do: each offset and view is read once, and checked as it is used.

use std::ops::Range;
use std::ptr;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BinaryViewArray, GenericBinaryArray, OffsetSizeTrait};
use arrow_buffer::ToByteSlice;
use arrow_schema::DataType;

/// Calls `each` with these rows in order, and with `None` for a null. Gives `None` at a value that
/// lies outside its buffer.
#[inline]
pub fn visit<'a>(
    array: &'a ArrayRef,
    rows: Range<usize>,
    each: &mut impl FnMut(Option<&'a [u8]>),
) -> Option<()> {
    match array.data_type() {
        DataType::Binary => walk(array, rows, each, by_offsets(array.as_binary::<i32>())),
        DataType::LargeBinary => walk(array, rows, each, by_offsets(array.as_binary::<i64>())),
        DataType::BinaryView => walk(array, rows, each, by_view(array.as_binary_view())),
        DataType::Null => {
            rows.for_each(|_| each(None));
            Some(())
        }
        _ => {
            let fixed = array.as_fixed_size_binary();
            walk(array, rows, each, |row| Some(fixed.value(row)))
        }
    }
}

#[inline]
fn walk<'a>(
    array: &ArrayRef,
    rows: Range<usize>,
    each: &mut impl FnMut(Option<&'a [u8]>),
    value: impl Fn(usize) -> Option<&'a [u8]>,
) -> Option<()> {
    let nulls = array.nulls();
    for row in rows {
        each(match nulls {
            Some(nulls) if nulls.is_null(row) => None,
            _ => Some(value(row)?),
        });
    }
    Some(())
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
fn once<T: Copy>(number: &T) -> T {
    // SAFETY: a reference is valid for reads.
    unsafe { ptr::read_volatile(number) }
}
