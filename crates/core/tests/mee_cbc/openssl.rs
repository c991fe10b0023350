//! A TLS 1.2 session with `openssl s_server` on loopback, in which every protected record is ours.
//!
//! The suite is `TLS_PSK_WITH_AES_128_CBC_SHA256`, whose handshake needs only HMAC. Our hello has
//! no extensions, so there is no encrypt-then-MAC.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use reference::mee_cbc::{hmac, tls_record};
use sealwright_core::mee_cbc::Tls12;
use sha2::{Digest, Sha256};

const CHANGE_CIPHER_SPEC: u8 = 20;
const ALERT: u8 = 21;
const HANDSHAKE: u8 = 22;
const PSK: [u8; 16] = [0x55; 16];
const CLIENT_RANDOM: [u8; 32] = [0xc1; 32];

/// A server that sends back each line reversed. It is stopped when dropped.
struct Server(Child);

impl Server {
    fn start() -> Self {
        let child = Command::new("openssl")
            .args([
                "s_server",
                "-accept",
                "127.0.0.1:0",
                "-naccept",
                "1",
                "-rev",
            ])
            .args(["-tls1_2", "-cipher", "PSK-AES128-CBC-SHA256", "-nocert"])
            .args(["-psk", &"55".repeat(PSK.len())])
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn();
        Self(child.expect("this test needs the `openssl` command"))
    }

    fn connect(&mut self) -> TcpStream {
        let address = BufReader::new(self.0.stdout.as_mut().unwrap())
            .lines()
            .find_map(|line| Some(line.unwrap().strip_prefix("ACCEPT ")?.to_owned()))
            .expect("`openssl s_server` did not start");
        let stream = TcpStream::connect(address).unwrap();
        let patience = Duration::from_secs(60);
        stream.set_read_timeout(Some(patience)).unwrap();
        stream.set_nodelay(true).unwrap();
        stream
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // It may have ended by itself.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// RFC 5246, section 5.
fn prf(secret: &[u8], label: &str, seed: &[u8], len: usize) -> Vec<u8> {
    let seed = [label.as_bytes(), seed].concat();
    let (mut chain, mut out) = (seed.clone(), Vec::new());
    while out.len() < len {
        chain = hmac(secret, &chain);
        out.extend(hmac(secret, &[&chain[..], &seed].concat()));
    }
    out[..len].to_vec()
}

fn handshake_message(kind: u8, body: &[u8]) -> Vec<u8> {
    [&[kind, 0, 0, body.len().try_into().unwrap()], body].concat()
}

fn read_record(stream: &mut TcpStream) -> Vec<u8> {
    let mut record = vec![0; 5];
    stream.read_exact(&mut record).unwrap();
    let len = u16::from_be_bytes([record[3], record[4]]);
    record.resize(5 + usize::from(len), 0);
    stream.read_exact(&mut record[5..]).unwrap();
    record
}

struct Client {
    stream: TcpStream,
    writer: Tls12,
    reader: Tls12,
    sent: u64,
    received: u64,
}

impl Client {
    fn handshake(mut stream: TcpStream) -> Self {
        // No session, the suite and the signal for secure renegotiation, and no compression.
        let offer = [0, 0, 4, 0x00, 0xae, 0x00, 0xff, 1, 0];
        let hello = handshake_message(1, &[&[3, 3][..], &CLIENT_RANDOM, &offer].concat());
        stream.write_all(&tls_record(HANDSHAKE, &hello)).unwrap();
        let mut reply = Vec::new();
        while !reply.ends_with(&handshake_message(14, &[])) {
            let record = read_record(&mut stream);
            assert_eq!(record[0], HANDSHAKE, "{record:?}");
            reply.extend(&record[5..]);
        }
        let server_random = &reply[6..38];

        let exchange = handshake_message(16, b"\x00\x0fClient_identity");
        for (kind, content) in [(HANDSHAKE, &exchange[..]), (CHANGE_CIPHER_SPEC, &[1])] {
            stream.write_all(&tls_record(kind, content)).unwrap();
        }

        // RFC 4279, section 2.
        let premaster = [&[0, 16][..], &[0; 16], &[0, 16], &PSK].concat();
        let randoms = [&CLIENT_RANDOM, server_random].concat();
        let master = prf(&premaster, "master secret", &randoms, 48);
        let randoms = [server_random, &CLIENT_RANDOM].concat();
        let block = prf(&master, "key expansion", &randoms, 96);
        let (mac_keys, enc_keys) = (block.as_chunks().0, block[64..].as_chunks().0);
        let mut client = Self {
            stream,
            writer: Tls12::new(&enc_keys[0], &mac_keys[0]),
            reader: Tls12::new(&enc_keys[1], &mac_keys[1]),
            sent: 0,
            received: 0,
        };

        let finished = |label, transcript: &[u8]| {
            handshake_message(20, &prf(&master, label, &Sha256::digest(transcript), 12))
        };
        let transcript = [hello, reply, exchange].concat();
        let ours = finished("client finished", &transcript);
        client.send(HANDSHAKE, &ours, 15);
        let switch = read_record(&mut client.stream);
        assert_eq!(switch, tls_record(CHANGE_CIPHER_SPEC, &[1]));
        let theirs = finished("server finished", &[transcript, ours].concat());
        assert_eq!(client.receive(), (HANDSHAKE, theirs));
        client
    }

    fn send(&mut self, kind: u8, message: &[u8], padding: u8) {
        let mut record = vec![0; Tls12::MAX_RECORD_LEN];
        let iv = Sha256::digest(self.sent.to_be_bytes()).as_chunks().0[0];
        let sealed = (self.writer).seal_padded(self.sent, kind, &iv, message, padding, &mut record);
        self.stream.write_all(&record[..sealed.unwrap()]).unwrap();
        self.sent += 1;
    }

    fn receive(&mut self) -> (u8, Vec<u8>) {
        let mut record = read_record(&mut self.stream);
        let opened = self.reader.open_in_place(self.received, &mut record);
        let (kind, message) = opened.expect("OpenSSL's record must open");
        self.received += 1;
        (kind, message.to_vec())
    }

    /// Sends a line of `len` bytes in one record, and requires it back reversed.
    fn exchange(&mut self, len: usize, padding: u8) {
        let mut line: Vec<_> = (b'a'..=b'z').cycle().take(len - 1).chain([b'\n']).collect();
        self.send(Tls12::APPLICATION_DATA, &line, padding);
        let mut answer = Vec::new();
        while answer.len() < len {
            let (kind, message) = self.receive();
            assert_eq!(kind, Tls12::APPLICATION_DATA, "{message:?}");
            answer.extend(message);
        }
        line[..len - 1].reverse();
        assert_eq!(answer, line);
    }
}

#[test]
fn openssl_and_we_accept_each_others_records() {
    let mut server = Server::start();
    let mut client = Client::handshake(server.connect());

    client.send(Tls12::APPLICATION_DATA, b"", 15);
    for padding in 0..=255 {
        client.exchange(271 - usize::from(padding), padding);
    }
    client.exchange(1500, 3);
    client.exchange(4000, 255);

    // OpenSSL does check: a record out of sequence gets the fatal alert `bad_record_mac`.
    client.sent += 1;
    client.send(Tls12::APPLICATION_DATA, b"late\n", 10);
    assert_eq!(client.receive(), (ALERT, vec![2, 20]));
}
