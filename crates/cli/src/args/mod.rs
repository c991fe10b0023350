//! The command line. Help, completions and the manual page are all made from these definitions.

mod files;
mod keyrings;
mod rewrite;
mod secrets;
pub mod tunnel;

use clap::{Args, Parser, Subcommand};

pub use self::files::{Decrypt, Encrypt, Inspect, Output, Read, Verify};
pub use self::keyrings::{Change, Key, Keygen, List, NewLock};
pub use self::rewrite::{Rekey, Rewrap, Rewrite};
pub use self::secrets::{Cost, Keys, Passphrase, Trust, Unlock};

const OVERVIEW: &str = "\
Examples:
  sealwright encrypt --new-key my.key -o report.swr report.pdf
  sealwright decrypt -k my.key -o copy.pdf report.swr

Exit codes:
  0  done
  1  the input is not authentic or not trusted, or no key fits
  2  wrong usage, an unusable key file, or a keyring that does not unlock
  3  an I/O error, or a failed plugin, agent, --key-command or --exec command";

/// Encrypt files, streams and connections under keys, passphrases and public keys
#[derive(Parser)]
#[command(name = "sealwright", version = version(), after_help = OVERVIEW)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

/// Parses the arguments. Building every subcommand takes a tenth of the time for a small file, so the
/// usual two are tried alone first. Help and errors always come from the whole.
pub fn parse() -> Result<Command, clap::Error> {
    fn alone<T: Args>() -> Option<T> {
        let command = T::augment_args(clap::Command::new("sealwright"));
        let matches = command.try_get_matches_from(std::env::args_os().skip(1));
        T::from_arg_matches_mut(&mut matches.ok()?).ok()
    }
    let usual = match std::env::args_os().nth(1) {
        Some(name) if name == "encrypt" => alone().map(Command::Encrypt),
        Some(name) if name == "decrypt" => alone().map(Command::Decrypt),
        _ => None,
    };
    usual.map_or_else(|| Ok(Cli::try_parse()?.command), Ok)
}

fn version() -> String {
    format!(
        "{} (back end: {})",
        env!("CARGO_PKG_VERSION"),
        sealwright::Backend::best().name()
    )
}

#[derive(Subcommand)]
pub enum Command {
    /// Make a keyring with one new key
    #[command(after_help = "Examples:
  sealwright keygen -o backup.key
  sealwright keygen -o locked.key --to-recipient \"$(cat id_ed25519.pub)\"")]
    Keygen(Keygen),

    /// List, add, promote and retire the keys of a keyring, or lock it
    #[command(subcommand, after_help = "Examples:\n  sealwright key list my.key")]
    Key(Key),

    /// Add a key to a keyring and promote it, in one step; the older keys still decrypt
    #[command(after_help = "Examples:\n  sealwright rotate my.key")]
    Rotate(Change),

    /// Encrypt a file, standard input or the output of a command
    #[command(after_help = "Examples:
  sealwright encrypt -k my.key -o notes.swr notes.txt
  sealwright encrypt -k my.key -o photos.swr --exec -- tar -c photos
  sealwright encrypt -k my.key --sign id_ed25519 -o signed.swr notes.txt
  sealwright encrypt -R id_ed25519.pub --armor notes.txt
  sealwright encrypt --format age -R id_ed25519.pub -o notes.age notes.txt")]
    Encrypt(Encrypt),

    /// Decrypt a file or standard input, in Sealwright's format or age's
    #[command(after_help = "Examples:
  sealwright decrypt -k my.key -o notes-copy.txt notes.swr
  sealwright decrypt -k my.key photos.swr | tar -t
  sealwright decrypt -k my.key --range 1K:512 -o part.bin photos.swr
  sealwright decrypt -k my.key --salvage -o rescued.tar photos.swr")]
    Decrypt(Decrypt),

    /// Check that files are whole and authentic, and who signed them
    #[command(after_help = "Examples:
  sealwright verify -k my.key notes.swr photos.swr
  sealwright verify -k my.key --signers id_ed25519.pub --json signed.swr")]
    Verify(Verify),

    /// Show the settings and slots of files. It needs no key, and with keys says which slots they open
    #[command(after_help = "Examples:
  sealwright inspect --json notes.swr
  sealwright inspect -k my.key notes.swr")]
    Inspect(Inspect),

    /// Change who can open files, without encrypting their data again; not for leaked keys
    #[command(after_help = "Examples:
  sealwright rewrap -k my.key --to-key my.key notes.swr photos.swr
  sealwright rewrap -k my.key --add-recipients-file id_ed25519.pub notes.swr
  sealwright rewrap -k my.key --remove-slot 2 notes.swr")]
    Rewrap(Rewrap),

    /// Replace who can open files, and encrypt their data again; converts age files
    #[command(after_help = "Examples:
  sealwright rekey -k my.key --to-key backup.key notes.swr
  sealwright rekey -i id_ed25519 --to-key my.key notes.age")]
    Rekey(Rekey),

    /// Carry connections between two hosts that share a key, with forward secrecy
    #[command(subcommand, after_help = "Examples:\n  sealwright tunnel serve --help")]
    Tunnel(tunnel::Tunnel),

    /// Print the completion script for a shell
    #[command(after_help = "Examples:\n  sealwright completions bash > sealwright.bash")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },

    /// Print the manual page
    #[command(after_help = "Examples:\n  sealwright manual > sealwright.1")]
    Manual,
}

#[cfg(windows)]
impl Command {
    /// Expands wildcards in lists of files. Any other argument, such as a context, stays as it is.
    pub fn with_wildcards(mut self) -> crate::failure::Result<Self> {
        crate::windows::wildcards::expand(match &mut self {
            Self::Verify(args) => &mut args.report.inputs,
            Self::Inspect(args) => &mut args.report.inputs,
            Self::Rewrap(args) => &mut args.rewrite.files,
            Self::Rekey(args) => &mut args.rewrite.files,
            _ => return Ok(self),
        })?;
        Ok(self)
    }
}
