//! The reference, which is built on another Noise library, as either end.

use std::io::Write;
use std::net::TcpStream;
use std::thread;

use reference::formats::noise::Peer;

use crate::rig::*;

/// Sends both ways in turn, with every type of message, and ends cleanly.
fn converse(mut peer: Peer<TcpStream>, plain: &TcpStream, len: usize) {
    let (up, down) = (bytes(1, len), bytes(2, len));
    for piece in up.chunks(peer.peer_cap as usize) {
        (peer
            .filler()
            .and(peer.send(b""))
            .and(peer.send(piece))
            .and(peer.rekey()))
        .unwrap();
    }
    peer.close().unwrap();
    assert!(until_end(plain) == up);
    thread::scope(|scope| {
        scope.spawn(|| send_and_end(plain, &down));
        let messages: Vec<_> = std::iter::from_fn(|| peer.recv().unwrap()).collect();
        assert!(messages.concat() == down);
    });
}

#[test]
fn a_client_may_choose_any_cipher_chunk_length_and_cap() {
    let site = Site::new();
    let server = site.serve("");
    for (cipher, n, cap, len) in [
        (1, 3, 1, 300),
        (2, 3, u32::MAX, 3000),
        (2, 1024, 1023, 40_000),
        (1, 65_536, 100_000, 40_000),
        (2, 100, 57, 5000),
    ] {
        let peer = Peer::connect(server.dial(), &site.key(), b"test", cipher, n, cap).unwrap();
        converse(peer, &site.accept(), len);
    }
}

#[test]
fn a_server_may_have_any_cap() {
    let site = Site::new();
    let client = site.connect(&site.target.local_addr().unwrap().to_string(), KEYS);
    for (cap, len) in [(1, 30), (1022, 40_000), (u32::MAX, 40_000)] {
        let near = client.dial();
        converse(
            Peer::accept(site.accept(), &[[0; 32], site.key()], b"test", cap).unwrap(),
            &near,
            len,
        );
    }
}

#[test]
fn a_peer_that_breaks_a_rule_costs_its_own_connection() {
    let site = Site::new();
    let server = site.serve("");
    for message in [&[3][..], &[4, 0], &[5], &[1, 0], &[0; 16_369]] {
        let mut peer = site.peer(&server);
        let far = site.accept();
        peer.send_raw(message).unwrap();
        assert_eq!(until_reset(far), b"");
    }
    let _deaf = Peer::connect(server.dial(), &site.key(), b"test", 2, 1023, 0).unwrap();
    let mut far = site.accept();
    far.write_all(b"x").unwrap();
    until_reset(far);
    server.logs("cannot send: the message is longer than the limit");
    converse(site.peer(&server), &site.accept(), 10);
}

#[test]
fn a_paced_server_sends_filler_and_refuses_chunks_that_its_rate_cannot_fill() {
    let site = Site::new();
    let server = site.serve("--pace 10K");
    assert!(Peer::connect(server.dial(), &site.key(), b"test", 2, 65_536, 100).is_err());
    server.logs("a chunk length that is not allowed");

    let (mut peer, far) = (site.peer(&server), site.accept());
    peer.stream.peek(&mut [0]).unwrap();
    send_and_end(&far, b"late");
    assert_eq!(peer.recv().unwrap().unwrap(), b"late");
    assert!(peer.fillers > 0);
}
