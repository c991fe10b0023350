//! Encrypting what is pushed, with no I/O.

use std::fmt;
use std::io::{self, Read, Write};

use super::Format;
#[cfg(feature = "age")]
use super::age::AgeSealer;
use super::chunk::Cipher;
use super::chunker::Chunker;
use super::sink::{Appending, Sink};
use crate::platform::Process;
use crate::{Error, Result};

/// Encrypts a file whose data is pushed to it, and does no I/O, so it fits any event loop.
/// [`Encryptor::sealer`](super::Encryptor::sealer) makes one, and a [`Writer`](super::Writer) is
/// one with a place to write to.
///
/// Each call appends the next part of the file to `out`, which the caller may empty in between.
/// After any error it refuses all further work, and so it does in a forked process.
///
/// ```
/// use sealwright::{Key, file::{Decryptor, Encryptor}};
///
/// let key = Key::generate()?;
/// let mut file = Vec::new();
/// let mut sealer = Encryptor::new().key(&key).sealer(&mut file)?;
/// sealer.push(b"piece by piece", &mut file)?;
/// sealer.finish(&mut file)?;
///
/// let mut data = Vec::new();
/// let mut opener = Decryptor::new().key(&key).opener();
/// for part in file.chunks(7) {
///     opener.push(part, &mut data)?;
/// }
/// opener.finish(&mut data)?;
/// assert_eq!(data, b"piece by piece");
/// # Ok::<(), sealwright::Error>(())
/// ```
#[must_use = "a file is complete only after `finish`"]
pub struct Sealer {
    payload: Payload,
    sink: Sink,
    process: Process,
    state: State,
}

// Nearly every file has the larger one.
#[allow(clippy::large_enum_variant)]
pub(super) enum Payload {
    Chunks(Chunker),
    #[cfg(feature = "age")]
    Age(AgeSealer),
}

impl From<Cipher> for Payload {
    fn from(cipher: Cipher) -> Self {
        Self::Chunks(Chunker::new(cipher))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    Open,
    /// The data has ended.
    Padding,
    Failed,
}

impl Sealer {
    /// Writes `header` to `out`.
    pub(super) fn start(
        payload: Payload,
        armored: bool,
        header: &[u8],
        out: &mut impl Write,
    ) -> Result<Self> {
        let format = match payload {
            Payload::Chunks(_) => Format::Sealwright,
            #[cfg(feature = "age")]
            Payload::Age(_) => Format::Age,
        };
        let sink = Sink::start(format, armored, header, out)?;
        Ok(Self {
            payload,
            sink,
            process: Process::current(),
            state: State::Open,
        })
    }

    /// Takes all of `data`, and appends the chunks that it completes.
    ///
    /// # Errors
    /// [`Error::Io`] if memory runs out or a call failed before. [`Error::Usage`] after
    /// [`pad_some`](Self::pad_some), and in a forked process.
    pub fn push(&mut self, mut data: &[u8], out: &mut Vec<u8>) -> Result<()> {
        loop {
            data = &data[self.write(data, &mut Appending(out))?..];
            if data.is_empty() {
                return Ok(());
            }
        }
    }

    /// Appends the rest of the file.
    ///
    /// # Errors
    /// Those of [`push`](Self::push).
    pub fn finish(self, out: &mut Vec<u8>) -> Result<()> {
        self.finish_into(&mut Appending(out))
    }

    /// Ends the data, and appends one chunk of what [`finish`](Self::finish) would, unless only the
    /// last is left. Returns whether it did.
    ///
    /// Padding can take 6% of a file. To keep `out` small, call this until it returns false.
    ///
    /// # Errors
    /// Those of [`push`](Self::push).
    pub fn pad_some(&mut self, out: &mut Vec<u8>) -> Result<bool> {
        self.pad_into(&mut Appending(out))
    }

    /// Takes some of `data`, and returns how much.
    pub(super) fn write(&mut self, data: &[u8], out: &mut impl Write) -> Result<usize> {
        self.expect(State::Open)?;
        match &mut self.payload {
            // This uses no nonce, so it is spared the check of the process.
            Payload::Chunks(chunker) if chunker.only_holds(data) => {
                // A caller who goes on after the error must not get a file with a piece missing.
                chunker
                    .hold(data)
                    .inspect_err(|_| self.state = State::Failed)?;
                Ok(data.len())
            }
            _ => self.attempt(|payload, sink| {
                let put = |bytes: &[u8]| sink.put(bytes, out);
                match payload {
                    Payload::Chunks(chunker) => chunker.write(data, put),
                    #[cfg(feature = "age")]
                    Payload::Age(age) => age.write(data, put),
                }
            }),
        }
    }

    /// Takes all of `input`, and returns its length.
    pub(super) fn copy_from(
        &mut self,
        mut input: impl Read + Send,
        threads: usize,
        out: &mut (impl Write + Send),
    ) -> Result<u64> {
        self.expect(State::Open)?;
        self.attempt(|payload, sink| {
            let put = |bytes: &[u8]| sink.put(bytes, out);
            match payload {
                Payload::Chunks(chunker) => chunker.copy_from(&mut input, threads, put),
                #[cfg(feature = "age")]
                Payload::Age(age) => age.copy_from(&mut input, put),
            }
        })
    }

    pub(super) fn flush(&mut self, out: &mut impl Write) -> Result<()> {
        self.attempt(|_, _| Ok(out.flush()?))
    }

    fn pad_into(&mut self, out: &mut impl Write) -> Result<bool> {
        let padded = self.attempt(|payload, sink| match payload {
            Payload::Chunks(chunker) if !chunker.is_at_last() => chunker
                .seal_tail(|bytes| sink.put(bytes, out))
                .map(|()| true),
            _ => Ok(false),
        })?;
        self.state = State::Padding;
        Ok(padded)
    }

    pub(super) fn finish_into(mut self, out: &mut impl Write) -> Result<()> {
        while self.pad_into(out)? {}
        self.attempt(|payload, sink| {
            let put = |bytes: &[u8]| sink.put(bytes, out);
            match payload {
                Payload::Chunks(chunker) => chunker.seal_tail(put)?,
                #[cfg(feature = "age")]
                Payload::Age(age) => age.finish(put)?,
            }
            Ok(sink.finish(out)?)
        })
    }

    fn expect(&self, state: State) -> Result<()> {
        match self.state {
            State::Failed => Err(io::Error::other("an earlier write to this file failed").into()),
            _ if self.state == state => Ok(()),
            _ => Err(Error::Usage(
                "the file's data has ended, and it takes no more",
            )),
        }
    }

    /// Runs a step that uses nonces. If it fails or panics, no later step runs.
    fn attempt<T>(&mut self, step: impl FnOnce(&mut Payload, &mut Sink) -> Result<T>) -> Result<T> {
        if !self.process.is_current() {
            return Err(Error::Usage("a writer cannot be used in a forked process"));
        }
        self.expect(self.state)?;
        let before = std::mem::replace(&mut self.state, State::Failed);
        let result = step(&mut self.payload, &mut self.sink)?;
        self.state = before;
        Ok(result)
    }
}

impl fmt::Debug for Sealer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sealer")
            .field("state", &self.state)
            .finish_non_exhaustive()
    }
}
