//! Frozen transcripts. Peers of every version must keep producing and accepting these bytes.
//!
//! They are here because only this module can fix a hello.

use super::*;
use crate::channel::{Cipher, Event};

const TRANSCRIPTS: &str = include_str!("transcripts.txt");
const MESSAGES: [&[u8]; 3] = [b"", b"exactly fifteen", b"two chunks, ending in zero\0"];

fn frozen(cipher: Cipher, role: Role) -> Vec<u8> {
    let heading = format!("{} {role:?}\n", cipher.name());
    let section = TRANSCRIPTS
        .split("\n\n")
        .find_map(|text| text.strip_prefix(&heading))
        .unwrap();
    let hex: String = section.split_whitespace().collect();
    (0..hex.len())
        .step_by(2)
        .map(|i| u8::from_str_radix(&hex[i..i + 2], 16).unwrap())
        .collect()
}

#[test]
fn both_sides_send_and_accept_the_frozen_transcripts() {
    let key = Key::from_bytes(&std::array::from_fn(|i| i as u8));
    for cipher in [Cipher::Aes128Gcm, Cipher::ChaChaPoly] {
        let options = Options::default()
            .with_cipher(cipher)
            .with_rekey_interval(66);
        for (role, peer) in [
            (Role::Initiator, Role::Responder),
            (Role::Responder, Role::Initiator),
        ] {
            let (ours, theirs) = (frozen(cipher, role), frozen(cipher, peer));
            let (peer_hello, mut input) = theirs.split_first_chunk().unwrap();
            let mut handshake =
                Handshake::new(&key, role, options.with_chunk_len(16).unwrap()).unwrap();
            handshake.hello = *ours.first_chunk().unwrap();

            let mut wire = handshake.hello().to_vec();
            let (mut sealer, mut opener) = handshake.finish(peer_hello).unwrap();
            for message in MESSAGES {
                sealer.seal(message, &mut wire).unwrap();
                assert_eq!(opener.feed(&mut input), Ok(Some(Event::Message(message))));
            }
            sealer.close(&mut wire).unwrap();
            assert_eq!(opener.feed(&mut input), Ok(Some(Event::Closed)));
            assert_eq!(wire, ours, "{cipher:?}, {role:?}");
        }
    }
}
