//! The identity files of `-i` and `--unlock-identity`.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use sealwright::file::Decryptor;
use sealwright::{Error, Identity};

use super::{Loader, from_stdin};
use crate::failure::{Failure, Result, note};
use crate::prompt::{self, Question, has_terminal};
use crate::streams;

#[derive(Default)]
pub struct Identities {
    usable: Vec<Identity>,
    /// Whether one was left out.
    pub skipped: bool,
    /// The first file whose passphrase was asked for.
    asked: Arc<OnceLock<String>>,
}

impl Identities {
    /// A file that holds no usable key is skipped if there is another, or if `has_others` says that
    /// something else is on offer.
    pub fn load(loader: &mut Loader<'_>, paths: &[PathBuf], has_others: bool) -> Result<Self> {
        let (mut all, mut unusable) = (Self::default(), Vec::new());
        for path in paths {
            match all.load_one(loader, path)? {
                Ok(identity) => {
                    all.skipped |= identity.skipped().next().is_some();
                    all.usable.push(identity);
                }
                Err(failure) => unusable.push(failure),
            }
        }
        all.skipped |= !unusable.is_empty();
        let last = unusable.pop_if(|_| all.usable.is_empty() && !has_others);
        for failure in unusable {
            note(failure.advise("skipped"));
        }
        last.map_or(Ok(all), Err)
    }

    /// The inner error is that of a file which was read but is of no use, and which can be skipped.
    fn load_one(&self, loader: &mut Loader<'_>, path: &Path) -> Result<Result<Identity>> {
        let name = streams::or_stdin(Some(path)).display().to_string();
        let loaded = loader.load(path, |path| {
            let (name, asked) = (name.clone(), Arc::clone(&self.asked));
            let question = Question::new(Some(&name));
            let ask = move || {
                asked.get_or_init(|| name.clone());
                question.for_identity()
            };
            let refuse = || {
                Err(Error::Usage(
                    "the key has a passphrase, and there is no terminal to ask on",
                ))
            };
            let loaded = match (from_stdin(path)?, has_terminal()) {
                (None, true) => Identity::load_deferred(path, ask),
                (None, false) => Identity::load_locked(path, refuse),
                (Some(contents), true) => Identity::parse_deferred(contents, ask),
                (Some(contents), false) => Identity::parse_locked(contents, refuse),
            };
            match loaded {
                Err(error @ Error::Io(_)) => Err(error),
                loaded => Ok(loaded),
            }
        })?;
        for error in loaded.iter().flat_map(Identity::skipped) {
            note(Failure::about(&name, error).advise("skipped"));
        }
        Ok(loaded.map_err(|error| Failure::bad_key(&name, error)))
    }

    /// A decryptor that tries these identities, and can ask what they need.
    pub fn decryptor(&self, max_passphrase_memory: Option<u64>) -> Decryptor {
        let decryptor = Decryptor::new()
            .prompts(prompt::for_plugins())
            .passphrase_tries(prompt::TRIES);
        let decryptor = self.usable.iter().fold(decryptor, Decryptor::identity);
        match max_passphrase_memory {
            Some(bytes) => decryptor.max_passphrase_memory(bytes),
            None => decryptor,
        }
    }

    /// The failure to report when `name` did not open, which may be the fault of an identity.
    pub fn blame(&self, name: &str, error: Error) -> Failure {
        match (&error, self.asked.get()) {
            (Error::BadKey { .. }, Some(identity)) => Failure::about(identity, error),
            _ => Failure::about(name, error),
        }
    }
}
