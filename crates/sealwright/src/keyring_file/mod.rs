//! A keyring's file, plain or locked, and the changes of a key's life.

mod lines;
mod stored;

use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, Read, Write};
use std::path::{self, Path, PathBuf};

use serde_json::{Value, json};

use self::lines::Lines;
use self::stored::{Stored, Text, check_room};
use crate::file::{Decryptor, Locked, Slot};
use crate::output::{self, Output};
use crate::{Error, KeyId, Keyring, Lock, Result};

/// A keyring's file, plain or locked.
///
/// Each change reads the file anew and replaces it in one step that survives a crash. It keeps the
/// comments, the encoding, the permissions and the lock, and asks nobody for anything. Changes of one
/// file wait for each other, and one that meets another program's write fails, so no key is lost.
///
/// Where several hosts share a keyring, give each step to all of them before you take the next:
///
/// ```
/// use sealwright::{Keyring, KeyringFile};
///
/// # let directory = tempfile::tempdir()?;
/// # let path = directory.path().join("app.keys");
/// # Keyring::generate()?.save_new(&path)?;
/// let mut file = KeyringFile::open(&path)?;
/// let old = file.keyring()?.primary().id();
/// let new = file.add()?; // Every host can read under it.
/// file.promote(new)?; // Every host writes under it.
/// file.retire(old)?; // Only when nothing is left under the old one.
/// assert_eq!(Keyring::load(&path)?.keys().len(), 1);
/// # Ok::<(), sealwright::Error>(())
/// ```
pub struct KeyringFile {
    path: Option<PathBuf>,
    /// The files of what was given to unlock it. Without them its keys may be lost too.
    unlockers: Vec<PathBuf>,
    /// Until it is unlocked.
    locked: Option<Locked>,
    /// Once it is.
    lock: Option<Lock>,
    text: Option<Text>,
    dates: BTreeMap<KeyId, String>,
}

/// The lock that a change leaves.
enum Relock {
    Keep,
    To(Option<Lock>),
}

