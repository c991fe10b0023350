//! The receiving direction of a channel, without I/O.

use std::fmt;

use super::secret::{CIPHER_STACK, Secret, scrubbed};
use super::{CLOSE, Cipher, DATA, Error, FILLER, Options, REKEY};
use crate::KeyId;
use crate::intermac::Receiver;

/// What arrived on a channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A whole, authentic message.
    Message(&'a [u8]),
    /// The peer closed its direction, and every message that it sent has been delivered.
    Closed,
}

/// Turns bytes from the wire, cut anywhere, into messages. It follows the peer's changes of key
/// and skips its filler.
///
/// After an error every call gives the same error.
pub struct Opener {
    receiver: Receiver,
    secret: Secret,
    cipher: Cipher,
    key_id: KeyId,
    closed: bool,
}

impl Opener {
    pub(super) fn new(secret: Secret, options: Options, key_id: KeyId) -> Result<Self, Error> {
        let Options {
            cipher,
            chunk_len,
            max_message_len,
            ..
        } = options;
        let receiver =
            Receiver::with_cipher(secret.cipher(cipher)?, chunk_len, 1 + max_message_len)?;
        Ok(Self {
            receiver,
            secret,
            cipher,
            key_id,
            closed: false,
        })
    }

    /// The opener of a Noise responder, if `chunk` is the initiator's confirm. Only then does it
    /// make room for a whole message.
    #[cfg(feature = "noise")]
    pub(super) fn confirmed(
        secret: Secret,
        options: Options,
        key_id: KeyId,
        mut chunk: &[u8],
    ) -> Result<Self, Error> {
        let type_only = Options {
            max_message_len: 0,
            ..options
        };
        let mut opener = Self::new(secret, type_only, key_id)?;
        if opener.receiver.feed(&mut chunk) != Ok(Some(&[super::CONFIRM])) {
            return Err(Error::Rejected);
        }
        opener.receiver.set_cap(1 + options.max_message_len)?;
        Ok(opener)
    }

    /// The id of the key that the channel is under. On a Noise channel, the peer has shown that it
    /// has this key; on a plain one, its first message does.
    pub fn key_id(&self) -> KeyId {
        self.key_id
    }

    /// Takes bytes from the front of `input` until there is an event, and leaves the rest there.
    /// `None` means that it took them all and needs more. [`Event::Closed`] is given once.
    ///
    /// # Errors
    /// [`Error::Rejected`] within N + 17 bytes of any damage and for any byte after the close,
    /// and [`Error::MessageTooLong`] as soon as a message passes the cap.
    pub fn feed(&mut self, input: &mut &[u8]) -> Result<Option<Event<'_>>, Error> {
        if self.closed && !input.is_empty() {
            return Err(self.receiver.fail(Error::Rejected));
        }
        loop {
            let open = || self.receiver.feed(input).map(drop);
            self.secret.using(self.cipher, open)?;
            match self.receiver.message() {
                None => return Ok(None),
                Some([DATA, ..]) => break,
                Some([CLOSE]) => {
                    self.closed = true;
                    return Ok(Some(Event::Closed));
                }
                Some([REKEY]) => self.rekey().map_err(|error| self.receiver.fail(error))?,
                Some([FILLER]) if self.secret.has_filler() => {}
                Some(_) => return Err(self.receiver.fail(Error::Rejected)),
            }
        }
        Ok(self.message().map(Event::Message))
    }

    /// The message that the latest [`Opener::feed`] gave, if it gave one.
    pub(super) fn message(&self) -> Option<&[u8]> {
        self.receiver.message()?.strip_prefix(&[DATA])
    }

    /// Whether the peer's close has arrived.
    pub fn is_closed(&self) -> bool {
        self.closed
    }

    /// Call this at the end of the stream.
    ///
    /// # Errors
    /// [`Error::Truncated`] unless the peer's close has arrived.
    pub fn finish(&mut self) -> Result<(), Error> {
        if self.closed {
            self.receiver.finish()
        } else {
            Err(self.receiver.fail(Error::Truncated))
        }
    }

    fn rekey(&mut self) -> Result<(), Error> {
        scrubbed::<CIPHER_STACK, _>(|| {
            self.secret = self.secret.next();
            self.receiver.rekey(self.secret.cipher(self.cipher)?)
        })
    }
}

impl fmt::Debug for Opener {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Opener")
            .field("closed", &self.closed)
            .finish_non_exhaustive()
    }
}
