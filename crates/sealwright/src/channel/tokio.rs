//! A channel over a tokio stream. It needs the `tokio` feature.
//!
//! Every method of an open channel is cancel-safe, so it can be used in `select!` and `timeout`.
//!
//! ```
//! use sealwright::Key;
//! use sealwright::channel::{Options, Role, tokio::Channel};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let key = Key::generate()?;
//! let (near, far) = tokio::io::duplex(4096);
//! let (mut client, mut server) = tokio::try_join!(
//!     Channel::new(near, &key, Role::Initiator, Options::default()),
//!     Channel::new(far, &key, Role::Responder, Options::default()),
//! )?;
//! client.send(b"ping").await?;
//! assert_eq!(server.recv().await?, Some(b"ping".to_vec()));
//! tokio::try_join!(client.close_and_wait(), server.close_and_wait())?;
//! # Ok(())
//! # }
//! ```

use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, Waker, ready};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::pump::{Inbox, hello_error, poll_send, uninterrupted};
use super::{Error, HELLO_LEN, Handshake, Opener, Options, Outbox, Role, Sealer};
use crate::{Key, KeyId};

/// The asynchronous form of the [blocking channel](super::Channel), with the same errors.
#[derive(Debug)]
pub struct Channel<S> {
    stream: S,
    outbox: Outbox,
    inbox: Inbox,
}

impl<S: AsyncRead + AsyncWrite + Unpin> Channel<S> {
    /// As the blocking [`new`](super::Channel::new). Cancelling it drops the stream.
    ///
    /// # Errors
    /// Those of the blocking [`new`](super::Channel::new).
    pub async fn new(stream: S, key: &Key, role: Role, options: Options) -> io::Result<Self> {
        Self::with_context(stream, key, role, options, b"").await
    }

    /// As [`Channel::new`], bound to a [context](Handshake::with_context).
    ///
    /// # Errors
    /// Those of [`Channel::new`].
    pub async fn with_context(
        mut stream: S,
        key: &Key,
        role: Role,
        options: Options,
        context: impl AsRef<[u8]>,
    ) -> io::Result<Self> {
        let handshake = Handshake::new(key, role, options)?.with_context(context);
        write_all(&mut stream, handshake.hello()).await?;
        let peer_hello = read_hello(&mut stream).await?;
        Self::over(stream, handshake.finish(&peer_hello)?)
    }

    pub(super) fn over(stream: S, (sealer, opener): (Sealer, Opener)) -> io::Result<Self> {
        Ok(Self {
            stream,
            outbox: Outbox::new(sealer),
            inbox: Inbox::new(opener)?,
        })
    }

    /// Sends `message`, which may be empty, and flushes the stream.
    ///
    /// If it is cancelled, the peer gets all of the message or none of it. The message is queued
    /// on the first poll that finds the queue empty, and then goes out with the next `send`,
    /// `flush` or `close`. So after a finished [`Channel::flush`], one poll commits it. To lose
    /// no message to a cancellation, finish a `flush` before the next `send`.
    ///
    /// # Errors
    /// Those of the blocking [`send`](super::Channel::send).
    pub async fn send(&mut self, message: &[u8]) -> io::Result<()> {
        send(&mut self.outbox, &mut self.stream, message).await
    }

    /// Waits for the next message. `None` means that the peer closed and nothing is missing.
    ///
    /// If it is cancelled, no byte is lost.
    ///
    /// # Errors
    /// Those of the blocking [`recv`](super::Channel::recv).
    pub async fn recv(&mut self) -> io::Result<Option<Vec<u8>>> {
        recv(&mut self.inbox, &mut self.stream).await
    }

    /// As the blocking [`keep_alive`](super::Channel::keep_alive).
    ///
    /// # Errors
    /// Those of the blocking [`keep_alive`](super::Channel::keep_alive).
    pub async fn keep_alive(&mut self) -> io::Result<()> {
        self.outbox.keep_alive()?;
        self.flush().await
    }

