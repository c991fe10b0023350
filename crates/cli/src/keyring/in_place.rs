//! Changing a keyring's file where it lies.

use std::fs::File;
use std::io;
use std::path::Path;

use sealwright::output::{self, Output};
use sealwright::{Error, KeyringFile};

use crate::failure::{Failure, Result};
use crate::keys::{Loader, Unlocker};
use crate::prompt::has_terminal;
use crate::{args, signals, streams};

/// A keyring that is about to change.
pub struct InPlace<'a> {
    path: &'a Path,
    pub file: KeyringFile,
    unlocker: Unlocker<'a>,
}

impl<'a> InPlace<'a> {
    /// Reads the keyring, and refuses what can be refused. `loader` has it as its input.
    pub fn open(loader: &mut Loader<'_>, path: &'a Path, unlock: &'a args::Unlock) -> Result<Self> {
        let is_regular = path.metadata().map(|it| it.is_file());
        if !is_regular.unwrap_or(streams::named(Some(path)).is_some()) {
            let error = Error::Usage("only a regular file can be replaced");
            return Err(Failure::about(path.display(), error));
        }
        let unlocker = Unlocker::load(loader, unlock)?;
        loader.check_replaceable(path)?;
        let file = KeyringFile::open(path).map_err(|error| match error {
            Error::Io(_) if File::open(path).is_ok() => Failure::about(path.display(), error),
            _ => Failure::bad_key(path.display(), error),
        })?;
        unlocker.check(&path.display().to_string(), &file)?;
        let opened = Self {
            path,
            file,
            unlocker,
        };
        // Nobody should type a passphrase only to learn that the directory is not theirs.
        if has_terminal() {
            opened.wait();
            signals::uninterrupted(|| Output::replace(path).map(drop))
                .map_err(|error| Failure::about_output(path, error))?;
        }
        Ok(opened)
    }

    /// Unlocks the keyring if it is locked, which may prompt.
    pub fn unlock(&mut self) -> Result<()> {
        let name = self.path.display().to_string();
        self.unlocker.unlock_all(vec![(&name, &mut self.file)])
    }

    /// Makes one change, which no signal cuts short.
    pub fn change<T>(
        &mut self,
        change: impl FnOnce(&mut KeyringFile) -> sealwright::Result<T>,
    ) -> Result<T> {
        self.wait();
        signals::obey();
        signals::uninterrupted(|| change(&mut self.file)).map_err(|error| {
            let advice = matches!(error, Error::NoSuchKey(_))
                .then_some("`sealwright key list` shows its keys");
            advice
                .into_iter()
                .fold(Failure::about_output(self.path, error), Failure::advise)
        })
    }

    /// Another program may hold the file's lock for long, so that wait is over before signals are
    /// held back.
    fn wait(&self) {
        while output::wait_for(self.path).is_err_and(|it| it.kind() == io::ErrorKind::Interrupted) {
            signals::obey();
        }
    }
}
