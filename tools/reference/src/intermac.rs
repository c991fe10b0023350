//! InterMAC as `docs/spec/intermac.md` reads, on whole streams.

use aes_gcm::{AeadInOut, Aes128Gcm, Aes256Gcm, KeyInit};
use chacha20::ChaCha20;
use chacha20::cipher::{KeyIvInit, StreamCipher, StreamCipherSeek};
use poly1305::Poly1305;

/// What seals a chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cipher {
    /// `im-aes128-gcm`.
    Aes128Gcm = 0,
    /// `im-chacha-poly`.
    ChaChaPoly = 1,
    /// `im-aes256-gcm`.
    Aes256Gcm = 2,
}

impl Cipher {
    /// Each at the index that is its number in a channel.
    pub const ALL: [Self; 3] = [Self::Aes128Gcm, Self::ChaChaPoly, Self::Aes256Gcm];

    /// The cipher of this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|cipher| cipher.name() == name)
    }

    /// Its name in the specification.
    pub fn name(self) -> &'static str {
        match self {
            Self::Aes128Gcm => "im-aes128-gcm",
            Self::ChaChaPoly => "im-chacha-poly",
            Self::Aes256Gcm => "im-aes256-gcm",
        }
    }

    /// Its number in a channel.
    pub fn number(self) -> u8 {
        self as u8
    }

    /// The bytes in its key.
    pub fn key_len(self) -> usize {
        match self {
            Self::Aes128Gcm => 16,
            Self::ChaChaPoly | Self::Aes256Gcm => 32,
        }
    }
}

/// One direction's cipher, key and chunk length.
#[derive(Clone, Debug)]
pub struct InterMac {
    /// The cipher.
    pub cipher: Cipher,
    /// The raw key.
    pub key: Vec<u8>,
    /// N.
    pub chunk_len: usize,
}

/// How a stream ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// Between messages.
    Clean,
    /// Inside a message.
    Cut,
    /// At a bad chunk, which ends at this offset.
    Error(usize),
}

impl InterMac {
    /// The chunks of a message, which must not be empty.
    pub fn encrypt(&self, message_index: u64, message: &[u8]) -> Vec<u8> {
        let fill = if message[message.len() - 1] == 0 {
            1
        } else {
            0
        };
        let mut padded = message.to_vec();
        while !padded.len().is_multiple_of(self.chunk_len) {
            padded.push(fill);
        }
        let pieces = padded.len() / self.chunk_len;
        let mut wire = Vec::new();
        for (index, piece) in padded.chunks(self.chunk_len).enumerate() {
            let delimiter = if index + 1 < pieces {
                0
            } else if padded.len() == message.len() {
                1
            } else {
                2
            };
            wire.extend(self.seal_chunk(
                index as u32,
                message_index,
                &[piece, &[delimiter]].concat(),
            ));
        }
        wire
    }

    /// The messages of a stream whose first has the index `first_index`, and how it ended.
    pub fn decrypt(&self, first_index: u64, wire: &[u8]) -> (Vec<Vec<u8>>, End) {
        let wire_len = self.chunk_len + 17;
        let mut messages = Vec::new();
        let mut message = Vec::new();
        for (number, chunk) in wire.chunks_exact(wire_len).enumerate() {
            let error = End::Error((number + 1) * wire_len);
            let chunk_index = (message.len() / self.chunk_len) as u32;
            let message_index = first_index + messages.len() as u64;
            let Some((data, last)) = self.open_piece(chunk_index, message_index, chunk) else {
                return (messages, error);
            };
            message.extend(data);
            if last {
                messages.push(std::mem::take(&mut message));
            }
        }
        let clean = message.is_empty() && wire.len().is_multiple_of(wire_len);
        (messages, if clean { End::Clean } else { End::Cut })
    }

    /// A chunk's part of its message, and whether that is the last.
    pub fn open_piece(
        &self,
        chunk_index: u32,
        message_index: u64,
        chunk: &[u8],
    ) -> Option<(Vec<u8>, bool)> {
        let mut data = self.open_chunk(chunk_index, message_index, chunk)?;
        match data.remove(self.chunk_len) {
            0 => Some((data, false)),
            1 => Some((data, true)),
            2 => {
                let fill = data[self.chunk_len - 1];
                while data.last() == Some(&fill) {
                    data.pop();
                }
                matches!((data.last(), fill), (Some(0), 1) | (Some(1..), 0)).then_some((data, true))
            }
            _ => None,
        }
    }

    /// Seals any data and delimiter, even ones that no sender would choose.
    pub fn seal_chunk(&self, chunk_index: u32, message_index: u64, plaintext: &[u8]) -> Vec<u8> {
        let nonce = [&chunk_index.to_be_bytes()[..], &message_index.to_be_bytes()].concat();
        let nonce: [u8; 12] = nonce.try_into().expect("4 and 8 bytes");
        let mut chunk = plaintext.to_vec();
        let tag: [u8; 16] = match self.cipher {
            Cipher::Aes128Gcm => Aes128Gcm::new_from_slice(&self.key)
                .expect("a 16-byte key")
                .encrypt_inout_detached(&nonce.into(), &[], chunk.as_mut_slice().into())
                .expect("a chunk is short enough for GCM")
                .into(),
            Cipher::Aes256Gcm => Aes256Gcm::new_from_slice(&self.key)
                .expect("a 32-byte key")
                .encrypt_inout_detached(&nonce.into(), &[], chunk.as_mut_slice().into())
                .expect("a chunk is short enough for GCM")
                .into(),
            Cipher::ChaChaPoly => {
                let mut chacha =
                    ChaCha20::new_from_slices(&self.key, &nonce).expect("a 32-byte key");
                let mut mac_key = [0; 32];
                chacha.apply_keystream(&mut mac_key);
                chacha.seek(64);
                chacha.apply_keystream(&mut chunk);
                Poly1305::new(&mac_key.into())
                    .compute_unpadded(&chunk)
                    .into()
            }
        };
        chunk.extend(tag);
        chunk
    }

    /// Each cipher XORs a keystream, so sealing a ciphertext gives its plaintext.
    fn open_chunk(&self, chunk_index: u32, message_index: u64, chunk: &[u8]) -> Option<Vec<u8>> {
        let mut plaintext = self.seal_chunk(chunk_index, message_index, &chunk[..=self.chunk_len]);
        plaintext.truncate(self.chunk_len + 1);
        (self.seal_chunk(chunk_index, message_index, &plaintext) == chunk).then_some(plaintext)
    }
}
