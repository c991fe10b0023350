//! Whole columns through the batch path.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{
    Array, ArrayRef, BinaryArray, BinaryViewArray, FixedSizeBinaryArray, GenericBinaryArray,
    GenericStringArray, LargeBinaryArray, OffsetSizeTrait,
};
use arrow_buffer::{NullBuffer, NullBufferBuilder, OffsetBuffer};
use arrow_schema::{ArrowError, DataType};
use pyo3::prelude::*;
use sealwright::record::Records;

use crate::arrow::{Column, Imported, is_column};
use crate::buffer::Bytes;
use crate::error::{OrRaise, RejectedError, UsageError};

/// How many rows go to the library at a time: few enough that their results stay in the cache.
const GROUP: usize = 1024;

#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    Encrypt,
    Decrypt { text: bool },
    Reencrypt,
}

/// Applies `step` to each row of `column`, and returns a column of the same library.
pub fn apply<'py>(
    records: &Records,
    step: Step,
    column: &Bound<'py, PyAny>,
    ad: Option<&Bound<'py, PyAny>>,
    errors: &str,
) -> PyResult<Bound<'py, PyAny>> {
    let py = column.py();
    let lenient = match errors {
        "raise" => false,
        "null" => true,
        _ => return Err(UsageError::new_err("errors must be 'raise' or 'null'")),
    };
    let values = Imported::new(column)?;
    let ad = match ad {
        None => Ad::Same(Bytes::EMPTY),
        Some(ad) if is_column(ad)? => Ad::Each(Imported::new(ad)?),
        Some(ad) => Ad::Same(ad.extract()?),
    };
    if let Ad::Each(ad) = &ad
        && ad.len() != values.len()
    {
        let (rows, ad_rows) = (values.len(), ad.len());
        return Err(UsageError::new_err(format!(
            "the column has {rows} rows, but the associated data has {ad_rows}"
        )));
    }
    let job = Job {
        records,
        step,
        lenient,
    };
    let result = py.detach(|| job.run(&values, &ad))?;
    (py.import("sealwright._columns")?).call_method1("like", (column, Column(result)))
}

/// The associated data of a column's rows.
enum Ad<'a> {
    Same(Bytes<'a>),
    Each(Imported),
}

