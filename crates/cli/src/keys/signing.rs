//! The key of `--sign`, and the lists of `--signers`.

use std::path::Path;

use sealwright::file::Encryptor;
use sealwright::{Error, Signers, SigningKey};
use zeroize::Zeroizing;

use super::{Loader, from_stdin};
use crate::failure::{Failure, Result, note};
use crate::prompt::{self, Question, has_terminal};
use crate::streams;

/// The key that is to sign, if there is one.
pub struct Signing(Option<Loaded>);

struct Loaded {
    key: SigningKey,
    name: String,
    needs_passphrase: bool,
}

impl Signing {
    /// Refuses a key that will not be able to sign.
    pub fn load(loader: &mut Loader<'_>, path: Option<&Path>) -> Result<Self> {
        let Some(path) = path else {
            return Ok(Self(None));
        };
        let name = streams::or_stdin(Some(path)).display().to_string();
        let key = loader.load(path, |path| {
            from_stdin(path)?.map_or_else(|| SigningKey::load(path), SigningKey::parse)
        })?;
        let needs_passphrase = match key.check() {
            Ok(()) => false,
            Err(Error::LockedIdentity) if has_terminal() => true,
            Err(Error::LockedIdentity) => {
                return Err(Failure::usage(format_args!(
                    "{name}: the key has a passphrase, no ssh-agent holds it, and there is no \
                     terminal to ask on"
                )));
            }
            Err(error) => return Err(Failure::about(&name, error)),
        };
        Ok(Self(Some(Loaded {
            key,
            name,
            needs_passphrase,
        })))
    }

    /// Gives the key to `encryptor`, which may prompt.
    pub fn unlock_for(&self, encryptor: Encryptor) -> Result<Encryptor> {
        match &self.0 {
            None => Ok(encryptor),
            Some(loaded) if loaded.needs_passphrase => Ok(encryptor.sign(&loaded.ask()?)),
            Some(loaded) => Ok(encryptor.sign(&loaded.key)),
        }
    }
}

impl Loaded {
    fn ask(&self) -> Result<SigningKey> {
        let question = Question::new(Some(&self.name));
        let attempt = || question.for_identity().map(Zeroizing::new);
        let mut unlocked = attempt().and_then(|it| self.key.unlock(&it));
        for _ in 1..prompt::TRIES {
            if !matches!(unlocked, Err(Error::BadKey { .. })) {
                break;
            }
            // Giving up leaves the error of the wrong answer.
            let Ok(passphrase) = attempt() else { break };
            unlocked = self.key.unlock(&passphrase);
        }
        unlocked.map_err(|error| Failure::about(&self.name, error))
    }
}

pub(super) fn load_signers(loader: &mut Loader<'_>, path: &Path) -> Result<Signers> {
    let signers = loader.load(path, |path| {
        from_stdin(path)?.map_or_else(|| Signers::load(path), Signers::parse)
    })?;
    for error in signers.skipped() {
        note(Failure::about(streams::or_stdin(Some(path)).display(), error).advise("skipped"));
    }
    Ok(signers)
}

/// Nobody should take the mere presence of a signature for a check.
pub fn warn_if_unchecked(name: &str, is_signed: bool, is_checked: bool) {
    if is_signed && !is_checked {
        note(format_args!(
            "Warning: {name} is signed, but the signer was not checked; --signers does that."
        ));
    }
}
