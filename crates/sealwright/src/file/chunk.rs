//! Sealing and opening chunks under the file key, and the rules of padding.

use sealwright_core::flex::Flex;

use super::header::{COUNT_LEN, Header, Layout, Prefix, TAG_LEN};
use super::slot::{Binding, FileKey};
use crate::{Error, Result, key};

const HEADER_NONCE: &[u8] = b"header";

/// Flex under one file's key.
pub(super) struct Cipher {
    flex: Flex,
    pub(super) prefix: Prefix,
}

/// An authentic chunk. Its data is at the start of the buffer it was opened in.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    /// The data bytes in this chunk.
    pub(super) len: usize,
    /// The data bytes in the file so far, this chunk included.
    pub(super) count: u64,
}

/// What opening consecutive chunks gave. Their data is at the start of the buffer.
#[derive(Default)]
pub(super) struct Opened {
    pub(super) len: usize,
    /// The counts of the first and the last good chunk.
    counts: Option<(u64, u64)>,
    /// The index of the bad chunk that ended the run.
    bad: Option<u64>,
}

impl Cipher {
    pub(super) fn new(binding: Binding<'_>, file_key: &FileKey) -> Self {
        let (prefix, setup) = (binding.prefix, binding.after(b"sealwright file\0"));
        let flex = key::flex(prefix.config, file_key, &setup);
        Self { flex, prefix }
    }

    /// Completes a header with its tag.
    ///
    /// Rewrapping calls this again under the same nonce. That is no repeat in OCH's sense, because
    /// the slots, which are the associated data, differ or else the whole input is the same.
    pub(super) fn seal_header(&self, slots: Vec<u8>) -> Result<Header> {
        let mut tag = [0; TAG_LEN];
        self.flex.seal_in_place(HEADER_NONCE, &slots, &mut tag)?;
        Ok(Header {
            prefix: self.prefix,
            slots,
            tag,
        })
    }

    pub(super) fn check_header(&self, header: &Header) -> Result<()> {
        let mut tag = header.tag;
        let opened = self
            .flex
            .open_in_place(HEADER_NONCE, &header.slots, &mut tag);
        opened.map(drop).map_err(|_| Error::WrongContext)
    }

    /// Seals chunk `index` in place: its piece, then room for the overhead. `count` is the number
    /// of data bytes so far, this piece included.
    pub(super) fn seal(&self, index: u64, count: u64, chunk: &mut [u8]) {
        if self.prefix.padded {
            let piece_len = chunk.len() - self.prefix.overhead();
            chunk[piece_len..][..COUNT_LEN].copy_from_slice(&count.to_le_bytes());
        }
        self.flex
            .seal_in_place(&index.to_le_bytes(), b"", chunk)
            .expect("a chunk has room for its tag and is far below Flex's length limit");
    }

    /// Turns `pieces` full pieces of data at the start of `buffer` into chunks `first` and onward.
    pub(super) fn seal_run(&self, first: u64, pieces: usize, buffer: &mut [u8]) {
        let (piece_len, chunk_len) = (self.prefix.piece_len(), self.prefix.chunk_len());
        // From the back, so that a piece moves only onto bytes that are done with.
        for i in (0..pieces).rev() {
            if i > 0 {
                buffer.copy_within(i * piece_len..(i + 1) * piece_len, i * chunk_len);
            }
            let index = first + i as u64;
            let chunk = &mut buffer[i * chunk_len..][..chunk_len];
            self.seal(index, self.prefix.piece_start(index + 1), chunk);
        }
    }

    /// Opens chunk `index` in place and checks what can be checked without its neighbours. On
    /// failure the buffer holds no plaintext.
    pub(super) fn open(&self, index: u64, chunk: &mut [u8]) -> Option<Piece> {
        let start = self.prefix.piece_start(index);
        let message = self
            .flex
            .open_in_place(&index.to_le_bytes(), b"", chunk)
            .ok()?;
        if !self.prefix.padded {
            return Some(Piece {
                len: message.len(),
                count: start + message.len() as u64,
            });
        }
        let piece = unpad(start, message);
        if piece.is_none() {
            message.fill(0);
        }
        piece
    }

    /// Opens the chunks that fill `buffer`, of which only the last may be short, and gathers their
    /// data at its start. Stops at the first bad one.
    pub(super) fn open_run(&self, first: u64, buffer: &mut [u8]) -> Opened {
        let chunk_len = self.prefix.chunk_len();
        let mut opened = Opened::default();
        // An empty buffer is a last chunk that is missing, so it counts as one bad chunk.
        for (index, start) in (first..).zip((0..buffer.len().max(1)).step_by(chunk_len)) {
            let end = buffer.len().min(start + chunk_len);
            let piece = self.open(index, &mut buffer[start..end]).filter(|piece| {
                opened
                    .counts
                    .is_none_or(|(_, last)| follows(self.prefix, last, index, piece.count))
            });
            let Some(Piece { len, count }) = piece else {
                opened.bad = Some(index);
                break;
            };
            if start > opened.len {
                buffer.copy_within(start..start + len, opened.len);
            }
            opened.len += len;
            opened.counts = Some((opened.counts.map_or(count, |(first, _)| first), count));
        }
        opened
    }
}

/// Splits `data ‖ zeros ‖ count` for the piece that starts at payload offset `start`.
fn unpad(start: u64, message: &[u8]) -> Option<Piece> {
    let (piece, count) = message.split_last_chunk::<COUNT_LEN>()?;
    let count = u64::from_le_bytes(*count);
    let len = usize::try_from(count.saturating_sub(start)).ok()?;
    let padding = piece.get(len..)?;
    (padding.iter().fold(0, |bits, byte| bits | byte) == 0).then_some(Piece { len, count })
}

/// Whether chunk `index` may have `count` when the chunk before it had `previous`: a count never
/// falls, and stays put once padding has begun.
fn follows(prefix: Prefix, previous: u64, index: u64, count: u64) -> bool {
    if previous == prefix.piece_start(index) {
        count >= previous
    } else {
        count == previous
    }
}

/// Joins runs that were opened separately, in the file's order.
pub(super) struct Sequence {
    layout: Layout,
    count: u64,
}

impl Sequence {
    pub(super) fn new(layout: Layout) -> Self {
        Self { layout, count: 0 }
    }

    /// Takes the run that starts at chunk `first`. Returns how many of its data bytes may be
    /// released, and whether the file is intact after them.
    pub(super) fn accept(&mut self, first: u64, opened: &Opened) -> (usize, Result<()>) {
        if let Some((first_count, last_count)) = opened.counts {
            if !follows(self.layout.prefix, self.count, first, first_count) {
                return (0, Err(self.layout.damaged(first)));
            }
            self.count = last_count;
        }
        (
            opened.len,
            opened
                .bad
                .map_or(Ok(()), |index| Err(self.layout.damaged(index))),
        )
    }
}

/// The length of the padded payload for `len` bytes of data: Padmé, and at least 256.
pub(super) fn padded_len(len: u64) -> u64 {
    let len = len.max(256);
    let exponent = len.ilog2();
    len.next_multiple_of(1 << (exponent - exponent.ilog2() - 1))
}