/// One chunk of an imported column.
#[derive(Clone, Copy)]
enum Chunk<'a> {
    Small(&'a BinaryArray),
    Large(&'a LargeBinaryArray),
    View(&'a BinaryViewArray),
    Fixed(&'a FixedSizeBinaryArray),
}

/// Each row of a column, with `None` for a null.
fn cells(column: &Imported) -> impl Iterator<Item = Option<&[u8]>> {
    column.chunks.iter().flat_map(|array| {
        let chunk = match array.data_type() {
            DataType::Binary => Chunk::Small(array.as_binary()),
            DataType::LargeBinary => Chunk::Large(array.as_binary()),
            DataType::BinaryView => Chunk::View(array.as_binary_view()),
            _ => Chunk::Fixed(array.as_fixed_size_binary()),
        };
        let nulls = array.nulls();
        (0..array.len()).map(move |row| {
            let valid = nulls.is_none_or(|nulls| nulls.is_valid(row));
            valid.then(|| match chunk {
                Chunk::Small(array) => array.value(row),
                Chunk::Large(array) => array.value(row),
                Chunk::View(array) => array.value(row),
                Chunk::Fixed(array) => array.value(row),
            })
        })
    })
}

/// Why a row has no result.
#[derive(Clone, Copy)]
enum Fault {
    Rejected,
    NullAd,
    NotText,
}

impl Fault {
    fn exception(self, row: usize) -> PyErr {
        let about = |reason| format!("row {row}: {reason}");
        let error = match self {
            Self::Rejected => RejectedError::new_err(about("the record is not authentic")),
            Self::NullAd => UsageError::new_err(about("the associated data is null")),
            Self::NotText => UsageError::new_err(about("the value is not UTF-8 text")),
        };
        Python::attach(|py| error.value(py).setattr("row", row).err()).unwrap_or(error)
    }
}

/// A row's associated data and value.
type Row<'a> = (Option<&'a [u8]>, Option<&'a [u8]>);

struct Job<'a> {
    records: &'a Records,
    step: Step,
    /// Whether a bad row becomes null.
    lenient: bool,
}

impl Job<'_> {
    fn run(&self, values: &Imported, ad: &Ad<'_>) -> PyResult<ArrayRef> {
        // No result is longer than this, so the output never moves and leaves no copy behind.
        let added = self.records.overhead() * usize::from(self.step == Step::Encrypt);
        let lengths = cells(values).flatten().map(|value| value.len() + added);
        let room = lengths.fold(0, usize::saturating_add);
        if values.large || i32::try_from(room).is_err() {
            self.collect::<i64>(values, ad, room)
        } else {
            self.collect::<i32>(values, ad, room)
        }
    }

    fn collect<O: OffsetSizeTrait>(
        &self,
        values: &Imported,
        ad: &Ad<'_>,
        room: usize,
    ) -> PyResult<ArrayRef> {
        let mut output = Output::<O>::new(values.len(), room)?;
        match ad {
            Ad::Same(ad) => self.fill(std::iter::repeat(Some(&**ad)), values, &mut output)?,
            Ad::Each(ad) => self.fill(cells(ad), values, &mut output)?,
        }
        (output.finish(self.step == Step::Decrypt { text: true }))
            .map_err(|error| UsageError::new_err(error.to_string()))
    }

    fn fill<'a, O: OffsetSizeTrait>(
        &self,
        ad: impl Iterator<Item = Option<&'a [u8]>>,
        values: &'a Imported,
        output: &mut Output<O>,
    ) -> PyResult<()> {
        let mut rows = ad.zip(cells(values));
        let mut group = Vec::with_capacity(GROUP);
        loop {
            group.clear();
            group.extend(rows.by_ref().take(GROUP));
            if group.is_empty() {
                return Ok(());
            }
            self.group(&group, output)?;
        }
    }

    fn group<O: OffsetSizeTrait>(&self, rows: &[Row<'_>], output: &mut Output<O>) -> PyResult<()> {
        let present = || rows.iter().filter_map(|&(ad, value)| ad.zip(value));
        let first = match self.step {
            Step::Encrypt => self.records.seal_batch(present()).or_raise()?,
            _ => self.records.open_batch(present()),
        };
        let again = (self.step == Step::Reencrypt).then(|| {
            let opened = present().zip(first.iter());
            (self.records)
                .seal_batch(opened.map(|((ad, _), value)| (ad, value.unwrap_or_default())))
        });
        let again = again.transpose().or_raise()?;

        let mut rejected = first.rejected().iter().peekable();
        let mut results = again.as_ref().unwrap_or(&first).iter().enumerate();
        let text = self.step == Step::Decrypt { text: true };
        for row in rows {
            let result = match row {
                (_, None) => Ok(None),
                (None, _) => Err(Fault::NullAd),
                _ => match results.next() {
                    Some((i, Ok(value))) if rejected.peek() != Some(&&i) => {
                        let fits = !text || str::from_utf8(value).is_ok();
                        fits.then_some(Some(value)).ok_or(Fault::NotText)
                    }
                    _ => {
                        rejected.next();
                        Err(Fault::Rejected)
                    }
                },
            };
            match result {
                Ok(value) => output.push(value),
                Err(_) if self.lenient => output.push(None),
                Err(fault) => return Err(fault.exception(output.nulls.len())),
            }
        }
        Ok(())
    }
}

/// The column being made.
struct Output<O> {
    bytes: Vec<u8>,
    offsets: Vec<O>,
    nulls: NullBufferBuilder,
}

impl<O: OffsetSizeTrait> Output<O> {
    /// Takes all memory at once, so that a column too large for it raises `MemoryError`.
    fn new(rows: usize, room: usize) -> PyResult<Self> {
        let (mut bytes, mut offsets) = (Vec::new(), Vec::new());
        (bytes.try_reserve_exact(room))
            .and_then(|()| offsets.try_reserve_exact(rows + 1))
            .map_err(std::io::Error::from)?;
        offsets.push(O::usize_as(0));
        let nulls = NullBufferBuilder::new(rows);
        Ok(Self {
            bytes,
            offsets,
            nulls,
        })
    }

    #[inline]
    fn push(&mut self, value: Option<&[u8]>) {
        self.bytes.extend_from_slice(value.unwrap_or_default());
        self.offsets.push(O::usize_as(self.bytes.len()));
        self.nulls.append(value.is_some());
    }

    fn finish(mut self, text: bool) -> Result<ArrayRef, ArrowError> {
        self.bytes.shrink_to_fit();
        let nulls: Option<NullBuffer> = self.nulls.finish();
        let offsets = OffsetBuffer::new(self.offsets.into());
        let array = GenericBinaryArray::<O>::try_new(offsets, self.bytes.into(), nulls)?;
        Ok(if text {
            Arc::new(GenericStringArray::try_from_binary(array)?)
        } else {
            Arc::new(array)
        })
    }
}
