//! The handshake over a tokio stream.

use std::io;

use tokio::io::{AsyncRead, AsyncWrite};

use super::exchange::FIRST_LEN;
use super::{Handshake, Initiator, Responder};
use crate::channel::tokio::{Channel, read_some, write_all};
use crate::channel::{Error, Opener, Sealer};

impl<S: AsyncRead + AsyncWrite + Unpin> Channel<S> {
    /// As the blocking [`connect`](crate::channel::Channel::connect). Cancelling it drops the stream.
    ///
    /// # Errors
    /// Those of the blocking [`connect`](crate::channel::Channel::connect).
    ///
    /// # Panics
    /// As every timer of tokio's, on a runtime without time, unless the handshake has no limit.
    pub async fn connect(mut stream: S, initiator: &Initiator) -> io::Result<Self> {
        let halves = initiator.run(&mut stream).await?;
        Self::over(stream, halves)
    }

    /// As the blocking [`accept`](crate::channel::Channel::accept). Cancelling it drops the stream.
    ///
    /// # Errors
    /// Those of the blocking [`accept`](crate::channel::Channel::accept).
    ///
    /// # Panics
    /// As [`Channel::connect`].
    pub async fn accept(mut stream: S, responder: &Responder) -> io::Result<Self> {
        let halves = responder.run(&mut stream).await?;
        Self::over(stream, halves)
    }
}

impl Initiator {
    /// Does the handshake of [`Channel::connect`], and leaves the rest of the I/O to the caller. It
    /// reads no byte past the handshake.
    ///
    /// # Errors
    /// Those of [`Channel::connect`], which also says when it panics.
    pub async fn run(
        &self,
        stream: &mut (impl AsyncRead + AsyncWrite + Unpin),
    ) -> io::Result<(Sealer, Opener)> {
        let mut out = Vec::new();
        shake(stream, self.start(&mut out)?, out).await
    }
}

impl Responder {
    /// Does the handshake of [`Channel::accept`], and leaves the rest of the I/O to the caller. It
    /// reads no byte past the handshake.
    ///
    /// # Errors
    /// Those of [`Channel::accept`], which also says when it panics.
    pub async fn run(
        &self,
        stream: &mut (impl AsyncRead + AsyncWrite + Unpin),
    ) -> io::Result<(Sealer, Opener)> {
        shake(stream, self.start(), Vec::new()).await
    }
}

async fn shake(
    stream: &mut (impl AsyncRead + AsyncWrite + Unpin),
    mut handshake: Handshake,
    mut out: Vec<u8>,
) -> io::Result<(Sealer, Opener)> {
    let limit = handshake.time_left();
    let exchange = async {
        let (mut buffer, mut halves) = (vec![0; FIRST_LEN], None);
        loop {
            if !out.is_empty() {
                write_all(stream, &std::mem::take(&mut out)).await?;
            }
            if let Some(halves) = halves {
                return Ok(halves);
            }
            let room = handshake.needs().min(buffer.len());
            let read = read_some(stream, &mut buffer[..room]).await;
            halves = handshake.feed_read(read.map(|len| &buffer[..len]), &mut out)?;
        }
    };
    match limit {
        Some(limit) => {
            (tokio::time::timeout(limit, exchange).await).map_err(|_| Error::TimedOut)?
        }
        None => exchange.await,
    }
}
