//! What follows the handshake, one direction at a time.

use super::expand;
pub use crate::formats::channel::{CLOSE, DATA, REKEY};
use crate::formats::{Refusal, Verdict, require};
use crate::intermac::{Cipher, InterMac};

/// The type of the initiator's first message.
pub const CONFIRM: u8 = 3;
/// The type of a message that is ignored.
pub const FILLER: u8 = 4;

/// One direction between two rekeys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Direction {
    /// The cipher.
    pub cipher: Cipher,
    /// N.
    pub chunk_len: usize,
    /// The secret.
    pub secret: [u8; 32],
}

impl Direction {
    /// InterMAC under this secret.
    pub fn intermac(&self) -> InterMac {
        InterMac {
            cipher: self.cipher,
            key: expand(&self.secret, "key").to_vec(),
            chunk_len: self.chunk_len,
        }
    }

    /// The direction after a rekey.
    pub fn next(&self) -> Self {
        Self {
            secret: expand(&self.secret, "next"),
            ..*self
        }
    }

    /// The stream of these messages, each of which starts with its type.
    pub fn send(&self, messages: &[Vec<u8>]) -> Vec<u8> {
        let mut sender = Sender::new(*self);
        messages
            .iter()
            .flat_map(|message| sender.seal(message))
            .collect()
    }
}

/// Seals any messages, in any order.
#[derive(Debug)]
pub struct Sender {
    direction: Direction,
    index: u64,
}

impl Sender {
    /// A sender that has sent nothing.
    pub fn new(direction: Direction) -> Self {
        Self {
            direction,
            index: 0,
        }
    }

    /// The chunks of a message, which starts with its type. A rekey takes effect after itself.
    pub fn seal(&mut self, message: &[u8]) -> Vec<u8> {
        let chunks = self.direction.intermac().encrypt(self.index, message);
        self.index += 1;
        if message == [REKEY] {
            *self = Self::new(self.direction.next());
        }
        chunks
    }
}

/// A whole message that is allowed where it stands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// The caller's message.
    Data(Vec<u8>),
    /// The close.
    Close,
    /// A rekey, which the receiver has followed.
    Rekey,
    /// The initiator's first message.
    Confirm,
    /// Filler.
    Filler,
}

/// Opens a stream chunk by chunk. It is not to be used after a refusal.
#[derive(Debug)]
pub struct Receiver {
    direction: Direction,
    cap: u32,
    index: u64,
    message: Vec<u8>,
    awaits_confirm: bool,
    closed: bool,
}

impl Receiver {
    /// For what an initiator sends.
    pub fn from_initiator(direction: Direction, cap: u32) -> Self {
        Self {
            awaits_confirm: true,
            ..Self::from_responder(direction, cap)
        }
    }

    /// For what a responder sends.
    pub fn from_responder(direction: Direction, cap: u32) -> Self {
        Self {
            direction,
            cap,
            index: 0,
            message: Vec::new(),
            awaits_confirm: false,
            closed: false,
        }
    }

    /// The bytes that a chunk takes on the wire.
    pub fn wire_len(&self) -> usize {
        self.direction.chunk_len + 17
    }

    /// Whether the close has come.
    pub fn is_closed(&self) -> bool {
        self.closed
    }

    /// Takes one whole chunk, and gives the message that ends with it, if one does.
    pub fn open(&mut self, chunk: &[u8]) -> Verdict<Option<Event>> {
        require(!self.closed, Refusal::Stream)?;
        let chunk_index = (self.message.len() / self.direction.chunk_len) as u32;
        let opened = self
            .direction
            .intermac()
            .open_piece(chunk_index, self.index, chunk);
        let (piece, last) = opened.ok_or(Refusal::Stream)?;
        if self.awaits_confirm {
            require(last && piece == [CONFIRM], Refusal::Stream)?;
            (self.awaits_confirm, self.index) = (false, 1);
            return Ok(Some(Event::Confirm));
        }

        self.message.extend(piece);
        // The type does not count, and a message that continues has at least one more byte.
        let least_len = self.message.len() - 1 + usize::from(!last);
        require(least_len <= self.cap as usize, Refusal::TooLong)?;
        if !last {
            return Ok(None);
        }
        self.index += 1;
        Ok(Some(match &std::mem::take(&mut self.message)[..] {
            [DATA, rest @ ..] => Event::Data(rest.to_vec()),
            [CLOSE] => {
                self.closed = true;
                Event::Close
            }
            [REKEY] => {
                (self.direction, self.index) = (self.direction.next(), 0);
                Event::Rekey
            }
            [FILLER] => Event::Filler,
            _ => return Err(Refusal::Stream),
        }))
    }
}
