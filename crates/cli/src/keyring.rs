//! `keygen` and `rotate`, and the keyring that `encrypt --new-key` makes.

use std::io::Write;
use std::path::Path;

use sealwright::output::Output;
use sealwright::{Error, KeyId, Keyring};

use crate::failure::{Failure, Result, note};
use crate::streams::{self, Target};
use crate::{progress, signals};

pub fn generate(path: &Path) -> Result<()> {
    let keyring = Keyring::generate()?;
    if streams::named(Some(path)).is_none() {
        return streams::print(keyring.to_text().as_bytes());
    }
    NewKeyring::stage(path, &keyring)?.commit()
}

pub fn rotate(path: &Path) -> Result<()> {
    let keyring = signals::uninterrupted(|| Keyring::rotate_file(path)).map_err(|error| {
        let unusable = std::fs::File::open(path).is_err();
        let failure = Failure::about(path.display(), error);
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
        progress::clear();
        note(format_args!(
            "Wrote key {} to {}. Keep a copy: nothing else opens its files.",
            self.id,
            self.path.display()
        ));
        Ok(())
    }
}
