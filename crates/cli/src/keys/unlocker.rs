//! Unlocking keyrings, with the `--unlock` options or at a prompt.

use sealwright::file::Slot;
use sealwright::{Error, ErrorKind, KeyringFile, Passphrase};

use super::identities::Identities;
use super::{BLANKS_COUNT, Loader};
use crate::args;
use crate::failure::{Failure, Result, note};
use crate::prompt::{Question, has_terminal};

pub struct Unlocker<'a> {
    args: &'a args::Unlock,
    identities: Identities,
    passphrase: Option<Passphrase>,
}

impl<'a> Unlocker<'a> {
    pub fn load(loader: &mut Loader<'_>, args: &'a args::Unlock) -> Result<Self> {
        let passphrase = loader.any_passphrase_file(args.unlock_passphrase_file.as_deref())?;
        Ok(Self {
            args,
            identities: Identities::load(loader, &args.unlock_identity, passphrase.is_some())?,
            passphrase,
        })
    }

    /// Refuses a locked keyring if no option is given and no prompt could open it.
    pub fn check(&self, name: &str, file: &KeyringFile) -> Result<()> {
        let has = |is: fn(&Slot) -> bool| file.slots().iter().any(is);
        let has_passphrase = has(|slot| matches!(slot, Slot::Passphrase(_)));
        if !file.is_locked() || self.args.given().is_some() || (has_passphrase && has_terminal()) {
            return Ok(());
        }
        let advice = match (has(|slot| matches!(slot, Slot::Age(_))), has_passphrase) {
            (true, true) => {
                "give --unlock-identity or --unlock-passphrase-file, or run this on a terminal"
            }
            (true, false) => "give --unlock-identity",
            (false, true) => "give --unlock-passphrase-file, or run this on a terminal",
            (false, false) => "a program that can unlock it can pass it on, through --key-command",
        };
        let locked = Error::LockedKeyring(file.slots().to_vec());
        Err(Failure::about(name, locked).advise(advice))
    }

    /// Unlocks those that are locked among all the keyrings of a command, each under its name.
    pub fn unlock_all(&self, files: Vec<(&str, &mut KeyringFile)>) -> Result<()> {
        let (locked, plain): (Vec<_>, Vec<_>) = files.into_iter().partition(|it| it.1.is_locked());
        if let Some(option) = self.args.given() {
            let plain: Vec<_> = plain.iter().map(|(name, _)| *name).collect();
            if locked.is_empty() {
                return Err(nothing_locked(option, &plain));
            }
            for name in plain {
                note(format_args!(
                    "Warning: {name} is not locked, and is used as it is."
                ));
            }
        }
        locked
            .into_iter()
            .try_for_each(|(name, file)| self.unlock(name, file))
    }

    fn unlock(&self, name: &str, file: &mut KeyringFile) -> Result<()> {
        let mut decryptor = self.identities.decryptor(self.args.max_passphrase_memory);
        if let Some(passphrase) = &self.passphrase {
            decryptor = decryptor.passphrase(passphrase);
        } else if self.args.given().is_none() {
            let question = Question::new(Some(name));
            decryptor = decryptor.ask_passphrase(move || question.for_keyring());
        }
        file.unlock(&decryptor).map_err(|error| match error {
            // A plugin has failed, or the system.
            _ if error.kind() == ErrorKind::Io => Failure::about(name, error),
            Error::WrongPassphrase => {
                let failure =
                    Failure::usage(format_args!("{name}: wrong passphrase for the keyring"));
                match self.passphrase {
                    Some(_) => failure.advise(BLANKS_COUNT),
                    None => failure,
                }
            }
            _ => self.identities.blame(name, error).into_usage(),
        })
    }
}

/// Whoever can write a keyring's file must not be able to pass off a plain one of their own.
fn nothing_locked(option: &str, plain: &[&str]) -> Failure {
    let are = match plain {
        [] => {
            return Failure::usage(format_args!(
                "{option} is for a locked keyring, and none is named"
            ));
        }
        [_] => "is",
        _ => "are",
    };
    Failure::usage(format_args!(
        "{} {are} not locked, although {option} is given; someone may have swapped the file. If not, \
         leave the option out",
        plain.join(" and ")
    ))
}
