//! Whole columns through the batch path.
//!
//! A row's result has a length that its input tells, so the output is laid out first and its parts
//! are then filled side by side. A row that turns out bad keeps its room, as zeros under a null.

use std::num::NonZero;
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::{mem, thread};

use arrow_array::{ArrayRef, GenericBinaryArray, GenericStringArray, OffsetSizeTrait};
use arrow_buffer::{NullBufferBuilder, OffsetBuffer};
use pyo3::prelude::*;
use sealwright::record::{Batch, Records};

use crate::arrow::{Column, Imported, check_room, is_column, malformed, zeroed};
use crate::buffer::Bytes;
use crate::error::{OrRaise, RejectedError, UsageError};

/// How many rows go to the library at a time: few enough that their results stay in the cache.
const GROUP: usize = 256;
/// How many rows a thread takes at a time: milliseconds of work, which is worth starting one for.
const PART: usize = 256 * GROUP;
const MAX_THREADS: usize = 8;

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
        values,
        ad,
    };
    let result = py.detach(|| job.run())?;
    (py.import("sealwright._columns")?).call_method1("like", (column, Column(result)))
}

/// The associated data of a column's rows.
enum Ad<'a> {
    Same(Bytes<'a>),
    Each(Imported),
}

/// Why a row has no result.
#[derive(Clone, Copy)]
enum Fault {
    Rejected,
    NullAd,
    NotText,
}

impl Fault {
    /// Takes the interpreter lock, which the calling thread has released.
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

/// Some rows, and their share of the output.
struct Part<'a, O> {
    rows: Range<usize>,
    /// Where `bytes` starts in the whole output.
    start: usize,
    bytes: &'a mut [u8],
    /// Where each row ends in the whole output.
    ends: &'a mut [O],
    /// The rows' nulls, or the first failure.
    outcome: PyResult<NullBufferBuilder>,
}

struct Job<'a> {
    records: &'a Records,
    step: Step,
    /// Whether a bad row becomes null.
    lenient: bool,
    values: Imported,
    ad: Ad<'a>,
}

/// Cuts `rows` into pieces of at most `len`.
fn pieces(rows: Range<usize>, len: usize) -> impl Iterator<Item = Range<usize>> {
    let end = rows.end;
    rows.step_by(len)
        .map(move |start| start..end.min(start + len))
}

