//! Moves bytes between a channel and a stream, for both adapters.
//!
//! All progress is kept here and none in a caller's stack frame or future, so a call that is
//! cancelled or times out loses nothing. A blocking stream is one that is never pending.

use std::ops::Range;
use std::task::{Poll, ready};
use std::{fmt, io, mem};

use super::{Error, Event, Opener, Sealer, hazmat};

/// How much is read from the stream at once.
const READ_LEN: usize = 64 << 10;
/// How much may pile up behind a send that failed, before further messages are refused.
const MAX_OVERDUE: usize = 16 << 20;

/// Sealed bytes on their way to the stream.
pub(super) struct Outbox {
    sealer: Sealer,
    queue: Vec<u8>,
    written: usize,
    /// How much was queued while the stream was failing, and is still to be written.
    overdue: usize,
}

impl Outbox {
    pub(super) fn new(sealer: Sealer) -> Self {
        Self {
            sealer,
            queue: Vec::new(),
            written: 0,
            overdue: 0,
        }
    }

    /// Queues `message`, after an attempt to drain the queue that came to `drained`.
    ///
    /// A caller cannot tell on whose bytes the stream failed, so an error of the stream must always
    /// mean that the message is queued.
    pub(super) fn push(&mut self, message: &[u8], drained: io::Result<()>) -> io::Result<()> {
        self.queue.drain(..mem::take(&mut self.written));
        let waiting = self.queue.len();
        self.overdue = self.overdue.min(waiting);
        if self.overdue >= MAX_OVERDUE {
            return Err(Error::OutOfMemory.into());
        }
        self.sealer.seal(message, &mut self.queue)?;
        if drained.is_err() {
            self.overdue += self.queue.len() - waiting;
        }
        drained
    }

    pub(super) fn push_close(&mut self) -> io::Result<()> {
        Ok(self.sealer.close(&mut self.queue)?)
    }

    /// Gives the queue to `write` until it is empty.
    pub(super) fn poll_drain(
        &mut self,
        mut write: impl FnMut(&[u8]) -> Poll<io::Result<usize>>,
    ) -> Poll<io::Result<()>> {
        while self.written < self.queue.len() {
            match ready!(uninterrupted(|| write(&self.queue[self.written..])))? {
                0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                written => self.written += written,
            }
        }
        self.queue.clear();
        self.written = 0;
        Poll::Ready(Ok(()))
    }
}

impl fmt::Debug for Outbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.sealer.fmt(f)
    }
}

/// Bytes from the stream on their way to the opener.
pub(super) struct Inbox {
    opener: Opener,
    buffer: Vec<u8>,
    unread: Range<usize>,
    /// Whether the opener holds a message that the caller has not been given.
    held: bool,
    /// What the stream said to a read ahead, for the read that would have heard it.
    deferred: Option<io::Error>,
}

impl Inbox {
    pub(super) fn new(opener: Opener) -> Result<Self, Error> {
        let mut buffer = Vec::new();
        hazmat::grow(&mut buffer, READ_LEN)?;
        Ok(Self {
            opener,
            buffer,
            unread: 0..0,
            held: false,
            deferred: None,
        })
    }

    /// Calls `read` until there is a message, or `None` for the close.
    pub(super) fn poll_recv(
        &mut self,
        read: impl FnMut(&mut [u8]) -> Poll<io::Result<usize>>,
    ) -> Poll<io::Result<Option<Vec<u8>>>> {
        ready!(self.poll_hold(read))?;
        let Some(message) = self.opener.message() else {
            return Poll::Ready(Ok(None));
        };
        let mut copy = Vec::new();
        copy.try_reserve_exact(message.len())
            .map_err(|_| Error::OutOfMemory)?;
        copy.extend_from_slice(message);
        self.held = false;
        Poll::Ready(Ok(Some(copy)))
    }

    /// Calls `read` until the close, and discards the messages before it.
    pub(super) fn poll_closed(
        &mut self,
        mut read: impl FnMut(&mut [u8]) -> Poll<io::Result<usize>>,
    ) -> Poll<io::Result<()>> {
        while !self.opener.is_closed() {
            self.held = false;
            ready!(self.poll_hold(&mut read))?;
        }
        Poll::Ready(Ok(()))
    }

    /// Calls `read` until the opener holds a message or is closed.
    fn poll_hold(
        &mut self,
        mut read: impl FnMut(&mut [u8]) -> Poll<io::Result<usize>>,
    ) -> Poll<io::Result<()>> {
        while !self.held && !self.opener.is_closed() {
            let mut input = &self.buffer[self.unread.clone()];
            let event = self.opener.feed(&mut input)?;
            self.unread.start = self.unread.end - input.len();
            match event {
                Some(Event::Message(_)) => self.held = true,
                Some(Event::Closed) => {}
                None => {
                    self.deferred.take().map_or(Ok(()), Err)?;
                    match ready!(uninterrupted(|| read(&mut self.buffer)))? {
                        0 => self.opener.finish()?,
                        len => self.unread = 0..len,
                    }
                }
            }
        }
        Poll::Ready(Ok(()))
    }

    /// Keeps for later what `read` has ready, as far as there is room.
    #[cfg(feature = "tokio")]
    pub(super) fn read_ahead(
        &mut self,
        mut read: impl FnMut(&mut [u8]) -> Poll<io::Result<usize>>,
    ) {
        self.buffer.copy_within(self.unread.clone(), 0);
        self.unread = 0..self.unread.len();
        while self.unread.end < READ_LEN && self.deferred.is_none() && !self.opener.is_closed() {
            match uninterrupted(|| read(&mut self.buffer[self.unread.end..])) {
                Poll::Pending | Poll::Ready(Ok(0)) => break,
                Poll::Ready(Ok(len)) => self.unread.end += len,
                Poll::Ready(Err(error)) => self.deferred = Some(error),
            }
        }
    }
}

impl fmt::Debug for Inbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.opener.fmt(f)
    }
}

/// Reports a stream that ends inside the peer's hello as any other cut stream.
pub(super) fn hello_error(error: io::Error) -> io::Error {
    if error.kind() == io::ErrorKind::UnexpectedEof {
        Error::Truncated.into()
    } else {
        error
    }
}

/// Repeats a call that a signal interrupted.
pub(super) fn uninterrupted<T>(
    mut call: impl FnMut() -> Poll<io::Result<T>>,
) -> Poll<io::Result<T>> {
    loop {
        match call() {
            Poll::Ready(Err(error)) if error.kind() == io::ErrorKind::Interrupted => {}
            other => return other,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::channel::{Handshake, Options, Role};

    #[test]
    fn the_queue_behind_a_stalled_stream_is_bounded() {
        let key = crate::Key::from_bytes(&[1; 32]);
        let handshake = Handshake::new(&key, Role::Initiator, Options::default()).unwrap();
        let mut outbox = Outbox::new(handshake.finish(&[0; 32]).unwrap().0);
        (outbox.queue, outbox.overdue) = (vec![0; MAX_OVERDUE - 1], MAX_OVERDUE - 1);
        for expected in [io::ErrorKind::TimedOut, io::ErrorKind::OutOfMemory] {
            let pushed = outbox.push(b"x", Err(io::ErrorKind::TimedOut.into()));
            assert_eq!(pushed.unwrap_err().kind(), expected);
            assert_eq!(outbox.queue.len(), MAX_OVERDUE - 1 + 1041);
        }
        let drained = outbox.poll_drain(|bytes| Poll::Ready(Ok(bytes.len())));
        assert!(drained.is_ready() && outbox.push(b"x", Ok(())).is_ok());
    }
}
