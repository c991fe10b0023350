//! The Noise handshake over blocking and tokio streams, and the plain channel's context.

use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::thread;
use std::time::Duration;

use sealwright::channel::noise::{Initiator, Options, ReadTimeout};
use sealwright::channel::{Channel, Error, Role};

use crate::blocking::sockets;
use crate::noise::{keyring, sides, unhurried};
use crate::{cause, key};

/// Takes one byte a call, and has every other call interrupted.
#[derive(Debug)]
struct Fitful(TcpStream, bool);

impl Fitful {
    fn step(&mut self) -> io::Result<&mut TcpStream> {
        self.1 ^= true;
        (self.1.then_some(&mut self.0)).ok_or(ErrorKind::Interrupted.into())
    }
}

impl Read for Fitful {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.step()?.read(&mut buffer[..1])
    }
}

impl Write for Fitful {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.step()?.write(&bytes[..1])
    }

    fn flush(&mut self) -> io::Result<()> {
        self.step()?.flush()
    }
}

impl ReadTimeout for Fitful {
    fn read_timeout(&self) -> io::Result<Option<Duration>> {
        self.0.read_timeout()
    }

    fn set_read_timeout(&self, timeout: Option<Duration>) -> io::Result<()> {
        self.0.set_read_timeout(timeout)
    }
}

#[test]
fn a_handshake_survives_signals_and_leaves_the_streams_timeout_as_it_was() {
    let limited = Options::default().with_handshake_timeout(Some(Duration::from_secs(600)));
    let ((near, far), (initiator, responder)) = (sockets(), sides(limited, limited));
    let own = Some(Duration::from_secs(1000));
    far.set_read_timeout(own).unwrap();
    thread::scope(|scope| {
        scope.spawn(|| {
            let mut client = Channel::connect(Fitful(near, false), &initiator).unwrap();
            assert_eq!(client.get_ref().read_timeout().unwrap(), None);
            client.keep_alive().unwrap();
            client.send(b"ping").unwrap();
            client.close_and_wait().unwrap();
        });
        let mut server = Channel::accept(Fitful(far, false), &responder).unwrap();
        assert_eq!(server.get_ref().read_timeout().unwrap(), own);
        assert_eq!(
            (server.key_id(), server.max_message_len()),
            (keyring([1]).primary().id(), 1 << 20)
        );
        assert_eq!(server.recv().unwrap().unwrap(), b"ping");
        server.close_and_wait().unwrap();
    });
}

#[test]
fn a_peer_that_is_silent_or_trickles_runs_out_of_time() {
    let hasty = Options::default().with_handshake_timeout(Some(Duration::from_millis(100)));
    let (initiator, responder) = sides(hasty, hasty);
    let (near, far) = sockets();
    assert_eq!(cause(Channel::accept(&far, &responder)), Error::TimedOut);
    assert_eq!(cause(Channel::connect(&far, &initiator)), Error::TimedOut);
    thread::scope(|scope| {
        scope.spawn(|| {
            while (&near).write_all(&[0]).is_ok() {
                thread::sleep(Duration::from_millis(5));
            }
        });
        assert_eq!(cause(Channel::accept(far, &responder)), Error::TimedOut);
    });
}

#[test]
fn a_refusal_is_told_to_both_callers() {
    let ((near, far), (_, responder)) = (sockets(), sides(unhurried(), unhurried()));
    let lost = Initiator::new(&keyring([1]), "another", unhurried()).unwrap();
    thread::scope(|scope| {
        scope.spawn(|| assert_eq!(cause(Channel::accept(far, &responder)), Error::UnknownPeer));
        assert_eq!(cause(Channel::connect(near, &lost)), Error::Refused);
    });
}

#[test]
fn a_plain_channel_needs_the_same_context_at_both_ends() {
    for (ours, theirs, fits) in [
        ("db", Some("db"), true),
        ("db", Some("web"), false),
        ("db", None, false),
        ("", None, true),
    ] {
        let ((near, far), options) = (sockets(), Default::default());
        thread::scope(|scope| {
            scope.spawn(|| {
                let client = Channel::with_context(&near, &key(), Role::Initiator, options, ours);
                client.unwrap().send(b"ping").unwrap();
            });
            let server = match theirs {
                Some(context) => {
                    Channel::with_context(&far, &key(), Role::Responder, options, context)
                }
                None => Channel::new(&far, &key(), Role::Responder, options),
            };
            assert_eq!(server.unwrap().recv().is_ok(), fits);
        });
    }
}

#[cfg(feature = "tokio")]
mod on_tokio {
    use sealwright::channel::tokio::Channel;
    use tokio::io::{AsyncWriteExt, duplex};
    use tokio::time::Instant;

    use super::*;

    #[tokio::test]
    async fn what_follows_confirm_at_once_is_not_lost() {
        for room in [1, 1 << 16] {
            let ((near, far), (initiator, responder)) =
                (duplex(room), sides(unhurried(), unhurried()));
            let client = async {
                let mut client = Channel::connect(near, &initiator).await?;
                client.keep_alive().await?;
                client.send(b"ping").await?;
                client.close_and_wait().await
            };
            let server = async {
                let mut server = Channel::accept(far, &responder).await?;
                assert_eq!(server.key_id(), keyring([1]).primary().id());
                assert_eq!(server.recv().await?.unwrap(), b"ping");
                server.close_and_wait().await
            };
            tokio::try_join!(client, server).unwrap();
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_replay_is_given_at_most_ten_seconds() {
        let ((mut near, far), (initiator, responder)) =
            (duplex(4096), sides(unhurried(), Options::default()));
        let (mut first, start) = (Vec::new(), Instant::now());
        initiator.start(&mut first).unwrap();
        near.write_all(&first).await.unwrap();
        assert_eq!(
            cause(Channel::accept(far, &responder).await),
            Error::TimedOut
        );
        assert!(start.elapsed() < Duration::from_secs(11));
    }
}
