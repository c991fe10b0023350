//! The sending direction of a channel, without I/O.

use std::fmt;

use super::secret::Secret;
use super::{CLOSE, DATA, Error, Options, REKEY};
use crate::intermac::{self, Sender};
use crate::platform::Process;

/// Turns messages into bytes for the wire, and changes keys when they are due.
///
/// All that it appends to `out` must reach the peer, in order.
pub struct Sealer {
    sender: Sender,
    secret: Secret,
    options: Options,
    /// The bytes sealed under the current key.
    sealed: u64,
    process: Process,
    /// Why nothing more can be sent.
    ended: Option<Error>,
}

impl Sealer {
    pub(super) fn new(secret: Secret, options: Options, process: Process) -> Result<Self, Error> {
        let sender = Sender::with_cipher(secret.cipher(options.cipher)?, options.chunk_len)?;
        Ok(Self {
            sender,
            secret,
            options,
            sealed: 0,
            process,
            ended: None,
        })
    }

    /// Appends `message`, which may be empty, to `out` in sealed form.
    ///
    /// # Errors
    /// [`Error::MessageTooLong`] past the cap and [`Error::OutOfMemory`] leave the channel
    /// usable. [`Error::Closed`] and [`Error::Forked`] do not.
    pub fn seal(&mut self, message: &[u8], out: &mut Vec<u8>) -> Result<(), Error> {
        self.check()?;
        if message.len() > self.options.max_message_len {
            return Err(Error::MessageTooLong);
        }
        if self.sender.needs_rekey() || self.sealed >= self.options.rekey_interval.max(1) {
            let next = Self::new(self.secret.next(), self.options, self.process)?;
            self.append(REKEY, &[], out)?;
            *self = next;
        }
        self.append(DATA, message, out)
    }

    /// Appends the close, which tells the peer that it has every message. Dropping a sealer never
    /// closes, so the peer of a program that fails sees a cut stream. A second call adds nothing.
    ///
    /// # Errors
    /// [`Error::Forked`] and [`Error::OutOfMemory`].
    pub fn close(&mut self, out: &mut Vec<u8>) -> Result<(), Error> {
        if self.ended != Some(Error::Closed) {
            self.check()?;
            self.append(CLOSE, &[], out)?;
            self.ended = Some(Error::Closed);
        }
        Ok(())
    }

    fn check(&mut self) -> Result<(), Error> {
        if !self.process.is_current() {
            self.ended = Some(Error::Forked);
        }
        self.ended.map_or(Ok(()), Err)
    }

    fn append(&mut self, kind: u8, body: &[u8], out: &mut Vec<u8>) -> Result<(), Error> {
        let start = out.len();
        intermac::grow(out, self.sender.sealed_len(1 + body.len())?)?;
        let written = self.sender.seal_parts(&[kind], body, &mut out[start..]);
        self.sealed = self
            .sealed
            .saturating_add(written.inspect_err(|_| out.truncate(start))? as u64);
        Ok(())
    }
}

impl fmt::Debug for Sealer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sealer")
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::channel::hazmat::Counters;
    use crate::channel::{Event, Opener};

    fn secret() -> Secret {
        Secret::shared(&crate::Key::from_bytes(&[1; 32]))
    }

    #[test]
    fn another_process_cannot_send_or_close() {
        let mut sealer = Sealer::new(secret(), Options::default(), Process::other()).unwrap();
        let mut wire = Vec::new();
        assert_eq!(sealer.seal(b"x", &mut wire), Err(Error::Forked));
        assert_eq!(sealer.close(&mut wire), Err(Error::Forked));
        assert!(wire.is_empty());
    }

    #[test]
    fn the_key_changes_ahead_of_the_ciphers_limit() {
        let options = Options::default();
        let mut sealer = Sealer::new(secret(), options, Process::current()).unwrap();
        let mut opener = Opener::new(secret(), options).unwrap();
        sealer
            .sender
            .restore(Counters::new(0, (1 << 32) - 1))
            .unwrap();
        for chunks in [1, 2, 1] {
            let mut wire = Vec::new();
            sealer.seal(b"x", &mut wire).unwrap();
            assert_eq!(wire.len(), chunks * 1041);
            assert_eq!(opener.feed(&mut &wire[..]), Ok(Some(Event::Message(b"x"))));
        }
        assert_eq!(sealer.sender.counters(), Ok(Counters::new(2, 2)));
    }
}
