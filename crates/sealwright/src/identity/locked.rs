//! Identity files under a passphrase.

// The age crate steers new users to its post-quantum keys; people's existing keys must work too.
#![allow(deprecated)]

use std::io::{self, Read};
use std::iter;
use std::sync::{Mutex, PoisonError};

use age::secrecy::SecretString;
use zeroize::Zeroizing;

use super::Identity;
use crate::{Error, Result, ssh, text, threads};

/// The limit of the age command: 4 GiB. The crate's own depends on this machine's load.
const MAX_WORK_FACTOR: u8 = 22;

pub(super) enum Locked {
    Ssh(ssh::Locked),
    /// A binary file of `age --passphrase`.
    Age(Vec<u8>),
}

impl Locked {
    /// Takes an age file, armored or not.
    pub(super) fn age(file: &[u8]) -> Result<Self> {
        let mut binary = Vec::new();
        age::armor::ArmoredReader::new(file)
            .read_to_end(&mut binary)
            .map_err(|_| unusable())?;
        age_decryptor(&binary)?;
        Ok(Self::Age(binary))
    }

    pub(super) fn unlock(&self, ask: impl FnOnce() -> Result<String>) -> Result<Identity> {
        let secret = || Ok::<_, Error>(SecretString::from(Zeroizing::new(ask()?).as_str()));
        let wrong = || Error::bad_key("wrong passphrase for the identity");
        match self {
            Self::Ssh(key) => key.unlock(secret()?)?.map(Identity::ssh).ok_or_else(wrong),
            Self::Age(file) => {
                let memory = scrypt_memory(file)?;
                if !threads::can_allocate(memory.saturating_add(2 << 20)) {
                    let mib = memory.div_ceil(1 << 20);
                    let reason = format!("out of memory: unlocking the identity needs {mib} MiB");
                    return Err(io::Error::new(io::ErrorKind::OutOfMemory, reason).into());
                }
                let mut identity = age::scrypt::Identity::new(secret()?);
                identity.set_max_work_factor(MAX_WORK_FACTOR);
                let reader = age_decryptor(file)?
                    .decrypt(iter::once(&identity as _))
                    .map_err(|error| match error {
                        age::DecryptError::DecryptionFailed => wrong(),
                        _ => damaged(),
                    })?;
                Identity::parse(text::read_key_file(reader).map_err(|_| damaged())?)
            }
        }
    }

    /// Whether the age file in a slot could be for this key.
    fn may_open(&self, file: &[u8]) -> bool {
        match self {
            Self::Ssh(key) => (file.split(|&byte| byte == b'\n'))
                .any(|line| line.starts_with(key.stanza.as_bytes())),
            Self::Age(_) => true,
        }
    }
}

fn age_decryptor(file: &[u8]) -> Result<age::Decryptor<&[u8]>> {
    age::Decryptor::new_buffered(file)
        .ok()
        .filter(age::Decryptor::is_scrypt)
        .ok_or_else(unusable)
}

/// The bytes that scrypt will allocate, and abort without.
fn scrypt_memory(file: &[u8]) -> Result<usize> {
    let stanza = file.split(|&byte| byte == b'\n').nth(1);
    let factor: u8 = stanza
        .and_then(|line| str::from_utf8(line).ok()?.rsplit(' ').next()?.parse().ok())
        .ok_or_else(damaged)?;
    if factor > MAX_WORK_FACTOR {
        return Err(Error::bad_key(
            "the identity's passphrase needs more than the 4 GiB of memory that age allows",
        ));
    }
    Ok((1_usize << factor).saturating_mul(1 << 10))
}

fn unusable() -> Error {
    Error::bad_key("an age file, but not an identity under a passphrase")
}

fn damaged() -> Error {
    Error::bad_key("the identity file is damaged")
}

/// A locked identity with the means to ask for its passphrase.
pub(super) struct Deferred {
    locked: Locked,
    ask: Box<dyn Fn() -> Result<String> + Send + Sync>,
    unlocked: Mutex<Option<Identity>>,
}

impl Deferred {
    pub(super) fn new(
        locked: Locked,
        ask: impl Fn() -> Result<String> + Send + Sync + 'static,
    ) -> Self {
        Self {
            locked,
            ask: Box::new(ask),
            unlocked: Mutex::default(),
        }
    }

    /// The unlocked identity, or `None` if it is of no use for any of `files`.
    pub(super) fn unlock_for(&self, files: &[&[u8]]) -> Option<Result<Identity>> {
        if !files.iter().any(|file| self.locked.may_open(file)) {
            return None;
        }
        // Held while asking, so that several threads ask once.
        let mut unlocked = self.unlocked.lock().unwrap_or_else(PoisonError::into_inner);
        Some(match &*unlocked {
            Some(identity) => Ok(identity.clone()),
            None => (self.locked.unlock(&self.ask)).inspect(|it| *unlocked = Some(it.clone())),
        })
    }
}