impl KeyringFile {
    /// Reads the file at `path`. A locked one stays so until [`unlock`](Self::unlock).
    ///
    /// # Errors
    /// [`Error::Io`], and [`Error::BadKey`] if it is no keyring of either kind.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let file = output::open_to_read(path.as_ref())?;
        Self::unread(Some(path.as_ref()))?.fill(file)
    }

    /// Reads a keyring's contents from elsewhere. It has no path, and so cannot be changed.
    ///
    /// # Errors
    /// Those of [`open`](Self::open).
    pub fn read(input: impl Read) -> Result<Self> {
        Self::unread(None)?.fill(input)
    }

    fn unread(path: Option<&Path>) -> Result<Self> {
        let path = path.map(path::absolute).transpose()?;
        Ok(Self {
            path,
            unlockers: Vec::new(),
            locked: None,
            lock: None,
            text: None,
            dates: BTreeMap::new(),
        })
    }

    fn fill(mut self, input: impl Read) -> Result<Self> {
        match Stored::read(input)? {
            Stored::Plain(text) => self.set_text(lines::dates(&text.bytes)?, text),
            Stored::Locked(locked) => self.locked = Some(locked),
        }
        Ok(self)
    }

    fn set_text(&mut self, dates: BTreeMap<KeyId, String>, text: Text) {
        for path in self.path.iter().chain(&self.unlockers) {
            text.keyring.stored_at(path);
        }
        (self.dates, self.text) = (dates, Some(text));
    }

    /// Whether the file has a lock, opened or not.
    pub fn is_locked(&self) -> bool {
        self.locked.is_some() || self.lock.is_some()
    }

    /// The ways to open its lock. A plain file has none.
    pub fn slots(&self) -> &[Slot] {
        let locked = self.locked.as_ref().map(|locked| &locked.slots[..]);
        locked
            .or(self.lock.as_ref().map(Lock::slots))
            .unwrap_or_default()
    }

    /// Opens the lock, in memory. The context of `with` does not count.
    ///
    /// # Errors
    /// Those of [`Decryptor::decrypt`]. [`Error::BadKey`] if what is inside is no keyring, and if the
    /// file has no lock: whoever can write it could have put keys of their own there.
    pub fn unlock(&mut self, with: &Decryptor) -> Result<()> {
        if !self.is_locked() {
            return Err(Error::bad_key(
                "the keyring is not locked, yet something was given to unlock it; if it should be, someone has replaced it",
            ));
        }
        if let Some(locked) = &self.locked {
            let lock = locked.unlock(with)?;
            let text = Text::open(locked, &lock)?.ok_or_else(relocked)?;
            self.unlockers = with.output_options().protected;
            self.set_text(lines::dates(&text.bytes)?, text);
            (self.locked, self.lock) = (None, Some(lock));
        }
        Ok(())
    }

    fn unlocked(mut self, with: &Decryptor) -> Result<Keyring> {
        self.unlock(with)?;
        self.keyring().cloned()
    }

    fn text(&self) -> Result<&Text> {
        self.text
            .as_ref()
            .ok_or_else(|| Error::LockedKeyring(self.slots().to_vec()))
    }

    /// The keys that the file held when it was last read or changed.
    ///
    /// # Errors
    /// [`Error::LockedKeyring`] until it is unlocked.
    pub fn keyring(&self) -> Result<&Keyring> {
        Ok(&self.text()?.keyring)
    }

    /// The keyring's text in the clear, with its comments and in its encoding.
    ///
    /// # Errors
    /// Those of [`keyring`](Self::keyring).
    pub fn plain_contents(&self) -> Result<&[u8]> {
        Ok(&self.text()?.bytes)
    }

    /// The same text under `lock`.
    ///
    /// # Errors
    /// Those of [`keyring`](Self::keyring) and [`Keyring::to_locked_text`].
    pub fn to_locked_text(&self, lock: Lock) -> Result<String> {
        lock.seal(self.plain_contents()?)
    }

    /// The day, as `YYYY-MM-DD`, on which the file's comments say that a key was added.
    pub fn added_on(&self, id: KeyId) -> Option<&str> {
        self.dates.get(&id).map(String::as_str)
    }

    /// The JSON object that `sealwright key list --json` prints. It holds no secret.
    ///
    /// # Errors
    /// Those of [`keyring`](Self::keyring).
    pub fn to_json(&self) -> Result<String> {
        let keys = self.keyring()?.keys().iter().enumerate().map(|(index, key)| {
            json!({"id": key.id().to_string(), "primary": index == 0, "added": self.added_on(key.id())})
        });
        Ok(format!(
            "{:#}",
            json!({"locked": self.is_locked(), "keys": keys.collect::<Value>()})
        ))
    }

    /// Adds a key that only decrypts, and returns its id.
    ///
    /// # Errors
    /// Those of [`open`](Self::open), [`keyring`](Self::keyring), [`Output::replace`] and
    /// [`Output::commit`]. [`Error::BadKey`] if the text would pass 1 MiB, and [`Error::Io`] if the
    /// file's lock has been changed meanwhile. The file is as it was, unless
    /// [`Error::output_was_committed`] holds; [`keyring`](Self::keyring) then gives the new keys.
    pub fn add(&mut self) -> Result<KeyId> {
        self.change(Relock::Keep, |keyring, lines| {
            let added = keyring.added()?;
            let key = added.keys().last().expect("a keyring has a key");
            lines.append(key);
            Ok((key.id(), added))
        })
    }

    /// Adds a primary key, and returns its id: [`add`](Self::add) and [`promote`](Self::promote) in one.
    ///
    /// # Errors
    /// Those of [`add`](Self::add).
    pub fn rotate(&mut self) -> Result<KeyId> {
        self.change(Relock::Keep, |keyring, lines| {
            let rotated = keyring.rotated()?;
            lines.prepend(rotated.primary());
            Ok((rotated.primary().id(), rotated))
        })
    }

    /// Makes the key `id` the primary. The comments right above it move with it.
    ///
    /// # Errors
    /// Those of [`add`](Self::add) and [`Keyring::promoted`].
    pub fn promote(&mut self, id: KeyId) -> Result<()> {
        self.change(Relock::Keep, |keyring, lines| {
            lines.promote(id);
            Ok(((), keyring.promoted(id)?))
        })
    }

    /// Removes the key `id`. Without a copy, whatever is still under it is lost.
    ///
    /// # Errors
    /// Those of [`add`](Self::add) and [`Keyring::retired`].
    pub fn retire(&mut self, id: KeyId) -> Result<()> {
        self.change(Relock::Keep, |keyring, lines| {
            lines.retire(id);
            Ok(((), keyring.retired(id)?))
        })
    }

    /// Locks the file, in place of any earlier lock.
    ///
    /// Those who could read it before still know its keys, and see [`Lock`] for what else they can
    /// do. The old contents may remain on the disk, in snapshots and in backups.
    ///
    /// # Errors
    /// Those of [`add`](Self::add).
    pub fn set_lock(&mut self, lock: Lock) -> Result<()> {
        self.change(Relock::To(Some(lock)), |keyring, _| {
            Ok(((), keyring.clone()))
        })
    }

    /// Puts the keys in the file in the clear. Only its owner can then read it.
    ///
    /// # Errors
    /// Those of [`add`](Self::add), and [`Error::Usage`] if it has no lock.
    pub fn remove_lock(&mut self) -> Result<()> {
        if !self.is_locked() {
            return Err(Error::Usage("the keyring is not locked"));
        }
        self.change(Relock::To(None), |keyring, _| Ok(((), keyring.clone())))
    }

    /// `edit` changes the lines, and says which keyring they should then be.
    fn change<T>(
        &mut self,
        relock: Relock,
        edit: impl FnOnce(&Keyring, &mut Lines) -> Result<(T, Keyring)>,
    ) -> Result<T> {
        let path = self.path.as_ref().ok_or(Error::Usage(
            "the keyring was not read from a file, so there is none to change",
        ))?;
        if let Some(locked) = &self.locked {
            return Err(Error::LockedKeyring(locked.slots.clone()));
        }
        let (present, mut output) = Output::replace(path)?;
        let old = match (Stored::read(present)?, &self.lock) {
            (Stored::Plain(text), None) => text,
            (Stored::Locked(locked), None) => return Err(Error::LockedKeyring(locked.slots)),
            (Stored::Locked(locked), Some(lock)) => {
                Text::open(&locked, lock)?.ok_or_else(relocked)?
            }
            (Stored::Plain(_), Some(_)) => return Err(relocked()),
        };
        let mut lines = Lines::new(&old.bytes)?;
        let (result, expected) = edit(&old.keyring, &mut lines)?;
        let bytes = lines.to_bytes();
        check_room(bytes.len())?;
        // No edit may cost a key, whatever the text is like.
        let new = Text::parse(bytes)
            .ok()
            .filter(|new| new.keyring == expected);
        let new = new.ok_or(Error::bad_key(
            "the keyring's text is malformed, and cannot be edited; save it anew as UTF-8",
        ))?;
        let dates = lines::dates(&new.bytes)?;

        let lock = match &relock {
            Relock::Keep => self.lock.as_ref(),
            Relock::To(lock) => lock.as_ref(),
        };
        match lock {
            Some(lock) => output.write_all(lock.seal(&new.bytes)?.as_bytes())?,
            None => output.write_all(&new.bytes)?,
        }
        if matches!(relock, Relock::To(None)) {
            output.make_private();
        }
        let committed = output.commit();
        if committed
            .as_ref()
            .err()
            .is_none_or(Error::output_was_committed)
        {
            self.set_text(dates, new);
            if let Relock::To(lock) = relock {
                self.lock = lock;
            }
        }
        committed.map(|()| result)
    }
}

fn relocked() -> Error {
    io::Error::other("another program changed the keyring's lock meanwhile; its version is kept")
        .into()
}

impl fmt::Debug for KeyringFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KeyringFile")
            .field("slots", &self.slots())
            .field("keyring", &self.keyring().ok())
            .finish_non_exhaustive()
    }
}
