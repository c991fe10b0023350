//! A blocking client and server, for tests to talk to.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Write};

use super::handshake::{Agreed, Initiator, MESSAGE_1_LEN, MESSAGE_2_LEN, Offer, Responder};
use super::messages::{CLOSE, CONFIRM, DATA, Event, FILLER, REKEY, Receiver, Sender};
use crate::formats::Refusal;
use crate::formats::key::Key;

/// One end of a connection. It checks all that it receives, and nothing that it sends.
///
/// A cut is an error of the kind `UnexpectedEof`, and any other refusal one of `InvalidData`.
#[derive(Debug)]
pub struct Peer<S> {
    /// The connection.
    pub stream: S,
    /// The cap that the other side announced.
    pub peer_cap: u32,
    /// How many fillers have been received.
    pub fillers: usize,
    /// How many rekeys have been received.
    pub rekeys: usize,
    sender: Sender,
    receiver: Receiver,
}

impl<S: Read + Write> Peer<S> {
    /// Shakes hands as the initiator, and sends confirm.
    pub fn connect(
        mut stream: S,
        key: &Key,
        service: &[u8],
        cipher: u8,
        n: u32,
        cap: u32,
    ) -> io::Result<Self> {
        let offer = Offer {
            cipher,
            chunk_len: n,
            cap,
        };
        let initiator = Initiator {
            key: *key,
            service,
            offer,
            random: random(),
        };
        write(&mut stream, &initiator.message())?;
        let message_2 = read(&mut stream, MESSAGE_2_LEN)?;
        let agreed = initiator.finish(&message_2).map_err(refused)?;
        let mut peer = Self::new(
            stream,
            &agreed,
            Receiver::from_responder(agreed.incoming, cap),
        );
        peer.send_raw(&[CONFIRM])?;
        Ok(peer)
    }

    /// Shakes hands as the responder, and waits for confirm.
    pub fn accept(mut stream: S, keys: &[Key], service: &[u8], cap: u32) -> io::Result<Self> {
        let responder = Responder {
            keys,
            service,
            cap,
            random: random(),
        };
        let message_1 = read(&mut stream, MESSAGE_1_LEN)?;
        let (message_2, _, agreed) = responder.answer(&message_1).map_err(refused)?;
        write(&mut stream, &message_2)?;
        let mut peer = Self::new(
            stream,
            &agreed,
            Receiver::from_initiator(agreed.incoming, cap),
        );
        peer.next_chunk()?;
        Ok(peer)
    }

    fn new(stream: S, agreed: &Agreed, receiver: Receiver) -> Self {
        Self {
            stream,
            peer_cap: agreed.peer_cap,
            fillers: 0,
            rekeys: 0,
            sender: Sender::new(agreed.outgoing),
            receiver,
        }
    }

    /// Sends a caller's message, even one over the other side's cap.
    pub fn send(&mut self, message: &[u8]) -> io::Result<()> {
        self.send_raw(&[&[DATA], message].concat())
    }

    /// Sends a whole InterMAC message, which starts with its type.
    pub fn send_raw(&mut self, message: &[u8]) -> io::Result<()> {
        write(&mut self.stream, &self.sender.seal(message))
    }

    /// Sends filler.
    pub fn filler(&mut self) -> io::Result<()> {
        self.send_raw(&[FILLER])
    }

    /// Sends a rekey, and goes on under the next key.
    pub fn rekey(&mut self) -> io::Result<()> {
        self.send_raw(&[REKEY])
    }

    /// Sends the close, and leaves the stream open.
    pub fn close(&mut self) -> io::Result<()> {
        self.send_raw(&[CLOSE])
    }

    /// The caller's next message, or `None` from the close on. It reads nothing after the close.
    pub fn recv(&mut self) -> io::Result<Option<Vec<u8>>> {
        while !self.receiver.is_closed() {
            match self.next_chunk()? {
                Some(Event::Data(message)) => return Ok(Some(message)),
                Some(Event::Filler) => self.fillers += 1,
                Some(Event::Rekey) => self.rekeys += 1,
                Some(Event::Close | Event::Confirm) | None => {}
            }
        }
        Ok(None)
    }

    fn next_chunk(&mut self) -> io::Result<Option<Event>> {
        let chunk = read(&mut self.stream, self.receiver.wire_len())?;
        self.receiver.open(&chunk).map_err(refused)
    }
}

fn read(stream: &mut impl Read, len: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; len];
    stream.read_exact(&mut bytes)?;
    Ok(bytes)
}

fn write(stream: &mut impl Write, bytes: &[u8]) -> io::Result<()> {
    stream.write_all(bytes)?;
    stream.flush()
}

fn refused(refusal: Refusal) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, refusal.name())
}

/// Different at each call, which is all that a test needs.
fn random<const N: usize>() -> [u8; N] {
    let state = RandomState::new();
    std::array::from_fn(|index| state.hash_one(index) as u8)
}
