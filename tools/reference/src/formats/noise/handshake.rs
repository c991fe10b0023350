//! The two handshake messages, and the secrets that they lead to.

use fips203::ml_kem_768::{CipherText, DecapsKey, EK_LEN, EncapsKey, KG};
use fips203::traits::{Decaps, Encaps, KeyGen, SerDes};
use noise_protocol::patterns::noise_nn_psk0;
use noise_protocol::{DH, HandshakeState, U8Array};
use noise_rust_crypto::{ChaCha20Poly1305, Sha256, X25519};

use super::hkdf;
use super::messages::Direction;
use super::zero::Zero;
use crate::formats::key::Key;
use crate::formats::{Refusal, Verdict, integer, require};
use crate::intermac::Cipher;

/// The bytes in the initiator's handshake message.
pub const MESSAGE_1_LEN: usize = 1241;
/// The bytes in the responder's.
pub const MESSAGE_2_LEN: usize = 1140;

/// What Noise adds to either payload: an X25519 public key and a tag.
const OVERHEAD: usize = 32 + 16;

type Noise<D> = HandshakeState<D, ChaCha20Poly1305, Sha256>;

/// Noise's pre-shared key.
pub fn psk(key: &Key) -> [u8; 32] {
    hkdf(b"", key, "sealwright noise psk")
}

fn start<D: DH>(is_initiator: bool, key: &Key, service: &[u8], private: &[u8]) -> Noise<D> {
    let prologue = [b"sealwright noise 1\0", service].concat();
    let e = Some(U8Array::from_slice(private));
    let mut noise = Noise::new(noise_nn_psk0(), is_initiator, prologue, None, e, None, None);
    noise.push_psk(&psk(key));
    noise
}

fn write(noise: &mut Noise<impl DH>, payload: &[u8]) -> Vec<u8> {
    let mut message = vec![0; payload.len() + OVERHEAD];
    let written = noise.write_message(payload, &mut message);
    written.expect("the key is there, and any X25519 result will do");
    message
}

fn read(noise: &mut Noise<impl DH>, message: &[u8]) -> Option<Vec<u8>> {
    let mut payload = vec![0; message.len() - OVERHEAD];
    noise.read_message(message, &mut payload).ok()?;
    Some(payload)
}

fn array<const N: usize>(bytes: &[u8]) -> [u8; N] {
    bytes.try_into().expect("the lengths are fixed")
}

/// The initiator's choices, which start payload 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Offer {
    /// 1 for `im-chacha-poly`, 2 for `im-aes256-gcm`.
    pub cipher: u8,
    /// N.
    pub chunk_len: u32,
    /// The initiator's cap.
    pub cap: u32,
}

impl Offer {
    fn check(self) -> Verdict<()> {
        let in_range = matches!((self.cipher, self.chunk_len), (1 | 2, 3..=65_536));
        require(in_range, Refusal::Offer)
    }
}

/// What a side knows after message 2.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Agreed {
    /// h.
    pub hash: Vec<u8>,
    /// k1 ‖ k2 ‖ ss.
    pub material: Vec<u8>,
    /// What this side sends under.
    pub outgoing: Direction,
    /// What the other side sends under.
    pub incoming: Direction,
    /// The other side's cap.
    pub peer_cap: u32,
}

impl Agreed {
    fn new(noise: &Noise<impl DH>, offer: Offer, ss: &[u8], peer_cap: u32) -> Self {
        let (k1, k2) = noise.get_ciphers();
        let material = [k1.extract().0.as_slice(), k2.extract().0.as_slice(), ss].concat();
        let direction = |of_initiator| Direction {
            cipher: Cipher::ALL[usize::from(offer.cipher)],
            chunk_len: offer.chunk_len as usize,
            secret: hkdf(
                noise.get_hash(),
                &material,
                if of_initiator {
                    "initiator"
                } else {
                    "responder"
                },
            ),
        };
        Self {
            hash: noise.get_hash().to_vec(),
            outgoing: direction(noise.get_is_initiator()),
            incoming: direction(!noise.get_is_initiator()),
            material,
            peer_cap,
        }
    }
}

/// An initiator with all that it has drawn.
#[derive(Clone, Copy, Debug)]
pub struct Initiator<'a> {
    /// Its primary key.
    pub key: Key,
    /// The listener that it means to reach.
    pub service: &'a [u8],
    /// Its choices.
    pub offer: Offer,
    /// The X25519 private key ‖ d ‖ z.
    pub random: [u8; 96],
}