impl Job<'_> {
    /// A function from a row's input to the length of its result.
    fn result_len(&self) -> impl Fn(Option<&[u8]>) -> usize {
        let (added, removed) = match self.step {
            Step::Encrypt => (self.records.overhead(), 0),
            Step::Decrypt { .. } => (0, self.records.overhead()),
            Step::Reencrypt => (0, 0),
        };
        move |value| value.map_or(0, |value| (value.len() + added).saturating_sub(removed))
    }

    fn run(&self) -> PyResult<ArrayRef> {
        // Nulls take no memory, so a column may have more rows than could be measured or made.
        check_room::<u32>(self.values.len())?;
        let result_len = self.result_len();
        let measure = |rows: Range<usize>| {
            let mut len = 0_usize;
            (self.values).visit(rows.clone(), |value| {
                len = len.saturating_add(result_len(value))
            })?;
            Ok((rows, len))
        };
        let plan = pieces(0..self.values.len(), PART).map(measure);
        let plan = plan.collect::<PyResult<Vec<_>>>()?;
        let len = plan
            .iter()
            .map(|part| part.1)
            .fold(0, usize::saturating_add);
        if self.values.large || i32::try_from(len).is_err() {
            self.build::<i64>(plan, len)
        } else {
            self.build::<i32>(plan, len)
        }
    }

    /// Makes an array of `len` bytes, given the rows and the bytes of each part.
    fn build<O: OffsetSizeTrait>(
        &self,
        plan: Vec<(Range<usize>, usize)>,
        len: usize,
    ) -> PyResult<ArrayRef> {
        let (mut bytes, mut offsets) = (zeroed::<u8>(len)?, zeroed::<O>(self.values.len() + 1)?);
        let (mut rest, mut start, mut parts) = (&mut bytes[..], 0, Vec::new());
        for ((rows, len), ends) in plan.into_iter().zip(offsets[1..].chunks_mut(PART)) {
            let bytes;
            (bytes, rest) = mem::take(&mut rest).split_at_mut(len);
            let outcome = Ok(NullBufferBuilder::new(0));
            parts.push(Part {
                rows,
                start,
                bytes,
                ends,
                outcome,
            });
            start += len;
        }
        self.fill_all(&mut parts);

        let mut nulls = NullBufferBuilder::new(self.values.len());
        for part in parts {
            match part.outcome?.finish() {
                Some(some) => nulls.append_buffer(&some),
                None => nulls.append_n_non_nulls(part.rows.len()),
            }
        }
        let offsets = OffsetBuffer::new(offsets.into());
        let array = GenericBinaryArray::<O>::try_new(offsets, bytes.into(), nulls.finish())
            .map_err(malformed)?;
        Ok(match self.step {
            Step::Decrypt { text: true } => {
                Arc::new(GenericStringArray::try_from_binary(array).map_err(malformed)?)
            }
            _ => Arc::new(array),
        })
    }

    /// Fills the parts on this thread and on others that end with the call.
    fn fill_all<O: OffsetSizeTrait>(&self, parts: &mut [Part<'_, O>]) {
        let threads = match parts.len() {
            0 | 1 => 1,
            parts => thread::available_parallelism()
                .map_or(1, NonZero::get)
                .min(parts)
                .min(MAX_THREADS),
        };
        let queue = Mutex::new(parts.iter_mut());
        let next = || queue.lock().ok()?.next();
        let work = || {
            while let Some(part) = next() {
                part.outcome = self.fill(part);
            }
        };
        thread::scope(|scope| {
            for _ in 1..threads {
                // If the system refuses a thread, the others do its share.
                drop(thread::Builder::new().spawn_scoped(scope, work));
            }
            work();
        });
    }

    fn fill<O: OffsetSizeTrait>(&self, part: &mut Part<'_, O>) -> PyResult<NullBufferBuilder> {
        let (result_len, text) = (self.result_len(), self.step == Step::Decrypt { text: true });
        let mut nulls = NullBufferBuilder::new(part.rows.len());
        let (mut ads, mut values) = (Vec::new(), Vec::new());
        let mut end = 0;
        for (rows, ends) in pieces(part.rows.clone(), GROUP).zip(part.ends.chunks_mut(GROUP)) {
            values.clear();
            self.values
                .visit(rows.clone(), |value| values.push(value))?;
            match &self.ad {
                Ad::Same(ad) => ads.resize(rows.len(), Some(&**ad)),
                Ad::Each(column) => {
                    ads.clear();
                    column.visit(rows.clone(), |ad| ads.push(ad))?;
                }
            }

            let start = end;
            for (value, slot) in values.iter().zip(ends) {
                end += result_len(*value);
                *slot = O::usize_as(part.start + end);
            }
            let room = part.bytes.get_mut(start..end).ok_or_else(changed)?;
            let pairs = ads.iter().zip(&values);
            let (batch, rejected) =
                self.transform(pairs.filter_map(|(ad, value)| ad.zip(*value)))?;
            let fits = |result: &[u8]| !text || str::from_utf8(result).is_ok();
            let all_fit = !text || batch.iter().flatten().all(fits);
            if batch.len() == rows.len() && rejected.is_empty() && all_fit {
                room.copy_from_slice(batch.as_bytes());
                nulls.append_n_non_nulls(rows.len());
                continue;
            }

            let (mut results, mut at) = (batch.iter().enumerate(), 0);
            for ((row, ad), value) in rows.zip(&ads).zip(&values) {
                let Some(len) = value.map(|_| result_len(*value)) else {
                    nulls.append_null();
                    continue;
                };
                let result = match ad.and_then(|_| results.next()) {
                    None => Err(Fault::NullAd),
                    Some((i, Ok(result))) if rejected.binary_search(&i).is_err() => {
                        fits(result).then_some(result).ok_or(Fault::NotText)
                    }
                    Some(_) => Err(Fault::Rejected),
                };
                match result {
                    Ok(result) => room[at..at + len].copy_from_slice(result),
                    Err(fault) if !self.lenient => return Err(fault.exception(row)),
                    Err(_) => {}
                }
                nulls.append(result.is_ok());
                at += len;
            }
        }
        if end != part.bytes.len() {
            return Err(changed());
        }
        Ok(nulls)
    }

    /// The results of `pairs`, and which of them were rejected.
    fn transform<'a>(
        &self,
        pairs: impl Iterator<Item = (&'a [u8], &'a [u8])> + Clone,
    ) -> PyResult<(Batch, Vec<usize>)> {
        let mut batch = match self.step {
            Step::Encrypt => self.records.seal_batch(pairs.clone()).or_raise()?,
            _ => self.records.open_batch(pairs.clone()),
        };
        let rejected = batch.rejected().to_vec();
        if self.step == Step::Reencrypt {
            let opened = pairs.zip(batch.iter());
            let opened = opened.map(|((ad, _), value)| (ad, value.unwrap_or_default()));
            batch = self.records.seal_batch(opened).or_raise()?;
        }
        Ok((batch, rejected))
    }
}

/// The lengths of the values are no longer those that the output was laid out for.
fn changed() -> PyErr {
    malformed("it changed during the call")
}
