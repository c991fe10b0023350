//! A column as the bytes that go to the library: messages, records or associated data.

use std::borrow::Borrow;
use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, downcast_integer_array};
use arrow_schema::DataType;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use sealwright::record::{self, Encoding, RowId, Type, Value};
use sealwright::{Error, Result};

use super::failure::{Failure, Fault};
use crate::arrow::cells::{Cells, NULL};
use crate::arrow::leaf::{self, Lent, Visitor};
use crate::arrow::values::{ByteVisitor, as_text, visit_bytes};
use crate::arrow::{Imported, Shape};

pub struct Source {
    pub column: Imported,
    reading: Reading,
}

#[derive(Clone, Copy, PartialEq)]
enum Reading {
    /// The bytes, where they lie.
    Direct,
    /// The same, once they are known to be UTF-8.
    DirectText,
    Values(Encoding),
    Ids,
    RecordTexts,
}

/// Room for the bytes of a group of rows, where they are not the column's own.
#[derive(Default)]
pub struct Scratch {
    cells: Cells,
    bytes: Vec<u8>,
    /// Where each row ends, or `NULL`.
    ends: Vec<usize>,
}

fn import(
    object: &Bound<'_, PyAny>,
    expected: &str,
    fits: impl Fn(&Shape) -> bool,
) -> PyResult<Imported> {
    let refuse =
        |shape: &Shape| format!("expected a column of {expected}, not {shape}; cast it first");
    Imported::new(object, &|shape| {
        (fits(shape).then_some(())).ok_or_else(|| PyTypeError::new_err(refuse(shape)))
    })
}

impl Source {
    /// Values that are to be encrypted.
    pub fn values(object: &Bound<'_, PyAny>, encoding: Encoding) -> PyResult<Self> {
        let kind = encoding.value_type();
        let expected = match kind {
            Type::BYTES => "strings or bytes".into(),
            Type::JSON => "strings that hold JSON".into(),
            _ => kind.to_string(),
        };
        let column = import(object, &expected, |shape| shape.holds(kind))?;
        Ok(Self::new(column, Reading::Values(encoding)))
    }

    /// Records. Strings are their text form; without a type, they may also be the bytes themselves.
    pub fn records(object: &Bound<'_, PyAny>, typed: bool) -> PyResult<Self> {
        let column = import(object, "strings or bytes", Shape::has_bytes)?;
        let is_text = |seen: bool, row: Option<&[u8]>| {
            seen || row.is_some_and(|it| record::from_text(it).is_ok())
        };
        let has_text = || {
            Ok::<_, PyErr>(!column.shape.is_flat() || column.fold(0..column.len(), false, is_text)?)
        };
        if column.shape.is_string() && (typed || has_text()?) {
            return Ok(Self::new(column, Reading::RecordTexts));
        }
        Ok(Self::new(column, Reading::Values(Type::BYTES.into())))
    }

    /// Associated data. Without a type, a UUID is its 16 bytes, as in the records that are stored
    /// already.
    pub fn ids(object: &Bound<'_, PyAny>, typed: bool) -> PyResult<Self> {
        let fits = |shape: &Shape| shape.has_bytes() || shape.has_integers();
        let column = import(object, "strings, bytes, integers or UUIDs", fits)?;
        if column.shape.has_integers() || (typed && column.shape.has_uuids()) {
            return Ok(Self::new(column, Reading::Ids));
        }
        Ok(Self::new(column, Reading::Values(Type::BYTES.into())))
    }

    fn new(column: Imported, reading: Reading) -> Self {
        let flat = column.shape.is_flat();
        let reading = match reading {
            Reading::Values(it) if flat && it == Type::BYTES.into() => Reading::Direct,
            Reading::Values(it) if flat && it == Type::TEXT.into() => Reading::DirectText,
            other => other,
        };
        Self { column, reading }
    }

    pub fn len(&self) -> usize {
        self.column.len()
    }