    /// Writes what a cancelled [`Channel::send`] or [`Channel::close`] left in the queue.
    ///
    /// # Errors
    /// Those of the blocking [`flush`](super::Channel::flush).
    pub async fn flush(&mut self) -> io::Result<()> {
        flush(&mut self.outbox, &mut self.stream).await
    }

    /// As the blocking [`close`](super::Channel::close). It can be called again if cancelled.
    ///
    /// It does not wait, so **do not drop the channel right after it**: see
    /// [`Channel::close_and_wait`].
    ///
    /// # Errors
    /// Those of the blocking [`close`](super::Channel::close).
    pub async fn close(&mut self) -> io::Result<()> {
        close(&mut self.outbox, &mut self.stream).await?;
        // For a caller who drops the channel all the same: a close that the peer sent earlier must
        // not lie unread in the socket.
        let mut cx = Context::from_waker(Waker::noop());
        self.inbox
            .read_ahead(|buffer| read(&mut self.stream, &mut cx, buffer));
        Ok(())
    }

    /// As the blocking [`close_and_wait`](super::Channel::close_and_wait): closes, discards what
    /// is still to be received, and waits for the peer's close. It can be called again if
    /// cancelled, so give it a timeout.
    ///
    /// # Errors
    /// Those of the blocking [`close_and_wait`](super::Channel::close_and_wait).
    pub async fn close_and_wait(&mut self) -> io::Result<()> {
        self.outbox.close()?;
        // Both at once, or two sides with full buffers would wait for each other.
        poll_fn(|cx| {
            let sent = poll_flush(&mut self.outbox, &mut self.stream, cx)?;
            let heard = (self.inbox).poll_closed(|buffer| read(&mut self.stream, cx, buffer))?;
            if sent.is_ready() && heard.is_ready() {
                Poll::Ready(Ok(()))
            } else {
                Poll::Pending
            }
        })
        .await
    }

    /// The id of the key that the channel is under: see [`Opener::key_id`].
    pub fn key_id(&self) -> KeyId {
        self.inbox.key_id()
    }

    /// The longest message that can be sent: see [`Sealer::max_message_len`].
    pub fn max_message_len(&self) -> usize {
        self.outbox.sealer().max_message_len()
    }

    /// The stream. Reading or writing it breaks the channel.
    pub fn get_ref(&self) -> &S {
        &self.stream
    }

    /// Parts the directions for two tasks. Pass `TcpStream::into_split` or [`tokio::io::split`].
    pub fn split<R, W>(self, halves: impl FnOnce(S) -> (R, W)) -> (RecvHalf<R>, SendHalf<W>) {
        let (reader, writer) = halves(self.stream);
        (
            RecvHalf {
                reader,
                inbox: self.inbox,
            },
            SendHalf {
                writer,
                outbox: self.outbox,
            },
        )
    }
}

/// The sending direction of a [`Channel`].
#[derive(Debug)]
pub struct SendHalf<W> {
    writer: W,
    outbox: Outbox,
}

impl<W: AsyncWrite + Unpin> SendHalf<W> {
    /// Sends a message.
    ///
    /// # Errors
    /// Those of [`Channel::send`].
    pub async fn send(&mut self, message: &[u8]) -> io::Result<()> {
        send(&mut self.outbox, &mut self.writer, message).await
    }

    /// As the blocking [`keep_alive`](super::Channel::keep_alive).
    ///
    /// # Errors
    /// Those of the blocking [`keep_alive`](super::Channel::keep_alive).
    pub async fn keep_alive(&mut self) -> io::Result<()> {
        self.outbox.keep_alive()?;
        self.flush().await
    }

    /// Writes what is queued.
    ///
    /// # Errors
    /// Those of [`Channel::flush`].
    pub async fn flush(&mut self) -> io::Result<()> {
        flush(&mut self.outbox, &mut self.writer).await
    }

    /// Ends this direction. Keep the stream open until [`RecvHalf::recv`] gives `None`, for the
    /// reason that [`close_and_wait`](super::Channel::close_and_wait) gives.
    ///
    /// # Errors
    /// Those of [`Channel::close`].
    pub async fn close(&mut self) -> io::Result<()> {
        close(&mut self.outbox, &mut self.writer).await
    }
}

