//! The end of a conversation over TCP, where unread bytes reset the connection.

use std::io::ErrorKind;
use std::net::TcpStream;
use std::thread;
use std::time::Duration;

use sealwright::channel::{Channel, Error, Options};

use crate::blocking::{connect, sockets};
use crate::cause;

fn channels() -> (Channel<TcpStream>, Channel<TcpStream>) {
    let (near, far) = sockets();
    connect(near, far, Options::default())
}

#[test]
fn an_upload_arrives_whole_though_the_receiver_closed_first() {
    let (mut client, mut server) = channels();
    server.send(b"a greeting that nobody reads").unwrap();
    server.close().unwrap();
    // The receiver starts only when the sender is gone or its buffer is full, so that the sender's
    // socket is dropped with data in it.
    let timeout = Some(Duration::from_millis(100));
    client.get_ref().set_write_timeout(timeout).unwrap();
    let sent = 1
        + (0..)
            .take_while(|_| client.send(&[5; 10_000]).is_ok())
            .count();
    client.get_ref().set_write_timeout(None).unwrap();
    thread::scope(|scope| {
        scope.spawn(move || client.close_and_wait().unwrap());
        let received = std::iter::from_fn(|| server.recv().unwrap());
        assert_eq!(received.filter(|it| *it == [5; 10_000]).count(), sent);
    });
}

#[test]
fn a_peer_that_leaves_without_closing_is_an_error() {
    let (mut client, mut server) = channels();
    client.send(b"unconfirmed").unwrap();
    client.close().unwrap();
    while server.recv().unwrap().is_some() {}
    drop(server);
    assert_eq!(cause(client.close_and_wait()), Error::Truncated);
}

#[test]
fn a_peer_that_leaves_without_reading_is_an_error() {
    let (mut client, server) = channels();
    client.send(b"never read").unwrap();
    drop(server);
    assert!(client.close_and_wait().is_err());
}

#[test]
fn the_wait_can_time_out_and_be_resumed() {
    let (mut client, mut server) = channels();
    let timeout = Some(Duration::from_millis(1));
    client.get_ref().set_read_timeout(timeout).unwrap();
    let kind = client.close_and_wait().unwrap_err().kind();
    assert!(matches!(kind, ErrorKind::WouldBlock | ErrorKind::TimedOut));
    server.close_and_wait().unwrap();
    client.get_ref().set_read_timeout(None).unwrap();
    client.close_and_wait().unwrap();
    assert_eq!(client.recv().unwrap(), None);
}
