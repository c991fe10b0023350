//! The one error type of the schemes.

use core::fmt;

/// Why a scheme refused.
///
/// Everything that depends on the contents of a ciphertext is [`Error::Rejected`]. The other
/// variants describe the caller's arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The ciphertext is not authentic under this key, nonce and associated data.
    Rejected,
    /// The key has a length that the scheme does not take.
    KeyLength,
    /// The nonce has a length that the scheme or its configuration does not take.
    NonceLength,
    /// A buffer is too short for what must go in it, or is not whole blocks where it must be.
    BufferLength,
    /// The input is longer than the scheme's limit.
    TooLong,
    /// The configuration does not exist, or does not offer this operation.
    Config,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Rejected => "the ciphertext is not authentic",
            Self::KeyLength => "the key has a length that this scheme does not take",
            Self::NonceLength => "the nonce has a length that this configuration does not take",
            Self::BufferLength => {
                "the buffer is too short, or has a length that this call does not take"
            }
            Self::TooLong => "the input is longer than this scheme allows",
            Self::Config => "the configuration is not valid for this operation",
        })
    }
}

impl core::error::Error for Error {}

impl From<Error> for aead::Error {
    fn from(_: Error) -> Self {
        Self
    }
}
