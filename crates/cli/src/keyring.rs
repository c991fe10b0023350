//! `keygen` and `rotate`, and the keyring that `encrypt --new-key` makes.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use sealwright::output::Output;
use sealwright::{Error, KeyId, Keyring};

use crate::failure::{Failure, Result, note};
use crate::losses::Before;
use crate::streams::{self, STDOUT};
use crate::target::Target;
use crate::{inherited, progress, signals};

pub fn generate(path: &Path) -> Result<()> {
    let keyring = Keyring::generate()?;
    if streams::named(Some(path)).is_none() {
        streams::print(keyring.to_text().as_bytes())?;
        return sync_stdout().map_err(|error| Failure::about(STDOUT, error));
    }
    NewKeyring::stage(path, &keyring)?.commit()
}

/// A key that was redirected to a file must last as long as what it will encrypt.
fn sync_stdout() -> io::Result<()> {
    use io::ErrorKind::{InvalidInput, Unsupported};
    let file = streams::stdout()?;
    match file.metadata()?.is_file().then(|| file.sync_all()) {
        Some(Err(error)) if !matches!(error.kind(), InvalidInput | Unsupported) => Err(error),
        _ => Ok(()),
    }
}

pub fn rotate(path: &Path) -> Result<()> {
    // Another program may hold the lock for long, so that wait is over before signals are held back.
    if path.is_file() {
        let _ = fs::File::open(path).and_then(|file| file.lock_shared().and(file.unlock()));
    }
    let before = Before::of(path);
    let keyring = signals::uninterrupted(|| Keyring::rotate_file(path)).map_err(|error| {
        let unusable = !error.output_was_committed() && fs::File::open(path).is_err();
        let failure = Failure::about_output(path, error);
        if unusable {
            failure.into_usage()
        } else {
            failure
        }
    })?;
    let (id, count) = (keyring.primary().id(), keyring.keys().len());
    note(format_args!(
        "Key {id} is now the primary of the {count} keys in {}.",
        path.display()
    ));
    before.report(false);
    Ok(())
}

/// A keyring that is written, but has no name yet.
pub struct NewKeyring<'a> {
    path: &'a Path,
    id: KeyId,
    target: Target,
}

impl<'a> NewKeyring<'a> {
    pub fn stage(path: &'a Path, keyring: &Keyring) -> Result<Self> {
        let about = |error| Failure::about(path.display(), error);
        inherited::check_open(path).map_err(|error| about(error.into()))?;
        signals::listen();
        let output = Output::create(path).map_err(|error| match error {
            Error::OutputExists => about(error).advise("a keyring is never overwritten"),
            _ => about(error),
        })?;
        let mut target = Target::at(path, output);
        target
            .write_all(keyring.to_text().as_bytes())
            .map_err(|error| about(error.into()))?;
        Ok(Self {
            path,
            id: keyring.primary().id(),
            target,
        })
    }

    pub fn commit(self) -> Result<()> {
        self.target.commit()?;
        announce(self.id, self.path);
        Ok(())
    }

    /// Commits the keyring and then runs `first_use`, which lets out something that needs the key.
    /// If either fails before that, the keyring is removed again.
    pub fn commit_for<T>(self, first_use: impl FnOnce() -> Result<T>) -> Result<T> {
        let (path, id) = (self.path, self.id);
        let remove = |failure: Failure| match fs::remove_file(path) {
            Ok(()) => failure,
            Err(_) => failure.advise(&format!(
                "{} was written, but opens nothing",
                path.display()
            )),
        };
        match self.target.commit_now() {
            Ok(()) => {}
            Err(failure) if failure.changed_file => {
                let failure = remove(failure);
                let is_gone = path.symlink_metadata().is_err();
                return Err(if is_gone {
                    failure.advise("it was removed again")
                } else {
                    failure
                });
            }
            Err(failure) => return Err(failure),
        }
        match first_use() {
            Err(failure) if !failure.changed_file => Err(remove(failure)),
            used => {
                announce(id, path);
                used
            }
        }
    }
}

fn announce(id: KeyId, path: &Path) {
    progress::clear();
    let path = path.display();
    note(format_args!(
        "Wrote key {id} to {path}. Keep a copy: nothing else opens its files."
    ));
}
