//! Moves bytes between a channel and a stream, for both adapters.
//!
//! All progress is kept in an outbox or an inbox and none in a caller's stack frame or future, so a
//! call that is cancelled or times out loses nothing. A blocking stream is one that is never pending.

use std::ops::Range;
use std::task::{Poll, ready};
use std::{fmt, io};

use super::{Error, Event, Opener, Outbox};
use crate::intermac;

/// How much is read from the stream at once.
const READ_LEN: usize = 64 << 10;

/// Gives what waits in `outbox` to `write`, until nothing does.
pub(super) fn poll_send(
    outbox: &mut Outbox,
    mut write: impl FnMut(&[u8]) -> Poll<io::Result<usize>>,
) -> Poll<io::Result<()>> {
    while !outbox.waiting().is_empty() {
        match ready!(uninterrupted(|| write(outbox.waiting())))? {
            0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
            written => outbox.advance(written),
        }
    }
    Poll::Ready(Ok(()))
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
        intermac::grow(&mut buffer, READ_LEN)?;
        Ok(Self {
            opener,
            buffer,
            unread: 0..0,
            held: false,
            deferred: None,
        })
    }

    pub(super) fn key_id(&self) -> crate::KeyId {
        self.opener.key_id()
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