/// The receiving direction of a [`Channel`].
#[derive(Debug)]
pub struct RecvHalf<R> {
    reader: R,
    inbox: Inbox,
}

impl<R: AsyncRead + Unpin> RecvHalf<R> {
    /// Waits for the next message.
    ///
    /// # Errors
    /// Those of [`Channel::recv`].
    pub async fn recv(&mut self) -> io::Result<Option<Vec<u8>>> {
        recv(&mut self.inbox, &mut self.reader).await
    }
}

async fn send(
    outbox: &mut Outbox,
    writer: &mut (impl AsyncWrite + Unpin),
    message: &[u8],
) -> io::Result<()> {
    let drained = poll_fn(|cx| poll_drain(outbox, writer, cx)).await;
    outbox.seal_after(drained, message)?;
    flush(outbox, writer).await
}

async fn close(outbox: &mut Outbox, writer: &mut (impl AsyncWrite + Unpin)) -> io::Result<()> {
    outbox.close()?;
    flush(outbox, writer).await
}

async fn flush(outbox: &mut Outbox, writer: &mut (impl AsyncWrite + Unpin)) -> io::Result<()> {
    poll_fn(|cx| poll_flush(outbox, writer, cx)).await
}

async fn recv(
    inbox: &mut Inbox,
    reader: &mut (impl AsyncRead + Unpin),
) -> io::Result<Option<Vec<u8>>> {
    poll_fn(|cx| inbox.poll_recv(|buffer| read(reader, cx, buffer))).await
}

/// Sends `bytes` and flushes. Tokio's `write_all` and `read` give up at a signal.
pub(super) async fn write_all(
    stream: &mut (impl AsyncWrite + Unpin),
    mut bytes: &[u8],
) -> io::Result<()> {
    while !bytes.is_empty() {
        match poll_fn(|cx| uninterrupted(|| Pin::new(&mut *stream).poll_write(cx, bytes))).await? {
            0 => return Err(io::ErrorKind::WriteZero.into()),
            len => bytes = &bytes[len..],
        }
    }
    poll_fn(|cx| uninterrupted(|| Pin::new(&mut *stream).poll_flush(cx))).await
}

pub(super) async fn read_some(
    stream: &mut (impl AsyncRead + Unpin),
    buffer: &mut [u8],
) -> io::Result<usize> {
    poll_fn(|cx| uninterrupted(|| read(stream, cx, buffer))).await
}

async fn read_hello(stream: &mut (impl AsyncRead + Unpin)) -> io::Result<[u8; HELLO_LEN]> {
    let (mut peer_hello, mut filled) = ([0; HELLO_LEN], 0);
    while filled < HELLO_LEN {
        let len = read_some(stream, &mut peer_hello[filled..]).await;
        match len.map_err(hello_error)? {
            0 => return Err(Error::Truncated.into()),
            len => filled += len,
        }
    }
    Ok(peer_hello)
}

fn poll_flush(
    outbox: &mut Outbox,
    writer: &mut (impl AsyncWrite + Unpin),
    cx: &mut Context<'_>,
) -> Poll<io::Result<()>> {
    ready!(poll_drain(outbox, writer, cx))?;
    uninterrupted(|| Pin::new(&mut *writer).poll_flush(cx))
}

fn poll_drain(
    outbox: &mut Outbox,
    writer: &mut (impl AsyncWrite + Unpin),
    cx: &mut Context<'_>,
) -> Poll<io::Result<()>> {
    poll_send(outbox, |bytes| Pin::new(&mut *writer).poll_write(cx, bytes))
}

fn read(
    reader: &mut (impl AsyncRead + Unpin),
    cx: &mut Context<'_>,
    buffer: &mut [u8],
) -> Poll<io::Result<usize>> {
    let mut buffer = ReadBuf::new(buffer);
    Pin::new(reader)
        .poll_read(cx, &mut buffer)
        .map_ok(|()| buffer.filled().len())
}
