//! Many records in one call, with no allocation for each.

use std::fmt;
use std::ops::Range;

use sealwright_core::flex::Message;

use super::{NONCE_LEN, Records};
use crate::buffer::Buffer;
use crate::{Error, Result, random};

/// How many records are laid out at a time: few enough to stay in the cache until their turn.
const GROUP: usize = 256;

/// The results of a batch, in the order of its rows and stored end to end.
#[derive(Clone)]
pub struct Batch {
    bytes: Vec<u8>,
    /// Row `i` is `offsets[i]..offsets[i + 1]`.
    offsets: Vec<usize>,
    rejected: Vec<usize>,
}

impl Batch {
    fn with_rows(rows: usize) -> Self {
        let mut offsets = Vec::with_capacity(rows + 1);
        offsets.push(0);
        Self {
            bytes: Vec::new(),
            offsets,
            rejected: Vec::new(),
        }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Each row's record or value, or [`Error::Rejected`] for a record that did not open.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Result<&[u8]>> {
        let mut rejected = self.rejected.iter().peekable();
        self.offsets
            .windows(2)
            .enumerate()
            .map(move |(row, bounds)| match rejected.next_if_eq(&&row) {
                Some(_) => Err(Error::Rejected),
                None => Ok(&self.bytes[bounds[0]..bounds[1]]),
            })
    }

    /// The rows that did not open, in rising order.
    pub fn rejected(&self) -> &[usize] {
        &self.rejected
    }

    /// All rows end to end, and where each starts, with the total length last: a binary column as
    /// Arrow stores it. **A rejected row is empty here**, so look at [`Batch::rejected`] first.
    pub fn into_column(self) -> (Vec<u8>, Vec<usize>) {
        (self.bytes, self.offsets)
    }
}

impl fmt::Debug for Batch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch")
            .field("len", &self.len())
            .field("rejected", &self.rejected)
            .finish_non_exhaustive()
    }
}

impl Records {
    /// [`Records::seal`] for each pair of associated data and value; several times faster for
    /// short values.
    ///
    /// ```
    /// # use sealwright::{Keyring, record::Records};
    /// let emails = Records::deterministic(&Keyring::generate()?, "users.email");
    /// let values = ["ada@example.com", "bo@example.com"];
    /// let sealed = emails.seal_batch(values.map(|value| (&b""[..], value.as_bytes())))?;
    ///
    /// let records = sealed.iter().collect::<Result<Vec<_>, _>>()?;
    /// let opened = emails.open_batch(records.iter().map(|&record| (&b""[..], record)));
    /// assert_eq!(opened.iter().last().unwrap()?, b"bo@example.com");
    /// # Ok::<(), sealwright::Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`Records::seal`], for the whole batch.
    pub fn seal_batch<'a>(
        &self,
        rows: impl IntoIterator<Item = (&'a [u8], &'a [u8])>,
    ) -> Result<Batch> {
        let (id, flex) = &self.subkeys[0];
        let nonce_len = self.config().hidden_nonce_len();
        let (id_len, overhead) = (self.id_len(), self.overhead());
        let mut rows = rows.into_iter().fuse();
        let mut batch = Batch::with_rows(rows.size_hint().0);
        let (mut group, mut nonces) = (Vec::new(), [0; GROUP * NONCE_LEN]);
        loop {
            group.clear();
            group.extend(rows.by_ref().take(GROUP));
            if group.is_empty() {
                return Ok(batch);
            }
            random::fill(&mut nonces[..group.len() * nonce_len])?;
            // Growing now moves only ciphertext, and so leaves no plaintext in freed memory.
            let start = batch.bytes.len();
            let len: usize = group.iter().map(|(_, value)| value.len() + overhead).sum();
            batch.bytes.resize(start + len, 0);

            let (mut rest, mut end) = (&mut batch.bytes[start..], start);
            let mut messages = Vec::with_capacity(group.len());
            for (i, (ad, value)) in group.iter().enumerate() {
                let (name, buffer) = take(&mut rest, value.len() + overhead).split_at_mut(id_len);
                if let Some(name) = name.first_chunk_mut() {
                    *name = id.to_bytes();
                }
                buffer[nonce_len..][..value.len()].copy_from_slice(value);
                messages.push(Message::new(
                    &nonces[i * nonce_len..][..nonce_len],
                    ad,
                    buffer,
                ));
                end += value.len() + overhead;
                batch.offsets.push(end);
            }
            flex.seal_batch(&mut messages);
            messages
                .iter()
                .try_for_each(|message| message.result().map(drop))?;
        }
    }

    /// [`Records::open`] for each pair of associated data and record. The records may be under
    /// different keys, and one that is rejected fails alone.
    pub fn open_batch<'a>(&self, rows: impl IntoIterator<Item = (&'a [u8], &'a [u8])>) -> Batch {
        let mut rows = rows.into_iter().fuse();
        let mut batch = Batch::with_rows(rows.size_hint().0);
        let (mut group, mut scratch) = (Vec::with_capacity(GROUP), Buffer::default());
        loop {
            group.clear();
            let mut count = 0;
            for (ad, record) in rows.by_ref().take(GROUP) {
                group.extend(self.split(record).map(|(key, sealed)| Pending {
                    key,
                    row: count,
                    ad,
                    sealed,
                }));
                count += 1;
            }
            if count == 0 {
                return batch;
            }
            let values = self.open_group(&mut group, &mut scratch);
            for value in &values[..count] {
                match value {
                    Some(range) => batch.bytes.extend_from_slice(&scratch[range.clone()]),
                    None => batch.rejected.push(batch.len()),
                }
                batch.offsets.push(batch.bytes.len());
            }
        }
    }

    /// Opens a group in `scratch`, key by key, and says where each row's value lies.
    fn open_group(
        &self,
        group: &mut [Pending],
        scratch: &mut Buffer,
    ) -> [Option<Range<usize>>; GROUP] {
        group.sort_unstable_by_key(|pending| pending.key);
        let len = group.iter().map(|pending| pending.sealed.len()).sum();
        scratch.grow(len);

        let mut values = [const { None }; GROUP];
        let (mut rest, mut start) = (&mut scratch[..], self.config().hidden_nonce_len());
        for run in group.chunk_by(|a, b| a.key == b.key) {
            let mut messages: Vec<_> = run
                .iter()
                .map(|pending| {
                    let buffer = take(&mut rest, pending.sealed.len());
                    buffer.copy_from_slice(pending.sealed);
                    Message::new(b"", pending.ad, buffer)
                })
                .collect();
            self.subkeys[run[0].key].1.open_batch(&mut messages);
            for (pending, message) in run.iter().zip(&messages) {
                values[pending.row] = message
                    .result()
                    .ok()
                    .map(|value| start..start + value.len());
                start += pending.sealed.len();
            }
        }
        values
    }
}

/// A record whose key is known.
struct Pending<'a> {
    key: usize,
    row: usize,
    ad: &'a [u8],
    sealed: &'a [u8],
}

/// Cuts the first `len` bytes off `rest`.
#[inline]
fn take<'a>(rest: &mut &'a mut [u8], len: usize) -> &'a mut [u8] {
    let (first, others) = std::mem::take(rest).split_at_mut(len);
    *rest = others;
    first
}
