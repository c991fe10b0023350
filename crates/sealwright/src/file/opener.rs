//! Decrypting what is pushed, with no I/O.

use std::io::{self, Write};
use std::{fmt, mem};

use super::chunk::{Cipher, Sequence};
use super::decryptor::Unlocked;
use super::header::Header;
use super::input::{self, Form};
use super::pipeline::Cutter;
use super::sink::Appending;
use super::{Decryptor, Info, armor};
use crate::buffer::Buffer;
use crate::{Error, Result};

/// Decrypts a Sealwright file, armored or not, whose bytes are pushed to it. It does no I/O of its
/// own, but the call that completes the header runs the decryptor's prompts, plugins and outside
/// keys. [`Decryptor::opener`] makes one, and [`Sealer`](super::Sealer) has an example.
///
/// It appends only authentic data to `out`, but **the file is whole only if
/// [`finish`](Self::finish) succeeds**. After an error, every later call fails too.
#[must_use = "a file is whole only if `finish` succeeds"]
pub struct Opener {
    outside: Outside,
    inside: Inside,
    failure: Option<Error>,
}

enum Outside {
    /// The first bytes, until they tell the file's form.
    Unknown(Vec<u8>),
    Binary,
    Armored(Box<armor::Decoder>),
}

/// What takes the file's bytes once any armor is off.
enum Inside {
    Header(Box<Decryptor>, Vec<u8>),
    Chunks(Box<Chunks>),
}

struct Chunks {
    cipher: Cipher,
    info: Info,
    cutter: Cutter,
    sequence: Sequence,
    piece: Buffer,
}

impl Opener {
    pub(super) fn new(decryptor: Decryptor) -> Self {
        Self {
            outside: Outside::Unknown(Vec::new()),
            inside: Inside::Header(Box::new(decryptor), Vec::new()),
            failure: None,
        }
    }

    /// The file's header, once it has come and is authentic.
    pub fn info(&self) -> Option<&Info> {
        match &self.inside {
            Inside::Header(..) => None,
            Inside::Chunks(chunks) => Some(&chunks.info),
        }
    }

    /// Takes the next bytes of the file, and appends the data of the chunks that they complete.
    ///
    /// # Errors
    /// Those of [`Decryptor::decrypt`]. `out` has then received the authentic chunks before the fault.
    pub fn push(&mut self, bytes: &[u8], out: &mut Vec<u8>) -> Result<()> {
        self.check()?;
        // Stays if one of the caller's functions panics, for bytes are then lost.
        self.failure = Some(io::Error::other("an earlier part of this file failed").into());
        let result = self.feed(bytes, false, out);
        self.failure = result.as_ref().err().map(Error::again);
        result
    }

    /// Says that the file has ended, and appends the last of its data.
    ///
    /// # Errors
    /// Those of [`push`](Self::push), and [`Error::Damaged`] or [`Error::BadArmor`] if it was cut.
    pub fn finish(mut self, out: &mut Vec<u8>) -> Result<()> {
        self.check()?;
        self.feed(&[], true, out)?;
        match self.inside {
            Inside::Header(_, bytes) => Err(Error::Damaged {
                offset: bytes.len() as u64,
                skipped: false,
            }),
            Inside::Chunks(chunks) => chunks.finish(out),
        }
    }

    fn check(&self) -> Result<()> {
        self.failure
            .as_ref()
            .map_or(Ok(()), |error| Err(error.again()))
    }

    fn feed(&mut self, bytes: &[u8], ended: bool, out: &mut Vec<u8>) -> Result<()> {
        match &mut self.outside {
            Outside::Unknown(start) => {
                let (more, rest) =
                    bytes.split_at(bytes.len().min(input::MAX_START_LEN - start.len()));
                start.extend(more);
                let Some(form) = input::sniff(start, ended)? else {
                    return Ok(());
                };
                let start = mem::take(start);
                self.outside = match form {
                    Form::Binary => Outside::Binary,
                    Form::Armored => Outside::Armored(Box::new(armor::Decoder::new())),
                    Form::Age | Form::ArmoredAge => return Err(input::IS_AGE),
                };
                self.feed(&start, false, out)?;
                self.feed(rest, ended, out)
            }
            Outside::Binary => self.inside.feed(bytes, false, out),
            Outside::Armored(decoder) => {
                for part in bytes.chunks(armor::READ_LEN) {
                    self.inside.feed(decoder.push(part, false)?, true, out)?;
                }
                match ended {
                    true => self.inside.feed(decoder.push(&[], true)?, true, out),
                    false => Ok(()),
                }
            }
        }
    }
}

impl Inside {
    fn feed(&mut self, mut bytes: &[u8], armored: bool, out: &mut Vec<u8>) -> Result<()> {
        loop {
            let (decryptor, start) = match self {
                Self::Chunks(chunks) => return chunks.feed(bytes, out),
                Self::Header(decryptor, start) => (decryptor, start),
            };
            let missing = Header::needed_len(start)? - start.len();
            if missing == 0 {
                let header = Header::read(&start[..])?;
                let Unlocked { cipher, info, .. } = decryptor.unlock(&header, armored)?;
                let chunk_len = cipher.prefix.chunk_len();
                let (cutter, sequence) = (
                    Cutter::new(chunk_len, chunk_len),
                    Sequence::new(info.layout),
                );
                *self = Self::Chunks(Box::new(Chunks {
                    cipher,
                    info,
                    cutter,
                    sequence,
                    piece: Buffer::default(),
                }));
            } else if bytes.is_empty() {
                return Ok(());
            } else {
                let more;
                (more, bytes) = bytes.split_at(missing.min(bytes.len()));
                Appending(start).write_all(more)?;
            }
        }
    }
}

impl Chunks {
    fn feed(&mut self, mut bytes: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let chunk_len = self.cipher.prefix.chunk_len();
        // A full chunk is never the last, so it can be opened at once.
        while self.cutter.held + bytes.len() >= chunk_len {
            self.piece.try_grow(chunk_len)?;
            let (index, chunk) = self.cutter.take(&mut bytes)?;
            let opened = self.cipher.open_one(index, chunk, &mut self.piece);
            let (len, intact) = self.sequence.accept(index, &opened);
            Appending(out).write_all(&self.piece[..len])?;
            intact?;
        }
        Ok(self.cutter.hold(bytes)?)
    }

    fn finish(mut self, out: &mut Vec<u8>) -> Result<()> {
        let (index, chunk) = (
            self.cutter.next,
            &mut self.cutter.partial[..self.cutter.held],
        );
        let (len, intact) = self
            .sequence
            .accept(index, &self.cipher.open_last(index, chunk));
        Appending(out).write_all(&chunk[..len])?;
        intact
    }
}

impl fmt::Debug for Opener {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Opener")
            .field("info", &self.info())
            .finish_non_exhaustive()
    }
}
