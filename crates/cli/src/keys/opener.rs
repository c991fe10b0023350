//! All that the user offers to open a file with.

use std::sync::Arc;

use sealwright::file::Decryptor;
use sealwright::{Error, Passphrase, Signers};

use super::identities::Identities;
use super::keyrings::{Handle, Keyrings, Origin};
use super::{BLANKS_COUNT, Loader, signing};
use crate::args;
use crate::failure::{Failure, Result};
use crate::prompt::{Question, has_terminal};

pub struct Opener<'a> {
    args: &'a args::Keys,
    passphrase: Option<Passphrase>,
    identities: Identities,
    /// All the keyrings of the command, and those of them that may open the file.
    pub keyrings: Keyrings<'a>,
    offered: Vec<Handle>,
    signers: Vec<Signers>,
    question: Arc<Question>,
    /// Made for the first file that needs it.
    decryptor: Option<Decryptor>,
}

impl<'a> Opener<'a> {
    pub fn load(loader: &mut Loader<'_>, args: &'a args::Keys) -> Result<Self> {
        let passphrase = loader.passphrase(&args.passphrase)?;
        let mut keyrings = Keyrings::new(loader, &args.unlock)?;
        let files = args.key.iter().map(|path| Origin::File(path));
        let commands = args.key_command.iter().map(|text| Origin::Command(text));
        let offered = files
            .chain(commands)
            .map(|origin| keyrings.add(loader, origin));
        let offered = offered.collect::<Result<Vec<_>>>()?;
        let has_others = !offered.is_empty() || args.passphrase.is_given();
        Ok(Self {
            args,
            passphrase,
            identities: Identities::load(loader, &args.identity, has_others)?,
            keyrings,
            offered,
            signers: Vec::new(),
            question: Arc::new(Question::new(None)),
            decryptor: None,
        })
    }

    pub fn trust(mut self, loader: &mut Loader<'_>, args: &args::Trust) -> Result<Self> {
        for path in &args.signers {
            self.signers.push(signing::load_signers(loader, path)?);
        }
        Ok(self)
    }

    /// A decryptor for the next file. The first call runs the key commands and unlocks the keyrings,
    /// which may prompt.
    pub fn unlock(&mut self, context: &[u8]) -> Result<Decryptor> {
        let decryptor = match self.decryptor.take() {
            Some(decryptor) => decryptor,
            None => self.first_decryptor().map_err(Failure::for_all)?,
        };
        self.question.next_file();
        Ok(self.decryptor.insert(decryptor).clone().context(context))
    }

    fn first_decryptor(&mut self) -> Result<Decryptor> {
        let args = self.args;
        let mut decryptor = (self.identities)
            .decryptor(args.unlock.max_passphrase_memory)
            .threads(args.common.threads());
        decryptor = self.signers.iter().fold(decryptor, Decryptor::signers);
        if let Some(passphrase) = &self.passphrase {
            decryptor = decryptor.passphrase(passphrase);
        } else if args.passphrase.prompt || (args.is_empty() && has_terminal()) {
            let question = Arc::clone(&self.question);
            decryptor = decryptor.ask_passphrase(move || question.for_file());
        }
        self.keyrings.unlock()?;
        for &keyring in &self.offered {
            decryptor = decryptor.keyring(self.keyrings.keyring(keyring)?);
        }
        Ok(decryptor)
    }

    /// The failure to report when the file `name` did not open or decrypt.
    pub fn explain(&self, name: &str, error: Error) -> Failure {
        match error {
            Error::NoKeyFits(_) if self.args.is_empty() => Failure::about(name, error)
                .into_usage()
                .advise("give a keyring with -k, an identity with -i, or a passphrase option"),
            // It may have been the one that fits.
            Error::NoKeyFits(_) if self.identities.skipped => {
                Failure::about(name, error).into_usage()
            }
            Error::WrongPassphrase if self.args.passphrase.passphrase_file.is_some() => {
                Failure::about(name, error).advise(BLANKS_COUNT)
            }
            Error::WrongContext if self.args.common.context_from_name => {
                Failure::about(name, error)
                    .advise("if it was renamed, give its first name with --context")
            }
            _ => self.identities.blame(name, error),
        }
    }
}