impl Initiator<'_> {
    fn kem_keys(&self) -> (EncapsKey, DecapsKey) {
        KG::keygen_from_seed(array(&self.random[32..64]), array(&self.random[64..]))
    }

    fn noise<D: DH>(&self) -> Noise<D> {
        start(true, &self.key, self.service, &self.random[..32])
    }

    /// Payload 1.
    pub fn payload(&self) -> Vec<u8> {
        let (n, cap) = (
            self.offer.chunk_len.to_le_bytes(),
            self.offer.cap.to_le_bytes(),
        );
        [
            &[self.offer.cipher][..],
            &n,
            &cap,
            &self.kem_keys().0.into_bytes(),
        ]
        .concat()
    }

    /// Message 1.
    pub fn message(&self) -> Vec<u8> {
        self.seal(&self.payload())
    }

    /// Message 1 with any payload.
    pub fn seal(&self, payload: &[u8]) -> Vec<u8> {
        write(&mut self.noise::<X25519>(), payload)
    }

    /// Message 1 with an X25519 public key of zero.
    pub fn message_with_zero(&self) -> Vec<u8> {
        write(&mut self.noise::<Zero>(), &self.payload())
    }

    /// Reads the answer to [`message`](Self::message).
    pub fn finish(&self, message_2: &[u8]) -> Verdict<Agreed> {
        require(message_2.len() == MESSAGE_2_LEN, Refusal::Handshake)?;
        let mut noise = self.noise::<X25519>();
        write(&mut noise, &self.payload());
        let payload = read(&mut noise, message_2).ok_or(Refusal::Handshake)?;
        self.offer.check()?;
        let (cap, ciphertext) = payload.split_at(4);
        let ss = CipherText::try_from_bytes(array(ciphertext))
            .and_then(|ciphertext| self.kem_keys().1.try_decaps(&ciphertext))
            .expect("any ciphertext has a secret");
        Ok(Agreed::new(
            &noise,
            self.offer,
            &ss.into_bytes(),
            integer(cap) as u32,
        ))
    }
}

/// A responder with all that it has drawn.
#[derive(Clone, Copy, Debug)]
pub struct Responder<'a> {
    /// Its keyring.
    pub keys: &'a [Key],
    /// Its name.
    pub service: &'a [u8],
    /// Its cap.
    pub cap: u32,
    /// The X25519 private key ‖ m.
    pub random: [u8; 64],
}

impl Responder<'_> {
    /// Message 2, the index of the key that fitted, and what is agreed.
    pub fn answer(&self, message_1: &[u8]) -> Verdict<(Vec<u8>, usize, Agreed)> {
        self.answer_with(message_1, |_| {})
    }

    /// The same, where `change` may alter payload 2 before it is sealed.
    pub fn answer_with(
        &self,
        message_1: &[u8],
        change: impl FnOnce(&mut [u8]),
    ) -> Verdict<(Vec<u8>, usize, Agreed)> {
        self.answer_on::<X25519>(message_1, change)
    }

    /// The same, with an X25519 public key of zero.
    pub fn answer_with_zero(&self, message_1: &[u8]) -> Verdict<(Vec<u8>, usize, Agreed)> {
        self.answer_on::<Zero>(message_1, |_| {})
    }

    fn answer_on<D: DH>(
        &self,
        message_1: &[u8],
        change: impl FnOnce(&mut [u8]),
    ) -> Verdict<(Vec<u8>, usize, Agreed)> {
        require(message_1.len() == MESSAGE_1_LEN, Refusal::Handshake)?;
        let attempt = |(index, key)| {
            let mut noise = start::<D>(false, key, self.service, &self.random[..32]);
            read(&mut noise, message_1).map(|payload| (index, noise, payload))
        };
        let fitting = self.keys.iter().enumerate().find_map(attempt);
        let (index, mut noise, payload) = fitting.ok_or(Refusal::Handshake)?;
        let offer = Offer {
            cipher: payload[0],
            chunk_len: integer(&payload[1..5]) as u32,
            cap: integer(&payload[5..9]) as u32,
        };
        offer.check()?;
        // Decoding is the check of FIPS 203, 7.2.
        let key = EncapsKey::try_from_bytes(array::<EK_LEN>(&payload[9..]));
        let key = key.map_err(|_| Refusal::Offer)?;
        let (ss, ciphertext) = key.encaps_from_seed(&array(&self.random[32..]));
        let mut payload = [&self.cap.to_le_bytes()[..], &ciphertext.into_bytes()].concat();
        change(&mut payload);
        let message_2 = write(&mut noise, &payload);
        Ok((
            message_2,
            index,
            Agreed::new(&noise, offer, &ss.into_bytes(), offer.cap),
        ))
    }
}
