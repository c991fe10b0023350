//! The options of the commands that make and change keyrings.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{ArgGroup, Args, Subcommand, ValueHint};

use super::{Cost, Unlock};

#[derive(Args)]
pub struct Keygen {
    /// The keyring to make. An existing file is never overwritten
    #[arg(short, long, value_name = "KEYRING")]
    pub output: PathBuf,
    /// Lock the keyring under a passphrase, which is asked for on the terminal
    #[arg(long, conflicts_with = "to_passphrase_file")]
    pub lock: bool,
    #[command(flatten)]
    pub new_lock: NewLock,
}

#[derive(Subcommand)]
pub enum Key {
    /// Show the ids of a keyring's keys, the primary first
    #[command(after_help = "Examples:
  sealwright key list my.key
  sealwright key list --json --key-command 'cat my.key'")]
    List(List),

    /// Add a key that only decrypts until it is promoted, and print its id
    #[command(after_help = "Examples:\n  sealwright key add my.key > new-id.txt")]
    Add(Change),

    /// Make a key the primary, which encrypts
    #[command(after_help = "Examples:\n  sealwright key promote my.key \"$(cat new-id.txt)\"")]
    Promote {
        #[command(flatten)]
        change: Change,
        /// The key's id, as `key list` shows it
        id: String,
    },

    /// Remove a key other than the primary; what is still encrypted under it no longer opens
    #[command(after_help = "Examples:
  unused=$(sealwright key add my.key)
  sealwright key retire my.key \"$unused\"")]
    Retire {
        #[command(flatten)]
        change: Change,
        /// The key's id, as `key list` shows it
        id: String,
    },

    /// Encrypt a keyring in place, or change its lock; with no --to option, asks for a passphrase
    #[command(after_help = "Examples:
  sealwright key lock my.key --to-recipient \"$(cat id_ed25519.pub)\"
  sealwright key list my.key --unlock-identity id_ed25519")]
    Lock {
        #[command(flatten)]
        new_lock: NewLock,
        #[command(flatten)]
        unlock: Unlock,
        /// The keyring to replace, or - to read standard input and write standard output
        keyring: PathBuf,
    },

    /// Take the lock off a keyring, in place or into a copy
    #[command(after_help = "Examples:
  sealwright key unlock --unlock-identity id_ed25519 -o plain.key my.key
  sealwright key unlock --unlock-identity id_ed25519 my.key")]
    Unlock {
        /// Leave KEYRING locked, and write the keys to this new file, or with - to standard output
        #[arg(short, long, value_name = "OUT")]
        output: Option<PathBuf>,
        #[command(flatten)]
        unlock: Unlock,
        /// The locked keyring, or - for standard input
        keyring: PathBuf,
    },
}

#[derive(Args)]
#[command(group = ArgGroup::new("origin").required(true))]
pub struct List {
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    /// List the keyring that this shell command prints
    #[arg(long, value_name = "COMMAND", group = "origin", value_hint = ValueHint::CommandString)]
    pub key_command: Option<OsString>,
    #[command(flatten)]
    pub unlock: Unlock,
    /// The keyring, or - for standard input
    #[arg(group = "origin")]
    pub keyring: Option<PathBuf>,
}

/// The options of a command that changes a keyring's keys.
#[derive(Args)]
pub struct Change {
    #[command(flatten)]
    pub unlock: Unlock,
    /// The keyring to change
    pub keyring: PathBuf,
}

/// Who may unlock a keyring.
#[derive(Args)]
pub struct NewLock {
    /// Lock the keyring for this age, plugin or SSH public key; may be repeated
    #[arg(long, value_name = "AGE_RECIPIENT")]
    pub to_recipient: Vec<String>,
    /// Lock the keyring under the passphrase on the first line of this file
    #[arg(long, value_name = "FILE")]
    pub to_passphrase_file: Option<PathBuf>,
    #[command(flatten)]
    pub cost: Cost,
}

impl NewLock {
    pub fn names_nobody(&self) -> bool {
        self.to_recipient.is_empty() && self.to_passphrase_file.is_none()
    }
}
