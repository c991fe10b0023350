//! Loading the keys, identities, recipients and passphrases that the arguments name.
//!
//! It takes two steps, so that whatever can be refused is refused before anyone is asked anything.
//! The first only reads files, and asks ssh-agent which keys it has. The second, once the input and the output are open, runs key
//! commands and plugins, and prompts.

mod command;
mod identities;
mod keyrings;
mod opener;
mod readers;
mod recipients;
mod signing;
mod unlocker;

use std::ffi::OsStr;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use sealwright::output::Options;
use sealwright::{Error, Passphrase, Recipient};
use zeroize::Zeroizing;

pub use self::command::is_inside as is_in_key_command;
pub use self::keyrings::{Handle, Keyrings, Origin};
pub use self::opener::Opener;
pub use self::readers::{NewLock, Readers};
pub use self::recipients::{Recipients, warn_of_mix};
pub use self::signing::{Signing, warn_if_unchecked};
pub use self::unlocker::Unlocker;
use crate::failure::{Failure, Result};
use crate::prompt::has_terminal;
use crate::{args, inherited, streams};

const NO_TERMINAL: &str = "there is no terminal to ask for a passphrase on";
const WITHOUT_TERMINAL: &str = "use --passphrase-file, --passphrase-env or --passphrase-fd";
const BLANKS_COUNT: &str = "blanks at the ends of the file's first line count";

/// Loads key files, and remembers them so that the output is none of them.
pub struct Loader<'a> {
    /// Where the data comes from. There is none if it comes from a command.
    inputs: Vec<&'a Path>,
    loaded: Vec<PathBuf>,
    key_files: Options,
}

impl<'a> Loader<'a> {
    pub fn new(inputs: impl IntoIterator<Item = &'a Path>) -> Self {
        Self {
            inputs: inputs.into_iter().collect(),
            loaded: Vec::new(),
            key_files: Options::new(),
        }
    }

    pub fn protect(&mut self, path: &Path) {
        self.key_files = std::mem::take(&mut self.key_files).protect(streams::behind(path));
    }

    /// Options for an output that is neither the input nor a key file.
    pub fn protected(&self) -> Options {
        self.inputs
            .iter()
            .map(|path| streams::behind(path))
            .fold(self.key_files.clone(), Options::protect)
    }

    /// Refuses to replace the input if it is also a key file.
    pub fn check_replaceable(&self, path: &Path) -> Result<()> {
        self.key_files
            .check(path)
            .map_err(|error| Failure::about(path.display(), error))
    }

    fn load<T>(
        &mut self,
        path: &Path,
        read: impl FnOnce(&Path) -> sealwright::Result<T>,
    ) -> Result<T> {
        let path = streams::or_stdin(Some(path));
        if self.inputs.iter().any(|input| is_same_stream(input, path)) {
            return Err(Failure::usage(
                "the data and a key or passphrase cannot come from the same stream",
            ));
        }
        if self
            .loaded
            .iter()
            .any(|earlier| is_same_stream(earlier, path))
        {
            return Err(Failure::usage(
                "two keys or passphrases cannot come from the same stream",
            ));
        }
        inherited::check_open(path).map_err(|error| Failure::about(path.display(), error))?;
        self.loaded.push(path.to_owned());
        self.protect(path);
        read(path).map_err(|error| Failure::bad_key(path.display(), error))
    }

    fn recipients_file(&mut self, path: &Path) -> Result<Vec<sealwright::Result<Recipient>>> {
        self.load(path, |path| {
            from_stdin(path)?.map_or_else(|| Recipient::load_each(path), Recipient::parse_each)
        })
    }

    /// The passphrase in the file at `path`, if that is given.
    pub fn any_passphrase_file(&mut self, path: Option<&Path>) -> Result<Option<Passphrase>> {
        path.map(|path| self.passphrase_file(path)).transpose()
    }

    fn passphrase_file(&mut self, path: &Path) -> Result<Passphrase> {
        self.load(path, |path| Passphrase::read(streams::open(path)?))
    }

    /// The passphrase, unless it is to come from a prompt. Call this before opening any file: one
    /// of our own descriptors could be mistaken for the one that `--passphrase-fd` names.
    pub fn passphrase(&mut self, args: &args::Passphrase) -> Result<Option<Passphrase>> {
        if args.prompt && !has_terminal() {
            return Err(Failure::usage(NO_TERMINAL).advise(WITHOUT_TERMINAL));
        }
        match (
            &args.passphrase_file,
            &args.passphrase_env,
            args.passphrase_fd,
        ) {
            (Some(path), ..) => self.passphrase_file(path).map(Some),
            (_, Some(name), _) => passphrase_env(name).map(Some),
            (.., Some(fd)) => self
                .load(format!("/dev/fd/{fd}").as_ref(), |_| passphrase_fd(fd))
                .map(Some),
            _ => Ok(None),
        }
    }
}

/// The contents of a key file, unless it is one that can simply be opened by its name.
fn from_stdin(path: &Path) -> io::Result<Option<Zeroizing<Vec<u8>>>> {
    /// Just past what the library takes.
    const LIMIT: usize = (1 << 20) + 1;
    if inherited::stream_of(path) != Some(0) {
        return Ok(None);
    }
    let mut contents = Zeroizing::new(Vec::new());
    contents.try_reserve_exact(LIMIT)?;
    streams::open(path)?
        .take(LIMIT as u64)
        .read_to_end(&mut contents)?;
    Ok(Some(contents))
}

fn passphrase_env(name: &OsStr) -> Result<Passphrase> {
    // The name is not quoted: by mistake, it may be the passphrase itself.
    const SUBJECT: &str = "--passphrase-env";
    let text = std::env::var(name)
        .map(Zeroizing::new)
        .map_err(|error| match error {
            std::env::VarError::NotPresent => Error::Usage("no variable of that name is set"),
            std::env::VarError::NotUnicode(_) => Error::Usage("the variable is not UTF-8"),
        });
    text.and_then(|text| Passphrase::new(&text))
        .map_err(|error| Failure::bad_key(SUBJECT, error))
}

#[cfg(unix)]
fn passphrase_fd(fd: i32) -> sealwright::Result<Passphrase> {
    // Opening /dev/fd/N instead would fail for a socket, and rewind a file.
    let descriptor = filedescriptor::FileDescriptor::dup(&fd)
        .map_err(|_| io::Error::other("the descriptor is not open"))?;
    Passphrase::read(descriptor)
}

#[cfg(windows)]
fn passphrase_fd(fd: i32) -> sealwright::Result<Passphrase> {
    match fd {
        0 => Passphrase::read(streams::open(streams::or_stdin(None))?),
        _ => Err(Error::Usage(
            "on Windows, --passphrase-fd takes only 0; use --passphrase-file or --passphrase-env",
        )),
    }
}

/// Whether reading a key from `key` would take bytes away from `input`.
fn is_same_stream(input: &Path, key: &Path) -> bool {
    #[cfg(unix)]
    if let (Ok(input), Ok(metadata)) = (input.metadata(), key.metadata()) {
        use std::os::unix::fs::MetadataExt;
        // A regular file is read from its start each time, unless it is named by a descriptor.
        let is_descriptor = key.starts_with("/dev/fd") || key.starts_with("/dev/stdin");
        let shares_position = is_descriptor || !input.is_file();
        return shares_position && (input.dev(), input.ino()) == (metadata.dev(), metadata.ino());
    }
    if cfg!(windows) {
        return [input, key].map(inherited::stream_of) == [Some(0); 2];
    }
    input == key && streams::or_stdin(None) == input
}
