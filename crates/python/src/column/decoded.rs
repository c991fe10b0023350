//! Columns whose results show their length only once the records are open.
//!
//! Each part becomes a piece of its own, and those are then joined.

use std::ops::Range;

use sealwright::record::{self, Batch, Encoding, Type};
use sealwright::{Error, Result};

use super::failure::{Failure, Fault};
use super::group::{GROUP, Group, Scratches};
use super::workers::{self, PART, Pulse, pieces};
use super::{Action, Job};
use crate::arrow::{Column, Piece, Target};
use crate::error::OrRaise;

impl Job<'_> {
    pub(super) fn decode(&self, encoding: Encoding, target: &Target) -> Result<Column, Failure> {
        let parts = pieces(0..self.values.len(), PART).map(|rows| (rows, Piece::new(target)));
        let mut parts: Vec<_> = parts.collect();
        workers::run(&mut parts, |(rows, piece), pulse| {
            self.fill_piece(rows.clone(), encoding, piece, pulse)
        })?;
        let mut pieces: Vec<_> = parts.into_iter().map(|part| part.1).collect();
        Ok(target.assemble(&mut pieces, self.column)?)
    }

    fn fill_piece(
        &self,
        rows: Range<usize>,
        encoding: Encoding,
        piece: &mut Piece,
        pulse: &mut Pulse<'_>,
    ) -> Result<(), Failure> {
        let mut scratches = Scratches::default();
        piece.expect(rows.len());
        for rows in pieces(rows, GROUP) {
            pulse.check()?;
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
        // A loop for each type, in which the compiler knows it.
        macro_rules! loops {
            ($($kind:ident)*) => {$(
                const $kind: Option<Type> = Type::$kind.list();
                if encoding.value_type() == Type::$kind {
                    let encoding = with_type(encoding, Type::$kind);
                    return self.each(piece, #[inline(always)] |message, piece| {
                        piece.push(&encoding.decode(message)?)
                    });
                }
                if let Some(list) = $kind.filter(|&list| list == encoding.value_type()) {
                    let encoding = with_type(encoding, list);
                    return self.each(piece, #[inline(always)] |message, piece| {
                        piece.push_list(encoding.decode_list(message)?)
                    });
                }
            )*};
        }
        loops!(BYTES TEXT BOOL INT FLOAT DATE TIMESTAMP LOCAL_TIMESTAMP DECIMAL UUID JSON);
        self.each(piece, |_, _| {
            Err(Error::Usage("the type has no Arrow type"))
        })
    }

    fn reseal(mut self, encoding: Encoding, piece: &mut Piece) -> Result<(), Failure> {
        let (mut bytes, mut ends) = (Vec::new(), vec![0]);
        // A bad row fails the whole column, so there is then a message for each pair.
        self.each(
            &mut Piece::new(&Target::usual(Type::BYTES, false)?),
            |message, _| {
                encoding.encode(&encoding.decode(message)?, &mut bytes)?;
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
        let mut results = self.group.pairs.iter().zip(self.batch.iter());
        for (i, row) in self.rows.clone().enumerate() {
            let fault = match gaps.next_if(|gap| gap.0 == i) {
                Some((_, input)) => input.map(|_| Fault::NullAd),
                None => match results.next() {
                    Some((_, Ok(message))) => match push(message, piece) {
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

/// The padding of `encoding`, for the type `kind`.
#[inline(always)]
pub fn with_type(encoding: Encoding, kind: Type) -> Encoding {
    let padded = (encoding.pad_to()).and_then(|unit| Encoding::padded(kind, unit).ok());
    padded.unwrap_or(kind.into())
}
