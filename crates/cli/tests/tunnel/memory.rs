//! Forward secrecy against someone who reads the process's memory afterwards.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::FileExt;

use reference::formats::noise::{
    Agreed, CLOSE, CONFIRM, Direction, Initiator, Offer, REKEY, Responder,
};

use crate::rig::*;

/// Whether each of `secrets` is in the writable memory of `daemon`.
fn held(daemon: &Daemon, secrets: &[Vec<u8>]) -> Vec<bool> {
    let process = format!("/proc/{}", daemon.child.id());
    let (memory, mut found) = (
        File::open(format!("{process}/mem")).unwrap(),
        vec![false; secrets.len()],
    );
    for line in fs::read_to_string(format!("{process}/maps"))
        .unwrap()
        .lines()
    {
        let Some((range, _)) = line.split_once(" rw-p ") else {
            continue;
        };
        let (start, end) = range.split_once('-').unwrap();
        let [start, end] = [start, end].map(|it| u64::from_str_radix(it, 16).unwrap());
        let mut bytes = vec![0; (end - start) as usize];
        // A thread may have ended since the list was read.
        let _ = memory.read_exact_at(&mut bytes, start);
        for page in (0..bytes.len())
            .step_by(4096)
            .filter(|&at| bytes[at..at + 4096] != [0; 4096])
        {
            for window in bytes[page.saturating_sub(31)..page + 4096].windows(32) {
                for (found, secret) in found.iter_mut().zip(secrets) {
                    *found |= window == secret;
                }
            }
        }
    }
    found
}

/// The rest of a connection, with a change of key.
fn goodbye(direction: Direction, first: &[u8]) -> Vec<u8> {
    let before = direction.send(&[first.to_vec(), vec![REKEY]]);
    [before, direction.next().send(&[vec![CLOSE]])].concat()
}

/// The ML-KEM secret, and each secret and key that a connection of [`goodbye`]s has used.
fn secrets(agreed: &Agreed) -> Vec<Vec<u8>> {
    let directions = [agreed.incoming, agreed.outgoing, agreed.outgoing.next()];
    let derived = directions
        .into_iter()
        .flat_map(|it| [it.secret.to_vec(), it.intermac().key]);
    derived.chain([agreed.material[64..].to_vec()]).collect()
}

#[track_caller]
fn assert_forgotten(site: &Site, daemon: &Daemon, agreed: &Agreed) {
    daemon.logs("closed after");
    assert_eq!(held(daemon, &[site.key().to_vec()]), [true]);
    assert_eq!(held(daemon, &secrets(agreed)), [false; 7]);
}

#[test]
fn no_secret_of_a_connection_outlives_it_in_the_server() {
    let site = Site::new();
    for cipher in [1, 2] {
        let (server, mut second) = (site.serve(""), [0; 1140]);
        let offer = Offer {
            cipher,
            chunk_len: 1023,
            cap: 100,
        };
        let random = bytes(1, 96).try_into().unwrap();
        let initiator = Initiator {
            key: site.key(),
            service: b"test",
            offer,
            random,
        };
        let mut wire = server.dial();
        wire.write_all(&initiator.message()).unwrap();
        wire.read_exact(&mut second).unwrap();
        let agreed = initiator.finish(&second).unwrap();
        wire.write_all(&goodbye(agreed.outgoing, &[CONFIRM]))
            .unwrap();
        send_and_end(&site.accept(), b"answer");
        assert_forgotten(&site, &server, &agreed);
    }
}

#[test]
fn no_secret_of_a_connection_outlives_it_in_the_client() {
    let site = Site::new();
    for cipher in ["im-chacha-poly", "im-aes256-gcm"] {
        let to = site.target.local_addr().unwrap().to_string();
        let (client, mut first) = (
            site.connect(&to, &format!("{KEYS} --cipher {cipher}")),
            [0; 1241],
        );
        let (near, mut wire) = (client.dial(), site.accept());
        wire.read_exact(&mut first).unwrap();
        let random = bytes(2, 64).try_into().unwrap();
        let responder = Responder {
            keys: &[site.key()],
            service: b"test",
            cap: 100,
            random,
        };
        let (second, _, agreed) = responder.answer(&first).unwrap();
        wire.write_all(&[second, goodbye(agreed.outgoing, b"\0answer")].concat())
            .unwrap();
        send_and_end(&near, b"question");
        assert_forgotten(&site, &client, &agreed);
    }
}
