//! Keyrings: a primary key that encrypts, and older keys that still decrypt.

use std::collections::BTreeMap;
use std::fmt;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use zeroize::Zeroizing;

use crate::output::Output;
use crate::text::{self, Encoding};
use crate::{Error, Key, KeyId, Result, SecretText};

/// One or more keys with distinct ids. The first is the primary and encrypts; all of them decrypt.
///
/// On disk it is a text file with one key a line, and comments that start with `#`.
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

    /// Reads the contents of a keyring file: at most 1 MiB of UTF-8, or UTF-16 with a byte order
    /// mark.
    ///
    /// # Errors
    /// [`Error::BadKey`], which names the line at fault and never quotes it.
    pub fn parse(contents: impl AsRef<[u8]>) -> Result<Self> {
        let text = text::decode_key_file(contents.as_ref())?;
        Self::build(|keyring| {
            text::entries(&text).try_for_each(|(number, line)| {
                line.parse()
                    .and_then(|key| keyring.push(key))
                    .map_err(|e| e.on_line(number))
            })
        })
    }

    /// Reads a keyring file.
    ///
    /// # Errors
    /// [`Error::Io`] if it cannot be read, and those of [`parse`](Self::parse).
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::parse(text::load_key_file(path.as_ref())?)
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

    /// Writes a new keyring file that only its owner can read. It never overwrites a file.
    ///
    /// # Errors
    /// [`Error::OutputExists`], [`Error::Io`], and [`Error::BadKey`] if the text would pass 1 MiB.
    pub fn save_new(&self, path: impl AsRef<Path>) -> Result<()> {
        let text = self.to_text();
        check_room(text.len())?;
        let mut output = Output::create(path)?;
        output.write_all(text.as_bytes())?;
        output.commit()
    }

    /// This keyring with a new primary key before its own.
    ///
    /// # Errors
    /// [`Error::Io`] if the system's random source fails.
    pub fn rotated(&self) -> Result<Self> {
        loop {
            let key = Key::generate()?;
            if self.get(key.id()).is_none() {
                return Self::new([key].into_iter().chain(self.keys.iter().cloned()));
            }
        }
    }

    /// Adds a new primary key to a keyring file, and returns the keyring that the file now holds.
    ///
    /// The file is replaced atomically, and keeps its comments, encoding and permissions.
    /// Rotations of one file wait for each other, and one that meets another program's change
    /// fails, so no key is lost.
    ///
    /// # Errors
    /// Those of [`Output::replace`], [`parse`](Self::parse) and [`Output::commit`], and
    /// [`Error::BadKey`] if the file would pass 1 MiB.
    pub fn rotate_file(path: impl AsRef<Path>) -> Result<Self> {
        let (original, mut output) = Output::replace(path)?;
        let old = text::read_key_file(original)?;
        let keyring = Self::parse(&old)?.rotated()?;

        let text = text::decode(&old);
        let added = entry(keyring.primary(), &added_today(), text::line_end(&text));
        let added = Encoding::detect(&old).encode_ascii(&added);
        check_room(old.len() + added.len())?;
        let (before, after) = old.split_at(text::line_offset(&old, first_entry_line(&text)));
        for part in [before, &added, after] {
            output.write_all(part)?;
        }
        output.commit()?;
        Ok(keyring)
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
fn entry(key: &Key, note: &str, line_end: &str) -> Zeroizing<String> {
    let comment = format!("# Sealwright key {}{note}", key.id());
    Zeroizing::new([&comment, line_end, &*key.to_text(), line_end].concat())
}

fn added_today() -> String {
    let now = humantime::format_rfc3339_seconds(SystemTime::now().max(UNIX_EPOCH)).to_string();
    format!(", added {}", &now[.."YYYY-MM-DD".len()])
}

/// The line, from 0, where the first key starts. Comments right above a key belong to it.
fn first_entry_line(text: &str) -> usize {
    let mut start = 0;
    for (index, line) in text::lines(text).enumerate() {
        if line.is_empty() {
            start = index + 1;
        } else if !line.starts_with('#') {
            break;
        }
    }
    start
}

/// Refuses to write a keyring that could not be read again.
fn check_room(len: usize) -> Result<()> {
    if len > text::MAX_FILE_LEN {
        return Err(Error::bad_key(
            "the keyring would grow past 1 MiB; remove retired keys",
        ));
    }
    Ok(())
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
