//! Plain channels, one direction at a time.

use super::key::Key;
use super::{Refusal, Verdict, derive};
use crate::intermac::{Cipher, End, InterMac};

/// The type of the caller's messages.
pub const DATA: u8 = 0;
/// The type of the close.
pub const CLOSE: u8 = 1;
/// The type of a rekey.
pub const REKEY: u8 = 2;

/// One direction of one connection.
#[derive(Clone, Copy, Debug)]
pub struct Direction<'a> {
    /// The shared key.
    pub key: Key,
    /// What both callers gave as the context.
    pub context: &'a [u8],
    /// 0 for the initiator, 1 for the responder.
    pub sender: u8,
    /// An index into [`Cipher::ALL`].
    pub cipher: u8,
    /// N.
    pub chunk_len: u32,
    /// The initiator's random bytes.
    pub r_i: [u8; 32],
    /// The responder's random bytes.
    pub r_r: [u8; 32],
}

impl Direction<'_> {
    /// The secret after this many rekeys.
    pub fn secret(&self, rekeys: usize) -> Vec<u8> {
        let (choices, n) = ([self.sender, self.cipher], self.chunk_len.to_le_bytes());
        let ad = [&choices[..], &n, &self.r_i, &self.r_r].concat();
        let setup = [b"sealwright channel\0", self.context].concat();
        let mut secret = derive(&self.key, &setup, &ad);
        for _ in 0..rekeys {
            secret = derive(&secret, b"sealwright channel next\0", b"");
        }
        secret
    }

    /// InterMAC's key and chunk length after this many rekeys.
    pub fn intermac(&self, rekeys: usize) -> InterMac {
        let key = derive(&self.secret(rekeys), b"sealwright channel key\0", b"");
        let cipher = Cipher::ALL[usize::from(self.cipher)];
        InterMac {
            cipher,
            key: key[..cipher.key_len()].to_vec(),
            chunk_len: self.chunk_len as usize,
        }
    }

    /// What follows the sender's random bytes. Each of `messages` starts with its type.
    pub fn send(&self, messages: &[Vec<u8>]) -> Vec<u8> {
        let (mut stream, mut rekeys, mut index) = (Vec::new(), 0, 0);
        for message in messages {
            stream.extend(self.intermac(rekeys).encrypt(index, message));
            index += 1;
            if message == &[REKEY] {
                (rekeys, index) = (rekeys + 1, 0);
            }
        }
        stream
    }

    /// The caller's messages that a receiver delivers, and how the stream ends.
    pub fn receive(&self, mut stream: &[u8]) -> (Vec<Vec<u8>>, Verdict<()>) {
        let (mut delivered, mut rekeys) = (Vec::new(), 0);
        'keys: loop {
            // Under this key, InterMAC fails at the first chunk after a rekey.
            let intermac = self.intermac(rekeys);
            let (messages, end) = intermac.decrypt(0, stream);
            for message in messages {
                let n = intermac.chunk_len;
                stream = &stream[message.len().div_ceil(n) * (n + 17)..];
                match &message[..] {
                    [DATA, rest @ ..] => delivered.push(rest.to_vec()),
                    [CLOSE] if stream.is_empty() => return (delivered, Ok(())),
                    [REKEY] => {
                        rekeys += 1;
                        continue 'keys;
                    }
                    _ => return (delivered, Err(Refusal::Stream)),
                }
            }
            return match end {
                End::Error(_) => (delivered, Err(Refusal::Stream)),
                End::Clean | End::Cut => (delivered, Err(Refusal::Cut)),
            };
        }
    }
}
