//! Opening each chunk by itself, and filling the holes between those that are authentic.

use std::io::{self, Read, Seek, Write};

use super::Salvaged;
use super::medium::Medium;
use crate::Result;
use crate::buffer::Buffer;
use crate::file::chunk::{Cipher, Piece};
use crate::keys::interrupt::Interrupt;

/// The most bytes that one search decrypts: enough for every length of a last chunk under 64 KiB.
const SEARCH_WORK: u64 = 2500 << 20;
/// How many zeros a chunk itself is taken to end with at most.
const OWN_ZEROS: usize = 8;

pub(super) struct Chunks {
    pub(super) cipher: Cipher,
    /// Whether the file is signed, its signer is destroyed, and the caller asked for none.
    pub(super) by_tag_alone: bool,
}

impl Chunks {
    /// Copies the data, and says in `salvaged` what is missing.
    pub(super) fn copy<R: Read + Seek>(
        &self,
        medium: &mut Medium<'_, R>,
        output: impl Write,
        salvaged: &mut Salvaged,
    ) -> Result<()> {
        let chunk_len = self.cipher.prefix.chunk_len();
        let [mut chunk, mut suspect, mut data] = [(); 3].map(|()| Buffer::default());
        for buffer in [&mut chunk, &mut suspect, &mut data] {
            buffer.try_grow(chunk_len)?;
        }
        salvaged.end_is_lost = true;
        let mut patchwork = Patchwork {
            piece_len: self.cipher.prefix.piece_len(),
            output,
            salvaged,
        };
        // The index and length of the chunk in `suspect`: the first bad one since the last good one.
        let mut first_bad = None;
        for index in 0.. {
            let len = medium.read_chunk(&mut chunk)?;
            let piece = self.open(index, &chunk[..len], &mut data);
            if patchwork.add(piece, &data, len < chunk_len)? {
                first_bad = None;
            } else if first_bad.is_none() {
                std::mem::swap(&mut chunk, &mut suspect);
                first_bad = Some((index, len));
            }
            if len < chunk_len {
                break;
            }
        }
        if let Some((index, len)) = first_bad.filter(|_| patchwork.salvaged.end_is_lost) {
            let piece = self.open_shorter(index, &suspect[..len], &mut data, medium.interrupt())?;
            patchwork.add(piece, &data, true)?;
        }
        Ok(())
    }

    fn open(&self, index: u64, chunk: &[u8], data: &mut [u8]) -> Option<Piece> {
        match self.by_tag_alone {
            true => self.cipher.open_by_tag(index, chunk, data),
            false => self.cipher.open(index, chunk, data),
        }
    }

    /// Looks for the last chunk at the start of `bytes`, as when a tape or a crash has added to the file.
    fn open_shorter(
        &self,
        index: u64,
        bytes: &[u8],
        data: &mut [u8],
        interrupt: &Interrupt,
    ) -> io::Result<Option<Piece>> {
        let before_zeros = bytes
            .iter()
            .rposition(|&byte| byte != 0)
            .map_or(0, |at| at + 1);
        let likely = before_zeros..bytes.len().min(before_zeros + OWN_ZEROS + 1);
        let trials = likely
            .chain((0..before_zeros).rev())
            .map(|len| (len, index, &bytes[..len]));
        let len = search(&self.cipher, trials, interrupt)?;
        Ok(len.and_then(|len| self.open(index, &bytes[..len], data)))
    }
}

/// Takes guesses, each with the index and the bytes that a chunk would then have. Returns the first under
/// which that has its tag, unless the work runs out. A tag is cheaper to try than a signature.
pub(super) fn search<'a>(
    cipher: &Cipher,
    trials: impl Iterator<Item = (usize, u64, &'a [u8])>,
    interrupt: &Interrupt,
) -> io::Result<Option<usize>> {
    let (mut work, mut data) = (0, Buffer::default());
    data.try_grow(cipher.prefix.chunk_len())?;
    for (guess, index, chunk) in trials {
        interrupt.check()?;
        work += chunk.len() as u64;
        if work > SEARCH_WORK {
            break;
        }
        if cipher.open_by_tag(index, chunk, &mut data).is_some() {
            return Ok(Some(guess));
        }
    }
    Ok(None)
}

/// The output so far.
struct Patchwork<'a, W> {
    piece_len: usize,
    output: W,
    salvaged: &'a mut Salvaged,
}

impl<W: Write> Patchwork<'_, W> {
    /// Takes what the next chunk gave, and returns whether that was anything.
    fn add(&mut self, piece: Option<Piece>, data: &[u8], is_last: bool) -> io::Result<bool> {
        let salvaged = &mut *self.salvaged;
        // The rules of padding: a count never falls, and stays put once the data has ended.
        let piece = piece.filter(|piece| match salvaged.end_is_lost {
            true => piece.count >= salvaged.written,
            false => piece.count == salvaged.written,
        });
        let Some(Piece { len, count }) = piece else {
            salvaged.is_damaged = true;
            return Ok(false);
        };
        let hole = salvaged.written..count - len as u64;
        if !hole.is_empty() {
            io::copy(
                &mut io::repeat(0).take(hole.end - hole.start),
                &mut self.output,
            )?;
            salvaged.lost.try_reserve(1)?;
            salvaged.lost.push(hole);
        }
        self.output.write_all(&data[..len])?;
        salvaged.written = count;
        salvaged.end_is_lost = !is_last && len == self.piece_len;
        Ok(true)
    }
}
