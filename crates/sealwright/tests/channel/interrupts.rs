//! A blocking stream that is interrupted at every call, or that stalls for several sends.

use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use sealwright::channel::{Channel, Options};

use crate::blocking::{connect, sockets};

/// Every other call is interrupted. Writes time out while it is stalled.
struct Troubled {
    socket: TcpStream,
    interrupted: bool,
    stalled: AtomicBool,
}

impl Troubled {
    fn step(&mut self) -> io::Result<&mut TcpStream> {
        self.interrupted = !self.interrupted;
        if self.interrupted {
            return Err(ErrorKind::Interrupted.into());
        }
        Ok(&mut self.socket)
    }
}

impl Read for Troubled {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.step()?.read(buffer)
    }
}

impl Write for Troubled {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.stalled.load(Relaxed) {
            return Err(ErrorKind::TimedOut.into());
        }
        self.step()?.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.step()?.flush()
    }
}

fn channels(options: Options) -> (Channel<Troubled>, Channel<Troubled>) {
    let troubled = |socket| Troubled {
        socket,
        interrupted: false,
        stalled: AtomicBool::new(false),
    };
    let (near, far) = sockets();
    connect(troubled(near), troubled(far), options)
}

#[test]
fn no_call_reports_a_signal() {
    let (mut client, mut server) = channels(Options::default());
    client.send(b"ping").unwrap();
    client.flush().unwrap();
    client.close().unwrap();
    assert_eq!(server.recv().unwrap().unwrap(), b"ping");
    server.close_and_wait().unwrap();
    client.close_and_wait().unwrap();
}

#[test]
fn every_send_that_timed_out_arrives_in_order() {
    let (mut client, mut server) = channels(Options::default().with_rekey_interval(1));
    client.get_ref().stalled.store(true, Relaxed);
    for byte in 0..3 {
        let error = client.send(&[byte]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::TimedOut);
    }
    client.get_ref().stalled.store(false, Relaxed);
    client.send(&[3]).unwrap();
    client.close().unwrap();
    let received: Vec<_> = std::iter::from_fn(|| server.recv().unwrap()).collect();
    assert_eq!(received, [[0], [1], [2], [3]]);
}
