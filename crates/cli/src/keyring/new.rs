//! New keyrings: `keygen`, and the one that `encrypt --new-key` makes.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use sealwright::output::Output;
use sealwright::{Error, KeyId, Keyring};
use zeroize::Zeroizing;

use crate::failure::{Failure, Result, note};
use crate::keys::{Loader, NewLock};
use crate::streams::{self, STDOUT};
use crate::target::Target;
use crate::{args, inherited, progress, signals};

pub fn generate(args: &args::Keygen) -> Result<()> {
    let mut loader = Loader::new(None);
    let lock = NewLock::load(&mut loader, &args.new_lock, args.lock)?;
    let keyring = Keyring::generate()?;
    match streams::named(Some(&args.output)) {
        Some(path) => NewKeyring::stage(path, &keyring, lock)?.commit(),
        None => write(
            Target::stdout(&loader.protected())?,
            text(&keyring, lock)?.as_bytes(),
        ),
    }
}

fn text(keyring: &Keyring, lock: Option<NewLock>) -> Result<Zeroizing<String>> {
    Ok(Zeroizing::new(match lock {
        Some(lock) => keyring.to_locked_text(lock.make()?)?,
        None => String::from(&*keyring.to_text()),
    }))
}

/// Starts the file of a keyring.
pub fn create(path: &Path) -> Result<Target> {
    let about = |error| Failure::about(path.display(), error);
    inherited::check_open(path).map_err(|error| about(error.into()))?;
    let opened = signals::while_opening(|| Output::create(path).map(|it| Target::at(path, it)));
    opened.map_err(|error| match error {
        Error::OutputExists => about(error).advise("a keyring is never overwritten"),
        _ => about(error),
    })
}

/// Gives `target` the whole of a keyring.
pub fn write(mut target: Target, contents: &[u8]) -> Result<()> {
    // The target's errors name it.
    target
        .write_all(contents)
        .map_err(|error| Failure::about(STDOUT, error))?;
    if let Some(file) = target.direct() {
        sync_redirected(file).map_err(|error| Failure::about(STDOUT, error))?;
    }
    target.commit()
}

/// A key that was redirected to a file must last as long as what it will encrypt.
fn sync_redirected(file: &fs::File) -> io::Result<()> {
    use io::ErrorKind::{InvalidInput, Unsupported};
    let is_regular = streams::has_metadata(file) && file.metadata()?.is_file();
    match is_regular.then(|| file.sync_all()) {
        Some(Err(error)) if !matches!(error.kind(), InvalidInput | Unsupported) => Err(error),
        _ => Ok(()),
    }
}

/// A keyring that is written, but has no name yet.
pub struct NewKeyring<'a> {
    path: &'a Path,
    id: KeyId,
    target: Target,
}

impl<'a> NewKeyring<'a> {
    pub fn stage(path: &'a Path, keyring: &Keyring, lock: Option<NewLock>) -> Result<Self> {
        let mut target = create(path)?;
        target
            .write_all(text(keyring, lock)?.as_bytes())
            .map_err(|error| Failure::about(path.display(), error))?;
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
