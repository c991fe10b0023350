//! A channel over a blocking stream.

use std::io::{self, Read, Write};
use std::task::Poll;

use super::pump::{Inbox, hello_error, poll_send, uninterrupted};
use super::{HELLO_LEN, Handshake, Opener, Options, Outbox, Role, Sealer};
use crate::{Key, KeyId};

/// Whole messages in both directions over a blocking stream, such as a `TcpStream`.
///
/// Errors of the channel itself come as an [`io::Error`] that holds an [`Error`](super::Error).
/// An error of the stream, such as a timeout, loses nothing: call [`Channel::recv`] again, or
/// [`Channel::flush`] to finish a send. A call that a signal interrupts goes on by itself.
///
/// End with [`Channel::close_and_wait`], or with [`Channel::close`] and then [`Channel::recv`]
/// until it gives `None`. A TCP socket that is dropped before that can destroy what it has sent.
#[derive(Debug)]
pub struct Channel<S> {
    stream: S,
    outbox: Outbox,
    inbox: Inbox,
}

impl<S: Read + Write> Channel<S> {
    /// Starts a plain channel over `stream`. Both sides write first, so it must buffer 32 bytes.
    ///
    /// A peer with another key or other options is noticed by the first [`Channel::recv`].
    ///
    /// # Errors
    /// Those of the stream and of [`Handshake`], and `UnexpectedEof` if the peer's hello is cut.
    pub fn new(stream: S, key: &Key, role: Role, options: Options) -> io::Result<Self> {
        Self::with_context(stream, key, role, options, b"")
    }

