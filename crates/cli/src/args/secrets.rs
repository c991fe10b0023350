//! The options that say where keys and passphrases come from.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, ValueHint};

use super::files::Common;
use crate::size;

/// What opens a file.
#[derive(Args)]
pub struct Keys {
    /// Try the keys of this keyring; may be repeated
    #[arg(short, long, value_name = "KEYRING")]
    pub key: Vec<PathBuf>,
    /// Try the keyring that this shell command prints; may be repeated
    #[arg(long, value_name = "COMMAND", value_hint = ValueHint::CommandString)]
    pub key_command: Vec<OsString>,
    /// Try this age identity file or SSH private key; may be repeated
    #[arg(short, long, value_name = "AGE_IDENTITY")]
    pub identity: Vec<PathBuf>,
    #[command(flatten)]
    pub passphrase: Passphrase,
    #[command(flatten)]
    pub unlock: Unlock,
    #[command(flatten)]
    pub common: Common,
}

impl Keys {
    pub fn is_empty(&self) -> bool {
        self.key.is_empty()
            && self.key_command.is_empty()
            && self.identity.is_empty()
            && !self.passphrase.is_given()
    }
}

/// Whose files count.
#[derive(Args)]
pub struct Trust {
    /// Refuse a file unless a key in this list signed it: public keys, or OpenSSH's allowed_signers
    /// format; may be repeated
    #[arg(long, value_name = "FILE")]
    pub signers: Vec<PathBuf>,
}

/// What opens a locked keyring.
#[derive(Args)]
#[group(skip)]
pub struct Unlock {
    /// Unlock keyrings with this age identity file or SSH private key; may be repeated
    #[arg(long, value_name = "FILE")]
    pub unlock_identity: Vec<PathBuf>,
    /// Unlock keyrings with the passphrase on the first line of this file, instead of asking
    #[arg(long, value_name = "FILE")]
    pub unlock_passphrase_file: Option<PathBuf>,
    /// The most memory a file or keyring may ask for to try its passphrase [default: 2G]
    #[arg(long, value_name = "SIZE", value_parser = size::parse)]
    pub max_passphrase_memory: Option<u64>,
}

impl Unlock {
    /// The name of an option that offers something to unlock with, if one is given.
    pub fn given(&self) -> Option<&'static str> {
        match (&self.unlock_identity[..], &self.unlock_passphrase_file) {
            ([], None) => None,
            ([], Some(_)) => Some("--unlock-passphrase-file"),
            _ => Some("--unlock-identity"),
        }
    }
}

#[derive(Args)]
pub struct Cost {
    /// The memory that each guess at the new passphrase takes [default: 256M]
    #[arg(long, value_name = "SIZE", value_parser = size::parse)]
    pub passphrase_memory: Option<u64>,
}

/// Where a passphrase comes from. It is never an argument, which other users could see.
#[derive(Args)]
#[group(multiple = false)]
pub struct Passphrase {
    /// Ask for a passphrase on the terminal
    #[arg(short = 'p', long = "passphrase")]
    pub prompt: bool,
    /// Take the passphrase from the first line of this file
    #[arg(long, value_name = "FILE")]
    pub passphrase_file: Option<PathBuf>,
    /// Take the passphrase from this environment variable
    #[arg(long, value_name = "VAR")]
    pub passphrase_env: Option<OsString>,
    /// Take the passphrase from the first line of this file descriptor
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i32).range(0..))]
    pub passphrase_fd: Option<i32>,
}

impl Passphrase {
    pub fn is_given(&self) -> bool {
        self.prompt
            || self.passphrase_file.is_some()
            || self.passphrase_env.is_some()
            || self.passphrase_fd.is_some()
    }
}
