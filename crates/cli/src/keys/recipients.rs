//! Gathering the public keys that a file is for.

use std::path::PathBuf;

use sealwright::Recipient;
use sealwright::file::Encryptor;

use super::Loader;
use crate::failure::{Failure, Result, note};
use crate::streams;

#[derive(Default)]
pub struct Recipients {
    usable: Vec<Recipient>,
    unusable: Vec<Failure>,
}

impl Recipients {
    /// Adds the arguments of `option`. An error counts them instead of quoting one, because a
    /// secret key is easily pasted in the wrong place.
    pub fn add_arguments(&mut self, option: &str, texts: &[String]) {
        for (number, text) in (1..).zip(texts) {
            self.add(&format!("{option} number {number}"), text.parse());
        }
    }

    pub fn add_files(&mut self, loader: &mut Loader<'_>, paths: &[PathBuf]) -> Result<()> {
        for path in paths {
            let name = streams::or_stdin(Some(path)).display().to_string();
            for entry in loader.recipients_file(path)? {
                self.add(&name, entry);
            }
        }
        Ok(())
    }

    fn add(&mut self, subject: &str, parsed: sealwright::Result<Recipient>) {
        match parsed {
            Ok(recipient) => self.usable.push(recipient),
            Err(error) => self.unusable.push(Failure::bad_key(subject, error)),
        }
    }

    /// Gives them to `encryptor`. An unusable one is someone who will not be able to read, so it
    /// is left out only if the user has agreed; `None` stands for a command that has no such option.
    pub fn finish(self, encryptor: Encryptor, skip_unusable: Option<bool>) -> Result<Encryptor> {
        for failure in self.unusable {
            match (self.usable.is_empty(), skip_unusable) {
                (_, None) | (true, Some(false)) => return Err(failure),
                (false, Some(false)) => {
                    return Err(failure.advise("--skip-unusable-recipients goes on without it"));
                }
                (_, Some(true)) => note(failure.advise("skipped")),
            }
        }
        let encryptor = self.usable.iter().fold(encryptor, Encryptor::recipient);
        if encryptor.mixes_post_quantum() {
            warn_of_mix("the file");
        }
        Ok(encryptor)
    }
}

pub fn warn_of_mix(name: &str) {
    note(format_args!(
        "Warning: {name} has a classical recipient beside a post-quantum one, so a quantum \
         computer could open it."
    ));
}
