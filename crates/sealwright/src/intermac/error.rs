//! What can go wrong in InterMAC, and on a channel over it.

use std::io;

use crate::ErrorKind;

/// A failure of a channel or of bare InterMAC.
///
/// The adapters report it inside an [`io::Error`]; [`io::Error::downcast`] gets it back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The incoming bytes are not what the peer's sender would have sent.
    #[error(
        "the stream is not authentic: it is damaged or replayed, or the peer of a plain channel has another key, context, cipher or chunk length, or the same role"
    )]
    Rejected,
    /// The stream ended inside a message, or a channel ended without its close.
    #[error("the stream was cut short")]
    Truncated,
    /// A message is longer than the cap, or than one nonce sequence can cover.
    #[error("the message is longer than the limit")]
    MessageTooLong,
    /// Something was sent after the close.
    #[error("the channel is closed in this direction")]
    Closed,
    /// The sender was made in another process, which may use the same nonces.
    #[error("a channel cannot send from a forked process")]
    Forked,
    /// The operating system gave no random bytes.
    #[error("the system's random source failed")]
    Random,
    /// The chunk length is out of range.
    #[error(
        "the chunk length must be at least 3 and below 2^32, and at most 65,536 on a Noise channel"
    )]
    ChunkLength,
    /// The cap on message size is out of range.
    #[error("the cap on message size must be from 1 byte to 1 GiB")]
    MessageCap,
    /// A buffer could not be allocated.
    #[error("there is not enough memory for the channel's buffers")]
    OutOfMemory,
    /// A raw key does not have the cipher's length.
    #[error("the key has the wrong length for the cipher")]
    KeyLength,
    /// The output buffer is too short.
    #[error("the output buffer is too short")]
    BufferLength,
    /// Bare InterMAC cannot carry an empty message.
    #[error("bare InterMAC cannot send an empty message")]
    EmptyMessage,
    /// The key has been used as much as is safe.
    #[error("the key has reached its usage limit and must be replaced")]
    KeyExhausted,
    /// Counters were asked for or set in the middle of a message, or set to earlier values.
    #[error("counters move only between messages, and only forwards")]
    Counters,
    /// The underlying cipher refused to encrypt.
    #[error("the cipher failed")]
    Cipher,
    /// No key of a Noise responder opens the first message.
    #[error("the peer has another key or service name, or does not speak this protocol")]
    UnknownPeer,
    /// A Noise responder ended the stream without an answer. It never says why.
    #[error(
        "the peer ended the handshake: it lacks this key, has another service name, forbids these settings or is too busy"
    )]
    Refused,
    /// A Noise initiator has a key, and chose what the responder's options or the format forbid.
    #[error("the peer chose a cipher or a chunk length that is not allowed")]
    Forbidden,
    /// A Noise handshake has passed its time limit.
    #[error("the handshake took too long")]
    TimedOut,
    /// A Noise channel was given an empty service.
    #[error("the service needs a name, such as redis@db1")]
    NoService,
    /// A Noise responder was given more keys than it may try.
    #[error("a responder takes at most 1,024 keys")]
    TooManyKeys,
    /// A Noise channel was given a cipher that it does not have, or none.
    #[error("a Noise channel takes the ciphers im-aes256-gcm and im-chacha-poly")]
    NoiseCipher,
    /// A plain channel was asked for filler.
    #[error("only a Noise channel has filler")]
    NoFiller,
    /// A Noise handshake was used after it gave its channel.
    #[error("the handshake is over")]
    HandshakeOver,
}

impl Error {
    /// Whose fault this error is, if it came from setting up or from sending.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Rejected
            | Self::Truncated
            | Self::UnknownPeer
            | Self::Refused
            | Self::Forbidden => ErrorKind::Rejected,
            Self::Random | Self::OutOfMemory | Self::TimedOut => ErrorKind::Io,
            Self::MessageTooLong
            | Self::Closed
            | Self::Forked
            | Self::ChunkLength
            | Self::MessageCap
            | Self::KeyLength
            | Self::BufferLength
            | Self::EmptyMessage
            | Self::KeyExhausted
            | Self::Counters
            | Self::Cipher
            | Self::NoService
            | Self::TooManyKeys
            | Self::NoiseCipher
            | Self::NoFiller
            | Self::HandshakeOver => ErrorKind::Usage,
        }
    }

    /// Whose fault this error is, if it came from receiving. There it is the peer who passed a limit.
    pub fn kind_when_receiving(&self) -> ErrorKind {
        match self {
            Self::MessageTooLong | Self::KeyExhausted => ErrorKind::Rejected,
            _ => self.kind(),
        }
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        let kind = match error {
            Error::Rejected | Error::MessageTooLong | Error::UnknownPeer | Error::Forbidden => {
                io::ErrorKind::InvalidData
            }
            Error::Truncated | Error::Refused => io::ErrorKind::UnexpectedEof,
            Error::TimedOut => io::ErrorKind::TimedOut,
            Error::Closed => io::ErrorKind::BrokenPipe,
            Error::OutOfMemory => io::ErrorKind::OutOfMemory,
            Error::ChunkLength
            | Error::MessageCap
            | Error::NoService
            | Error::TooManyKeys
            | Error::NoiseCipher
            | Error::NoFiller => io::ErrorKind::InvalidInput,
            _ => io::ErrorKind::Other,
        };
        Self::new(kind, error)
    }
}
