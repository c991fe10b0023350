//! The sending direction of a channel, without I/O.

use std::fmt;
use std::time::Duration;

use super::secret::{CIPHER_STACK, Secret, scrubbed};
use super::{CLOSE, DATA, Error, FILLER, Options, REKEY};
use crate::intermac::{self, Sender};
use crate::platform::{self, Process};

/// Turns messages into bytes for the wire, and changes keys when they are due.
///
/// All that it appends to `out` must reach the peer, in order.
pub struct Sealer {
    sender: Sender,
    secret: Secret,
    options: Options,
    /// The bytes sealed under the current key.
    sealed: u64,
    /// When the current key is to be changed, if it has a time limit.
    term: Option<Term>,
    process: Process,
    /// Why nothing more can be sent.
    ended: Option<Error>,
}

/// A span on the wall clock, which also runs while the machine sleeps.
#[derive(Clone, Copy)]
struct Term {
    start: Duration,
    len: Duration,
}

impl Term {
    fn from_now(len: Duration) -> Self {
        let start = platform::since_epoch();
        Self { start, len }
    }

    /// A clock that was set back to before the start ends it too.
    fn is_over(self) -> bool {
        (platform::since_epoch().checked_sub(self.start)).is_none_or(|age| age >= self.len)
    }
}

impl Sealer {
    pub(super) fn new(secret: Secret, options: Options, process: Process) -> Result<Self, Error> {
        let sender = Sender::with_cipher(secret.cipher(options.cipher)?, options.chunk_len)?;
        Ok(Self {
            sender,
            secret,
            options,
            sealed: 0,
            term: None,
            process,
            ended: None,
        })
    }

    /// Also changes a key that is `period` old.
    pub(super) fn with_period(self, period: Option<Duration>) -> Self {
        let term = period.map(Term::from_now);
        Self { term, ..self }
    }

    /// N, the data bytes in each chunk. On a Noise channel the initiator chose it.
    pub fn chunk_len(&self) -> usize {
        self.options.chunk_len
    }

    /// The longest message that can be sent. On a Noise channel that is the peer's cap, which may
    /// be 0, or 1 GiB if that is less.
    pub fn max_message_len(&self) -> usize {
        self.options.max_message_len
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
        self.rekey_if_due(out)?;
        self.append(DATA, message, out)
    }

    /// Appends one chunk that the peer ignores, after another if the key is due to change. It keeps
    /// a Noise channel alive, or covers a silence.
    ///
    /// # Errors
    /// [`Error::NoFiller`] on a plain channel, which stays usable, and those of [`Sealer::seal`].
    pub fn filler(&mut self, out: &mut Vec<u8>) -> Result<(), Error> {
        self.check()?;
        if !self.secret.has_filler() {
            return Err(Error::NoFiller);
        }
        self.rekey_if_due(out)?;
        self.append(FILLER, &[], out)
    }

    /// Appends a Noise initiator's first message.
    #[cfg(feature = "noise")]
    pub(super) fn confirm(&mut self, out: &mut Vec<u8>) -> Result<(), Error> {
        self.check()?;
        self.append(super::CONFIRM, &[], out)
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

    fn rekey_if_due(&mut self, out: &mut Vec<u8>) -> Result<(), Error> {
        if self.sender.needs_rekey()
            || self.sealed >= self.options.rekey_interval.max(1)
            || self.term.is_some_and(Term::is_over)
        {
            let next = || Self::new(self.secret.next(), self.options, self.process);
            let next = scrubbed::<CIPHER_STACK, _>(next)?;
            self.append(REKEY, &[], out)?;
            *self = next.with_period(self.term.map(|term| term.len));
        }
        Ok(())
    }

    fn append(&mut self, kind: u8, body: &[u8], out: &mut Vec<u8>) -> Result<(), Error> {
        let start = out.len();
        intermac::grow(out, self.sender.sealed_len(1 + body.len())?)?;
        let seal = || self.sender.seal_parts(&[kind], body, &mut out[start..]);
        let written = self.secret.using(self.options.cipher, seal);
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
        Secret::plain(&crate::Key::from_bytes(&[1; 32]), b"", b"")
    }

    fn opener() -> Opener {
        let id = crate::KeyId::from_bytes([0; 4]);
        Opener::new(secret(), Options::default(), id).unwrap()
    }

    #[test]
    fn the_key_changes_once_its_time_is_over_or_the_clock_went_back() {
        const HOUR: Duration = Duration::from_secs(3600);
        let sealer = Sealer::new(secret(), Options::default(), Process::current()).unwrap();
        let (mut sealer, mut opener) = (sealer.with_period(Some(HOUR)), opener());
        let now = platform::since_epoch();
        let starts = [
            None,
            Some(now - HOUR / 2),
            Some(now - HOUR),
            None,
            Some(now + HOUR),
            None,
        ];
        for (start, chunks) in starts.into_iter().zip([1, 1, 2, 1, 2, 1]) {
            let term = sealer.term.as_mut().unwrap();
            term.start = start.unwrap_or(term.start);
            let mut wire = Vec::new();
            sealer.seal(b"x", &mut wire).unwrap();
            assert_eq!(wire.len(), chunks * 1041);
            assert_eq!(opener.feed(&mut &wire[..]), Ok(Some(Event::Message(b"x"))));
        }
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
        let mut opener = opener();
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
