//! Noise channels between the library and the reference, over sockets.

use std::io::{self, Read};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread;

use fastrand::Rng;
use reference::formats::noise::{CONFIRM, Peer};
use sealwright::channel::noise::{Initiator, Options, Responder};
use sealwright::channel::{Channel, Cipher, Error};
use sealwright::{Key, Keyring};

use crate::common::*;

const SERVICE: &str = "caf\u{e9}@db1";
/// The responder's. The initiator has one of them.
const KEYS: [[u8; 32]; 3] = [[1; 32], [2; 32], [3; 32]];

#[derive(Clone, Copy, Debug)]
struct Settings {
    library_initiates: bool,
    key: [u8; 32],
    cipher: u8,
    chunk_len: u32,
    library_cap: u32,
    reference_cap: u32,
    /// The library rekeys after this many chunks.
    rekey_chunks: u32,
}

/// Both roles with both ciphers, for each of `chunk_lens`.
fn all_settings(rng: &mut Rng, chunk_lens: &[u32]) -> Vec<Settings> {
    let mut all = Vec::new();
    for &chunk_len in chunk_lens {
        for (library_initiates, cipher) in [(true, 1), (true, 2), (false, 1), (false, 2)] {
            all.push(Settings {
                library_initiates,
                key: pick(rng, &KEYS),
                cipher,
                chunk_len,
                library_cap: rng.u32(1..3 * chunk_len),
                reference_cap: rng.u32(..3 * chunk_len),
                rekey_chunks: rng.u32(1..5),
            });
        }
    }
    all
}

fn keyring(keys: &[[u8; 32]]) -> Keyring {
    Keyring::new(keys.iter().map(Key::from_bytes)).unwrap()
}

fn library(stream: TcpStream, settings: Settings) -> io::Result<Channel<TcpStream>> {
    let interval = settings.rekey_chunks * (settings.chunk_len + 17);
    let options = Options::default()
        .with_handshake_timeout(None)
        .with_rekey_interval(interval.into())
        .with_max_message_len(settings.library_cap as usize)?;
    if settings.library_initiates {
        let cipher = [Cipher::ChaChaPoly, Cipher::Aes256Gcm][usize::from(settings.cipher - 1)];
        let options = options
            .with_cipher(cipher)?
            .with_chunk_len(settings.chunk_len as usize)?;
        Channel::connect(
            stream,
            &Initiator::new(&keyring(&[settings.key]), SERVICE, options)?,
        )
    } else {
        Channel::accept(stream, &Responder::new(&keyring(&KEYS), SERVICE, options)?)
    }
}

fn reference(stream: TcpStream, settings: Settings) -> io::Result<Peer<TcpStream>> {
    let (service, cap) = (SERVICE.as_bytes(), settings.reference_cap);
    if settings.library_initiates {
        Peer::accept(stream, &KEYS, service, cap)
    } else {
        Peer::connect(
            stream,
            &settings.key,
            service,
            settings.cipher,
            settings.chunk_len,
            cap,
        )
    }
}

fn shake(settings: Settings) -> (io::Result<Channel<TcpStream>>, io::Result<Peer<TcpStream>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let near = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let (far, _) = listener.accept().unwrap();
    let peer = thread::spawn(move || reference(far, settings));
    (library(near, settings), peer.join().unwrap())
}

fn connect(settings: Settings) -> (Channel<TcpStream>, Peer<TcpStream>) {
    let (channel, peer) = shake(settings);
    (channel.unwrap(), peer.unwrap())
}

/// Messages of no length, of the cap's, and that end near the end of a chunk. `None` is filler.
fn script(rng: &mut Rng, chunk_len: u32, cap: u32) -> Vec<Option<Vec<u8>>> {
    let mut lens = vec![None, None, Some(0), Some(cap)];
    for _ in 0..6 {
        let len = (rng.u32(..3) * chunk_len + rng.u32(..3)).saturating_sub(2);
        lens.push(Some(len.min(cap)));
    }
    rng.shuffle(&mut lens);
    let mut message = |len| (0..len).map(|_| rng.u8(..3)).collect();
    lens.into_iter().map(|len| len.map(&mut message)).collect()
}

