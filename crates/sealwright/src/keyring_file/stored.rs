//! A keyring's contents, plain or locked, and the calls of [`Keyring`] that read and write them.

use std::io::{Read, Write};
use std::path::Path;

use zeroize::Zeroizing;

use super::KeyringFile;
use crate::file::{Decryptor, Locked};
use crate::keys::classify::{Kind, classify};
use crate::output::Output;
use crate::{Error, Keyring, Lock, Result, text};

/// Room for the largest header and text, in armor and UTF-16.
const MAX_LOCKED_LEN: usize = 8 << 20;

pub(super) enum Stored {
    Plain(Text),
    Locked(Locked),
}

/// A keyring's text in the clear, and its keys.
pub(super) struct Text {
    pub(super) bytes: Zeroizing<Vec<u8>>,
    pub(super) keyring: Keyring,
}

impl Text {
    pub(super) fn parse(bytes: Zeroizing<Vec<u8>>) -> Result<Self> {
        Ok(Self {
            keyring: Keyring::parse_plain(&bytes)?,
            bytes,
        })
    }

    /// The text in `locked`, or `None` if that has another lock.
    pub(super) fn open(locked: &Locked, lock: &Lock) -> Result<Option<Self>> {
        match lock.open(locked)? {
            Some(bytes) if is_armored(&bytes) => Err(Error::bad_key(
                "the locked keyring holds another locked one",
            )),
            bytes => bytes.map(Self::parse).transpose(),
        }
    }
}

fn is_armored(contents: &[u8]) -> bool {
    let start = text::decode(&contents[..contents.len().min(4096)], false);
    start.is_ok_and(|start| classify(&start) == Kind::Armored)
}

/// The lock of `contents`, if it has one.
fn parse_lock(contents: &[u8]) -> Result<Option<Locked>> {
    if contents.starts_with(&crate::file::MAGIC) {
        return Err(Error::bad_key(
            "not a text file of keys, but an encrypted file; a locked keyring is armored",
        ));
    }
    if !is_armored(contents) {
        return Ok(None);
    }
    if contents.len() > MAX_LOCKED_LEN {
        return Err(Error::bad_key(
            "larger than the 8 MiB that a locked keyring may have",
        ));
    }
    Locked::parse(contents)
        .map(Some)
        .map_err(|error| match error {
            Error::BadArmor(_) => {
                Error::bad_key("the armor of the locked keyring is damaged or cut")
            }
            Error::NewerVersion(_) => {
                Error::bad_key("the locked keyring needs a newer version of Sealwright")
            }
            Error::BadKey { .. } | Error::Io(_) => error,
            _ => Error::bad_key("the header of the locked keyring is damaged"),
        })
}

impl Stored {
    pub(super) fn read(input: impl Read) -> Result<Self> {
        let is_too_long = |bytes: &[u8]| bytes.len() > text::MAX_FILE_LEN && !is_armored(bytes);
        let contents = text::read_until(input, MAX_LOCKED_LEN, is_too_long)?;
        Ok(match parse_lock(&contents)? {
            Some(locked) => Self::Locked(locked),
            None => Self::Plain(Text::parse(contents)?),
        })
    }
}

/// Refuses to write a keyring that could not be read again.
pub(super) fn check_room(len: usize) -> Result<()> {
    if len > text::MAX_FILE_LEN {
        return Err(Error::bad_key(
            "the keyring would grow past 1 MiB; remove retired keys",
        ));
    }
    Ok(())
}

impl Keyring {
    /// Reads the contents of a keyring file: at most 1 MiB of UTF-8, or UTF-16 with a byte order
    /// mark.
    ///
    /// # Errors
    /// [`Error::BadKey`], which names the line at fault and never quotes it, and
    /// [`Error::LockedKeyring`].
    pub fn parse(contents: impl AsRef<[u8]>) -> Result<Self> {
        match parse_lock(contents.as_ref())? {
            Some(locked) => Err(Error::LockedKeyring(locked.slots)),
            None => Self::parse_plain(contents.as_ref()),
        }
    }

    /// Reads a keyring file.
    ///
    /// # Errors
    /// [`Error::Io`] if it cannot be read, and those of [`parse`](Self::parse).
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        KeyringFile::open(path)?.keyring().cloned()
    }

    /// Reads the contents of a locked keyring file.
    ///
    /// # Errors
    /// Those of [`KeyringFile::read`] and [`KeyringFile::unlock`], which refuses a plain keyring.
    pub fn parse_locked(contents: impl AsRef<[u8]>, with: &Decryptor) -> Result<Self> {
        KeyringFile::read(contents.as_ref())?.unlocked(with)
    }

    /// Reads a locked keyring file.
    ///
    /// # Errors
    /// Those of [`KeyringFile::open`] and [`KeyringFile::unlock`], which refuses a plain keyring.
    pub fn load_locked(path: impl AsRef<Path>, with: &Decryptor) -> Result<Self> {
        KeyringFile::open(path)?.unlocked(with)
    }

    /// The contents of a locked keyring file with these keys.
    ///
    /// # Errors
    /// [`Error::BadKey`] if their text would take 1 MiB.
    pub fn to_locked_text(&self, lock: Lock) -> Result<String> {
        lock.seal(self.to_text().as_bytes())
    }

    /// Writes a new keyring file that only its owner can read. It never overwrites a file.
    ///
    /// # Errors
    /// [`Error::OutputExists`], [`Error::Io`], and [`Error::BadKey`] if the text would pass 1 MiB.
    pub fn save_new(&self, path: impl AsRef<Path>) -> Result<()> {
        let text = self.to_text();
        check_room(text.len())?;
        self.save(path.as_ref(), text.as_bytes())
    }

    /// Like [`save_new`](Self::save_new), but no key reaches the disk in the clear.
    ///
    /// # Errors
    /// Those of [`save_new`](Self::save_new).
    pub fn save_locked(&self, path: impl AsRef<Path>, lock: Lock) -> Result<()> {
        self.save(path.as_ref(), self.to_locked_text(lock)?.as_bytes())
    }

    fn save(&self, path: &Path, contents: &[u8]) -> Result<()> {
        let mut output = Output::create(path)?;
        output.write_all(contents)?;
        let committed = output.commit();
        if committed
            .as_ref()
            .err()
            .is_none_or(Error::output_was_committed)
        {
            self.stored_at(path);
        }
        committed
    }

    /// Adds a new primary key to a plain keyring file, and returns the keyring that the file now
    /// holds. It is [`KeyringFile::rotate`] in one call.
    ///
    /// # Errors
    /// Those of that, and [`Error::LockedKeyring`].
    pub fn rotate_file(path: impl AsRef<Path>) -> Result<Self> {
        let mut file = KeyringFile::unread(Some(path.as_ref()))?;
        file.rotate()?;
        file.keyring().cloned()
    }
}
