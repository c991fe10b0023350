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
//! client.close().await?;
//! assert_eq!(server.recv().await?, Some(b"ping".to_vec()));
//! assert_eq!(server.recv().await?, None);
//! # Ok(())
//! # }
//! ```

use std::future::poll_fn;
use std::io;
use std::pin::Pin;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, ReadBuf};

use super::pump::{Inbox, Outbox, hello_error};
use super::{HELLO_LEN, Handshake, Options, Role};
use crate::Key;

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
    pub async fn new(mut stream: S, key: &Key, role: Role, options: Options) -> io::Result<Self> {
        let handshake = Handshake::new(key, role, options)?;
        stream.write_all(handshake.hello()).await?;
        stream.flush().await?;
        let mut peer_hello = [0; HELLO_LEN];
        stream
            .read_exact(&mut peer_hello)
            .await
            .map_err(hello_error)?;
        let (sealer, opener) = handshake.finish(&peer_hello)?;
        Ok(Self {
            stream,
            outbox: Outbox::new(sealer),
            inbox: Inbox::new(opener),
        })
    }

    /// Sends `message`, which may be empty, and flushes the stream.
    ///
    /// If it is cancelled, the peer gets all of the message or none of it. The message is queued
    /// on the first poll that finds the queue empty, and then goes out with the next `send`,
    /// `flush` or `close`. So after a finished [`Channel::flush`], one poll commits it.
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

    /// Writes what a cancelled [`Channel::send`] or [`Channel::close`] left in the queue.
    ///
    /// # Errors
    /// Those of the blocking [`flush`](super::Channel::flush).
    pub async fn flush(&mut self) -> io::Result<()> {
        flush(&mut self.outbox, &mut self.stream).await
    }

    /// As the blocking [`close`](super::Channel::close). It can be called again if cancelled.
    ///
    /// # Errors
    /// Those of the blocking [`close`](super::Channel::close).
    pub async fn close(&mut self) -> io::Result<()> {
        close(&mut self.outbox, &mut self.stream).await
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

    /// Writes what is queued.
    ///
    /// # Errors
    /// Those of [`Channel::flush`].
    pub async fn flush(&mut self) -> io::Result<()> {
        flush(&mut self.outbox, &mut self.writer).await
    }

    /// Ends this direction.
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
    drain(outbox, writer).await?;
    outbox.push(message)?;
    flush(outbox, writer).await
}

async fn close(outbox: &mut Outbox, writer: &mut (impl AsyncWrite + Unpin)) -> io::Result<()> {
    outbox.push_close()?;
    flush(outbox, writer).await
}

async fn flush(outbox: &mut Outbox, writer: &mut (impl AsyncWrite + Unpin)) -> io::Result<()> {
    drain(outbox, writer).await?;
    writer.flush().await
}

async fn drain(outbox: &mut Outbox, writer: &mut (impl AsyncWrite + Unpin)) -> io::Result<()> {
    poll_fn(|cx| outbox.poll_drain(|bytes| Pin::new(&mut *writer).poll_write(cx, bytes))).await
}

async fn recv(
    inbox: &mut Inbox,
    reader: &mut (impl AsyncRead + Unpin),
) -> io::Result<Option<Vec<u8>>> {
    poll_fn(|cx| {
        inbox.poll_recv(|buffer| {
            let mut buffer = ReadBuf::new(buffer);
            Pin::new(&mut *reader)
                .poll_read(cx, &mut buffer)
                .map_ok(|()| buffer.filled().len())
        })
    })
    .await
}
