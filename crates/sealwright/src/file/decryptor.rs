//! Finding the slot that opens, and checking the header.

#[cfg(feature = "age")]
mod identities;
#[cfg(feature = "passphrase")]
mod passphrase;

use std::collections::BTreeMap;
use std::fmt;
use std::io::{Read, Seek, Write};

use super::chunk::Cipher;
use super::header::{Header, Prefix};
use super::input::Input;
use super::slot::{Binding, Body, FileKey};
use super::{Info, Reader, SeekableReader};
use crate::{Error, Key, KeyId, Keyring, Result};

/// What may open files. One decryptor can open any number of them.
///
/// It tries keys first, then identities, and the passphrase last.
#[derive(Clone, Default)]
#[must_use]
pub struct Decryptor {
    /// Keys from different sources may share an id.
    keys: BTreeMap<KeyId, Vec<Key>>,
    keyrings: Vec<Keyring>,
    #[cfg(feature = "age")]
    identities: Vec<crate::Identity>,
    #[cfg(feature = "passphrase")]
    passphrase: passphrase::Settings,
    context: Vec<u8>,
    pub(super) threads: usize,
}

/// The outcome of trying one slot: the file key, a reason to give if no other slot opens, or
/// `None` if the slot is for someone else.
type Attempt = Option<Result<FileKey>>;

impl Decryptor {
    /// A decryptor with no keys and an empty context.
    pub fn new() -> Self {
        Self::default()
    }

    /// Also tries `key`.
    pub fn key(mut self, key: &Key) -> Self {
        self.keys.entry(key.id()).or_default().push(key.clone());
        self
    }

    /// Also tries every key of `keyring`.
    pub fn keyring(mut self, keyring: &Keyring) -> Self {
        self.keyrings.push(keyring.clone());
        self
    }

    /// Sets the context that the file was made with.
    pub fn context(mut self, context: impl AsRef<[u8]>) -> Self {
        self.context = context.as_ref().to_vec();
        self
    }

    /// Sets the threads for whole-file work, as [`Encryptor::threads`](super::Encryptor::threads)
    /// does.
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = threads;
        self
    }

    /// Reads and checks the header of a file, armored or not, and returns a reader of its data.
    ///
    /// # Errors
    /// [`Error::NoKeyFits`], [`Error::WrongContext`] or another of [kind](Error::kind) `Rejected`
    /// if the input is no file that this decryptor opens, and [`Error::Io`].
    pub fn reader<R: Read>(&self, input: R) -> Result<Reader<R>> {
        let (header, input) = Input::open(input)?;
        let info = Info::new(&header, input.is_armored())?;
        Ok(Reader::new(
            self.unlock(&header)?.1,
            input,
            info,
            self.threads,
        ))
    }

    /// Reads and checks the header and the last chunk of the file that runs from the position of
    /// `input` to its end.
    ///
    /// # Errors
    /// Those of [`reader`](Self::reader), [`Error::Damaged`] if the file is cut, and
    /// [`Error::NotSeekable`], before any key is tried, if it is armored.
    pub fn seekable<R: Read + Seek>(&self, mut input: R) -> Result<SeekableReader<R>> {
        let base = input.stream_position()?;
        let (header, Input::Binary(input)) = Input::open(input)? else {
            return Err(Error::NotSeekable);
        };
        SeekableReader::new(
            self.unlock(&header)?.1,
            input,
            Info::new(&header, false)?,
            base,
        )
    }

    /// Decrypts a whole file into `output`, and returns the plaintext's length. To only verify a
    /// file, give [`std::io::sink`].
    ///
    /// # Errors
    /// Those of [`reader`](Self::reader) and [`Reader::copy_to`]. `output` has then received the
    /// authentic chunks before the fault.
    pub fn decrypt(&self, input: impl Read + Send, output: impl Write + Send) -> Result<u64> {
        self.reader(input)?.copy_to(output)
    }

    pub(super) fn binding(&self, prefix: Prefix) -> Binding<'_> {
        Binding {
            prefix,
            context: &self.context,
        }
    }

    /// Opens a slot and checks the header tag under its file key.
    pub(super) fn unlock(&self, header: &Header) -> Result<(FileKey, Cipher)> {
        let binding = self.binding(header.prefix);
        let bodies = header.bodies()?;
        let attempts = bodies
            .iter()
            .filter_map(|body| self.try_keys(binding, body));
        #[cfg(feature = "age")]
        let attempts =
            attempts.chain(std::iter::once_with(|| self.try_age(binding, &bodies)).flatten());
        #[cfg(feature = "passphrase")]
        let attempts = attempts.chain(
            bodies
                .iter()
                .filter_map(|body| self.passphrase.try_slot(binding, body)),
        );

        let mut reason = None;
        for attempt in attempts {
            match attempt {
                Ok(file_key) => {
                    let cipher = Cipher::new(binding, &file_key);
                    cipher.check_header(header)?;
                    return Ok((file_key, cipher));
                }
                Err(error) => reason = reason.or(Some(error)),
            }
        }
        Err(reason.unwrap_or_else(|| Error::NoKeyFits(bodies.iter().map(Body::describe).collect())))
    }

    fn try_keys(&self, binding: Binding<'_>, body: &Body<'_>) -> Attempt {
        let Body::Key { id, wrapped } = body else {
            return None;
        };
        let in_keyrings = self.keyrings.iter().filter_map(|keyring| keyring.get(*id));
        let alone = self.keys.get(id).into_iter().flatten();
        let mut keys = alone.chain(in_keyrings).peekable();
        keys.peek()?;
        Some(
            keys.find_map(|key| binding.unwrap(key, wrapped))
                .ok_or(Error::WrongContext),
        )
    }
}

impl fmt::Debug for Decryptor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let in_keyrings = self.keyrings.iter().flat_map(Keyring::keys);
        let keys: Vec<_> = self.keys.values().flatten().chain(in_keyrings).collect();
        f.debug_struct("Decryptor")
            .field("keys", &keys)
            .finish_non_exhaustive()
    }
}
