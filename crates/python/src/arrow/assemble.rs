//! Joining pieces into one array.

use std::mem;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, BinaryViewArray, StringViewArray, make_array};
use arrow_buffer::{ArrowNativeType, Buffer, bit_util};
use arrow_data::{ArrayData, ArrayDataBuilder};
use arrow_schema::{DataType, Field};
use pyo3::prelude::*;

use super::piece::Level;
use super::shape::element;
use super::{Column, Piece, Room, Target, check_room, zeroed};
use crate::error::UsageError;

impl Target {
    /// The array of `pieces`, as a result for the kind of library that `like` came from.
    pub fn assemble(&self, pieces: &mut [Piece], like: &Py<PyAny>) -> PyResult<Column> {
        let leaf = element(self.data_type()).unwrap_or(&self.field);
        let mut data = self.values(leaf.data_type(), pieces, like)?;
        if self.is_list() {
            data = self.lists(leaf, data, pieces)?;
        }
        let field = self.field.clone().with_data_type(data.data_type().clone());
        Ok(Column {
            array: make_array(data),
            field: field.with_nullable(true),
        })
    }

    fn values(
        &self,
        kind: &DataType,
        pieces: &mut [Piece],
        like: &Py<PyAny>,
    ) -> PyResult<ArrayData> {
        let levels: Vec<_> = pieces
            .iter()
            .map(|it| (&it.values, it.bytes.len()))
            .collect();
        let len: usize = levels.iter().map(|level| level.1).sum();
        let wide = !self.exact && i32::try_from(len).is_err();
        let mut builder = match (kind, wide) {
            (DataType::Binary, true) | (DataType::LargeBinary | DataType::BinaryView, _) => {
                start(DataType::LargeBinary, &levels)?.add_buffer(offsets::<i64>(&levels)?)
            }
            (DataType::Utf8, true) | (DataType::LargeUtf8 | DataType::Utf8View, _) => {
                start(DataType::LargeUtf8, &levels)?.add_buffer(offsets::<i64>(&levels)?)
            }
            (DataType::Binary | DataType::Utf8, false) => {
                start(kind.clone(), &levels)?.add_buffer(offsets::<i32>(&levels)?)
            }
            _ => start(kind.clone(), &levels)?,
        };

        let mut room = Room::new(like, len)?;
        let mut rest = room.bytes();
        for bytes in pieces.iter_mut().map(|piece| mem::take(&mut piece.bytes)) {
            let share;
            (share, rest) = rest.split_at_mut(bytes.len());
            share.copy_from_slice(&bytes);
        }
        builder = builder.add_buffer(match kind {
            DataType::Boolean => pack(room.bytes())?,
            _ => room.into(),
        });

        let data = builder.align_buffers(true).build().map_err(no_fit)?;
        if !matches!(kind, DataType::BinaryView | DataType::Utf8View) {
            return Ok(data);
        }
        // Arrow does not ask for room. It copies the bytes if there are 4 GiB of them.
        let copied = if u32::try_from(len).is_ok() { 0 } else { len };
        check_room::<u128>(data.len() + copied / size_of::<u128>())?;
        let large = make_array(data);
        Ok(match large.as_string_opt::<i64>() {
            Some(strings) => StringViewArray::from(strings).into_data(),
            None => BinaryViewArray::from(large.as_binary::<i64>()).into_data(),
        })
    }

    fn lists(&self, leaf: &Field, values: ArrayData, pieces: &[Piece]) -> PyResult<ArrayData> {
        let levels: Vec<_> = pieces.iter().map(|it| (&it.lists, it.values.len)).collect();
        let leaf = Arc::new(leaf.clone().with_data_type(values.data_type().clone()));
        let wide = !self.exact && i32::try_from(values.len()).is_err();
        let builder = match *self.data_type() {
            DataType::FixedSizeList(_, len) => start(DataType::FixedSizeList(leaf, len), &levels)?,
            DataType::List(_) if !wide => {
                start(DataType::List(leaf), &levels)?.add_buffer(offsets::<i32>(&levels)?)
            }
            _ => start(DataType::LargeList(leaf), &levels)?.add_buffer(offsets::<i64>(&levels)?),
        };
        builder.add_child_data(values).build().map_err(no_fit)
    }
}

/// One level of each piece, with the length of what lies beneath it.
type Levels<'a> = [(&'a Level, usize)];

/// An array with the length and the nulls of `levels`.
fn start(kind: DataType, levels: &Levels<'_>) -> PyResult<ArrayDataBuilder> {
    let len = levels.iter().map(|level| level.0.len).sum();
    let builder = ArrayData::builder(kind).len(len);
    if levels.iter().all(|level| level.0.nulls.is_empty()) {
        return Ok(builder);
    }
    let (mut valid, mut first) = (zeroed::<u8>(len.div_ceil(8))?, 0);
    valid.fill(u8::MAX);
    for (level, _) in levels {
        (level.nulls.iter()).for_each(|at| bit_util::unset_bit(&mut valid, first + at));
        first += level.len;
    }
    Ok(builder.null_bit_buffer(Some(valid.into())))
}

fn offsets<O: ArrowNativeType>(levels: &Levels<'_>) -> PyResult<Buffer> {
    O::from_usize(levels.iter().map(|level| level.1).sum())
        .ok_or_else(|| no_fit("its offsets have 32 bits; name the large type"))?;
    let mut offsets = zeroed::<O>(1 + levels.iter().map(|level| level.0.len).sum::<usize>())?;
    let (mut at, mut start) = (1, 0);
    for (level, beneath) in levels {
        for (offset, end) in offsets[at..].iter_mut().zip(&level.ends) {
            *offset = O::usize_as(start + end);
        }
        (at, start) = (at + level.len, start + beneath);
    }
    Ok(offsets.into())
}

/// A bit for each byte.
fn pack(bools: &[u8]) -> PyResult<Buffer> {
    let mut bits = zeroed::<u8>(bools.len().div_ceil(8))?;
    for (byte, eight) in bits.iter_mut().zip(bools.chunks(8)) {
        *byte = eight.iter().rev().fold(0, |byte, bit| byte << 1 | bit);
    }
    Ok(bits.into())
}

fn no_fit(reason: impl std::fmt::Display) -> PyErr {
    UsageError::new_err(format!("the Arrow type cannot hold the column: {reason}"))
}
