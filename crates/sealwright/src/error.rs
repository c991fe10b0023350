//! The library's one error type.

use std::io;

use crate::KeyId;
use crate::file::{PassphraseCost, Slot};
use crate::output::Late;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed. No message holds a key, a passphrase or plaintext.
///
/// Readers and writers return it inside an [`io::Error`]; `Error::from` takes it out again.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The ciphertext is not authentic under this key and associated data.
    #[error("the ciphertext is not authentic")]
    Rejected,

    /// A scheme refused its arguments.
    #[error("{0}")]
    Scheme(sealwright_core::Error),

    /// The call asks for something that cannot be done.
    #[error("{0}")]
    Usage(&'static str),

    /// A key, keyring, passphrase, recipient or identity cannot be used.
    #[error(
        "{}{reason}{}",
        .line.map(|line| format!("line {line}: ")).unwrap_or_default(),
        .plugin.as_ref().map(|name| format!(": there is no {name} on PATH")).unwrap_or_default()
    )]
    #[non_exhaustive]
    BadKey {
        /// The line at fault, counted from 1.
        line: Option<usize>,
        /// What is wrong with it.
        reason: &'static str,
        /// The program that the key needs, if the fault is that it is not installed.
        plugin: Option<String>,
    },

    /// The identity file or the signing key is itself encrypted, and no passphrase was given for it.
    #[error("the identity is protected by a passphrase")]
    LockedIdentity,

    /// The output exists, and overwriting was not asked for.
    #[error("the file already exists")]
    OutputExists,

    /// The output is a file that the operation needs, such as its input or its key.
    #[error("the output is the same file as the input or a key file")]
    OutputProtected,

    /// Armor has no fixed offsets, so an armored file is read from its start only.
    #[error("an armored file cannot be read out of order")]
    NotSeekable,

    /// The input is something else. The text says what it looks like.
    #[error("not a Sealwright file: {0}")]
    NotSealwright(&'static str),

    /// The file has this format version, which a later release introduced.
    #[error("the file has format version {0}; it needs a newer version of Sealwright")]
    NewerVersion(u8),

    /// The file's header breaks the format or its limits.
    #[error("the header is damaged: {0}")]
    BadHeader(&'static str),

    /// The text around an armored file is malformed.
    #[error("the armor is damaged or cut: {0}")]
    BadArmor(&'static str),

    /// Nothing that was offered belongs to any of these slots of the file.
    #[error("no key fits; the file needs {}", describe(.0))]
    NoKeyFits(Vec<Slot>),

    /// The passphrase slot did not open.
    #[error("wrong passphrase or context")]
    WrongPassphrase,

    /// The passphrase slot asks for this much work, which is above the reader's limit.
    #[error("the file's passphrase needs {0}, which is above the limit")]
    PassphraseTooCostly(PassphraseCost),

    /// The key is right, but the header is not authentic in this context.
    #[error("wrong context, or the header is damaged")]
    WrongContext,

    /// The file is not authentic at `offset`.
    #[error("the file is damaged or cut at byte {offset}{}", if *.skipped { SKIPPED } else { "" })]
    #[non_exhaustive]
    Damaged {
        /// Where the bad chunk starts, or where the header ends too early. In an armored file it
        /// counts decoded bytes.
        offset: u64,
        /// Whether the reader went there directly. If not, all that comes before is authentic.
        skipped: bool,
    },

    /// Reading, writing, the system's random source, a plugin, an agent or an outside key failed.
    #[error(transparent)]
    Io(io::Error),

    /// The keyring is locked with these slots, and nothing was given to unlock it.
    #[error("the keyring is locked; it needs {}", describe(.0))]
    LockedKeyring(Vec<Slot>),

    /// A key that was to be promoted or retired is not in the keyring.
    #[error("the keyring holds no key {0}")]
    NoSuchKey(KeyId),

    /// The passphrase of an age file asks for 2 to this power KiB, which is above the reader's limit.
    #[error("the file needs {}, which is above the limit", Slot::AgePassphrase(*.0))]
    AgePassphraseTooCostly(u8),

    /// The reader trusts only certain signers, and the file has none.
    #[error("the file is not signed")]
    Unsigned,

    /// The file is signed, by a key that the reader does not trust.
    #[error("the file is signed by {fingerprint}, which {reason}")]
    #[non_exhaustive]
    UntrustedSigner {
        /// The key's fingerprint, as `ssh-keygen -l` prints it.
        fingerprint: String,
        /// Why it is not trusted.
        reason: &'static str,
    },

    /// The signature in the file's header is not authentic.
    #[error("the file's signature is damaged or forged: {0}")]
    BadSignature(&'static str),

    /// The token is authentic, but has expired or is older than the reader allows.
    #[error("the token has expired")]
    Expired,

    /// The token is authentic, but was issued more than 60 seconds from now.
    #[error("the token is not yet valid; this clock or the issuer's is wrong")]
    NotYetValid,

    /// What was given as a token, or as the text of a record, is none.
    #[error("the text is malformed: {0}")]
    BadText(&'static str),

    /// A record is authentic, but holds no value of its type in the one form that it has.
    #[error("the record holds no value of its type: {0}")]
    BadValue(&'static str),
}

const SKIPPED: &str =
    "; only the end was checked, and any part that was read, so it may be damaged earlier too";

/// Whose fault an [`Error`] is. The command's exit codes 1, 2 and 3 follow it, so there will be no
/// fourth kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ErrorKind {
    /// The input is not authentic, or no key fits.
    Rejected,
    /// The call is wrong, or a key is unusable.
    Usage,
    /// The system failed.
    Io,
}

impl Error {
    /// The broad class of this error.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Rejected
            | Self::NotSealwright(_)
            | Self::NewerVersion(_)
            | Self::BadHeader(_)
            | Self::BadArmor(_)
            | Self::NoKeyFits(_)
            | Self::WrongPassphrase
            | Self::PassphraseTooCostly(_)
            | Self::AgePassphraseTooCostly(_)
            | Self::WrongContext
            | Self::Unsigned
            | Self::UntrustedSigner { .. }
            | Self::BadSignature(_)
            | Self::Expired
            | Self::NotYetValid
            | Self::BadText(_)
            | Self::BadValue(_)
            | Self::Damaged { .. } => ErrorKind::Rejected,
            Self::Scheme(_)
            | Self::Usage(_)
            | Self::BadKey { .. }
            | Self::LockedIdentity
            | Self::LockedKeyring(_)
            | Self::NoSuchKey(_)
            | Self::OutputExists
            | Self::OutputProtected
            | Self::NotSeekable => ErrorKind::Usage,
            Self::Io(_) => ErrorKind::Io,
        }
    }

    /// Whether an [`Output`](crate::output::Output) has or may have taken its name in spite of this error, as
    /// when its directory could not be synced afterwards. The message then says so too.
    pub fn output_was_committed(&self) -> bool {
        let Self::Io(error) = self else { return false };
        error.get_ref().is_some_and(|inner| inner.is::<Late>())
    }

    pub(crate) const fn bad_key(reason: &'static str) -> Self {
        Self::BadKey {
            line: None,
            reason,
            plugin: None,
        }
    }

    #[cfg(feature = "age")]
    pub(crate) fn missing_plugin(name: String) -> Self {
        Self::BadKey {
            line: None,
            reason: "the key needs an age plugin",
            plugin: Some(name),
        }
    }

    /// Whether the user or the caller wants the whole call to end.
    pub(crate) fn is_interruption(&self) -> bool {
        matches!(self, Self::Io(error) if error.kind() == io::ErrorKind::Interrupted)
    }

    /// Names the line of a key that was refused.
    pub(crate) fn on_line(self, line: usize) -> Self {
        match self {
            Self::BadKey { reason, plugin, .. } => Self::BadKey {
                line: Some(line),
                reason,
                plugin,
            },
            other => other,
        }
    }

    /// What a stream that failed with this error reports on every later call.
    pub(crate) fn again(&self) -> Self {
        match *self {
            Self::Damaged { offset, skipped } => Self::Damaged { offset, skipped },
            Self::BadArmor(reason) => Self::BadArmor(reason),
            Self::BadHeader(reason) => Self::BadHeader(reason),
            Self::NotSealwright(reason) => Self::NotSealwright(reason),
            Self::NewerVersion(version) => Self::NewerVersion(version),
            Self::NoKeyFits(ref slots) => Self::NoKeyFits(slots.clone()),
            Self::WrongPassphrase => Self::WrongPassphrase,
            Self::PassphraseTooCostly(cost) => Self::PassphraseTooCostly(cost),
            Self::WrongContext => Self::WrongContext,
            Self::Unsigned => Self::Unsigned,
            Self::UntrustedSigner {
                ref fingerprint,
                reason,
            } => Self::UntrustedSigner {
                fingerprint: fingerprint.clone(),
                reason,
            },
            Self::BadSignature(reason) => Self::BadSignature(reason),
            Self::BadKey {
                line,
                reason,
                ref plugin,
            } => Self::BadKey {
                line,
                reason,
                plugin: plugin.clone(),
            },
            Self::Io(ref error) if error.kind() == io::ErrorKind::OutOfMemory => {
                Self::Io(io::ErrorKind::OutOfMemory.into())
            }
            _ => Self::Io(io::Error::other(self.to_string())),
        }
    }
}

/// Lists what would open a file, briefly even if it has a thousand slots.
fn describe(slots: &[Slot]) -> String {
    const SHOWN: usize = 16;
    let mut needs: Vec<String> = Vec::new();
    for slot in slots {
        let need = match slot {
            Slot::Passphrase(_) | Slot::AgePassphrase(_) => "a passphrase".into(),
            _ => slot.to_string(),
        };
        if !needs.contains(&need) {
            needs.push(need);
        }
    }
    if needs.len() > SHOWN {
        let hidden = needs.len() - SHOWN;
        needs.truncate(SHOWN);
        needs.push(format!("one of {hidden} more"));
    }
    needs.join(" or ")
}

impl From<sealwright_core::Error> for Error {
    fn from(error: sealwright_core::Error) -> Self {
        match error {
            sealwright_core::Error::Rejected => Self::Rejected,
            other => Self::Scheme(other),
        }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(Self::Io)
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Io(error) => error,
            _ if error.kind() == ErrorKind::Rejected => {
                Self::new(io::ErrorKind::InvalidData, error)
            }
            _ => Self::new(io::ErrorKind::InvalidInput, error),
        }
    }
}
