//! Sealed bytes that wait to be sent.

use std::{fmt, io, mem};

use super::{Error, Sealer};

/// How much may pile up behind a send that failed, before an adapter refuses further messages.
const MAX_OVERDUE: usize = 16 << 20;

/// A [`Sealer`] and what it has sealed, for a stream that may take only part of a write.
///
/// Bytes stay in the queue until [`Outbox::advance`] says that they were sent, so a write that fails
/// or is cancelled loses nothing. The queue has no limit: watch the length of [`Outbox::waiting`].
///
/// ```
/// use sealwright::Key;
/// use sealwright::channel::{Handshake, Options, Outbox, Role};
///
/// # let (key, peer_hello) = (Key::generate()?, [0; 32]);
/// # let mut stream = Vec::new();
/// let handshake = Handshake::new(&key, Role::Initiator, Options::default())?;
/// let (sealer, _) = handshake.finish(&peer_hello)?;
/// let mut outbox = Outbox::new(sealer);
/// outbox.seal(b"ping")?;
/// while !outbox.waiting().is_empty() {
///     let sent = std::io::Write::write(&mut stream, outbox.waiting())?;
///     outbox.advance(sent);
/// }
/// assert_eq!(stream.len(), 1041);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Outbox {
    sealer: Sealer,
    queue: Vec<u8>,
    /// How much of `queue` has been sent.
    sent: usize,
    /// How much was queued while the stream was failing, and is still to be sent.
    overdue: usize,
}

impl Outbox {
    /// An empty queue behind `sealer`.
    pub fn new(sealer: Sealer) -> Self {
        Self {
            sealer,
            queue: Vec::new(),
            sent: 0,
            overdue: 0,
        }
    }

    /// Queues `message`, which may be empty.
    ///
    /// # Errors
    /// Those of [`Sealer::seal`]. The message is then not queued, but a change of key may be.
    pub fn seal(&mut self, message: &[u8]) -> Result<(), Error> {
        self.compact();
        self.sealer.seal(message, &mut self.queue)
    }

    /// Queues filler.
    ///
    /// # Errors
    /// Those of [`Sealer::filler`].
    pub fn filler(&mut self) -> Result<(), Error> {
        self.compact();
        self.sealer.filler(&mut self.queue)
    }

    /// The sealer, for its settings.
    pub fn sealer(&self) -> &Sealer {
        &self.sealer
    }

    /// Moving no more than was sent keeps a long queue from being copied for each message.
    fn compact(&mut self) {
        if self.sent >= self.waiting().len() {
            self.queue.drain(..mem::take(&mut self.sent));
        }
    }

    /// Queues the close. A second call adds nothing.
    ///
    /// # Errors
    /// Those of [`Sealer::close`].
    pub fn close(&mut self) -> Result<(), Error> {
        self.sealer.close(&mut self.queue)
    }

    /// The bytes to send next.
    pub fn waiting(&self) -> &[u8] {
        &self.queue[self.sent..]
    }

    /// Drops `count` bytes from the front of [`Outbox::waiting`], or all if there are fewer.
    pub fn advance(&mut self, count: usize) {
        self.sent += count.min(self.waiting().len());
        if self.waiting().is_empty() {
            self.queue.clear();
            self.sent = 0;
        }
    }

    /// Frees the queue's memory if nothing waits. Otherwise it is kept for the next message.
    pub fn shrink(&mut self) {
        if self.queue.is_empty() {
            self.queue = Vec::new();
        }
    }

    /// Queues filler for an adapter, unless other bytes wait and will do as well.
    pub(super) fn keep_alive(&mut self) -> Result<(), Error> {
        if self.waiting().is_empty() {
            self.filler()?;
        }
        Ok(())
    }

    /// Queues `message` for an adapter, after an attempt to drain the queue that came to `drained`.
    ///
    /// A caller cannot tell on whose bytes the stream failed, so an error of the stream must always
    /// mean that the message is queued.
    pub(super) fn seal_after(&mut self, drained: io::Result<()>, message: &[u8]) -> io::Result<()> {
        let before = self.waiting().len();
        self.overdue = self.overdue.min(before);
        if self.overdue >= MAX_OVERDUE {
            return Err(Error::OutOfMemory.into());
        }
        self.seal(message)?;
        if drained.is_err() {
            self.overdue += self.waiting().len() - before;
        }
        drained
    }
}

impl fmt::Debug for Outbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Outbox")
            .field("sealer", &self.sealer)
            .field("waiting", &self.waiting().len())
            .finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::channel::{Handshake, Options, Role};

    const CHUNK: usize = 1041;

    fn outbox() -> Outbox {
        let key = crate::Key::from_bytes(&[1; 32]);
        let handshake = Handshake::new(&key, Role::Initiator, Options::default()).unwrap();
        Outbox::new(handshake.finish(&[0; 32]).unwrap().0)
    }

    #[test]
    fn the_queue_behind_a_stalled_stream_is_bounded() {
        let mut outbox = outbox();
        (outbox.queue, outbox.overdue) = (vec![0; MAX_OVERDUE - 1], MAX_OVERDUE - 1);
        for expected in [io::ErrorKind::TimedOut, io::ErrorKind::OutOfMemory] {
            let queued = outbox.seal_after(Err(io::ErrorKind::TimedOut.into()), b"x");
            assert_eq!(queued.unwrap_err().kind(), expected);
            assert_eq!(outbox.waiting().len(), MAX_OVERDUE - 1 + CHUNK);
        }
        outbox.advance(usize::MAX);
        assert!(outbox.seal_after(Ok(()), b"x").is_ok());
    }

    #[test]
    fn a_queue_that_never_empties_does_not_keep_what_was_sent() {
        let mut outbox = outbox();
        outbox.seal(&[0; 3000]).unwrap();
        for _ in 0..100 {
            outbox.seal(b"x").unwrap();
            outbox.advance(CHUNK);
            assert!(outbox.queue.len() <= 2 * outbox.waiting().len());
        }
    }

    #[test]
    fn memory_is_freed_only_on_request_and_only_when_nothing_waits() {
        let mut outbox = outbox();
        outbox.seal(b"x").unwrap();
        outbox.advance(CHUNK - 1);
        outbox.shrink();
        assert_eq!(outbox.waiting().len(), 1);
        outbox.advance(1);
        assert!(outbox.queue.capacity() >= CHUNK);
        outbox.shrink();
        assert_eq!(outbox.queue.capacity(), 0);
    }
}
