//! Columns whose results show their length only once the records are open.
//!
//! Each part becomes a piece of its own, and joins the others as soon as its turn has come.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use sealwright::record::{self, Batch, Encoding, Type};
use sealwright::{Error, Result};
use zeroize::Zeroizing;

use super::failure::{Failure, Fault};
use super::group::{GROUP, Group, Scratches};
use super::workers::{self, PART, Pulse, pieces};
use super::{Action, Job, as_type};
use crate::arrow::{Column, Piece, Target, no_memory};
use crate::error::OrRaise;

impl Job<'_> {
    pub(super) fn decode(&self, encoding: Encoding, target: &Target) -> Result<Column, Failure> {
        let mut parts: Vec<_> = pieces(0..self.values.len(), PART).collect();
        // The rows so far, and by their first row the pieces that were ready before their turn.
        let joined = Mutex::new((Piece::new(target), BTreeMap::new()));
        workers::run(&mut parts, |rows, pulse| {
            let mut piece = Piece::new(target);
            self.fill_piece(rows.clone(), encoding, &mut piece, pulse)?;
            let (whole, early) = &mut *joined.lock().unwrap_or_else(PoisonError::into_inner);
            early.insert(rows.start, piece);
            while let Some(next) = early.remove(&whole.rows()) {
                if whole.rows() == 0 {
                    *whole = next;
                    whole.expect(self.values.len());
                } else {
                    whole.append(&next).or_raise()?;
                }
            }
            Ok(())
        })?;
        let (whole, _) = joined.into_inner().unwrap_or_else(PoisonError::into_inner);
        Ok(target.assemble(whole)?)
    }

    fn fill_piece(
        &self,
        rows: Range<usize>,
        encoding: Encoding,
        piece: &mut Piece,
        pulse: &mut Pulse<'_>,
    ) -> Result<(), Failure> {
        let mut scratches = Scratches::default();
        let len = rows.len();
        for (done, rows) in pieces(rows, GROUP).enumerate() {
            pulse.check()?;
            if done == 1 {
                piece.expect(len);
            }
            let (group, ()) = self.gather(rows.clone(), &mut scratches, (), |(), _, _| ())?;
            let batch = self
                .records
                .try_open_batch(group.pairs.iter().copied())
                .or_raise()?;
            let opened = Opened {
                job: self,
                rows,
                group,
                batch,
            };
            if self.action == Action::Reencrypt {
                opened.reseal(encoding, piece)?;
            } else {
                opened.decode(encoding, piece)?;
            }
        }
        Ok(())
    }
}

/// A group, and what its records gave.
struct Opened<'a> {
    job: &'a Job<'a>,
    rows: Range<usize>,
    group: Group<'a>,
    batch: Batch,
}

impl Opened<'_> {
    fn decode(&self, encoding: Encoding, piece: &mut Piece) -> Result<(), Failure> {
        self.each(
            piece,
            #[inline(always)]
            |message, piece| piece.push_message(encoding, message),
        )
    }

    fn reseal(mut self, encoding: Encoding, piece: &mut Piece) -> Result<(), Failure> {
        // A value has one form, so its bytes stay and only the padding changes.
        let raw = as_type(encoding, Type::BYTES)?;
        let lens = self
            .batch
            .iter()
            .flatten()
            .map(|it| raw.message_len(it.len(), 0));
        // The caller never gets this plaintext, so it must not grow and leave a copy.
        let (mut bytes, mut ends) = (Zeroizing::new(Vec::new()), vec![0]);
        (bytes.try_reserve_exact(lens.fold(0, usize::saturating_add))).map_err(|_| no_memory())?;
        // A bad row fails the whole column, so there is then a message for each pair.
        self.each(
            &mut Piece::new(&Target::usual(Type::BYTES, false)?),
            |message, _| {
                encoding.decode_each(message, |_| Ok(()))?;
                raw.encode(&raw.decode(message)?, &mut bytes)?;
                ends.push(bytes.len());
                Ok(())
            },
        )?;
        let pairs = self.group.pairs.iter().zip(ends.windows(2));
        let pairs = pairs.map(|(pair, ends)| (pair.0, &bytes[ends[0]..ends[1]]));
        self.batch = self.job.records.seal_batch(pairs).or_raise()?;
        self.each(piece, |record, piece| {
            if self.job.values.is_text_form() {
                piece.push(&record::to_text(record)?.into())
            } else {
                piece.push(&record.into())
            }
        })
    }

    /// Lets `push` add each row that has a result to `piece`, and adds nulls for the others.
    #[inline(always)]
    fn each(
        &self,
        piece: &mut Piece,
        mut push: impl FnMut(&[u8], &mut Piece) -> Result<()>,
    ) -> Result<(), Failure> {
        let mut gaps = self.group.gaps.iter().peekable();
        let mut results = self
            .group
            .pairs
            .iter()
            .zip(self.batch.iter().map(Result::ok));
        for (i, row) in self.rows.clone().enumerate() {
            let fault = match gaps.next_if(|gap| gap.0 == i) {
                Some((_, input)) => input.map(|_| Fault::NullAd),
                None => match results.next() {
                    Some((_, Some(message))) => match push(message, piece) {
                        Ok(()) => continue,
                        Err(error) => Some(Fault::Value(error)),
                    },
                    other => {
                        let missing =
                            other.and_then(|(pair, _)| self.job.records.missing_key(pair.1));
                        Some(Fault::Rejected(missing))
                    }
                },
            };
            self.null(row, fault, piece)?;
        }
        Ok(())
    }

    fn null(&self, row: usize, fault: Option<Fault>, piece: &mut Piece) -> Result<(), Failure> {
        match fault {
            None => {}
            // The value is sound, so a null would lose it.
            Some(fault @ Fault::Value(Error::Usage(_) | Error::Io(_))) => {
                return Err(Failure::Row(row, fault));
            }
            Some(fault) => self.job.leniency.forgive(row, fault)?,
        }
        Ok(piece.push_null().or_raise()?)
    }
}
