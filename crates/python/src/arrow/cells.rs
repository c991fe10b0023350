//! Finding the rows of an array behind its nulls, dictionaries and lists.
//!
//! As in `values`, each key and offset is read once, and checked as it is used.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, GenericListArray, OffsetSizeTrait, downcast_dictionary_array};
use arrow_buffer::ArrowNativeType;
use arrow_schema::DataType;
use pyo3::prelude::*;

use super::values::once;
use super::{malformed, no_memory};

/// Stands for a null among positions and lengths.
pub const NULL: usize = usize::MAX;

/// Where some rows have their values.
#[derive(Default)]
pub struct Cells {
    /// The position in the leaf of each row's value, or of each element of each row's list.
    pub positions: Vec<usize>,
    /// How many elements each row has. It is empty unless they are lists.
    pub lens: Vec<usize>,
}

impl Cells {
    /// Finds `rows` of `array`, and returns the leaf: the array that has the values.
    pub fn locate<'a>(
        &mut self,
        array: &'a ArrayRef,
        rows: Range<usize>,
    ) -> PyResult<&'a ArrayRef> {
        self.lens.clear();
        self.positions.clear();
        self.positions.extend(rows);
        let array = self.follow(array)?;
        let elements = match array.data_type() {
            DataType::List(_) => self.by_offsets(array.as_list::<i32>())?,
            DataType::LargeList(_) => self.by_offsets(array.as_list::<i64>())?,
            DataType::FixedSizeList(_, len) => {
                let (elements, len) = (array.as_fixed_size_list().values(), len.as_usize());
                self.expand(elements, |row| row * len..(row + 1) * len)?
            }
            _ => return Ok(array),
        };
        self.follow(elements)
    }

    /// Marks the nulls, and goes through dictionaries.
    fn follow<'a>(&mut self, array: &'a ArrayRef) -> PyResult<&'a ArrayRef> {
        // `as_binary` says how a structure gets here.
        if matches!(array.data_type(), DataType::Null | DataType::Struct(_)) {
            self.positions.fill(NULL);
        } else if let Some(nulls) = array.nulls() {
            for at in &mut self.positions {
                if *at != NULL && nulls.is_null(*at) {
                    *at = NULL;
                }
            }
        }
        downcast_dictionary_array! {
            array => {
                let (keys, values) = (array.keys().values(), array.values());
                let len = values.len();
                for at in self.positions.iter_mut().filter(|at| **at != NULL) {
                    // A negative key becomes one past any array.
                    *at = once(&keys[*at]).as_usize();
                    if *at >= len {
                        return Err(malformed("a key lies outside its dictionary"));
                    }
                }
                self.follow(values)
            }
            _ => Ok(array)
        }
    }

    fn by_offsets<'a, O: OffsetSizeTrait>(
        &mut self,
        list: &'a GenericListArray<O>,
    ) -> PyResult<&'a ArrayRef> {
        let offsets = list.value_offsets();
        self.expand(list.values(), |row| {
            once(&offsets[row]).as_usize()..once(&offsets[row + 1]).as_usize()
        })
    }

    /// Replaces the position of each list with those of its elements.
    fn expand<'a>(
        &mut self,
        elements: &'a ArrayRef,
        range: impl Fn(usize) -> Range<usize>,
    ) -> PyResult<&'a ArrayRef> {
        std::mem::swap(&mut self.positions, &mut self.lens);
        let mut add = |run: Range<usize>| {
            (self.positions.try_reserve(run.len())).map_err(|_| no_memory())?;
            self.positions.extend(run);
            Ok::<_, PyErr>(())
        };
        // Most lists start where the one before ended.
        let (count, mut run) = (elements.len(), 0..0);
        for row in self.lens.iter_mut().filter(|row| **row != NULL) {
            let range = range(*row);
            if range.start > range.end || range.end > count {
                return Err(malformed("a list lies outside its elements"));
            }
            *row = range.len();
            if range.start != run.end {
                add(run.clone())?;
                run.start = range.start;
            }
            run.end = range.end;
        }
        add(run)?;
        Ok(elements)
    }
}
