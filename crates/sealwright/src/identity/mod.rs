//! Secret keys, as age and OpenSSH write them.

// The age crate steers new users to its post-quantum keys; people's existing keys must work too.
#![allow(deprecated)]

mod locked;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use zeroize::Zeroizing;

use self::locked::{Deferred, Locked};
use crate::{Error, Result, random, ssh, text};

type SecretKey = Arc<dyn age::Identity + Send + Sync>;

/// The secret keys in one identity file: what `age-keygen` or `ssh-keygen` wrote.
#[derive(Clone)]
pub struct Identity {
    keys: Vec<SecretKey>,
    /// The number and the fault of each line that was passed over.
    skipped: Vec<(usize, &'static str)>,
    deferred: Option<Arc<Deferred>>,
}

enum Parsed {
    Open(Identity),
    Locked(Locked),
}

/// What came of trying identities on an age file.
pub(crate) enum Opened {
    Plaintext(Zeroizing<Vec<u8>>),
    ForOthers,
    /// It names one of the identities, but does not open.
    Failed,
}

impl Identity {
    /// Reads the contents of an identity file, in any encoding that a
    /// [`Keyring`](crate::Keyring) may have. Unusable lines among usable ones are
    /// [`skipped`](Self::skipped).
    ///
    /// # Errors
    /// [`Error::LockedIdentity`] if a passphrase protects it, and [`Error::BadKey`] if it holds no
    /// usable identity.
    pub fn parse(contents: impl AsRef<[u8]>) -> Result<Self> {
        Self::parse_locked(contents, || Err(Error::LockedIdentity))
    }

    /// Like [`parse`](Self::parse), but calls `ask` if the file is an SSH key with a passphrase or
    /// was encrypted by `age --passphrase`.
    ///
    /// # Errors
    /// What `ask` returns, and [`Error::BadKey`] for a wrong passphrase or an unusable identity.
    pub fn parse_locked(
        contents: impl AsRef<[u8]>,
        ask: impl FnOnce() -> Result<String>,
    ) -> Result<Self> {
        match parse(contents.as_ref())? {
            Parsed::Open(identity) => Ok(identity),
            Parsed::Locked(locked) => locked.unlock(ask),
        }
    }

    /// Like [`parse_locked`](Self::parse_locked), but leaves `ask` to a
    /// [`Decryptor`](crate::file::Decryptor), which calls it only when no key or open identity fits
    /// and a slot could be for this one. Once unlocked, the identity stays so.
    ///
    /// # Errors
    /// [`Error::BadKey`] if it holds no usable identity. The errors of unlocking come from the
    /// decryptor.
    pub fn parse_deferred(
        contents: impl AsRef<[u8]>,
        ask: impl Fn() -> Result<String> + Send + Sync + 'static,
    ) -> Result<Self> {
        Ok(match parse(contents.as_ref())? {
            Parsed::Open(identity) => identity,
            Parsed::Locked(locked) => Self {
                deferred: Some(Arc::new(Deferred::new(locked, ask))),
                ..Self::new(Vec::new())
            },
        })
    }

    /// Reads an identity file.
    ///
    /// # Errors
    /// [`Error::Io`] if it cannot be read, and those of [`parse`](Self::parse).
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_locked(path, || Err(Error::LockedIdentity))
    }

    /// Reads an identity file, and calls `ask` if a passphrase protects it.
    ///
    /// # Errors
    /// [`Error::Io`] if it cannot be read, and those of [`parse_locked`](Self::parse_locked).
    pub fn load_locked(
        path: impl AsRef<Path>,
        ask: impl FnOnce() -> Result<String>,
    ) -> Result<Self> {
        Self::parse_locked(text::load_key_file(path.as_ref())?, ask)
    }

    /// Reads an identity file, and calls `ask` later, if a file needs it unlocked.
    ///
    /// # Errors
    /// [`Error::Io`] if it cannot be read, and those of [`parse_deferred`](Self::parse_deferred).
    pub fn load_deferred(
        path: impl AsRef<Path>,
        ask: impl Fn() -> Result<String> + Send + Sync + 'static,
    ) -> Result<Self> {
        Self::parse_deferred(text::load_key_file(path.as_ref())?, ask)
    }

    /// An [`Error::BadKey`] for each line that was passed over, such as a plugin's identity.
    pub fn skipped(&self) -> impl Iterator<Item = Error> {
        (self.skipped.iter()).map(|&(line, reason)| Error::bad_key(reason).on_line(line))
    }

    fn new(keys: Vec<SecretKey>) -> Self {
        Self {
            keys,
            skipped: Vec::new(),
            deferred: None,
        }
    }