    /// As [`Channel::new`], bound to a [context](Handshake::with_context).
    ///
    /// # Errors
    /// Those of [`Channel::new`].
    pub fn with_context(
        mut stream: S,
        key: &Key,
        role: Role,
        options: Options,
        context: impl AsRef<[u8]>,
    ) -> io::Result<Self> {
        let handshake = Handshake::new(key, role, options)?.with_context(context);
        stream.write_all(handshake.hello())?;
        flush_stream(&mut stream)?;
        let mut peer_hello = [0; HELLO_LEN];
        stream.read_exact(&mut peer_hello).map_err(hello_error)?;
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
    /// # Errors
    /// After an error of the stream the message stays queued, behind any earlier ones, for
    /// [`Channel::flush`]: do not send it again. After one of [`Sealer::seal`]
    /// it is not queued. `OutOfMemory` also refuses a message once 16 MiB have piled up
    /// behind a failed send.
    pub fn send(&mut self, message: &[u8]) -> io::Result<()> {
        send(&mut self.outbox, &mut self.stream, message)
    }

    /// Waits for the next message. `None` means that the peer closed and nothing is missing.
    ///
    /// From then on it reads nothing. Bytes that follow the close are never delivered and are no
    /// error, and some may have been read already, so the stream cannot carry on in another use.
    ///
    /// # Errors
    /// Those of the stream and of [`Opener::feed`], and `UnexpectedEof` if the
    /// stream ends without the close. After `OutOfMemory` the message waits for the next call.
    pub fn recv(&mut self) -> io::Result<Option<Vec<u8>>> {
        recv(&mut self.inbox, &mut self.stream)
    }

    /// Sends filler, which the peer ignores, or else what is still queued. It shows the peer of a
    /// Noise channel that this side is alive, and lets a silent side change its key on time.
    ///
    /// # Errors
    /// Those of the stream and of [`Sealer::filler`].
    pub fn keep_alive(&mut self) -> io::Result<()> {
        self.outbox.keep_alive()?;
        self.flush()
    }

    /// Writes what a failed [`Channel::send`] or [`Channel::close`] left in the queue.
    ///
    /// # Errors
    /// Those of the stream.
    pub fn flush(&mut self) -> io::Result<()> {
        flush(&mut self.outbox, &mut self.stream)
    }

    /// Tells the peer that no more messages follow. Receiving goes on, and the stream stays open.
    ///
    /// Dropping a channel never does this, so the peer of a program that fails sees a cut stream.
    ///
    /// It does not wait, so **do not drop the channel right after it**: see
    /// [`Channel::close_and_wait`].
    ///
    /// # Errors
    /// Those of the stream and of [`Sealer::close`].
    pub fn close(&mut self) -> io::Result<()> {
        close(&mut self.outbox, &mut self.stream)
    }

    /// Closes, and waits for the peer's close. Messages that are still to be received are
    /// discarded. After it succeeds, the channel can be dropped.
    ///
    /// TCP resets a connection that is dropped with bytes unread or still to come, even if they are
    /// only the peer's close. The reset destroys what this side sent and the peer has not yet got.
    ///
    /// If the peer closes only once its `recv` has given `None`, success also shows that it has
    /// every message. The wait has no limit but the stream's timeout, after which it can be resumed.
    ///
    /// # Errors
    /// Those of [`Channel::close`] and [`Channel::recv`]. Messages may then have been lost.
    pub fn close_and_wait(&mut self) -> io::Result<()> {
        self.close()?;
        let read = |buffer: &mut [u8]| Poll::Ready(self.stream.read(buffer));
        done(self.inbox.poll_closed(read))
    }

    /// The id of the key that the channel is under: see [`Opener::key_id`].
    pub fn key_id(&self) -> KeyId {
        self.inbox.key_id()
    }

    /// The longest message that can be sent: see [`Sealer::max_message_len`].
    pub fn max_message_len(&self) -> usize {
        self.outbox.sealer().max_message_len()
    }

    /// The stream, for setting timeouts and the like. Reading or writing it breaks the channel.
    pub fn get_ref(&self) -> &S {
        &self.stream
    }

    /// Parts the directions, so that one thread can send while another receives.
    ///
    /// `halves` makes a reader and a writer of the stream. For a `TcpStream`, take
    /// `writer = channel.get_ref().try_clone()?` and pass `|reader| (reader, writer)`.
    pub fn split<R: Read, W: Write>(
        self,
        halves: impl FnOnce(S) -> (R, W),
    ) -> (RecvHalf<R>, SendHalf<W>) {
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

impl<W: Write> SendHalf<W> {
    /// Sends a message.
    ///
    /// # Errors
    /// Those of [`Channel::send`].
    pub fn send(&mut self, message: &[u8]) -> io::Result<()> {
        send(&mut self.outbox, &mut self.writer, message)
    }

    /// Sends filler.
    ///
    /// # Errors
    /// Those of [`Channel::keep_alive`].
    pub fn keep_alive(&mut self) -> io::Result<()> {
        self.outbox.keep_alive()?;
        self.flush()
    }

    /// Writes what is queued.
    ///
    /// # Errors
    /// Those of [`Channel::flush`].
    pub fn flush(&mut self) -> io::Result<()> {
        flush(&mut self.outbox, &mut self.writer)
    }

    /// Ends this direction. Keep the stream open until [`RecvHalf::recv`] gives `None`, for the
    /// reason that [`Channel::close_and_wait`] gives.
    ///
    /// # Errors
    /// Those of [`Channel::close`].
    pub fn close(&mut self) -> io::Result<()> {
        close(&mut self.outbox, &mut self.writer)
    }
}

/// The receiving direction of a [`Channel`].
#[derive(Debug)]
pub struct RecvHalf<R> {
    reader: R,
    inbox: Inbox,
}

impl<R: Read> RecvHalf<R> {
    /// Waits for the next message.
    ///
    /// # Errors
    /// Those of [`Channel::recv`].
    pub fn recv(&mut self) -> io::Result<Option<Vec<u8>>> {
        recv(&mut self.inbox, &mut self.reader)
    }
}

fn send(outbox: &mut Outbox, writer: &mut impl Write, message: &[u8]) -> io::Result<()> {
    let drained = drain(outbox, writer);
    outbox.seal_after(drained, message)?;
    flush(outbox, writer)
}

fn close(outbox: &mut Outbox, writer: &mut impl Write) -> io::Result<()> {
    outbox.close()?;
    flush(outbox, writer)
}

fn flush(outbox: &mut Outbox, writer: &mut impl Write) -> io::Result<()> {
    drain(outbox, writer)?;
    flush_stream(writer)
}

pub(super) fn flush_stream(writer: &mut impl Write) -> io::Result<()> {
    done(uninterrupted(|| Poll::Ready(writer.flush())))
}

fn drain(outbox: &mut Outbox, writer: &mut impl Write) -> io::Result<()> {
    done(poll_send(outbox, |bytes| Poll::Ready(writer.write(bytes))))
}

fn recv(inbox: &mut Inbox, reader: &mut impl Read) -> io::Result<Option<Vec<u8>>> {
    done(inbox.poll_recv(|buffer| Poll::Ready(reader.read(buffer))))
}

fn done<T>(poll: Poll<io::Result<T>>) -> io::Result<T> {
    match poll {
        Poll::Ready(result) => result,
        Poll::Pending => Err(io::ErrorKind::WouldBlock.into()),
    }
}
