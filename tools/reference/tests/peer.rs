//! The reference's Noise client and server agree with each other.

use std::io::ErrorKind;
use std::net::{TcpListener, TcpStream};
use std::thread;

use reference::formats::noise::Peer;

fn sockets() -> (TcpStream, TcpStream) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let client = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    (client, listener.accept().unwrap().0)
}

#[test]
fn messages_rekeys_filler_and_closes_arrive() {
    for cipher in [1, 2] {
        let (client, server) = sockets();
        let server = thread::spawn(move || Peer::accept(server, &[[1; 32], [2; 32]], b"echo", 9));
        let client = Peer::connect(client, &[2; 32], b"echo", cipher, 3, 7);
        let mut peers = [client.unwrap(), server.join().unwrap().unwrap()];
        assert_eq!(peers.each_ref().map(|peer| peer.peer_cap), [9, 7]);
        for peer in &mut peers {
            peer.filler().unwrap();
            peer.rekey().unwrap();
            peer.send(b"7 bytes").unwrap();
            peer.close().unwrap();
        }
        for peer in &mut peers {
            assert_eq!(peer.recv().unwrap().unwrap(), b"7 bytes");
            assert_eq!(peer.recv().unwrap(), None);
            assert_eq!((peer.fillers, peer.rekeys), (1, 1));
        }
    }
}

#[test]
fn a_server_without_the_key_answers_nothing() {
    let (client, server) = sockets();
    let server = thread::spawn(move || Peer::accept(server, &[[1; 32]], b"echo", 9));
    let client = Peer::connect(client, &[2; 32], b"echo", 2, 3, 7);
    assert_eq!(client.unwrap_err().kind(), ErrorKind::UnexpectedEof);
    assert_eq!(
        server.join().unwrap().unwrap_err().kind(),
        ErrorKind::InvalidData
    );
}
