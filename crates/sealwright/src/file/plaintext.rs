//! Reading a file of either format, in any order if its source allows.

use std::fmt;
use std::io::{self, BufRead, Read, Seek, SeekFrom, Write};
use std::ops::Range;

#[cfg(feature = "age")]
use super::age::{AgeInput, AgeReader};
use super::decryptor::Unlocked;
use super::input::{Detected, Input};
use super::{Decryptor, Info, Reader, SeekableReader};
#[cfg(feature = "age")]
use crate::buffer::copy_some;
use crate::{Error, Result};

/// The data of a Sealwright file or an age file. [`Decryptor::open`] makes one.
///
/// If it has a [`length`](Self::length), it behaves as a [`SeekableReader`]. If not, it behaves as
/// a [`Reader`], and seeking fails with [`Error::NotSeekable`].
pub struct Plaintext<R>(Source<R>);

enum Source<R> {
    Stream(Box<Reader<R>>),
    Seekable(Box<SeekableReader<R>>),
    #[cfg(feature = "age")]
    AgeStream(AgeReader<AgeInput<R>>),
    #[cfg(feature = "age")]
    AgeSeekable(AgeReader<R>),
}

/// The result of a seek, or `None` if its error only says that the source has no such thing.
pub(super) fn if_seekable(position: io::Result<u64>) -> io::Result<Option<u64>> {
    use io::ErrorKind::{InvalidInput, NotSeekable, Unsupported};
    match position {
        Err(error) if matches!(error.kind(), NotSeekable | Unsupported | InvalidInput) => Ok(None),
        // `ERROR_INVALID_FUNCTION`
        Err(error) if cfg!(windows) && error.raw_os_error() == Some(1) => Ok(None),
        position => position.map(Some),
    }
}

/// Where the file starts and ends in `input`, if that can seek. If not, it has not moved.
pub(super) fn extent(input: &mut impl Seek, base: Option<u64>) -> io::Result<Option<(u64, u64)>> {
    match base {
        Some(base) => Ok(if_seekable(input.seek(SeekFrom::End(0)))?.map(|end| (base, end))),
        None => Ok(None),
    }
}

/// On Windows a seek on a pipe can succeed. The pipe then shows by not having moved past the header.
fn extent_after_header(input: &mut impl Seek, base: Option<u64>) -> io::Result<Option<(u64, u64)>> {
    if cfg!(windows) && base.is_some() && if_seekable(input.stream_position())? == base {
        return Ok(None);
    }
    extent(input, base)
}

impl Decryptor {
    /// Opens the Sealwright file or age file that runs from the position of `input` to its end.
    ///
    /// The result seeks if it can. An armored file is read in order, and so is one whose source
    /// fails to seek with an error of kind `NotSeekable`, `Unsupported` or `InvalidInput`.
    ///
    /// ```
    /// use std::io::Cursor;
    /// use sealwright::{Key, file::{Decryptor, Encryptor}};
    ///
    /// let key = Key::generate()?;
    /// for armored in [false, true] {
    ///     let (mut file, mut word) = (Vec::new(), Vec::new());
    ///     Encryptor::new().key(&key).armor(armored).encrypt(&b"hello, world"[..], &mut file)?;
    ///     Decryptor::new().key(&key).open(Cursor::new(file))?.copy_range(7..12, &mut word)?;
    ///     assert_eq!(word, b"world");
    /// }
    /// # Ok::<(), sealwright::Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`decrypt`](Self::decrypt) that a header causes, and [`Error::Damaged`] if the
    /// source seeks and the file is cut.
    pub fn open<R: Read + Seek>(&self, mut input: R) -> Result<Plaintext<R>> {
        let base = if_seekable(input.stream_position())?;
        let detected = Detected::new(input)?;
        #[cfg(feature = "age")]
        if detected.is_age() {
            return self.open_age(detected, base).map(Plaintext);
        }
        let (header, mut input) = detected.ours()?;
        let Unlocked { cipher, info, .. } = self.unlock(&header, input.is_armored())?;
        let extent = match &mut input {
            Input::Binary(inner) => extent_after_header(inner, base)?,
            Input::Armored(_) => None,
        };
        Ok(Plaintext(match (input, extent) {
            (Input::Binary(inner), Some((base, end))) => Source::Seekable(Box::new(
                SeekableReader::new(cipher, inner, info, base, end)?,
            )),
            (input, _) => Source::Stream(Box::new(Reader::new(cipher, input, info, self.threads))),
        }))
    }

    #[cfg(feature = "age")]
    fn open_age<R: Read + Seek>(
        &self,
        detected: Detected<R>,
        base: Option<u64>,
    ) -> Result<Source<R>> {
        self.check_for_age()?;
        let (header, mut input) = AgeInput::open(detected)?;
        let key = self.unlock_age(&header)?;
        let extent = match &mut input {
            AgeInput::Binary(buffered) => {
                extent_after_header(buffered.get_mut().get_mut().1, base)?
            }
            AgeInput::Armored(_) => None,
        };
        Ok(match (input, extent) {
            (AgeInput::Binary(buffered), Some((base, end))) => {
                let (_, inner) = buffered.into_inner().into_inner();
                Source::AgeSeekable(AgeReader::seekable(&header, &key, inner, base, end)?)
            }
            (input, _) => Source::AgeStream(AgeReader::new(&header, &key, input)?),
        })
    }
}

