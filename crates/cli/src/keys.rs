//! Loading the keys, identities, recipients and passphrases that the arguments name.

use std::ffi::OsStr;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use sealwright::file::Decryptor;
use sealwright::output::Options;
use sealwright::{Error, Identity, Keyring, Passphrase, Recipient};
use zeroize::Zeroizing;

use crate::failure::{Failure, Result, note};
use crate::prompt::{self, has_terminal};
use crate::{args, inherited, streams};

const NO_TERMINAL: &str = "there is no terminal to ask for a passphrase on";
const WITHOUT_TERMINAL: &str = "use --passphrase-file, --passphrase-env or --passphrase-fd";

/// Loads key files, and remembers them so that the output is none of them.
pub struct Loader<'a> {
    /// Where the data comes from, unless from a command.
    input: Option<&'a Path>,
    loaded: Vec<PathBuf>,
    pub protected: Options,
}

impl<'a> Loader<'a> {
    pub fn new(input: Option<&'a Path>) -> Self {
        Self {
            input,
            loaded: Vec::new(),
            protected: input.iter().fold(Options::new(), Options::protect),
        }
    }

    pub fn protect(&mut self, path: &Path) {
        self.protected = std::mem::take(&mut self.protected).protect(path);
    }

    fn load<T>(
        &mut self,
        path: &Path,
        read: impl FnOnce(&Path) -> sealwright::Result<T>,
    ) -> Result<T> {
        let path = streams::or_stdin(Some(path));
        if self.input.is_some_and(|input| is_same_stream(input, path)) {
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

    pub fn keyring(&mut self, path: &Path) -> Result<Keyring> {
        self.load(path, |path| {
            from_stdin(path)?.map_or_else(|| Keyring::load(path), Keyring::parse)
        })
    }

    pub fn recipients_file(&mut self, path: &Path) -> Result<Vec<sealwright::Result<Recipient>>> {
        self.load(path, |path| {
            from_stdin(path)?.map_or_else(|| Recipient::load_each(path), Recipient::parse_each)
        })
    }

    pub fn passphrase_file(&mut self, path: &Path) -> Result<Passphrase> {
        self.load(path, |path| Passphrase::read(streams::open(path)?))
    }

    /// The inner error is that of a file which was read but is of no use, and which can be skipped.
    fn identity(&mut self, path: &Path, asked: &Arc<OnceLock<String>>) -> Result<Result<Identity>> {
        let name = streams::or_stdin(Some(path)).display().to_string();
        let loaded = self.load(path, |path| {
            let (name, asked) = (name.clone(), Arc::clone(asked));
            let ask = move || {
                asked.get_or_init(|| name.clone());
                prompt::key_passphrase(&name)
            };
            let refuse = || {
                Err(Error::Usage(
                    "the key has a passphrase, and there is no terminal to ask on",
                ))
            };
            let loaded = match (from_stdin(path)?, has_terminal()) {
                (None, true) => Identity::load_deferred(path, ask),
                (None, false) => Identity::load_locked(path, refuse),
                (Some(contents), true) => Identity::parse_deferred(contents, ask),
                (Some(contents), false) => Identity::parse_locked(contents, refuse),
            };
            match loaded {
                Err(error @ Error::Io(_)) => Err(error),
                loaded => Ok(loaded),
            }
        })?;
        for error in loaded.iter().flat_map(Identity::skipped) {
            note(Failure::about(&name, error).advise("skipped"));
        }
        Ok(loaded.map_err(|error| Failure::bad_key(&name, error)))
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

    pub fn opener<'b>(&mut self, args: &'b args::Unlock) -> Result<Opener<'b>> {
        let mut decryptor = Decryptor::new()
            .context(&args.common.context)
            .threads(args.common.threads());
        if let Some(passphrase) = self.passphrase(&args.passphrase)? {
            decryptor = decryptor.passphrase(&passphrase);
        } else if args.passphrase.prompt || (offers_nothing(args) && has_terminal()) {
            decryptor = decryptor.ask_passphrase(prompt::old_passphrase);
        }
        if let Some(bytes) = args.max_passphrase_memory {
            decryptor = decryptor.max_passphrase_memory(bytes);
        }
        for path in &args.key {
            decryptor = decryptor.keyring(&self.keyring(path)?);
        }
        let (mut unusable, mut skipped, asked) = (Vec::new(), false, Arc::default());
        for path in &args.identity {
            match self.identity(path, &asked)? {
                Ok(identity) => {
                    skipped |= identity.skipped().next().is_some();
                    decryptor = decryptor.identity(&identity);
                }
                Err(failure) => unusable.push(failure),
            }
        }
        skipped |= !unusable.is_empty();
        let others = args.key.len() + args.identity.len() - unusable.len();
        let last = unusable.pop_if(|_| others == 0 && !args.passphrase.is_given());
        for failure in unusable {
            note(failure.advise("skipped"));
        }
        let opener = Opener {
            decryptor,
            args,
            skipped,
            asked,
        };
        last.map_or(Ok(opener), Err)
    }
}

/// All that the user offered to open a file with.
pub struct Opener<'a> {
    pub decryptor: Decryptor,
    args: &'a args::Unlock,
    /// Whether an identity was left out.
    skipped: bool,
    /// The first identity file whose passphrase was asked for.
    asked: Arc<OnceLock<String>>,
}

impl Opener<'_> {
    /// The failure to report when the file `name` did not open or decrypt.
    pub fn explain(&self, name: &str, error: Error) -> Failure {
        match error {
            Error::NoKeyFits(_) if offers_nothing(self.args) => Failure::about(name, error)
                .into_usage()
                .advise("give a keyring with -k, an identity with -i, or a passphrase option"),
            // It may have been the one that fits.
            Error::NoKeyFits(_) if self.skipped => Failure::about(name, error).into_usage(),
            Error::WrongPassphrase if self.args.passphrase.passphrase_file.is_some() => {
                Failure::about(name, error)
                    .advise("blanks at the ends of the file's first line count")
            }
            Error::BadKey { .. } => Failure::about(self.asked.get().map_or(name, |it| it), error),
            _ => Failure::about(name, error),
        }
    }
}

fn offers_nothing(args: &args::Unlock) -> bool {
    args.key.is_empty() && args.identity.is_empty() && !args.passphrase.is_given()
}

pub fn warn_of_more_lines(passphrase: &Passphrase) {
    if passphrase.had_more_lines() {
        note("Warning: only the first line of the passphrase file counts.");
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

#[cfg(not(unix))]
fn passphrase_fd(_: i32) -> sealwright::Result<Passphrase> {
    Err(io::Error::other("this system has no numbered descriptors").into())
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
    input == key && streams::or_stdin(None) == input
}
