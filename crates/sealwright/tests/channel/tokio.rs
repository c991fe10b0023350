//! The tokio adapter, with futures cancelled wherever they wait.

use std::io::{self, ErrorKind};
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

use sealwright::channel::tokio::Channel;
use sealwright::channel::{Error, Role};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, DuplexStream, ReadBuf};

use crate::{cause, key, message, small_options};

/// Two channels over a pipe whose 40 bytes hold little more than one chunk.
async fn connect() -> (Channel<DuplexStream>, Channel<DuplexStream>) {
    let (near, far) = tokio::io::duplex(40);
    let (key, options) = (key(), small_options().with_rekey_interval(200));
    tokio::try_join!(
        Channel::new(near, &key, Role::Initiator, options),
        Channel::new(far, &key, Role::Responder, options),
    )
    .unwrap()
}

/// Polls a future once and drops it.
fn cancel<T>(future: impl Future<Output = T>) -> Poll<T> {
    pin!(tokio::task::unconstrained(future)).poll(&mut Context::from_waker(Waker::noop()))
}

#[tokio::test]
async fn cancelling_at_every_wait_loses_and_repeats_nothing() {
    let mut rng = fastrand::Rng::with_seed(5);
    let (mut client, mut server) = connect().await;
    for len in [16, 300, 47, 1000] {
        let message = message(&mut rng, len);
        assert!(cancel(client.send(&message)).is_pending());
        assert!(cancel(client.send(b"never queued")).is_pending());
        let received = (0..100).find_map(|_| match cancel(server.recv()) {
            Poll::Ready(received) => received.unwrap(),
            Poll::Pending => {
                let _ = cancel(client.flush());
                None
            }
        });
        assert_eq!(received, Some(message));
    }
    let ((), end) = tokio::try_join!(client.close(), server.recv()).unwrap();
    assert_eq!(end, None);
}

#[tokio::test]
async fn a_close_waits_behind_a_cancelled_send() {
    let (mut client, mut server) = connect().await;
    assert!(cancel(client.send(&[9; 100])).is_pending());
    assert!(cancel(client.close()).is_pending());
    let listen = async { Ok((server.recv().await?, server.recv().await?)) };
    let ((), heard) = tokio::try_join!(client.close(), listen).unwrap();
    assert_eq!(heard, (Some(vec![9; 100]), None));
}

#[tokio::test]
async fn halves_work_in_their_own_tasks() {
    let (client, mut server) = connect().await;
    let (mut incoming, mut outgoing) = client.split(tokio::io::split);
    let sending = tokio::spawn(async move {
        for len in 0..40 {
            outgoing.send(&vec![1; len]).await?;
        }
        outgoing.close().await
    });
    let echoing = tokio::spawn(async move {
        while let Some(message) = server.recv().await? {
            server.send(&message).await?;
        }
        std::io::Result::Ok(())
    });
    for len in 0..40 {
        assert_eq!(incoming.recv().await.unwrap(), Some(vec![1; len]));
    }
    // The server went away without closing.
    assert_eq!(cause(incoming.recv().await), Error::Truncated);
    sending.await.unwrap().unwrap();
    echoing.await.unwrap().unwrap();
}

#[tokio::test]
async fn two_sides_with_full_buffers_can_both_close_and_wait() {
    let (mut client, mut server) = connect().await;
    assert!(cancel(client.send(&[1; 1000])).is_pending());
    assert!(cancel(server.send(&[2; 1000])).is_pending());
    assert!(cancel(client.close_and_wait()).is_pending());
    tokio::try_join!(client.close_and_wait(), server.close_and_wait()).unwrap();
    assert_eq!(client.recv().await.unwrap(), None);
}

#[tokio::test]
async fn the_wait_fails_if_the_peer_leaves_without_closing() {
    let (mut client, mut server) = connect().await;
    assert!(cancel(client.close_and_wait()).is_pending());
    assert_eq!(server.recv().await.unwrap(), None);
    drop(server);
    assert_eq!(cause(client.close_and_wait().await), Error::Truncated);
}

#[tokio::test]
async fn a_close_leaves_nothing_unread_that_had_arrived() {
    let (mut client, mut server) = connect().await;
    server.send(b"early").await.unwrap();
    client.close().await.unwrap();
    // The pipe has room for another chunk only if the first has left it.
    assert!(cancel(server.close()).is_ready());
    assert_eq!(client.recv().await.unwrap().unwrap(), b"early");
    assert_eq!(client.recv().await.unwrap(), None);
}

/// Every other call is interrupted, and the end of the stream is a reset, reported once.
struct Troubled {
    pipe: DuplexStream,
    interrupted: bool,
    reset: bool,
}

impl Troubled {
    fn step(&mut self) -> io::Result<Pin<&mut DuplexStream>> {
        self.interrupted = !self.interrupted;
        if self.interrupted {
            return Err(ErrorKind::Interrupted.into());
        }
        Ok(Pin::new(&mut self.pipe))
    }
}

impl AsyncRead for Troubled {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        std::task::ready!(self.step()?.poll_read(cx, buffer))?;
        if buffer.filled().is_empty() && !std::mem::replace(&mut self.reset, true) {
            return Poll::Ready(Err(ErrorKind::ConnectionReset.into()));
        }
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Troubled {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.step()?.poll_write(cx, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.step()?.poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.step()?.poll_shutdown(cx)
    }
}

#[tokio::test]
async fn signals_are_never_reported_and_a_reset_met_by_close_is() {
    let (pipe, mut far) = tokio::io::duplex(4096);
    let near = Troubled {
        pipe,
        interrupted: false,
        reset: false,
    };
    let (key, options) = (key(), small_options());
    let (mut client, mut server) = tokio::try_join!(
        Channel::new(near, &key, Role::Initiator, options),
        Channel::new(&mut far, &key, Role::Responder, options),
    )
    .unwrap();
    client.send(b"ping").await.unwrap();
    assert_eq!(server.recv().await.unwrap().unwrap(), b"ping");
    server.send(b"pong").await.unwrap();
    far.shutdown().await.unwrap();
    client.close().await.unwrap();
    assert_eq!(client.recv().await.unwrap().unwrap(), b"pong");
    let error = client.recv().await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::ConnectionReset);
}
