//! The tokio adapter, with futures cancelled wherever they wait.

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use sealwright::channel::tokio::Channel;
use sealwright::channel::{Error, Role};
use tokio::io::DuplexStream;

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
