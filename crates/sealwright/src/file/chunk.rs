//! Sealing and opening chunks under the file key, and the rules of padding.

use sealwright_core::flex::Flex;

use super::header::{COUNT_LEN, Header, Layout, Prefix, TAG_LEN};
use super::pipeline::Batch;
use super::slot::{Binding, FileKey};
use crate::{Error, Result, derive};

const HEADER_NONCE: &[u8] = b"header";
pub(super) const SIGNER_NONCE: &[u8] = b"signer";
const FITS: &str = "a chunk has room for its tag and is far below Flex's length limit";

/// Flex under one file's key.
pub(super) struct Cipher {
    pub(super) flex: Flex,
    pub(super) prefix: Prefix,
    /// Until its signer has given this, no chunk of a signed file opens.
    #[cfg(feature = "signing")]
    pub(super) chunk_key: Option<Box<super::signed::ChunkKey>>,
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
        let flex = derive::flex(prefix.config, file_key.expose_bytes(), &setup);
        Self {
            flex,
            prefix,
            #[cfg(feature = "signing")]
            chunk_key: None,
        }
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
            signer: Vec::new(),
        })
    }

    pub(super) fn check_header(&self, header: &Header) -> Result<()> {
        let mut tag = header.tag;
        let opened = self
            .flex
            .open_in_place(HEADER_NONCE, &header.slots, &mut tag);
        opened.map(drop).map_err(|_| Error::WrongContext)
    }

    /// `V ‖ S`, if `signer` has the right tag.
    pub(super) fn open_signer(&self, signer: &[u8]) -> Option<Vec<u8>> {
        let mut bytes = signer.to_vec();
        let len = (self
            .flex
            .open_in_place(SIGNER_NONCE, b"", &mut bytes)
            .ok()?)
        .len();
        bytes.truncate(len);
        Some(bytes)
    }

    /// Seals `data` into all of `chunk`, whose index is `index`. `count` is the number of data bytes
    /// so far, these included. Only in a padded file may `data` be shorter than the chunk's piece.
    pub(super) fn seal(&self, index: u64, count: u64, data: &[u8], chunk: &mut [u8]) {
        if self.prefix.padded {
            // The count is sealed with the piece, so the two have to be put side by side.
            chunk[..data.len()].copy_from_slice(data);
            chunk[data.len()..].fill(0);
            return self.seal_in_place(index, count, chunk);
        }
        self.signing(index, chunk, |chunk| {
            let sealed = self.flex.seal(&index.to_le_bytes(), b"", data, chunk);
            assert_eq!(sealed, Ok(chunk.len()), "{FITS}");
        });
    }

    /// The same for a `chunk` that holds its piece, and then room for the overhead.
    fn seal_in_place(&self, index: u64, count: u64, chunk: &mut [u8]) {
        if self.prefix.padded {
            let piece_len = chunk.len() - self.prefix.overhead();
            chunk[piece_len..][..COUNT_LEN].copy_from_slice(&count.to_le_bytes());
        }
        self.signing(index, chunk, |chunk| {
            let sealed = self.flex.seal_in_place(&index.to_le_bytes(), b"", chunk);
            sealed.expect(FITS);
        });
    }

    /// Has `seal` fill `stored` up to the end of its tag, and adds any signature.
    #[cfg_attr(not(feature = "signing"), allow(unused_variables))]
    fn signing(&self, index: u64, stored: &mut [u8], seal: impl FnOnce(&mut [u8])) {
        let (chunk, signature) = stored.split_at_mut(stored.len() - self.prefix.signature_len());
        seal(chunk);
        #[cfg(feature = "signing")]
        if self.prefix.signed {
            let key = self.chunk_key.as_ref().expect("the header is made first");
            key.sign(index, chunk, signature);
        }
    }

    /// The length of `stored` up to the end of its tag, unless it lacks a signature that it needs.
    #[cfg_attr(not(feature = "signing"), allow(unused_variables))]
    fn signed_len(&self, index: u64, stored: &[u8]) -> Option<usize> {
        let len = stored.len().checked_sub(self.prefix.signature_len())?;
        #[cfg(feature = "signing")]
        if let Some(key) = &self.chunk_key {
            let (chunk, signature) = stored.split_at(len);
            return key.verifies(index, chunk, signature).then_some(len);
        }
        (!self.prefix.signed).then_some(len)
    }

    /// Turns the pieces of `batch` into chunks at the start of its buffer.
    pub(super) fn seal_run(&self, batch: &mut Batch) {
        let (piece_len, chunk_len) = (self.prefix.piece_len(), self.prefix.chunk_len());
        for (i, index) in (0..batch.units).zip(batch.first..) {
            let count = self.prefix.piece_start(index + 1);
            match batch.buffer.split_at_mut(batch.start + i * piece_len) {
                ([], rest) => self.seal_in_place(index, count, &mut rest[..chunk_len]),
                (free, rest) => {
                    let chunk = &mut free[i * chunk_len..][..chunk_len];
                    self.seal(index, count, &rest[..piece_len], chunk);
                }
            }
        }
    }

    /// Whether `out` may be given to [`open`](Self::open) though it is the caller's: it holds a full
    /// piece, and nothing but data would be written to it.
    pub(super) fn opens_into(&self, out: &[u8]) -> bool {
        !self.prefix.padded && out.len() >= self.prefix.piece_len()
    }

    /// Opens chunk `index` into the start of `out`, and checks what can be checked without its
    /// neighbours. On failure `out` holds none of its plaintext.
    pub(super) fn open(&self, index: u64, chunk: &[u8], out: &mut [u8]) -> Option<Piece> {
        self.signed_len(index, chunk)?;
        self.open_by_tag(index, chunk, out)
    }

    /// The same with no look at a signature, so that any of the file's readers could have made the chunk.
    pub(super) fn open_by_tag(&self, index: u64, chunk: &[u8], out: &mut [u8]) -> Option<Piece> {
        let chunk = &chunk[..chunk.len().checked_sub(self.prefix.signature_len())?];
        let out = &mut out[..self.prefix.config.open_room(chunk.len())];
        let len = self.flex.open(&index.to_le_bytes(), b"", chunk, out).ok()?;
        self.piece(index, &mut out[..len])
    }

    /// As [`open`](Self::open), with the chunk as its own output.
    pub(super) fn open_in_place(&self, index: u64, chunk: &mut [u8]) -> Option<Piece> {
        let len = self.signed_len(index, chunk)?;
        let opened = self
            .flex
            .open_in_place(&index.to_le_bytes(), b"", &mut chunk[..len]);
        self.piece(index, opened.ok()?)
    }

    /// Finds the data in the authentic message of chunk `index`, or wipes it.
    fn piece(&self, index: u64, message: &mut [u8]) -> Option<Piece> {
        let start = self.prefix.piece_start(index);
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

    /// Opens the chunks of `batch`, and gathers their data at the start of its buffer.
    pub(super) fn open_run(&self, batch: &mut Batch) -> Opened {
        let chunk_len = self.prefix.chunk_len();
        self.gather(batch.first, batch.units, |i, index, at| {
            match batch.buffer.split_at_mut(batch.start + i * chunk_len) {
                ([], rest) => self.open_in_place(index, &mut rest[..chunk_len]),
                (free, rest) => self.open(index, &rest[..chunk_len], &mut free[at..]),
            }
        })
    }

    /// Opens the first `units` chunks of `batch`, and gathers their data at the start of `out`.
    pub(super) fn open_run_into(&self, batch: &Batch, units: usize, out: &mut [u8]) -> Opened {
        let (chunks, chunk_len) = (&batch.buffer[batch.start..], self.prefix.chunk_len());
        self.gather(batch.first, units, |i, index, at| {
            self.open(index, &chunks[i * chunk_len..][..chunk_len], &mut out[at..])
        })
    }

    /// Opens one chunk into the start of `out`.
    pub(super) fn open_one(&self, index: u64, chunk: &[u8], out: &mut [u8]) -> Opened {
        self.gather(index, 1, |_, index, _| self.open(index, chunk, out))
    }

    /// Opens a file's last chunk in place. One that is missing is empty, and so is bad.
    pub(super) fn open_last(&self, index: u64, chunk: &mut [u8]) -> Opened {
        self.gather(index, 1, |_, index, _| self.open_in_place(index, chunk))
    }

    /// Calls `open` for `units` chunks from `first` on, and stops at the first bad one. It gets the
    /// chunk's place in the run, its index in the file, and the length of the run's data so far.
    fn gather(
        &self,
        first: u64,
        units: usize,
        mut open: impl FnMut(usize, u64, usize) -> Option<Piece>,
    ) -> Opened {
        let mut opened = Opened::default();
        for (i, index) in (0..units).zip(first..) {
            let piece = open(i, index, opened.len).filter(|piece| {
                opened
                    .counts
                    .is_none_or(|(_, last)| follows(self.prefix, last, index, piece.count))
            });
            let Some(Piece { len, count }) = piece else {
                opened.bad = Some(index);
                break;
            };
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