    pub fn is_text_form(&self) -> bool {
        self.reading == Reading::RecordTexts
    }

    /// The sum over `rows` of what `result_len` makes of the length of each that is not null.
    pub fn measure(
        &self,
        rows: Range<usize>,
        result_len: impl Fn(usize) -> usize,
    ) -> PyResult<usize> {
        let Reading::Values(encoding) = self.reading else {
            let add = |sum: usize, value: Option<&[u8]>| {
                sum.saturating_add(value.map_or(0, |value| result_len(value.len())))
            };
            return self.column.fold(rows, 0, add);
        };
        let kind = encoding.value_type();
        let (mut cells, mut sum) = (Cells::default(), 0usize);
        let result_len = |len, elements| result_len(encoding.message_len(len, elements));
        for (array, rows) in self.column.chunks(rows) {
            if let Some(width) = kind.width()
                && self.column.shape.is_flat()
                && array.logical_null_count() == 0
            {
                sum = sum.saturating_add(rows.len() * result_len(width, 0));
                continue;
            }
            let leaf = cells.locate(array, rows)?;
            let measure = Measure(&cells, &result_len);
            sum = sum.saturating_add(match kind.element().unwrap_or(kind).width() {
                Some(width) => measure.sum(|_| width),
                None => visit_bytes(leaf, measure),
            });
        }
        Ok(sum)
    }

    /// Folds these rows in order, with `None` for a null.
    #[inline]
    pub fn fold<'a, T>(
        &'a self,
        rows: Range<usize>,
        scratch: &'a mut Scratch,
        mut state: T,
        mut each: impl FnMut(T, Option<&'a [u8]>) -> T,
    ) -> Result<T, Failure> {
        if self.reading == Reading::DirectText {
            self.check_text(rows.clone())?;
        }
        if matches!(self.reading, Reading::Direct | Reading::DirectText) {
            return Ok(self.column.fold(rows, state, each)?);
        }
        self.convert(rows, scratch)?;
        let mut start = 0;
        for &end in &scratch.ends {
            let row = scratch.bytes.get(start..end);
            start = if end == NULL { start } else { end };
            state = each(state, row);
        }
        Ok(state)
    }

    fn check_text(&self, rows: Range<usize>) -> Result<(), Failure> {
        let check = |(row, bad): (usize, Option<usize>), value: Option<&[u8]>| {
            let is_bad = value.is_some_and(|value| as_text(value).is_none());
            (row + 1, bad.or(is_bad.then_some(row)))
        };
        match self.column.fold(rows.clone(), (rows.start, None), check)? {
            (_, Some(row)) => Err(Failure::Row(row, Fault::not_text(false))),
            _ => Ok(()),
        }
    }

    fn convert(&self, rows: Range<usize>, scratch: &mut Scratch) -> Result<(), Failure> {
        scratch.bytes.clear();
        scratch.ends.clear();
        for (array, own) in self.column.chunks(rows.clone()) {
            let leaf = scratch.cells.locate(array, own)?;
            let done = match self.reading {
                Reading::Values(encoding) => {
                    let kind = encoding.value_type();
                    leaf::visit(
                        leaf,
                        &self.column.shape,
                        kind.element().unwrap_or(kind),
                        Encode(encoding, scratch),
                    )
                }
                Reading::Ids => scratch.ids(leaf),
                _ => visit_bytes(leaf, FromText(scratch)),
            };
            done.map_err(|it| Failure::Row(rows.start + scratch.ends.len(), Fault::Value(it)))?;
        }
        Ok(())
    }
}

impl Scratch {
    /// Lets `write` add the bytes of each row that is not null, given its position.
    #[inline(always)]
    fn rows(&mut self, write: impl Fn(usize, &mut Vec<u8>) -> Result<()>) -> Result<()> {
        for &at in &self.cells.positions {
            if at != NULL {
                write(at, &mut self.bytes)?;
            }
            self.ends
                .push(if at == NULL { NULL } else { self.bytes.len() });
        }
        Ok(())
    }

