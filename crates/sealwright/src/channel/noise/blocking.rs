//! The handshake over a blocking stream.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use super::exchange::FIRST_LEN;
use super::{Handshake, Initiator, Responder};
use crate::channel::blocking::flush_stream;
use crate::channel::{Channel, Error, Opener, Sealer};

/// A stream whose reads can be given a time limit, so that a silent stranger cannot hold a thread.
///
/// For a stream that has none, give `Ok(None)` and `Ok(())`. The handshake's limit is then checked
/// only when bytes arrive.
pub trait ReadTimeout {
    /// The present limit.
    ///
    /// # Errors
    /// Those of the stream.
    fn read_timeout(&self) -> io::Result<Option<Duration>>;

    /// Sets the limit, which is never zero. A read that passes it gives `WouldBlock` or `TimedOut`.
    ///
    /// # Errors
    /// Those of the stream.
    fn set_read_timeout(&self, timeout: Option<Duration>) -> io::Result<()>;
}

macro_rules! forward {
    ($([$($generics:tt)*])? for $stream:ty => $inner:ty) => {
        impl$(<$($generics)*>)? ReadTimeout for $stream {
            fn read_timeout(&self) -> io::Result<Option<Duration>> {
                <$inner>::read_timeout(self)
            }

            fn set_read_timeout(&self, timeout: Option<Duration>) -> io::Result<()> {
                <$inner>::set_read_timeout(self, timeout)
            }
        }
    };
}

forward!(for TcpStream => TcpStream);
#[cfg(unix)]
forward!(for std::os::unix::net::UnixStream => std::os::unix::net::UnixStream);
forward!([T: ReadTimeout + ?Sized] for &T => T);
forward!([T: ReadTimeout + ?Sized] for &mut T => T);
forward!([T: ReadTimeout + ?Sized] for Box<T> => T);

impl<S: Read + Write + ReadTimeout> Channel<S> {
    /// Starts a [Noise channel](super) as its initiator. It returns once the responder has shown
    /// that it has the key and the service's name.
    ///
    /// The stream's read timeout is shortened to the handshake's limit, and put back afterwards.
    /// Writes are not timed, so the stream must buffer 1,241 bytes and a chunk, as sockets do.
    ///
    /// # Errors
    /// Those of the stream and of [`Handshake`], of which [`Error::Refused`] is the usual one.
    pub fn connect(mut stream: S, initiator: &Initiator) -> io::Result<Self> {
        let mut out = Vec::new();
        let halves = shake(&mut stream, initiator.start(&mut out)?, out)?;
        Self::over(stream, halves)
    }

    /// Starts a [Noise channel](super) as its responder. It returns once the initiator has shown
    /// that it has the key [`Channel::key_id`], and is no replay. Anyone can make it wait for the
    /// handshake's limit, so do not call it on the thread that accepts.
    ///
    /// # Errors
    /// Those of the stream and of [`Handshake`], of which [`Error::UnknownPeer`] is the usual one.
    pub fn accept(mut stream: S, responder: &Responder) -> io::Result<Self> {
        let halves = shake(&mut stream, responder.start(), Vec::new())?;
        Self::over(stream, halves)
    }
}

fn shake(
    stream: &mut (impl Read + Write + ReadTimeout),
    handshake: Handshake,
    out: Vec<u8>,
) -> io::Result<(Sealer, Opener)> {
    let own = stream.read_timeout()?;
    let halves = exchange(stream, handshake, out, own);
    let restored = stream.set_read_timeout(own);
    halves.and_then(|halves| restored.map(|()| halves))
}

fn exchange(
    stream: &mut (impl Read + Write + ReadTimeout),
    mut handshake: Handshake,
    mut out: Vec<u8>,
    own_timeout: Option<Duration>,
) -> io::Result<(Sealer, Opener)> {
    use io::ErrorKind::{Interrupted, TimedOut, WouldBlock};
    let (mut buffer, mut halves) = ([0; FIRST_LEN], None);
    loop {
        if !out.is_empty() {
            stream.write_all(&std::mem::take(&mut out))?;
            flush_stream(stream)?;
        }
        if let Some(halves) = halves {
            return Ok(halves);
        }
        let timeout = handshake.time_left().into_iter().chain(own_timeout).min();
        if timeout == Some(Duration::ZERO) {
            return Err(Error::TimedOut.into());
        }
        stream.set_read_timeout(timeout)?;
        let room = handshake.needs().min(buffer.len());
        halves = match stream.read(&mut buffer[..room]) {
            Err(error) if error.kind() == Interrupted => None,
            Err(error) if timeout.is_some() && matches!(error.kind(), WouldBlock | TimedOut) => {
                return Err(Error::TimedOut.into());
            }
            read => handshake.feed_read(read.map(|len| &buffer[..len]), &mut out)?,
        };
    }
}
