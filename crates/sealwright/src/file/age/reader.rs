//! Decrypting the chunks of an age file, in order or in any order.

use std::io::{self, BufRead, Read, Seek, SeekFrom};

use age::stream::StreamReader;

use super::{CHUNK_LEN, PIECE_LEN, damaged, mark, payload_len};
use crate::buffer::{Buffer, copy_some, read_at_least};
use crate::file::seekable::seek;
use crate::keys::age_header::{AgeHeader, AgeKey, Joined};
use crate::{Error, Result};

/// The age crate's reader would go on after an error, and reports damage as an I/O error.
pub(in crate::file) struct AgeReader<R> {
    stream: Box<StreamReader<Joined<Marking<R>>>>,
    header_len: u64,
    /// The length of the plaintext, if it is read in any order.
    pub(in crate::file) len: Option<u64>,
    pub(in crate::file) position: u64,
    piece: Buffer,
    /// The index and the length of the piece.
    cached: Option<(u64, usize)>,
    failure: Option<Error>,
    /// The chunk that was last found damaged, if the others can still be read.
    damaged: Option<u64>,
}

impl<R: Read> AgeReader<R> {
    /// `payload` is at the first chunk.
    pub(in crate::file) fn new(header: &AgeHeader, key: &AgeKey, payload: R) -> Result<Self> {
        Self::with(
            header,
            key,
            Marking {
                inner: payload,
                window: None,
            },
        )
    }

    fn with(header: &AgeHeader, key: &AgeKey, payload: Marking<R>) -> Result<Self> {
        let mut piece = Buffer::default();
        piece.try_grow(PIECE_LEN)?;
        let (stream, header_len) = (Box::new(header.open(key, payload)?), header.len() as u64);
        Ok(Self {
            stream,
            header_len,
            len: None,
            position: 0,
            piece,
            cached: None,
            failure: None,
            damaged: None,
        })
    }

    /// The plaintext from `offset` to the end of its chunk, which `load` puts in a buffer.
    fn data_at(
        &mut self,
        offset: u64,
        load: impl FnOnce(&mut StreamReader<Joined<Marking<R>>>, &mut [u8]) -> io::Result<usize>,
    ) -> Result<&[u8]> {
        if let Some(error) = &self.failure {
            return Err(error.again());
        }
        if self.len.is_some_and(|len| offset >= len) {
            return Ok(&[]);
        }
        let index = offset / PIECE_LEN as u64;
        if self.damaged == Some(index) {
            return Err(damaged(self.header_len, index, true));
        }
        let len = match self.cached.take() {
            Some((cached, len)) if cached == index => len,
            _ => {
                // Stays if the caller's reader panics.
                self.failure = Some(io::Error::other("an earlier read of this file failed").into());
                let loaded = load(&mut self.stream, &mut self.piece);
                self.judge(index, loaded)?
            }
        };
        self.cached = Some((index, len));
        Ok(&self.piece[(offset % PIECE_LEN as u64) as usize..len])
    }

    /// Makes a failure last. In a file that seeks, only damage does, and only for its chunk.
    fn judge(&mut self, index: u64, loaded: io::Result<usize>) -> Result<usize> {
        let expected = self
            .len
            .map(|len| (len - index * PIECE_LEN as u64).min(PIECE_LEN as u64));
        let result = match loaded.map_err(io::Error::downcast::<Error>) {
            Ok(len) if expected.is_none_or(|expected| expected == len as u64) => Ok(len),
            Err(Ok(ours)) => Err(ours),
            _ => Err(damaged(self.header_len, index, self.len.is_some())),
        };
        self.failure = match &result {
            Err(Error::Io(_)) if self.len.is_some() => None,
            Err(Error::Damaged { .. }) if self.len.is_some() => {
                self.damaged = Some(index);
                None
            }
            result => result.as_ref().err().map(Error::again),
        };
        result
    }
}

/// For a file that is read in order.
impl<R: Read> BufRead for AgeReader<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        Ok(self.data_at(self.position, |stream, piece| {
            read_at_least(stream, piece, PIECE_LEN)
        })?)
    }

    fn consume(&mut self, count: usize) {
        let end = self
            .cached
            .map_or(0, |(index, len)| index * PIECE_LEN as u64 + len as u64);
        self.position += end.saturating_sub(self.position).min(count as u64);
    }
}

impl<R: Read> Read for AgeReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = copy_some(self.fill_buf()?, buffer);
        self.consume(count);
        Ok(count)
    }
}

impl<R: Read + Seek> AgeReader<R> {
    /// Checks the last chunk of the file that runs from `base` to `end` in `input`.
    pub(in crate::file) fn seekable(
        header: &AgeHeader,
        key: &AgeKey,
        input: R,
        base: u64,
        end: u64,
    ) -> Result<Self> {
        let position = base.saturating_add(header.len() as u64);
        let window = Some(Window {
            position,
            limit: position,
            end,
        });
        let mut reader = Self::with(
            header,
            key,
            Marking {
                inner: input,
                window,
            },
        )?;
        let len = payload_len(reader.header_len, end.saturating_sub(base))?;
        reader.len = Some(len);
        if let Err(error) = reader.stream.seek(SeekFrom::End(0)) {
            reader.judge(len.saturating_sub(1) / PIECE_LEN as u64, Err(error))?;
        }
        Ok(reader)
    }

    /// The plaintext from `offset` to the end of its chunk.
    pub(in crate::file) fn at(&mut self, offset: u64) -> Result<&[u8]> {
        let start = offset - offset % PIECE_LEN as u64;
        let is_last = self
            .len
            .is_some_and(|len| len.saturating_sub(start) <= PIECE_LEN as u64);
        self.data_at(offset, |stream, piece| {
            stream.seek(SeekFrom::Start(start))?;
            let len = read_at_least(stream, piece, PIECE_LEN)?;
            // After a seek the age crate takes a chunk that is marked as the last anywhere. It shows
            // the mark by how it meets the end of the window.
            match stream.read(&mut [0]) {
                Ok(0) if is_last => Ok(len),
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof && !is_last => Ok(len),
                _ => Err(io::ErrorKind::InvalidData.into()),
            }
        })
    }
}

/// The payload, with its errors marked.
struct Marking<R> {
    inner: R,
    /// `None` if it is read in order.
    window: Option<Window>,
}

/// After a seek, exactly one chunk can be read. The age crate works out the plaintext's length from
/// the file's, but checks whatever it can read from the last chunk on. A file that grows, or storage
/// that lies, would otherwise get a false length accepted, or make the crate panic.
struct Window {
    position: u64,
    limit: u64,
    /// Where the file ended when it was opened.
    end: u64,
}

impl<R: Read> Read for Marking<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(window) = &mut self.window else {
            return self.inner.read(buffer).map_err(mark);
        };
        let len = buffer
            .len()
            .min(window.limit.saturating_sub(window.position) as usize);
        if len == 0 {
            return Ok(0);
        }
        let count = self.inner.read(&mut buffer[..len]).map_err(mark)?;
        if count == 0 {
            return Err(io::ErrorKind::InvalidData.into());
        }
        window.position += count as u64;
        Ok(count)
    }
}

impl<R: Seek> Seek for Marking<R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let window = self.window.as_mut().ok_or(io::ErrorKind::NotSeekable)?;
        let position = seek(&mut window.position, window.end, to)?;
        window.limit = window.end.min(position.saturating_add(CHUNK_LEN));
        self.inner.seek(SeekFrom::Start(position)).map_err(mark)?;
        Ok(position)
    }
}
