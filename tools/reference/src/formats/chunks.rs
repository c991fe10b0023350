//! A file's payload: pieces, padding and chunks.

use std::ops::Range;

use super::header::Prefix;
use super::signed::Signer;
use super::{Refusal, Verdict, integer, require};
use crate::flex::Flex;
use crate::zero_fill;

/// Rounds up `n`, which is at least 2, so that only its first few bits can be set.
pub fn padme(n: usize) -> usize {
    let e = n.ilog2();
    n.next_multiple_of(1 << (e - e.ilog2() - 1))
}

/// Cuts `bytes` so that the last part is shorter than `len`, and the others have that length.
fn cut(bytes: &[u8], len: usize) -> Vec<&[u8]> {
    let whole = bytes.chunks_exact(len);
    let last = whole.remainder();
    whole.chain([last]).collect()
}

/// What a writer encrypts for each chunk: a piece, and in a padded file its count.
pub fn plaintexts(prefix: Prefix, data: &[u8]) -> Vec<Vec<u8>> {
    if prefix.is_padded() {
        return padded_to(prefix, data, padme(data.len().max(256)));
    }
    let pieces = cut(data, prefix.piece_len());
    pieces.into_iter().map(Vec::from).collect()
}

/// The same for a padded payload of any length that holds the data.
pub fn padded_to(prefix: Prefix, data: &[u8], payload_len: usize) -> Vec<Vec<u8>> {
    let payload = zero_fill(data, payload_len);
    let counted = |(i, piece): (usize, &[u8])| {
        let count = data.len().min((i + 1) * prefix.piece_len()) as u64;
        [piece, &count.to_le_bytes()].concat()
    };
    let pieces = cut(&payload, prefix.piece_len());
    pieces.into_iter().enumerate().map(counted).collect()
}

/// The chunks of a file whose header is authentic.
pub struct Chunks {
    pub(super) prefix: Prefix,
    pub(super) f: Flex,
    pub(super) bytes: Vec<u8>,
    /// Who signed them, if anyone did.
    pub signer: Option<Signer>,
}

impl Chunks {
    /// The last chunk's index. After a full chunk comes another, though it may have been cut off.
    fn last(&self) -> usize {
        self.bytes.len() / self.prefix.chunk_len()
    }

    /// Piece i, and the count of data bytes up to its end, which only a padded file stores.
    fn open(&self, i: usize) -> Verdict<(Vec<u8>, u64)> {
        let mut chunk = cut(&self.bytes, self.prefix.chunk_len())[i];
        if let Some(signer) = &self.signer {
            chunk = signer.verify_chunk(i, chunk)?;
        }
        let opened = self.f.open(&(i as u64).to_le_bytes(), b"", chunk);
        let plaintext = opened.ok_or(Refusal::Payload)?;
        if self.prefix.is_padded() {
            let (piece, count) = plaintext.split_last_chunk::<8>().ok_or(Refusal::Payload)?;
            return Ok((piece.to_vec(), integer(count)));
        }
        let count = i * self.prefix.piece_len() + plaintext.len();
        Ok((plaintext, count as u64))
    }

    /// The data, as a reader finds it that goes from the first chunk to the last.
    pub fn read_all(&self) -> Verdict<Vec<u8>> {
        let mut data = Vec::new();
        for i in 0..=self.last() {
            let (piece, count) = self.open(i)?;
            let rise = count.checked_sub(data.len() as u64);
            let rise = rise.ok_or(Refusal::Payload)?;
            let padding_began = data.len() < i * self.prefix.piece_len();
            require(rise == 0 || !padding_began, Refusal::Payload)?;
            data.extend(first_bytes(&piece, rise)?);
        }
        Ok(data)
    }

    /// L, as a reader that seeks finds it.
    pub fn length(&self) -> Verdict<usize> {
        let (piece, length) = self.open(self.last())?;
        let before = (self.last() * self.prefix.piece_len()) as u64;
        first_bytes(&piece, length.saturating_sub(before))?;
        Ok(length as usize)
    }

    /// The data in `range`, from the last chunk and those that hold it.
    pub fn read_range(&self, range: Range<usize>) -> Verdict<Vec<u8>> {
        let (length, c) = (self.length()?, self.prefix.piece_len());
        let (start, end) = (range.start, range.end.min(length));
        if start >= end {
            return Ok(Vec::new());
        }
        let mut data = Vec::new();
        for i in start / c..end.div_ceil(c) {
            let (piece, count) = self.open(i)?;
            require(count == length.min((i + 1) * c) as u64, Refusal::Payload)?;
            data.extend(first_bytes(&piece, count - (i * c) as u64)?);
        }
        Ok(data[start % c..][..end - start].to_vec())
    }
}

/// The first `len` bytes of a piece, which must have that many and then only zeros.
fn first_bytes(piece: &[u8], len: u64) -> Verdict<&[u8]> {
    require(len <= piece.len() as u64, Refusal::Payload)?;
    let (data, padding) = piece.split_at(len as usize);
    require(padding.iter().all(|&byte| byte == 0), Refusal::Payload)?;
    Ok(data)
}
