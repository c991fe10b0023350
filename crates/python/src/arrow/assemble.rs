//! Making an array of a piece.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, BinaryViewArray, StringViewArray, make_array};
use arrow_buffer::{ArrowNativeType, Buffer, bit_util};
use arrow_data::{ArrayData, ArrayDataBuilder};
use arrow_schema::{DataType, Field};
use pyo3::prelude::*;

use super::piece::Level;
use super::shape::element;
use super::{Column, Piece, Target, check_room, zeroed};
use crate::error::UsageError;

impl Target {
    pub fn assemble(&self, piece: Piece) -> PyResult<Column> {
        let leaf = element(self.data_type()).unwrap_or(&self.field);
        let mut data = self.values(leaf.data_type(), &piece.values, piece.bytes)?;
        if self.is_list() {
            data = self.lists(leaf, &piece.lists, data)?;
        }
        let field = self.field.clone().with_data_type(data.data_type().clone());
        Ok(Column {
            array: make_array(data),
            field: field.with_nullable(true),
        })
    }

    fn values(&self, kind: &DataType, level: &Level, mut bytes: Vec<u8>) -> PyResult<ArrayData> {
        bytes.shrink_to_fit();
        let len = bytes.len();
        let wide = !self.exact && i32::try_from(len).is_err();
        let builder = match (kind, wide) {
            (DataType::Binary, true) | (DataType::LargeBinary | DataType::BinaryView, _) => {
                with_offsets::<i64>(DataType::LargeBinary, level)?
            }
            (DataType::Utf8, true) | (DataType::LargeUtf8 | DataType::Utf8View, _) => {
                with_offsets::<i64>(DataType::LargeUtf8, level)?
            }
            (DataType::Binary | DataType::Utf8, false) => with_offsets::<i32>(kind.clone(), level)?,
            _ => start(kind.clone(), level)?,
        };
        let builder = builder.add_buffer(match kind {
            DataType::Boolean => pack(&bytes)?,
            _ => bytes.into(),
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

    fn lists(&self, leaf: &Field, level: &Level, values: ArrayData) -> PyResult<ArrayData> {
        let leaf = Arc::new(leaf.clone().with_data_type(values.data_type().clone()));
        let wide = !self.exact && i32::try_from(values.len()).is_err();
        let builder = match *self.data_type() {
            DataType::FixedSizeList(_, len) => start(DataType::FixedSizeList(leaf, len), level)?,
            DataType::List(_) if !wide => with_offsets::<i32>(DataType::List(leaf), level)?,
            _ => with_offsets::<i64>(DataType::LargeList(leaf), level)?,
        };
        builder.add_child_data(values).build().map_err(no_fit)
    }
}

/// An array with the length and the nulls of `level`.
fn start(kind: DataType, level: &Level) -> PyResult<ArrayDataBuilder> {
    let builder = ArrayData::builder(kind).len(level.len);
    if level.nulls.is_empty() {
        return Ok(builder);
    }
    let mut valid = zeroed::<u8>(level.len.div_ceil(8))?;
    valid.fill(u8::MAX);
    (level.nulls.iter()).for_each(|&at| bit_util::unset_bit(&mut valid, at));
    Ok(builder.null_bit_buffer(Some(valid.into())))
}

fn with_offsets<O: ArrowNativeType>(kind: DataType, level: &Level) -> PyResult<ArrayDataBuilder> {
    O::from_usize(level.ends.last().copied().unwrap_or(0))
        .ok_or_else(|| no_fit("its offsets have 32 bits; name the large type"))?;
    let mut offsets = zeroed::<O>(1 + level.len)?;
    for (offset, &end) in offsets[1..].iter_mut().zip(&level.ends) {
        *offset = O::usize_as(end);
    }
    Ok(start(kind, level)?.add_buffer(offsets.into()))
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
