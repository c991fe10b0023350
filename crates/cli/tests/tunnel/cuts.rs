//! No failure looks like a clean end.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::thread;

use crate::rig::*;

const FIRST: usize = 1241;
const SECOND: usize = 1140;
const CHUNK: usize = 1040;

#[derive(Clone, Copy)]
enum Harm {
    Cut,
    Flip,
}

/// Passes on `len` bytes, and then does harm.
fn harm(mut from: &TcpStream, mut to: &TcpStream, len: usize, harm: Harm) -> io::Result<()> {
    io::copy(&mut from.take(len as u64), &mut to)?;
    if let Harm::Flip = harm {
        let mut byte = [0];
        from.read_exact(&mut byte)?;
        to.write_all(&[byte[0] ^ 1])?;
        io::copy(&mut from, &mut to)?;
    }
    Ok(())
}

#[test]
fn a_cut_or_a_flipped_bit_anywhere_resets_the_reader_after_only_authentic_bytes() {
    let site = Site::new();
    let (server, middle) = (site.serve(""), listener("127.0.0.1:0"));
    let client = site.connect(&middle.local_addr().unwrap().to_string(), KEYS);
    // Between chunks, inside one, and at the last byte of the close.
    for offset in [0, 1, CHUNK - 1, CHUNK, 2 * CHUNK - 1] {
        for (kind, upwards) in [
            (Harm::Cut, true),
            (Harm::Cut, false),
            (Harm::Flip, true),
            (Harm::Flip, false),
        ] {
            let near = client.dial();
            let (down, up) = (patient(middle.accept().unwrap().0), server.dial());
            let (from, to, handshake) = match upwards {
                true => (&down, &up, FIRST + CHUNK),
                false => (&up, &down, SECOND),
            };
            thread::scope(|scope| {
                scope.spawn(|| io::copy(&mut { to }, &mut { from }));
                let far = scope.spawn(|| site.accept());
                let harmed = scope.spawn(|| harm(from, to, handshake + offset, kind));
                let far = far.join().unwrap();
                let (writer, reader) = if upwards {
                    (&near, &far)
                } else {
                    (&far, &near)
                };
                send_and_end(writer, b"the only message");
                if let Harm::Cut = kind {
                    harmed.join().unwrap().unwrap();
                    to.shutdown(Shutdown::Write).unwrap();
                }
                let expected: &[u8] = if offset < CHUNK {
                    b""
                } else {
                    b"the only message"
                };
                assert_eq!(until_reset(reader), expected);
                let _ = (from.shutdown(Shutdown::Both), to.shutdown(Shutdown::Both));
                // Wine 8 cannot show a reset to a socket that has ended its own direction.
                #[cfg(unix)]
                until_reset(writer);
            });
        }
    }
    server.logs("reset after");
    server.logs("not authentic");
    client.logs("the tunnel was cut");
}

#[test]
#[cfg_attr(
    windows,
    ignore = "Wine 8 may give the tunnel an end in the place of a reset"
)]
fn a_reset_of_either_program_reaches_the_other() {
    let site = Site::new();
    let (client, _server) = site.both("");
    let (near, far) = site.through(&client);
    reset(near);
    until_reset(far);
    let (near, far) = site.through(&client);
    reset(far);
    until_reset(near);
}

#[test]
fn a_writer_learns_that_its_reader_is_gone() {
    let site = Site::new();
    let (client, _server) = site.both("");
    let (mut near, far) = site.through(&client);
    drop(far);
    let error = (0..100_000).find_map(|_| near.write_all(&[0; 10_000]).err());
    assert!(matches!(
        error.unwrap().kind(),
        io::ErrorKind::BrokenPipe | io::ErrorKind::ConnectionReset
    ));
}

#[cfg(unix)]
#[test]
fn killing_either_end_resets_both_programs() {
    let site = Site::new();
    for (victim, signal) in [
        (0, Signal::KILL),
        (1, Signal::KILL),
        (0, Signal::INT),
        (1, Signal::INT),
    ] {
        let ends = <[_; 2]>::from(site.both(""));
        let (near, far) = site.through(&ends[0]);
        ends[victim].signal(signal);
        assert_eq!((until_reset(near), until_reset(far)), (vec![], vec![]));
    }
}

#[test]
fn a_peer_that_goes_silent_is_given_up() {
    let site = Site::new();
    let server = site.serve("--peer-timeout 400ms");
    let mut peer = site.peer(&server);
    until_reset(site.accept());
    assert!(peer.recv().is_err());
    server.logs("the peer has sent nothing for 400ms");
}

#[cfg(unix)]
#[test]
fn what_cannot_be_reached_costs_one_connection() {
    let site = Site::new();
    let server = site.start(&format!(
        "exec sealwright tunnel serve {KEYS} --listen 127.0.0.1:0 --to ./absent"
    ));
    let client = site.connect(&server.address, KEYS);
    for times in 1..=2 {
        is_turned_away(&client);
        server.logs_times("cannot reach ./absent: No such file", times);
    }
    let lost = site.connect("./absent", KEYS);
    is_turned_away(&lost);
    lost.logs("cannot reach ./absent");
}

#[test]
fn a_server_that_stalls_in_the_handshake_costs_one_connection() {
    let site = Site::new();
    let to = site.target.local_addr().unwrap().to_string();
    let client = site.connect(&to, &format!("{KEYS} --handshake-timeout 300ms"));
    is_turned_away(&client);
    client.logs("the handshake took too long");
}

#[test]
fn a_reset_after_a_half_close_frees_both_ends() {
    let site = Site::new();
    let (client, server) = site.both("--peer-timeout 1h --pace 100K");
    let (near, far) = site.through(&client);
    near.shutdown(Shutdown::Write).unwrap();
    assert_eq!(until_end(&far), b"");
    reset(near);
    client.logs("the plain connection failed");
    server.logs("the peer left before both directions had ended");
    assert!((0..100_000).any(|_| (&far).write_all(&[0; 10_000]).is_err()));
}

#[test]
fn a_whole_stream_reaches_a_slow_reader_although_its_sender_has_left() {
    let site = Site::new();
    socket2::SockRef::from(&site.target)
        .set_recv_buffer_size(1)
        .unwrap();
    let (server, data) = (site.serve("--pace 100K"), bytes(1, 16_000));
    let (mut peer, far) = (site.peer(&server), site.accept());
    peer.stream.set_nodelay(true).unwrap();
    peer.send(&data).and(peer.close()).unwrap();
    far.peek(&mut [0]).unwrap();
    drop(peer);
    server.logs("the peer left before both directions had ended");
    assert!(until_end(far) == data);
}
