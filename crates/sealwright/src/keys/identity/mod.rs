//! Secret keys, as age and OpenSSH write them.

// The age crate steers new users to its post-quantum keys; people's existing keys must work too.
#![allow(deprecated)]

mod locked;
mod search;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use zeroize::Zeroizing;

use self::locked::{Deferred, Locked};
pub(crate) use self::search::Identities;
use super::classify::{AGE_MAGIC, Kind, classify};
use super::origin::Origin;
use super::plugin::PluginKey;
use super::ssh::{self, clean_pem};
use crate::{Error, Result, text};

type SecretKey = Arc<dyn age::Identity + Send + Sync>;

/// The secret keys in one identity file: what `age-keygen`, `ssh-keygen` or an age plugin wrote.
///
/// A line `AGE-PLUGIN-NAME-1…` makes a [`Decryptor`](crate::file::Decryptor) run the program
/// `age-plugin-name` from `PATH`, when no other key has opened a file that is for some age recipient.
#[derive(Clone)]
pub struct Identity {
    keys: Vec<SecretKey>,
    plugins: Vec<Arc<PluginKey>>,
    /// The fault of each line that was passed over.
    skipped: Vec<Arc<Error>>,
    deferred: Option<Arc<Deferred>>,
    pub(crate) origin: Origin,
}

enum Parsed {
    Open(Identity),
    Locked(Locked),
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
            Parsed::Locked(locked) => locked.unlock_once(ask),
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
            .inspect(|it| it.origin.add(path.as_ref()))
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
            .inspect(|it| it.origin.add(path.as_ref()))
    }

    /// An [`Error::BadKey`] for each line that was passed over, such as one whose plugin is not installed.
    pub fn skipped(&self) -> impl Iterator<Item = Error> {
        self.skipped.iter().map(|error| error.again())
    }

    fn new(keys: Vec<SecretKey>) -> Self {
        Self {
            keys,
            plugins: Vec::new(),
            skipped: Vec::new(),
            deferred: None,
            origin: Origin::default(),
        }
    }

    fn ssh(key: age::ssh::Identity) -> Self {
        Self::new(vec![Arc::new(key)])
    }
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Identity")
            .field("keys", &(self.keys.len() + self.plugins.len()))
            .finish_non_exhaustive()
    }
}

fn parse(contents: &[u8]) -> Result<Parsed> {
    if contents.starts_with(AGE_MAGIC.as_bytes()) {
        return Locked::age(contents).map(Parsed::Locked);
    }
    let text = text::decode_key_file(contents)?;
    let first = text::entries(&text).next().map_or("", |(_, line)| line);
    let kind = classify(first);
    if kind == Kind::ArmoredAgeFile {
        Locked::age(clean_pem(&text).as_bytes()).map(Parsed::Locked)
    } else if kind == Kind::Pem {
        let mut starts = text::entries(&text).filter(|(_, line)| line.starts_with("-----BEGIN"));
        let second = starts.nth(1).map(|(number, _)| {
            Arc::new(Error::bad_key("only a file's first SSH key is read").on_line(number))
        });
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
        if let Err(error) = add_line(&mut identity, line) {
            identity.skipped.push(Arc::new(error.on_line(number)));
        }
    }
    if identity.keys.is_empty() && identity.plugins.is_empty() {
        let first = identity.skipped().next();
        return Err(first.unwrap_or(Error::bad_key("the file holds no identity")));
    }
    Ok(identity)
}

fn add_line(identity: &mut Identity, line: &str) -> Result<()> {
    let line = Zeroizing::new(line.to_ascii_uppercase());
    let reason = match classify(&line) {
        Kind::AgeIdentity => {
            let classical = line
                .parse()
                .map(|key: age::x25519::Identity| Arc::new(key) as SecretKey);
            match classical.or_else(|_| {
                line.parse()
                    .map(|key: age::pq::Identity| Arc::new(key) as SecretKey)
            }) {
                Ok(key) => {
                    identity.keys.push(key);
                    return Ok(());
                }
                Err(_) => "the age identity is mistyped: its checksum does not match",
            }
        }
        Kind::PluginIdentity => match PluginKey::parse(&line, "age-plugin-", "-") {
            Some(key) => return key.map(|key| identity.plugins.push(Arc::new(key))),
            None => "the age plugin's identity is mistyped",
        },
        Kind::Key => "this is a Sealwright key, not an age identity",
        Kind::Armored => "this is a Sealwright file or a locked keyring, not an age identity",
        Kind::PuttyKey => ssh::PUTTY,
        Kind::AgeRecipient | Kind::SshPublicKey => {
            "this is a public key; an identity is the secret key"
        }
        Kind::AgeFile | Kind::ArmoredAgeFile | Kind::Pem | Kind::Other => {
            "not an age identity or an SSH key"
        }
    };
    Err(Error::bad_key(reason))
}
