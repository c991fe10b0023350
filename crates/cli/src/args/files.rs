//! The options of the commands that write and read encrypted files.

use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};

use clap::builder::PossibleValue;
use clap::{Args, ValueEnum, ValueHint};
use sealwright::{file, flex};

use super::{Cost, Keys, Passphrase, Trust, Unlock};
use crate::failure::{Failure, Result};
use crate::{size, streams};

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
    /// Sign with this SSH private key, or with this public key through ssh-agent
    #[arg(long, value_name = "SSH_KEY")]
    pub sign: Option<PathBuf>,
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
    /// Other exit codes of COMMAND that count as success, such as 0,1 for tar
    #[arg(long, value_name = "CODES", requires = "exec", value_delimiter = ',')]
    pub exec_ok: Vec<u8>,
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
    #[command(flatten)]
    pub trust: Trust,
    /// Only LENGTH bytes from offset START, such as 1G:4K; without LENGTH, to the end
    #[arg(long, value_name = "START:LENGTH", value_parser = size::parse_range)]
    pub range: Option<Range<u64>>,
}

#[derive(Args)]
pub struct Decrypt {
    #[command(flatten)]
    pub read: Read,
    /// Give all that is authentic in a damaged file, with zeros in the holes, and list what is lost
    #[arg(long, conflicts_with = "range")]
    pub salvage: bool,
    #[command(flatten)]
    pub output: Output,
    /// The encrypted file [default: standard input]
    #[arg(value_name = "IN")]
    pub input: Option<PathBuf>,
}

#[derive(Args)]
pub struct Verify {
    #[command(flatten)]
    pub read: Read,
    #[command(flatten)]
    pub report: Report,
}

#[derive(Args)]
pub struct Inspect {
    #[command(flatten)]
    pub keys: Keys,
    #[command(flatten)]
    pub report: Report,
}

/// The files to report on.
#[derive(Args)]
pub struct Report {
    /// Print a JSON object for each file
    #[arg(long)]
    pub json: bool,
    /// The encrypted files [default: standard input]
    #[arg(value_name = "IN")]
    pub(super) inputs: Vec<PathBuf>,
}

impl Report {
    pub fn inputs(&self) -> Vec<&Path> {
        match &self.inputs[..] {
            [] => vec![Path::new("-")],
            inputs => inputs.iter().map(PathBuf::as_path).collect(),
        }
    }
}

#[derive(Args)]
pub struct Common {
    /// Text that the file is bound to. It is not stored, and is needed to open the file
    #[arg(long, value_name = "TEXT")]
    pub context: Option<String>,
    /// Take the encrypted file's name, without its directory, as the context
    #[arg(long, conflicts_with = "context")]
    pub context_from_name: bool,
    /// Use up to N threads [default: one for each core, up to 8]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    threads: Option<u16>,
}

impl Common {
    /// The context of the encrypted file at `path`.
    pub fn context<'a>(&'a self, path: Option<&'a Path>) -> Result<&'a [u8]> {
        if !self.context_from_name {
            return Ok(self.context.as_deref().unwrap_or_default().as_bytes());
        }
        let name = streams::named(path).and_then(Path::file_name);
        name.map(|name| name.as_encoded_bytes()).ok_or_else(|| {
            Failure::usage("--context-from-name needs an encrypted file with a name, not a stream")
        })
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