fn until_close(mut recv: impl FnMut() -> io::Result<Option<Vec<u8>>>) -> Vec<Vec<u8>> {
    std::iter::from_fn(|| recv().unwrap()).collect()
}

fn cause(error: io::Error) -> Error {
    error.downcast().unwrap()
}

#[test]
fn each_receives_what_the_other_sends_through_rekeys_and_filler() {
    let rng = &mut Rng::with_seed(21);
    for settings in all_settings(rng, &[3, 16, 17, 300, 1023, 65_536]) {
        let (mut channel, mut peer) = connect(settings);
        assert_eq!(channel.key_id(), Key::from_bytes(&settings.key).id());
        assert_eq!(channel.max_message_len(), settings.reference_cap as usize);
        assert_eq!(peer.peer_cap, settings.library_cap);
        let from_library = script(rng, settings.chunk_len, settings.reference_cap);
        let from_reference = script(rng, settings.chunk_len, settings.library_cap);
        let rekey_before = rng.usize(..from_reference.len());

        // Each end belongs to its thread, so a failure of one ends the other's wait.
        let steps = from_library.clone();
        let library = thread::spawn(move || {
            for step in steps {
                match step {
                    Some(message) => channel.send(&message).unwrap(),
                    None => channel.keep_alive().unwrap(),
                }
            }
            channel.close().unwrap();
            until_close(|| channel.recv())
        });
        let at_reference = until_close(|| peer.recv());
        for (index, step) in from_reference.iter().enumerate() {
            if rng.bool() || index == rekey_before {
                peer.rekey().unwrap();
            }
            match step {
                Some(message) => peer.send(message).unwrap(),
                None => peer.filler().unwrap(),
            }
        }
        peer.close().unwrap();
        let at_library = library.join().unwrap();
        assert!(
            from_reference.iter().flatten().eq(&at_library),
            "{settings:?}"
        );
        assert!(
            from_library.iter().flatten().eq(&at_reference),
            "{settings:?}"
        );
        assert!(peer.fillers == 2 && peer.rekeys >= 2, "{settings:?}");
        assert_eq!(
            peer.stream.read(&mut [0]).unwrap(),
            0,
            "nothing follows the close"
        );
    }
}

#[test]
fn neither_responder_answers_a_key_that_it_lacks() {
    for settings in all_settings(&mut Rng::with_seed(22), &[16]) {
        let (channel, peer) = shake(Settings {
            key: [4; 32],
            ..settings
        });
        let expected = match settings.library_initiates {
            true => (Error::Refused, io::ErrorKind::InvalidData),
            false => (Error::UnknownPeer, io::ErrorKind::UnexpectedEof),
        };
        let errors = (cause(channel.unwrap_err()), peer.unwrap_err().kind());
        assert_eq!(errors, expected, "{settings:?}");
    }
}

#[test]
fn the_library_fails_for_good_when_the_reference_breaks_a_rule() {
    type Fault = fn(&mut Peer<TcpStream>) -> io::Result<()>;
    let faults: [(Fault, Error); 4] = [
        (|peer| peer.send_raw(&[CONFIRM]), Error::Rejected),
        (|peer| peer.send_raw(&[5]), Error::Rejected),
        (
            |peer| peer.send(&vec![7; peer.peer_cap as usize + 1]),
            Error::MessageTooLong,
        ),
        (|peer| peer.filler(), Error::Truncated),
    ];
    for settings in all_settings(&mut Rng::with_seed(23), &[3, 300]) {
        for (fault, expected) in faults {
            let (mut channel, mut peer) = connect(settings);
            peer.send(b"x").unwrap();
            fault(&mut peer).unwrap();
            peer.stream.shutdown(Shutdown::Write).unwrap();
            assert_eq!(channel.recv().unwrap().unwrap(), b"x");
            for _ in 0..2 {
                assert_eq!(cause(channel.recv().unwrap_err()), expected, "{settings:?}");
            }
        }
    }
}
