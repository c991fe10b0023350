//! Identity files under a passphrase.

use std::io::Read;
use std::sync::{Mutex, PoisonError};

use zeroize::Zeroizing;

use super::Identity;
use crate::keys::age_header::{AgeHeader, if_sound};
use crate::keys::attempts::ask_until;
use crate::keys::{scrypt, ssh};
use crate::{Error, Result, text};

pub(super) enum Locked {
    Ssh(ssh::Locked),
    /// The header and the payload of a file of `age --passphrase`.
    Age(AgeHeader, Vec<u8>),
}

impl Locked {
    /// Takes an age file, armored or not.
    pub(super) fn age(file: &[u8]) -> Result<Self> {
        let mut binary = Vec::new();
        age::armor::ArmoredReader::new(file)
            .read_to_end(&mut binary)
            .map_err(|_| unusable())?;
        let header = if_sound(AgeHeader::read(&mut &binary[..]))?;
        let header = header.filter(AgeHeader::is_scrypt).ok_or_else(unusable)?;
        binary.drain(..header.len());
        Ok(Self::Age(header, binary))
    }

    pub(super) fn unlock_once(&self, ask: impl FnOnce() -> Result<String>) -> Result<Identity> {
        self.check_cost()?;
        self.try_passphrase(ask()?)?.ok_or_else(wrong)
    }

    fn unlock(&self, tries: u32, ask: impl Fn() -> Result<String>) -> Result<Identity> {
        self.check_cost()?;
        ask_until(tries, ask, |passphrase| self.try_passphrase(passphrase))?.ok_or_else(wrong)
    }

    /// Refuses, before anyone is asked, a file that no passphrase could open here.
    fn check_cost(&self) -> Result<()> {
        match self {
            Self::Ssh(_) => Ok(()),
            Self::Age(header, _) => scrypt::check_memory(work_factor(header)?),
        }
    }

    /// `None` for a wrong passphrase.
    fn try_passphrase(&self, passphrase: String) -> Result<Option<Identity>> {
        let passphrase = Zeroizing::new(passphrase);
        match self {
            Self::Ssh(key) => Ok(key.unlock(passphrase.as_str().into())?.map(Identity::ssh)),
            Self::Age(header, payload) => {
                let key = scrypt::unwrap(header, work_factor(header)?, &passphrase);
                let Some(key) = key.map_err(|_| damaged())? else {
                    return Ok(None);
                };
                let contents = header
                    .open(&key, &payload[..])
                    .and_then(text::read_key_file);
                Identity::parse(if_sound(contents)?.ok_or_else(damaged)?).map(Some)
            }
        }
    }

    /// Whether `header` could be for this key.
    fn may_open(&self, header: &AgeHeader) -> bool {
        match self {
            Self::Ssh(key) => header.stanzas.iter().any(|stanza| {
                let name = stanza.args.first().map_or("", String::as_str);
                format!("-> {} {name}", stanza.tag).starts_with(&key.stanza)
            }),
            Self::Age(..) => true,
        }
    }
}

fn work_factor(header: &AgeHeader) -> Result<u8> {
    match scrypt::work_factor(header) {
        Ok(Some(factor @ ..=scrypt::MAX_WORK_FACTOR)) => Ok(factor),
        Ok(Some(_)) => Err(Error::bad_key(
            "the identity's passphrase needs more than the 4 GiB of memory that age allows",
        )),
        _ => Err(damaged()),
    }
}

fn wrong() -> Error {
    Error::bad_key("wrong passphrase for the identity")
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

    /// The unlocked identity, or `None` if it is of no use for any of `headers`.
    pub(super) fn unlock_for(
        &self,
        headers: &[&AgeHeader],
        tries: u32,
    ) -> Option<Result<Identity>> {
        if !headers.iter().any(|header| self.locked.may_open(header)) {
            return None;
        }
        // Held while asking, so that several threads ask once.
        let mut unlocked = self.unlocked.lock().unwrap_or_else(PoisonError::into_inner);
        Some(match &*unlocked {
            Some(identity) => Ok(identity.clone()),
            None => {
                (self.locked.unlock(tries, &self.ask)).inspect(|it| *unlocked = Some(it.clone()))
            }
        })
    }
}
