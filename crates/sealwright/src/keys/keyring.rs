//! Keyrings: a primary key that encrypts, and older keys that still decrypt.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use zeroize::Zeroizing;

use super::classify::KEY_COMMENT;
use super::origin::Origin;
use crate::{Error, Key, KeyId, Result, SecretText, text};

/// One or more keys with distinct ids. The first is the primary and encrypts; all of them decrypt.
///
/// On disk it is a text file with one key a line, and comments that start with `#`. That file can be
/// [locked](crate::Lock), and a [`KeyringFile`](crate::KeyringFile) changes it.
///
/// ```
/// use sealwright::Keyring;
///
/// # let directory = tempfile::tempdir()?;
/// # let path = directory.path().join("app.keys");
/// let first = Keyring::generate()?;
/// first.save_new(&path)?;
///
/// let rotated = Keyring::rotate_file(&path)?;
/// assert_eq!(&rotated.keys()[1], first.primary());
/// assert_eq!(Keyring::load(&path)?, rotated);
/// # Ok::<(), sealwright::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Keyring {
    /// Never empty once built. Clones share both fields, so a clone costs the same for any size.
    keys: Arc<Vec<Key>>,
    positions: Arc<BTreeMap<KeyId, usize>>,
}

impl Keyring {
    /// A keyring with one new key.
    ///
    /// # Errors
    /// [`Error::Io`] if the system's random source fails.
    pub fn generate() -> Result<Self> {
        Key::generate().map(Self::from)
    }

    /// A keyring of these keys, the first being the primary. The same key twice counts once.
    ///
    /// # Errors
    /// [`Error::BadKey`] if there is no key, or if two different keys have one id.
    pub fn new(keys: impl IntoIterator<Item = Key>) -> Result<Self> {
        Self::build(|keyring| keys.into_iter().try_for_each(|key| keyring.push(key)))
    }

    /// Reads a keyring's text.
    pub(crate) fn parse_plain(contents: &[u8]) -> Result<Self> {
        let (text, origin) = (text::decode_key_file(contents)?, Origin::default());
        Self::build(|keyring| {
            text::entries(&text).try_for_each(|(number, line)| {
                let push = |mut key: Key| {
                    key.origin = origin.clone();
                    keyring.push(key)
                };
                line.parse().and_then(push).map_err(|e| e.on_line(number))
            })
        })
    }

    /// The key that encrypts.
    pub fn primary(&self) -> &Key {
        &self.keys[0]
    }

    /// Every key, the primary first.
    pub fn keys(&self) -> &[Key] {
        &self.keys
    }

    /// The key with this id.
    pub fn get(&self, id: KeyId) -> Option<&Key> {
        self.positions
            .get(&id)
            .map(|&position| &self.keys[position])
    }

    /// The contents of a keyring file with these keys, each under a comment that gives its id.
    pub fn to_text(&self) -> SecretText {
        let entries: Vec<_> = self.keys.iter().map(|key| entry(key, "", "\n")).collect();
        let entries: Vec<_> = entries.iter().map(|entry| entry.as_str()).collect();
        SecretText(Zeroizing::new(entries.concat()))
    }

    /// This keyring with a new primary key before its own: [`added`](Self::added) and
    /// [`promoted`](Self::promoted) in one.
    ///
    /// # Errors
    /// [`Error::Io`] if the system's random source fails.
    pub fn rotated(&self) -> Result<Self> {
        Self::new(
            [self.new_key()?]
                .into_iter()
                .chain(self.keys.iter().cloned()),
        )
    }

    /// This keyring with a new key after its own, which only decrypts. Promote it once every host
    /// that reads has it.
    ///
    /// # Errors
    /// [`Error::Io`] if the system's random source fails.
    pub fn added(&self) -> Result<Self> {
        Self::new(self.keys.iter().cloned().chain([self.new_key()?]))
    }

    /// This keyring with the key `id` as its primary.
    ///
    /// # Errors
    /// [`Error::NoSuchKey`].
    pub fn promoted(&self, id: KeyId) -> Result<Self> {
        let key = self.get(id).ok_or(Error::NoSuchKey(id))?;
        Self::new([key].into_iter().chain(self.keys()).cloned())
    }

    /// This keyring without the key `id`. It no longer opens what that key encrypted.
    ///
    /// # Errors
    /// [`Error::NoSuchKey`], and [`Error::Usage`] for the primary key.
    pub fn retired(&self, id: KeyId) -> Result<Self> {
        if self.get(id).ok_or(Error::NoSuchKey(id))? == self.primary() {
            return Err(Error::Usage(
                "the primary key cannot be retired; promote another key first",
            ));
        }
        Self::new(self.keys.iter().filter(|key| key.id() != id).cloned())
    }

    /// Draws a key whose id is free.
    fn new_key(&self) -> Result<Key> {
        loop {
            let mut key = Key::generate()?;
            if self.get(key.id()).is_none() {
                key.origin = self.primary().origin.clone();
                return Ok(key);
            }
        }
    }

    pub(crate) fn origins(&self) -> impl Iterator<Item = &Origin> {
        Origin::distinct(self.keys.iter().map(|key| &key.origin))
    }

    /// Notes that the file at `path` holds these keys.
    pub(crate) fn stored_at(&self, path: &Path) {
        self.origins().for_each(|origin| origin.add(path));
    }

    fn build(fill: impl FnOnce(&mut Self) -> Result<()>) -> Result<Self> {
        let mut keyring = Self {
            keys: Arc::default(),
            positions: Arc::default(),
        };
        fill(&mut keyring)?;
        if keyring.keys.is_empty() {
            return Err(Error::bad_key("the keyring holds no key"));
        }
        Ok(keyring)
    }

    fn push(&mut self, key: Key) -> Result<()> {
        match self.get(key.id()) {
            Some(known) if *known == key => {}
            Some(_) => {
                return Err(Error::bad_key(
                    "a different key in the keyring has the same id",
                ));
            }
            None => {
                Arc::make_mut(&mut self.positions).insert(key.id(), self.keys.len());
                Arc::make_mut(&mut self.keys).push(key);
            }
        }
        Ok(())
    }
}

/// A key's two lines in a keyring file.
pub(crate) fn entry(key: &Key, note: &str, line_end: &str) -> Zeroizing<String> {
    let comment = format!("{KEY_COMMENT}{}{note}", key.id());
    Zeroizing::new([&comment, line_end, &*key.to_text(), line_end].concat())
}

impl From<Key> for Keyring {
    fn from(key: Key) -> Self {
        Self {
            positions: Arc::new(BTreeMap::from([(key.id(), 0)])),
            keys: Arc::new(vec![key]),
        }
    }
}

impl fmt::Debug for Keyring {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Keyring").field(&self.keys).finish()
    }
}
