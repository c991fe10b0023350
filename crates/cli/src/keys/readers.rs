//! Who may open a new file, or unlock a keyring.

use sealwright::file::{Encryptor, PassphraseCost};
use sealwright::{Keyring, Lock, Passphrase};

use super::{Loader, NO_TERMINAL, Recipients};
use crate::args;
use crate::failure::{Failure, Result, note};
use crate::prompt::{self, has_terminal};

/// The most that a reader spends on a passphrase unless told otherwise.
const USUAL_MEMORY_LIMIT: u64 = 2 << 30;

/// An encryptor that may still lack a passphrase from the terminal.
pub struct Readers {
    encryptor: Encryptor,
    asks: bool,
}

impl Readers {
    /// Adds `passphrase` to `encryptor`, or if it `asks`, the one that will be typed.
    pub fn new(
        mut encryptor: Encryptor,
        passphrase: Option<Passphrase>,
        asks: bool,
        cost: &args::Cost,
    ) -> Result<Self> {
        if let Some(bytes) = cost.passphrase_memory {
            if passphrase.is_none() && !asks {
                return Err(no_passphrase());
            }
            let cost = PassphraseCost::with_memory(bytes);
            encryptor =
                encryptor.passphrase_cost(cost.map_err(|error| Failure::about(MEMORY, error))?);
            if bytes > USUAL_MEMORY_LIMIT {
                note("Warning: above 2G, the passphrase opens only with --max-passphrase-memory.");
            }
        }
        if let Some(passphrase) = passphrase {
            if passphrase.had_more_lines() {
                note("Warning: only the first line of the passphrase file counts.");
            }
            encryptor = encryptor.passphrase(&passphrase);
        }
        let encryptor = encryptor.prompts(prompt::for_plugins());
        Ok(Self { encryptor, asks })
    }

    pub fn keyring(self, keyring: &Keyring) -> Self {
        let encryptor = self.encryptor.keyring(keyring);
        Self { encryptor, ..self }
    }

    /// Refuses now what the library would after the prompts. Stand-ins take the places of what is
    /// still to come: a typed passphrase, and a keyring if the file `gets_keyring`.
    pub fn check(&self, gets_keyring: bool) -> Result<()> {
        let mut trial = self.encryptor.clone();
        if self.asks {
            trial = trial.passphrase(&Passphrase::new("stand-in")?);
        }
        if gets_keyring {
            trial = trial.keyring(&Keyring::generate()?);
        }
        Ok(trial.check()?)
    }

    pub fn ask(self) -> Result<Encryptor> {
        Ok(match self.asks {
            true => self.encryptor.passphrase(&prompt::new_passphrase()?),
            false => self.encryptor,
        })
    }
}

const MEMORY: &str = "--passphrase-memory";

fn no_passphrase() -> Failure {
    Failure::usage(format_args!(
        "{MEMORY} is the cost of a new passphrase, and none is being set"
    ))
}

/// A keyring's lock, checked but not yet made.
pub struct NewLock(Readers);

impl NewLock {
    /// `None` if the options name nobody and it `asks` for no passphrase.
    pub fn load(loader: &mut Loader<'_>, args: &args::NewLock, asks: bool) -> Result<Option<Self>> {
        if asks && !has_terminal() {
            return Err(
                Failure::usage(NO_TERMINAL).advise("use --to-passphrase-file or --to-recipient")
            );
        }
        let mut recipients = Recipients::default();
        recipients.add_arguments("--to-recipient", &args.to_recipient);
        let encryptor = recipients.finish(Encryptor::new(), None)?;
        let passphrase = loader.any_passphrase_file(args.to_passphrase_file.as_deref())?;
        let readers = Readers::new(encryptor, passphrase, asks, &args.cost)?;
        if args.names_nobody() && !asks {
            return Ok(None);
        }
        readers.check(false)?;
        Ok(Some(Self(readers)))
    }

    /// Prompts, stretches the passphrase and runs the plugins.
    pub fn make(self) -> Result<Lock> {
        Ok(Lock::new(&self.0.ask()?)?)
    }
}
