//! Messages and exit codes.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use sealwright::{Error, ErrorKind};

pub type Result<T> = std::result::Result<T, Failure>;

/// Why the command ends early. It can travel through the library inside an [`io::Error`].
#[derive(Debug)]
pub struct Failure {
    kind: ErrorKind,
    /// Ready to print; empty to end quietly.
    text: String,
    /// Whether the output has taken its name all the same.
    pub changed_file: bool,
    /// Whether the files that are still to come would fail in the same way.
    pub concerns_all: bool,
}

impl Failure {
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self::bare(kind, format!("sealwright: {message}"))
    }

    fn bare(kind: ErrorKind, text: String) -> Self {
        Self {
            kind,
            text,
            changed_file: false,
            concerns_all: false,
        }
    }

    pub fn usage(message: impl Display) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    /// An error that concerns `subject`, unless it already carries a failure with its own.
    pub fn about(subject: impl Display, error: impl Into<Error>) -> Self {
        let error = match error.into() {
            Error::Io(error) => match error.downcast() {
                Ok(failure) => return failure,
                // Whoever reads our output has seen enough, as `head` does.
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                    return Self::bare(ErrorKind::Io, String::new());
                }
                Err(error) => Error::Io(error),
            },
            error => error,
        };
        let advice = match error {
            Error::PassphraseTooCostly(_) | Error::AgePassphraseTooCostly(_) => {
                "; if you trust the file, --max-passphrase-memory raises the limit on memory"
            }
            Error::Damaged { skipped: true, .. } => {
                "; `verify` without --range finds the first damage"
            }
            _ => "",
        };
        Self {
            changed_file: error.output_was_committed(),
            ..Self::new(error.kind(), format_args!("{subject}: {error}{advice}"))
        }
    }

    /// Like [`about`](Self::about) for a file that is written beside `path` and then renamed, which
    /// can fail where writing to `path` itself would not.
    pub fn about_output(path: &Path, error: Error) -> Self {
        let kind = match &error {
            Error::Io(error) if error.raw_os_error().is_some() && path.is_file() => {
                Some(error.kind())
            }
            _ => None,
        };
        let failure = Self::about(path.display(), error);
        match kind {
            Some(io::ErrorKind::PermissionDenied) if std::fs::File::open(path).is_ok() => {
                failure.advise("a new file takes its place, so its directory must allow that")
            }
            Some(io::ErrorKind::ResourceBusy) => failure.advise(
                "a file that is mounted, as into a container, cannot be replaced; mount its directory",
            ),
            _ => failure,
        }
    }

    /// Like [`about`](Self::about) for a key file, which is the user's to fix even when it is
    /// missing or unreadable.
    pub fn bad_key(subject: impl Display, error: impl Into<Error>) -> Self {
        match error.into() {
            Error::Io(error) if error.kind() == io::ErrorKind::OutOfMemory => {
                Self::about(subject, error)
            }
            error => Self::about(subject, error).into_usage(),
        }
    }

    pub fn into_usage(self) -> Self {
        Self {
            kind: ErrorKind::Usage,
            ..self
        }
    }

    /// Says that a file was changed before this failure. That is worth a message in any case.
    pub fn after(self, change: impl Display) -> Self {
        let cause = self
            .text
            .strip_prefix("sealwright: ")
            .unwrap_or("nobody reads the output");
        Self {
            changed_file: true,
            ..Self::new(self.kind, format_args!("{cause}; {change}"))
        }
    }

    pub fn advise(self, advice: &str) -> Self {
        Self {
            text: format!("{}; {advice}", self.text),
            ..self
        }
    }

    pub fn for_all(self) -> Self {
        Self {
            concerns_all: true,
            ..self
        }
    }

    /// The same exit code with another message.
    pub fn saying(self, message: impl Display) -> Self {
        Self::new(self.kind, message)
    }

    /// The message, for a place that names `subject` already.
    pub fn cause(&self, subject: &str) -> &str {
        let message = self.text.strip_prefix("sealwright: ").unwrap_or(&self.text);
        let rest = message.strip_prefix(subject);
        rest.and_then(|it| it.strip_prefix(": ")).unwrap_or(message)
    }

    pub fn code(&self) -> u8 {
        match self.kind {
            ErrorKind::Rejected => 1,
            ErrorKind::Usage => 2,
            ErrorKind::Io => 3,
        }
    }

    pub fn report(self) -> ExitCode {
        if !self.text.is_empty() {
            note(&self.text);
        }
        self.code().into()
    }
}

impl From<clap::Error> for Failure {
    fn from(error: clap::Error) -> Self {
        Self::bare(ErrorKind::Usage, error.to_string().trim_end().into())
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::new(error.kind(), error)
    }
}

impl From<Failure> for io::Error {
    fn from(failure: Failure) -> Self {
        Self::other(failure)
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl std::error::Error for Failure {}

/// Prints a line on standard error. If that is closed, there is nobody left to tell.
pub fn note(message: impl Display) {
    let _ = writeln!(io::stderr(), "{}", printable(&message.to_string()));
}

/// `text` without a secret key that was typed where a file name belongs, so that it reaches no log,
/// and without control codes that a terminal would obey.
pub fn printable(text: &str) -> String {
    let is_code = |c: char| c.is_control() && !matches!(c, '\n' | '\t');
    sealwright::redact(text).replace(is_code, "\u{fffd}")
}
