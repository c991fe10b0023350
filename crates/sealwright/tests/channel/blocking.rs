//! The blocking adapter, over loopback sockets and a stream that misbehaves.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;

use sealwright::channel::{Channel, Error, Options, Role};

use crate::{cause, key, message, small_options};

pub(crate) fn sockets() -> (TcpStream, TcpStream) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let near = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    (near, listener.accept().unwrap().0)
}

pub(crate) fn connect<S: Read + Write + Send>(
    near: S,
    far: S,
    options: Options,
) -> (Channel<S>, Channel<S>) {
    thread::scope(|scope| {
        let server = scope.spawn(|| Channel::new(far, &key(), Role::Responder, options).unwrap());
        (
            Channel::new(near, &key(), Role::Initiator, options).unwrap(),
            server.join().unwrap(),
        )
    })
}

#[test]
fn bytes_after_the_close_are_neither_delivered_nor_an_error() {
    let (near, far) = sockets();
    let (mut client, mut server) = connect(near, far, small_options());
    client.send(b"last").unwrap();
    client.close().unwrap();
    client.get_ref().write_all(&[0; 100]).unwrap();
    assert_eq!(server.recv().unwrap(), Some(b"last".to_vec()));
    assert_eq!(
        [server.recv().unwrap(), server.recv().unwrap()],
        [None, None]
    );
}

#[test]
fn both_sides_rekey_during_a_transfer_in_both_directions() {
    let mut rng = fastrand::Rng::with_seed(4);
    let messages = [70_000, 0, 1023, 5000, 1, 3000].map(|len| message(&mut rng, len));
    let (near, far) = sockets();
    let (client, server) = connect(near, far, Options::default().with_rekey_interval(3000));
    thread::scope(|scope| {
        for channel in [client, server] {
            let writer = channel.get_ref().try_clone().unwrap();
            let (mut incoming, mut outgoing) = channel.split(|reader| (reader, writer));
            let messages = &messages;
            scope.spawn(move || {
                messages
                    .iter()
                    .for_each(|message| outgoing.send(message).unwrap());
                outgoing.close().unwrap();
            });
            scope.spawn(move || {
                let received: Vec<_> = std::iter::from_fn(|| incoming.recv().unwrap()).collect();
                assert_eq!(received, messages);
                assert_eq!(incoming.recv().unwrap(), None);
            });
        }
    });
}

#[test]
fn a_dropped_channel_is_a_cut_one() {
    let (near, far) = sockets();
    let (mut client, mut server) = connect(near, far, small_options());
    client.send(b"first half").unwrap();
    drop(client);
    assert_eq!(server.recv().unwrap().unwrap(), b"first half");
    assert_eq!(server.recv().unwrap_err().kind(), ErrorKind::UnexpectedEof);
    assert_eq!(cause(server.recv()), Error::Truncated);
}

#[test]
fn a_stream_that_ends_inside_the_hello_is_a_cut_one() {
    let (near, mut far) = sockets();
    far.write_all(&[0; 31]).unwrap();
    far.shutdown(std::net::Shutdown::Write).unwrap();
    assert_eq!(
        cause(Channel::new(near, &key(), Role::Initiator, small_options())),
        Error::Truncated
    );
}

#[test]
fn garbage_fails_after_one_chunk_without_waiting_for_more() {
    let (near, mut far) = sockets();
    far.write_all(&[0; 32 + 33]).unwrap();
    let mut client = Channel::new(near, &key(), Role::Initiator, small_options()).unwrap();
    assert_eq!(cause(client.recv()), Error::Rejected);
    assert_eq!(cause(client.recv()), Error::Rejected);
}

/// Moves one byte at a time. Once past the hellos it is often interrupted or times out.
struct Flaky {
    socket: TcpStream,
    calls: usize,
}

impl Flaky {
    fn step(&mut self) -> io::Result<()> {
        self.calls += 1;
        match self.calls % 7 {
            2 if self.calls > 64 => Err(ErrorKind::Interrupted.into()),
            5 if self.calls > 64 => Err(ErrorKind::TimedOut.into()),
            _ => Ok(()),
        }
    }
}

impl Read for Flaky {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.step()?;
        self.socket.read(&mut buffer[..1])
    }
}

impl Write for Flaky {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.step()?;
        self.socket.write(&bytes[..1])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn retry<T>(mut call: impl FnMut() -> io::Result<T>) -> T {
    loop {
        match call() {
            Ok(value) => return value,
            Err(error) => assert_eq!(error.kind(), ErrorKind::TimedOut),
        }
    }
}

#[test]
fn timeouts_and_interruptions_lose_nothing() {
    let (near, far) = sockets();
    let flaky = |socket| Flaky { socket, calls: 0 };
    let (mut client, mut server) = connect(flaky(near), flaky(far), small_options());
    for message in [&b"longer than one chunk"[..], b""] {
        assert_eq!(
            client.send(message).unwrap_err().kind(),
            ErrorKind::TimedOut
        );
        retry(|| client.flush());
        assert_eq!(retry(|| server.recv()).unwrap(), message);
    }
    retry(|| client.close());
    assert_eq!(retry(|| server.recv()), None);
    assert_eq!(cause(client.send(b"late")), Error::Closed);
}
