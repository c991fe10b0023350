//! Moves bytes between a channel and a stream, for both adapters.
//!
//! All progress is kept here and none in a caller's stack frame or future, so a call that is
//! cancelled or times out loses nothing. A blocking stream is one that is never pending.

use std::ops::Range;
use std::task::{Poll, ready};
use std::{fmt, io};

use super::{Error, Event, Opener, Sealer};

/// How much is read from the stream at once.
const READ_LEN: usize = 64 << 10;

/// Sealed bytes on their way to the stream.
pub(super) struct Outbox {
    sealer: Sealer,
    queue: Vec<u8>,
    written: usize,
}

impl Outbox {
    pub(super) fn new(sealer: Sealer) -> Self {
        Self {
            sealer,
            queue: Vec::new(),
            written: 0,
        }
    }

    pub(super) fn push(&mut self, message: &[u8]) -> io::Result<()> {
        Ok(self.sealer.seal(message, &mut self.queue)?)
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
    buffer: Box<[u8]>,
    unread: Range<usize>,
}

impl Inbox {
    pub(super) fn new(opener: Opener) -> Self {
        Self {
            opener,
            buffer: vec![0; READ_LEN].into(),
            unread: 0..0,
        }
    }

    /// Calls `read` until there is a message, or `None` for the close.
    pub(super) fn poll_recv(
        &mut self,
        mut read: impl FnMut(&mut [u8]) -> Poll<io::Result<usize>>,
    ) -> Poll<io::Result<Option<Vec<u8>>>> {
        while !self.opener.is_closed() {
            let mut input = &self.buffer[self.unread.clone()];
            let event = self.opener.feed(&mut input)?;
            self.unread.start = self.unread.end - input.len();
            match event {
                Some(Event::Message(message)) => return Poll::Ready(Ok(Some(message.to_vec()))),
                Some(Event::Closed) => {}
                None => match ready!(uninterrupted(|| read(&mut self.buffer)))? {
                    0 => self.opener.finish()?,
                    len => self.unread = 0..len,
                },
            }
        }
        Poll::Ready(Ok(None))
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

fn uninterrupted(mut call: impl FnMut() -> Poll<io::Result<usize>>) -> Poll<io::Result<usize>> {
    loop {
        match call() {
            Poll::Ready(Err(error)) if error.kind() == io::ErrorKind::Interrupted => {}
            other => return other,
        }
    }
}
