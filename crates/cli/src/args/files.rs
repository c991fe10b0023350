//! The options of the commands that write and read encrypted files.

use std::ffi::OsString;
use std::ops::Range;
use std::path::PathBuf;

use clap::builder::PossibleValue;
use clap::{ArgGroup, Args, ValueEnum, ValueHint};
use sealwright::{file, flex};

use super::{Cost, Keys, Passphrase, Unlock};
use crate::size;

#[derive(Args)]
pub struct Encrypt {
    /// Encrypt under the primary key of this keyring
    #[arg(short, long, value_name = "KEYRING")]
    pub key: Option<PathBuf>,
    /// Make a keyring here, and encrypt under its key
    #[arg(long, value_name = "KEYRING", conflicts_with = "key")]
    pub new_key: Option<PathBuf>,
    /// Encrypt under the keyring that this shell command prints
    #[arg(long, value_name = "COMMAND", conflicts_with_all = ["key", "new_key"])]
    #[arg(value_hint = ValueHint::CommandString)]
    pub key_command: Option<OsString>,
    /// Encrypt to an age, plugin or SSH public key; may be repeated
    #[arg(short, long, value_name = "AGE_RECIPIENT")]
    pub recipient: Vec<String>,
    /// Encrypt to every public key in this file; may be repeated
    #[arg(short = 'R', long, value_name = "FILE")]
    pub recipients_file: Vec<PathBuf>,
    /// Go on without any public key that cannot be used, such as an ECDSA one
    #[arg(long)]
    pub skip_unusable_recipients: bool,
    #[command(flatten)]
    pub passphrase: Passphrase,
    #[command(flatten)]
    pub cost: Cost,
    #[command(flatten)]
    pub unlock: Unlock,
    #[command(flatten)]
    pub common: Common,
    /// An age file is for public keys or one passphrase, and has no other settings
    #[arg(long, value_enum, default_value = "sealwright", ignore_case = true)]
    pub format: Format,
    /// OCH is the faster; CIV stays safe even if a file key repeats [default: och]
    #[arg(long, value_enum, ignore_case = true)]
    pub mode: Option<Mode>,
    /// Sparkle is for processors without AES instructions [default: simpira]
    #[arg(long, value_enum, ignore_case = true)]
    pub permutation: Option<Permutation>,
    /// Hide the exact length
    #[arg(long)]
    pub pad: bool,
    /// Write text instead of binary
    #[arg(short, long)]
    pub armor: bool,
    #[command(flatten)]
    pub output: Output,
    /// Encrypt the output of COMMAND, and finish the file only if it exits with 0
    #[arg(long, requires = "command", conflicts_with = "input")]
    pub exec: bool,
    /// The file to encrypt [default: standard input]
    #[arg(value_name = "IN")]
    pub input: Option<PathBuf>,
    /// The command for --exec, and its arguments
    #[arg(last = true, value_hint = ValueHint::CommandName)]
    pub command: Vec<OsString>,
}

/// The options of `decrypt` and `verify`.
#[derive(Args)]
pub struct Read {
    #[command(flatten)]
    pub keys: Keys,
    /// Only LENGTH bytes from offset START, such as 1G:4K; without LENGTH, to the end
    #[arg(long, value_name = "START:LENGTH", value_parser = size::parse_range)]
    pub range: Option<Range<u64>>,
    /// The encrypted file [default: standard input]
    #[arg(value_name = "IN")]
    pub input: Option<PathBuf>,
}

/// The options of `rewrap` and `rekey`.
#[derive(Args)]
#[command(group = ArgGroup::new("to").required(true).multiple(true))]
pub struct Rewrite {
    #[command(flatten)]
    pub keys: Keys,
    /// Let the primary key of this keyring open the file
    #[arg(long, value_name = "KEYRING", group = "to")]
    pub to_key: Option<PathBuf>,
    /// Let this age, plugin or SSH public key open the file; may be repeated
    #[arg(long, value_name = "AGE_RECIPIENT", group = "to")]
    pub to_recipient: Vec<String>,
    /// Go on without any public key that cannot be used, such as an ECDSA one
    #[arg(long)]
    pub skip_unusable_recipients: bool,
    /// Let the passphrase on the first line of this file open the file
    #[arg(long, value_name = "FILE", group = "to")]
    pub to_passphrase_file: Option<PathBuf>,
    #[command(flatten)]
    pub cost: Cost,
    /// The encrypted file to replace. Afterwards only the --to options open it
    pub file: PathBuf,
}

#[derive(Args)]
pub struct Common {
    /// Text that the file is bound to. It is not stored, and is needed to open the file
    #[arg(long, value_name = "TEXT")]
    pub context: Option<String>,
    /// Use up to N threads [default: one for each core, up to 8]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    threads: Option<u16>,
}

impl Common {
    pub fn context(&self) -> &str {
        self.context.as_deref().unwrap_or_default()
    }

    /// The number as the library takes it, where 0 leaves the choice to the library.
    pub fn threads(&self) -> usize {
        self.threads.map_or(0, usize::from)
    }
}

#[derive(Args)]
pub struct Output {
    /// Overwrite OUT if it exists
    #[arg(short, long)]
    pub force: bool,
    /// The file to write; it appears only on success [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,
}

#[derive(Clone, Copy)]
pub struct Format(pub file::Format);

impl ValueEnum for Format {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self(file::Format::Sealwright), Self(file::Format::Age)]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(self.0.name().into())
    }
}

/// A mode that files may have.
#[derive(Clone, Copy)]
pub struct Mode(pub flex::Mode);

impl ValueEnum for Mode {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self(flex::Mode::Och), Self(flex::Mode::Civ)]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(self.0.name().into())
    }
}

#[derive(Clone, Copy)]
pub struct Permutation(pub flex::Permutation);

impl ValueEnum for Permutation {
    fn value_variants<'a>() -> &'a [Self] {
        &[
            Self(flex::Permutation::Simpira),
            Self(flex::Permutation::Sparkle),
        ]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(self.0.name().into())
    }
}