    fn ssh(key: age::ssh::Identity) -> Self {
        Self::new(vec![Arc::new(key)])
    }

    /// Unlocks a deferred identity, unless it is of no use for any of these age files.
    pub(crate) fn unlock_for(&self, files: &[&[u8]]) -> Option<Result<Self>> {
        self.deferred.as_ref()?.unlock_for(files)
    }

    /// Tries `identities` on a binary age file.
    pub(crate) fn decrypt(identities: &[Self], file: &[u8]) -> Result<Opened> {
        let Ok(decryptor) = age::Decryptor::new_buffered(file) else {
            return Ok(Opened::ForOthers);
        };
        if file.windows(10).any(|bytes| bytes == b"-> ssh-rsa") {
            // RSA is blinded with random numbers.
            random::check()?;
        }
        let keys = identities
            .iter()
            .flat_map(|identity| &identity.keys)
            .map(|key| &**key as _);
        Ok(match decryptor.decrypt(keys) {
            Ok(reader) => text::read_key_file(reader).map_or(Opened::Failed, Opened::Plaintext),
            Err(age::DecryptError::NoMatchingKeys) => Opened::ForOthers,
            Err(_) => Opened::Failed,
        })
    }
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Identity")
            .field("keys", &self.keys.len())
            .finish_non_exhaustive()
    }
}

fn parse(contents: &[u8]) -> Result<Parsed> {
    if contents.starts_with(b"age-encryption.org/") {
        return Locked::age(contents).map(Parsed::Locked);
    }
    let text = text::decode_key_file(contents)?;
    let first = text::entries(&text).next().map_or("", |(_, line)| line);
    if first == "-----BEGIN AGE ENCRYPTED FILE-----" {
        Locked::age(clean_pem(&text).as_bytes()).map(Parsed::Locked)
    } else if first.starts_with("-----BEGIN") || first.starts_with("---- BEGIN") {
        let mut starts = text::entries(&text).filter(|(_, line)| line.starts_with("-----BEGIN"));
        let second = starts
            .nth(1)
            .map(|(number, _)| (number, "only a file's first SSH key is read"));
        Ok(match ssh::parse_private(&clean_pem(&text))? {
            ssh::Private::Open(key) => Parsed::Open(Identity {
                skipped: second.into_iter().collect(),
                ..Identity::ssh(key)
            }),
            ssh::Private::Locked(key) => Parsed::Locked(Locked::Ssh(key)),
        })
    } else {
        parse_lines(&text).map(Parsed::Open)
    }
}

fn parse_lines(text: &str) -> Result<Identity> {
    let mut identity = Identity::new(Vec::new());
    for (number, line) in text::entries(text) {
        match parse_native(line) {
            Ok(key) => identity.keys.push(key),
            Err(reason) => identity.skipped.push((number, reason)),
        }
    }
    if identity.keys.is_empty() {
        let first = identity.skipped().next();
        return Err(first.unwrap_or(Error::bad_key("the file holds no identity")));
    }
    Ok(identity)
}

fn parse_native(line: &str) -> Result<SecretKey, &'static str> {
    const PUBLIC: &str = "this is a public key; an identity is the secret key";
    let line = Zeroizing::new(line.to_ascii_uppercase());
    if let Ok(key) = line.parse::<age::x25519::Identity>() {
        return Ok(Arc::new(key));
    }
    if let Ok(key) = line.parse::<age::pq::Identity>() {
        return Ok(Arc::new(key));
    }
    let reasons = [
        (
            "AGE-SECRET-KEY-",
            "the age identity is mistyped: its checksum does not match",
        ),
        (
            "AGE-PLUGIN-",
            "identities that need an age plugin are not supported",
        ),
        (
            "SEALWRIGHT-KEY-",
            "this is a Sealwright key, not an age identity",
        ),
        (
            "PUTTY-USER-KEY-FILE",
            "the key is in PuTTY's format; export it from PuTTYgen as an OpenSSH key",
        ),
        ("AGE1", PUBLIC),
        ("SSH-", PUBLIC),
        ("ECDSA-SHA2-", PUBLIC),
        ("SK-", PUBLIC),
    ];
    let known = reasons.iter().find(|(prefix, _)| line.starts_with(prefix));
    Err(known.map_or("not an age identity or an SSH key", |(_, reason)| reason))
}

/// The block with plain line ends and no stray blanks, as age's strict parsers need it.
fn clean_pem(text: &str) -> Zeroizing<String> {
    let lines: Vec<_> = text::entries(text)
        .flat_map(|(_, line)| [line, "\n"])
        .collect();
    Zeroizing::new(lines.concat())
}