    fn ids(&mut self, leaf: &ArrayRef) -> Result<()> {
        let add = |id: RowId, bytes: &mut Vec<u8>| {
            bytes.extend_from_slice(&id);
            Ok(())
        };
        downcast_integer_array! {
            leaf => self.rows(|at, bytes| add(leaf.value(at).into(), bytes)),
            DataType::FixedSizeBinary(16) => {
                let (uuids, _) = leaf.as_fixed_size_binary().value_data().as_chunks();
                self.rows(|at, bytes| add(RowId::uuid(uuids[at]), bytes))
            }
            _ => self.rows(|_, _| Ok(()))
        }
    }
}

struct Encode<'s>(Encoding, &'s mut Scratch);

impl<'a> Visitor<'a> for Encode<'_> {
    type Output = Result<()>;

    #[inline(always)]
    fn visit(self, get: impl Fn(usize) -> Result<Value<'a>>) -> Result<()> {
        let Self(encoding, scratch) = self;
        if scratch.cells.lens.is_empty() {
            return scratch.rows(
                #[inline(always)]
                |at, bytes| encoding.encode(Lent::from(get(at)?).borrow(), bytes),
            );
        }
        let mut rest = &scratch.cells.positions[..];
        for &len in &scratch.cells.lens {
            let Some(positions) = rest.split_off(..len) else {
                scratch.ends.push(NULL);
                continue;
            };
            let mut refusal = None;
            let elements = positions.iter().map_while(
                #[inline(always)]
                |&at| match at {
                    NULL => Some(None),
                    _ => match get(at) {
                        Ok(value) => Some(Some(Lent::from(value))),
                        Err(error) => {
                            refusal = Some(error);
                            None
                        }
                    },
                },
            );
            encoding.encode_list(elements, &mut scratch.bytes)?;
            refusal.map_or(Ok(()), Err)?;
            scratch.ends.push(scratch.bytes.len());
        }
        Ok(())
    }
}

struct FromText<'s>(&'s mut Scratch);

impl<'a> ByteVisitor<'a> for FromText<'_> {
    type Output = Result<()>;

    fn visit(self, get: impl Fn(usize) -> Option<&'a [u8]>) -> Result<()> {
        self.0.rows(|at, bytes| {
            let text = get(at).ok_or(Error::Usage(leaf::OUTSIDE))?;
            // What is no record's text becomes an empty record, which is too short for its tag.
            let record = record::from_text(text).unwrap_or_default();
            Encoding::from(Type::BYTES).encode(&record.into(), bytes)
        })
    }
}

/// Sums a function of each row's bytes and elements.
struct Measure<'s, F>(&'s Cells, &'s F);

impl<F: Fn(usize, usize) -> usize> Measure<'_, F> {
    #[inline(always)]
    fn sum(self, len: impl Fn(usize) -> usize) -> usize {
        let Self(Cells { positions, lens }, result_len) = self;
        let total = |sum: usize, len| sum.saturating_add(len);
        if lens.is_empty() {
            let rows = positions.iter().filter(|&&at| at != NULL);
            return rows.map(|&at| result_len(len(at), 0)).fold(0, total);
        }
        let mut rest = &positions[..];
        let lists = lens.iter().filter_map(|&len| rest.split_off(..len));
        let list_len = |list: &[usize]| {
            let lens = list.iter().filter(|&&at| at != NULL).map(|&at| len(at));
            result_len(lens.fold(0, total), list.len())
        };
        lists.map(list_len).fold(0, total)
    }
}

impl<'a, F: Fn(usize, usize) -> usize> ByteVisitor<'a> for Measure<'_, F> {
    type Output = usize;

    /// A value outside its buffer is refused when it is encoded.
    fn visit(self, get: impl Fn(usize) -> Option<&'a [u8]>) -> usize {
        self.sum(|at| get(at).map_or(0, <[u8]>::len))
    }
}
