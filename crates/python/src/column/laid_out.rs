//! Columns whose rows give results of a length that is known beforehand.
//!
//! The output is laid out first, and its parts are then filled side by side. A row that turns out
//! bad keeps its room, as zeros under a null.

use std::mem;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::{ArrayRef, GenericBinaryArray, GenericStringArray, OffsetSizeTrait};
use arrow_buffer::{BooleanBuffer, NullBuffer, OffsetBuffer, bit_util};
use pyo3::prelude::*;
use sealwright::record::Batch;

use super::failure::{Failure, Fault};
use super::group::{GROUP, Group, Pair, Scratches};
use super::workers::{self, PART, Pulse, pieces};
use super::{Action, Job};
use crate::arrow::{Room, malformed, zeroed};
use crate::error::OrRaise;

/// Some rows, and their share of the output.
struct Part<'a, O> {
    rows: Range<usize>,
    /// Where `bytes` starts in the whole output.
    start: usize,
    /// Holds anything at first, so every byte has to be written.
    bytes: &'a mut [u8],
    /// Where each row ends in the whole output.
    ends: &'a mut [O],
    /// A bit for each row, which is set unless the result is null.
    valid: &'a mut [u8],
}

impl Job<'_> {
    /// A function from the length of a row's input to that of its result.
    fn result_len(&self) -> impl Fn(usize) -> usize {
        let (added, removed) = match self.action {
            Action::Encrypt => (self.records.overhead(), 0),
            Action::Decrypt { .. } => (0, self.records.overhead()),
            Action::Reencrypt => (0, 0),
        };
        move |len| len.saturating_add(added).saturating_sub(removed)
    }

    pub(super) fn lay_out(&self) -> Result<ArrayRef, Failure> {
        let mut plan: Vec<_> = pieces(0..self.values.len(), PART)
            .map(|rows| (rows, 0))
            .collect();
        workers::run(&mut plan, |(rows, len), pulse| {
            for rows in pieces(rows.clone(), GROUP) {
                pulse.check()?;
                *len = (self.values.measure(rows, self.result_len())?).saturating_add(*len);
            }
            Ok(())
        })?;
        let len = plan
            .iter()
            .map(|part| part.1)
            .fold(0, usize::saturating_add);
        if self.values.column.is_large() || i32::try_from(len).is_err() {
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
    ) -> Result<ArrayRef, Failure> {
        let mut room = Room::new(self.column, len)?;
        let mut offsets = zeroed::<O>(self.values.len() + 1)?;
        let mut valid = zeroed::<u8>(self.values.len().div_ceil(8))?;
        let shares = offsets[1..]
            .chunks_mut(PART)
            .zip(valid.chunks_mut(PART / 8));
        let (mut rest, mut start, mut parts) = (room.bytes(), 0, Vec::new());
        for ((rows, len), (ends, valid)) in plan.into_iter().zip(shares) {
            let bytes;
            (bytes, rest) = mem::take(&mut rest).split_at_mut(len);
            parts.push(Part {
                rows,
                start,
                bytes,
                ends,
                valid,
            });
            start += len;
        }
        workers::run(&mut parts, |part, pulse| self.fill(part, pulse))?;

        let nulls = NullBuffer::new(BooleanBuffer::new(valid.into(), 0, self.values.len()));
        let nulls = Some(nulls).filter(|nulls| nulls.null_count() > 0);
        let offsets = OffsetBuffer::new(offsets.into());
        let array =
            GenericBinaryArray::<O>::try_new(offsets, room.into(), nulls).map_err(malformed)?;
        Ok(match self.action {
            Action::Decrypt { text: true } => {
                Arc::new(GenericStringArray::try_from_binary(array).map_err(malformed)?)
            }
            _ => Arc::new(array),
        })
    }

    fn fill<O: OffsetSizeTrait>(
        &self,
        part: &mut Part<'_, O>,
        pulse: &mut Pulse<'_>,
    ) -> Result<(), Failure> {
        let text = self.action == Action::Decrypt { text: true };
        let (mut scratches, result_len, mut at) = (Scratches::default(), self.result_len(), 0);
        let shares = (part.ends.chunks_mut(GROUP)).zip(part.valid.chunks_mut(GROUP / 8));
        for (rows, (ends, valid)) in pieces(part.rows.clone(), GROUP).zip(shares) {
            pulse.check()?;
            let start = part.start + at;
            let note = |end: usize, i: usize, input: Option<&[u8]>| {
                let end = end.saturating_add(input.map_or(0, |it| result_len(it.len())));
                ends[i] = O::usize_as(end);
                end
            };
            let (group, end) = self.gather(rows.clone(), &mut scratches, start, note)?;
            let len = end - start;
            let room = part.bytes[at..].get_mut(..len).ok_or_else(changed)?;
            at += len;
            let (batch, rejected) = self.transform(&group.pairs)?;

            // Bits past the last row do not count.
            valid.fill(u8::MAX);
            let mut null_ad = false;
            for &(i, value) in &group.gaps {
                bit_util::unset_bit(valid, i);
                null_ad |= value.is_some();
            }
            if rejected.is_empty() && !null_ad && (!text || is_text(&batch)) {
                room.copy_from_slice(batch.as_bytes());
            } else {
                self.place_each(rows, &group, (&batch, &rejected), room, valid)?;
            }
        }
        if at != part.bytes.len() {
            return Err(changed().into());
        }
        Ok(())
    }

    /// Fills the room of a group that has a bad row.
    #[cold]
    fn place_each(
        &self,
        rows: Range<usize>,
        group: &Group<'_>,
        (batch, rejected): (&Batch, &[usize]),
        room: &mut [u8],
        valid: &mut [u8],
    ) -> Result<(), Failure> {
        let (result_len, text) = (
            self.result_len(),
            self.action == Action::Decrypt { text: true },
        );
        let mut results = group.pairs.iter().zip(batch.iter()).enumerate();
        let (mut gaps, mut at) = (group.gaps.iter().peekable(), 0);
        room.fill(0);
        for (i, row) in rows.enumerate() {
            let (input, result) = match gaps.next_if(|gap| gap.0 == i) {
                Some((_, None)) => continue,
                Some(&(_, Some(input))) => (input, Err(Fault::NullAd)),
                None => {
                    let (pair, (&(_, input), result)) = results.next().ok_or_else(changed)?;
                    let result = match result {
                        Ok(result) if text && str::from_utf8(result).is_err() => {
                            Err(Fault::not_text(self.encoding.is_some()))
                        }
                        Ok(result) if rejected.binary_search(&pair).is_err() => Ok(result),
                        _ => Err(Fault::Rejected(self.records.missing_key(input))),
                    };
                    (input, result)
                }
            };
            let len = result_len(input.len());
            match result {
                Ok(result) => room[at..at + len].copy_from_slice(result),
                Err(fault) => {
                    self.leniency.forgive(row, fault)?;
                    bit_util::unset_bit(valid, i);
                }
            }
            at += len;
        }
        Ok(())
    }

    /// The results of `pairs`, and which of them were rejected.
    fn transform(&self, pairs: &[Pair<'_>]) -> PyResult<(Batch, Vec<usize>)> {
        let pairs = pairs.iter().copied();
        let mut batch = match self.action {
            Action::Encrypt => self.records.seal_batch(pairs.clone()).or_raise()?,
            _ => self.records.try_open_batch(pairs.clone()).or_raise()?,
        };
        let rejected = batch.rejected().to_vec();
        if self.action == Action::Reencrypt {
            let opened = pairs.zip(batch.iter());
            let opened = opened.map(|((ad, _), value)| (ad, value.unwrap_or_default()));
            batch = self.records.seal_batch(opened).or_raise()?;
        }
        Ok((batch, rejected))
    }
}

/// Whether each row is UTF-8: all of them together are, and none starts inside a character.
fn is_text(batch: &Batch) -> bool {
    let continues = |row: &[u8]| matches!(row, [0x80..0xc0, ..]);
    let bytes = batch.as_bytes();
    bytes.is_ascii() || str::from_utf8(bytes).is_ok() && !batch.iter().flatten().any(continues)
}

/// The lengths of the values are no longer those that the output was laid out for.
fn changed() -> PyErr {
    malformed("it changed during the call")
}