impl<R: Read + Seek> Plaintext<R> {
    /// The header of a Sealwright file, which is authentic. An age file has none.
    pub fn info(&self) -> Option<&Info> {
        match &self.0 {
            Source::Stream(reader) => Some(reader.info()),
            Source::Seekable(reader) => Some(reader.info()),
            #[cfg(feature = "age")]
            _ => None,
        }
    }

    /// The length of the data, which is authentic. `None` if the file is read in order only.
    pub fn length(&self) -> Option<u64> {
        match &self.0 {
            Source::Stream(_) => None,
            Source::Seekable(reader) => Some(reader.len()),
            #[cfg(feature = "age")]
            Source::AgeStream(_) => None,
            #[cfg(feature = "age")]
            Source::AgeSeekable(reader) => reader.len,
        }
    }

    /// As [`SeekableReader::read_at`].
    ///
    /// # Errors
    /// Those of that, and [`Error::NotSeekable`] if the file is read in order only.
    pub fn read_at(&mut self, buffer: &mut [u8], offset: u64) -> Result<usize> {
        match &mut self.0 {
            Source::Seekable(reader) => reader.read_at(buffer, offset),
            #[cfg(feature = "age")]
            Source::AgeSeekable(reader) => {
                let mut filled = 0;
                while filled < buffer.len() {
                    match reader
                        .at(offset + filled as u64)
                        .inspect_err(|_| buffer.fill(0))?
                    {
                        [] => break,
                        data => filled += copy_some(data, &mut buffer[filled..]),
                    }
                }
                Ok(filled)
            }
            _ => Err(Error::NotSeekable),
        }
    }

    /// Decrypts the rest of the file into `output`, flushes it, and returns the number of bytes.
    ///
    /// # Errors
    /// Those of [`Reader::copy_to`].
    pub fn copy_to(&mut self, output: impl Write + Send) -> Result<u64>
    where
        R: Send,
    {
        match &mut self.0 {
            Source::Stream(reader) => reader.copy_to(output),
            _ => pour(self, output),
        }
    }

    /// Decrypts the data in `range` into `output`, flushes it, and returns the number of bytes.
    ///
    /// For a file that is read in order, the range counts from where it stands, and the file is
    /// then read to its end, since nothing else shows that it was not cut.
    ///
    /// # Errors
    /// Those of [`Reader::copy_to`].
    pub fn copy_range(&mut self, range: Range<u64>, output: impl Write + Send) -> Result<u64>
    where
        R: Send,
    {
        let len = range.end.saturating_sub(range.start);
        if self.length().is_some() {
            self.seek(SeekFrom::Start(range.start))?;
            return pour(self.take(len), output);
        }
        pour(self.take(range.start), io::sink())?;
        let copied = pour(self.take(len), output)?;
        self.copy_to(io::sink())?;
        Ok(copied)
    }
}

/// Like `io::copy`, but straight from the reader's own buffer, which is large and gets wiped.
pub(super) fn pour(mut reader: impl BufRead, mut output: impl Write) -> Result<u64> {
    let mut total = 0;
    while let data @ [_, ..] = reader.fill_buf()? {
        output.write_all(data)?;
        let len = data.len();
        reader.consume(len);
        total += len as u64;
    }
    output.flush()?;
    Ok(total)
}

impl<R: Read + Seek> Read for Plaintext<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match &mut self.0 {
            Source::Stream(reader) => reader.read(buffer),
            Source::Seekable(reader) => reader.read(buffer),
            #[cfg(feature = "age")]
            _ => {
                let count = copy_some(self.fill_buf()?, buffer);
                self.consume(count);
                Ok(count)
            }
        }
    }
}

impl<R: Read + Seek> BufRead for Plaintext<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        match &mut self.0 {
            Source::Stream(reader) => reader.fill_buf(),
            Source::Seekable(reader) => reader.fill_buf(),
            #[cfg(feature = "age")]
            Source::AgeStream(reader) => reader.fill_buf(),
            #[cfg(feature = "age")]
            Source::AgeSeekable(reader) => Ok(reader.at(reader.position)?),
        }
    }

    fn consume(&mut self, count: usize) {
        match &mut self.0 {
            Source::Stream(reader) => reader.consume(count),
            Source::Seekable(reader) => reader.consume(count),
            #[cfg(feature = "age")]
            Source::AgeStream(reader) => reader.consume(count),
            #[cfg(feature = "age")]
            Source::AgeSeekable(reader) => {
                reader.position = reader.position.saturating_add(count as u64)
            }
        }
    }
}

impl<R> Seek for Plaintext<R> {
    /// Moves the position and reads nothing. Past the end, reads give no bytes.
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        match &mut self.0 {
            Source::Seekable(reader) => reader.seek(to),
            #[cfg(feature = "age")]
            Source::AgeSeekable(AgeReader {
                position,
                len: Some(len),
                ..
            }) => super::seekable::seek(position, *len, to),
            _ => Err(Error::NotSeekable.into()),
        }
    }
}

impl<R> fmt::Debug for Plaintext<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plaintext").finish_non_exhaustive()
    }
}
