//! Decrypting any part of a file.

use std::fmt;
use std::io::{self, BufRead, Read, Seek, SeekFrom};

use super::Info;
use super::chunk::{Cipher, Piece};
use crate::buffer::{Buffer, copy_some, read_at_least};
use crate::{Error, Result};

/// Reads a file's plaintext in any order. [`Decryptor::seekable`](super::Decryptor::seekable)
/// makes one.
///
/// It reads the header and the last chunk first, so the length is authentic and the file is not
/// cut. After that it reads only the chunks it is asked for; damage elsewhere goes unnoticed. Once
/// a chunk is found damaged, every later read of it fails, and a seek to another chunk gets past it.
/// A read that failed in the inner reader may be tried again.
///
/// ```
/// use std::io::Cursor;
/// use sealwright::{Key, file::{Decryptor, Encryptor}};
///
/// let key = Key::generate()?;
/// let mut file = Vec::new();
/// Encryptor::new().key(&key).encrypt(&b"hello, world"[..], &mut file)?;
///
/// let mut reader = Decryptor::new().key(&key).seekable(Cursor::new(file))?;
/// let mut word = [0; 5];
/// assert_eq!(reader.read_at(&mut word, 7)?, 5);
/// assert_eq!((reader.len(), &word), (12, b"world"));
/// # Ok::<(), sealwright::Error>(())
/// ```
pub struct SeekableReader<R> {
    cipher: Cipher,
    input: R,
    info: Info,
    /// Where the file starts in `input`.
    base: u64,
    /// The index and stored length of the last chunk.
    last: (u64, usize),
    len: u64,
    position: u64,
    buffer: Buffer,
    /// The chunk whose data is in `buffer`.
    cached: Option<(u64, Piece)>,
    /// The chunk that was last found damaged.
    damaged: Option<u64>,
}

impl<R: Read + Seek> SeekableReader<R> {
    /// The file runs from `base` to `end` in `input`.
    pub(super) fn new(cipher: Cipher, input: R, info: Info, base: u64, end: u64) -> Result<Self> {
        let last = info.last_chunk(end.saturating_sub(base))?;
        let (buffer, cached, damaged) = (Buffer::default(), None, None);
        let mut reader = Self {
            cipher,
            input,
            info,
            base,
            last,
            len: 0,
            position: 0,
            buffer,
            cached,
            damaged,
        };
        reader.len = reader.load(last.0)?.count;
        Ok(reader)
    }

    /// The file's header, which is authentic.
    pub fn info(&self) -> &Info {
        &self.info
    }

    /// The length of the plaintext, without any padding.
    pub fn len(&self) -> u64 {
        self.len
    }

    /// Whether the plaintext is empty.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Fills `buffer` from `offset` without moving the position, and returns the number of bytes,
    /// which is less than asked only at the end.
    ///
    /// # Errors
    /// [`Error::Damaged`] and [`Error::Io`]. `buffer` is then zeroed.
    pub fn read_at(&mut self, buffer: &mut [u8], offset: u64) -> Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() {
            match self.read_some(&mut buffer[filled..], offset + filled as u64) {
                Ok(0) => break,
                Ok(count) => filled += count,
                Err(error) => {
                    buffer.fill(0);
                    return Err(error);
                }
            }
        }
        Ok(filled)
    }

    /// Reads from `offset` to the end of its chunk at most. A full chunk that is wanted whole is
    /// opened straight into `out`.
    fn read_some(&mut self, out: &mut [u8], offset: u64) -> Result<usize> {
        let prefix = self.cipher.prefix;
        let index = offset >> prefix.chunk_bits;
        let whole = offset == prefix.piece_start(index) && index < self.last.0;
        let known =
            self.damaged == Some(index) || self.cached.is_some_and(|(cached, _)| cached == index);
        if !whole || known || !self.cipher.opens_into(out) {
            return Ok(copy_some(self.data_at(offset)?, out));
        }
        let len = self.fetch(index)?;
        let piece = self.cipher.open(index, &self.buffer[..len], out);
        Ok(piece.ok_or_else(|| self.fail(index))?.len)
    }

    /// The plaintext from `offset` to the end of its chunk.
    fn data_at(&mut self, offset: u64) -> Result<&[u8]> {
        let layout = self.info.layout;
        if offset >= self.len {
            return Ok(&[]);
        }
        let index = offset >> layout.prefix.chunk_bits;
        if self.damaged == Some(index) {
            return Err(layout.damaged_after_skip(index));
        }
        let piece = self.load(index)?;
        if piece.count != self.len.min(layout.prefix.piece_start(index + 1)) {
            return Err(self.fail(index));
        }
        Ok(&self.buffer[(offset - layout.prefix.piece_start(index)) as usize..piece.len])
    }

    fn load(&mut self, index: u64) -> Result<Piece> {
        if let Some((cached, piece)) = self.cached
            && cached == index
        {
            return Ok(piece);
        }
        let len = self.fetch(index)?;
        let piece = self.cipher.open_in_place(index, &mut self.buffer[..len]);
        self.cached = piece.map(|piece| (index, piece));
        piece.ok_or_else(|| self.fail(index))
    }

    /// Reads chunk `index` into the buffer, and returns its length.
    fn fetch(&mut self, index: u64) -> Result<usize> {
        self.cached = None;
        let layout = self.info.layout;
        let len = if index == self.last.0 {
            self.last.1
        } else {
            layout.prefix.chunk_len()
        };
        self.buffer.try_grow(len)?;
        let chunk = &mut self.buffer[..len];
        self.input
            .seek(SeekFrom::Start(self.base + layout.chunk_start(index)))?;
        if read_at_least(&mut self.input, chunk, len)? < len {
            return Err(self.fail(index));
        }
        Ok(len)
    }

    fn fail(&mut self, index: u64) -> Error {
        (self.buffer, self.cached) = (Buffer::default(), None);
        self.damaged = Some(index);
        self.info.layout.damaged_after_skip(index)
    }
}

impl<R: Read + Seek> Read for SeekableReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if buffer.is_empty() {
            return Ok(0);
        }
        let count = self.read_some(buffer, self.position)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl<R: Read + Seek> BufRead for SeekableReader<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        Ok(self.data_at(self.position)?)
    }

    fn consume(&mut self, count: usize) {
        self.position = self.position.saturating_add(count as u64);
    }
}

impl<R> Seek for SeekableReader<R> {
    /// Moves the position and reads nothing. Past the end, reads give no bytes.
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        seek(&mut self.position, self.len, to)
    }
}

/// Moves `position` in something that ends at `len`.
pub(super) fn seek(position: &mut u64, len: u64, to: SeekFrom) -> io::Result<u64> {
    let moved = match to {
        SeekFrom::Start(offset) => Some(offset),
        SeekFrom::End(offset) => len.checked_add_signed(offset),
        SeekFrom::Current(offset) => position.checked_add_signed(offset),
    };
    *position = moved.ok_or(Error::Usage("the position is out of range"))?;
    Ok(*position)
}

impl<R> fmt::Debug for SeekableReader<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SeekableReader")
            .field("len", &self.len)
            .field("position", &self.position)
            .finish_non_exhaustive()
    }
}
