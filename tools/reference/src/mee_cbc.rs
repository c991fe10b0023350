//! `docs/spec/mee-cbc.md`. AES and HMAC come from their crates.

use aes::Aes128;
use aes::cipher::{BlockCipherDecrypt, BlockCipherEncrypt, KeyInit};
use hmac::{Hmac, Mac};
use sha2::Sha256;

use crate::xor;

/// HMAC-SHA256.
pub fn hmac(key: &[u8], data: &[u8]) -> Vec<u8> {
    let mac = Hmac::<Sha256>::new_from_slice(key).unwrap();
    mac.chain_update(data).finalize().into_bytes().to_vec()
}

/// The keys of either profile.
#[derive(Clone, Copy, Debug)]
pub struct MeeCbc {
    /// For AES-128.
    pub enc_key: [u8; 16],
    /// For HMAC-SHA256.
    pub mac_key: [u8; 32],
}

impl MeeCbc {
    /// `IV ‖ CBC(IV, body)`, for any body of whole blocks, well-formed or not.
    pub fn encrypt(&self, iv: &[u8; 16], body: &[u8]) -> Vec<u8> {
        let aes = Aes128::new(&self.enc_key.into());
        let mut out = iv.to_vec();
        for block in body.chunks(16) {
            let mut block = xor(block, &out[out.len() - 16..])[..].try_into().unwrap();
            aes.encrypt_block(&mut block);
            out.extend(block);
        }
        out
    }

    fn decrypt(&self, ciphertext: &[u8]) -> Option<Vec<u8>> {
        if ciphertext.len() < 64 || !ciphertext.len().is_multiple_of(16) {
            return None;
        }
        let aes = Aes128::new(&self.enc_key.into());
        let mut body = Vec::new();
        for (previous, block) in ciphertext.chunks(16).zip(ciphertext[16..].chunks(16)) {
            let mut block = block.try_into().unwrap();
            aes.decrypt_block(&mut block);
            body.extend(xor(&block, previous));
        }
        Some(body)
    }

    /// The CBC plaintext in the profile `paper`.
    pub fn paper_body(&self, message: &[u8]) -> Vec<u8> {
        let n = 16 - message.len() % 16;
        [message, &hmac(&self.mac_key, message), &vec![n as u8; n]].concat()
    }

    /// Encrypts in the profile `paper`.
    pub fn paper_seal(&self, iv: &[u8; 16], message: &[u8]) -> Vec<u8> {
        self.encrypt(iv, &self.paper_body(message))
    }

    /// Decrypts in the profile `paper`.
    pub fn paper_open(&self, ciphertext: &[u8]) -> Option<Vec<u8>> {
        let body = self.decrypt(ciphertext)?;
        let n = *body.last()?;
        if !(1..=16).contains(&n) {
            return None;
        }
        let rest = body.strip_suffix(&vec![n; n.into()][..])?;
        let (message, tag) = rest.split_last_chunk::<32>()?;
        (hmac(&self.mac_key, message) == tag).then(|| message.to_vec())
    }

    fn tls_tag(&self, seq: u64, kind: u8, message: &[u8]) -> Vec<u8> {
        let data = [&seq.to_be_bytes()[..], &tls_record(kind, message)].concat();
        hmac(&self.mac_key, &data)
    }

    /// The CBC plaintext in the profile `tls12`, with `p + 1` bytes of padding.
    pub fn tls_body(&self, seq: u64, kind: u8, message: &[u8], p: u8) -> Vec<u8> {
        let padding = vec![p; usize::from(p) + 1];
        [message, &self.tls_tag(seq, kind, message), &padding].concat()
    }

    /// Makes a record in the profile `tls12`.
    pub fn tls_seal(&self, seq: u64, kind: u8, iv: &[u8; 16], message: &[u8], p: u8) -> Vec<u8> {
        let body = self.tls_body(seq, kind, message, p);
        tls_record(kind, &self.encrypt(iv, &body))
    }

    /// Opens a record in the profile `tls12`, and gives its type and message.
    pub fn tls_open(&self, seq: u64, record: &[u8]) -> Option<(u8, Vec<u8>)> {
        let (&[kind, ..], fragment) = record.split_first_chunk::<5>()?;
        if fragment.len() > 18432 || tls_record(kind, fragment) != record {
            return None;
        }
        let body = self.decrypt(fragment)?;
        let p = *body.last()?;
        let rest = body.strip_suffix(&vec![p; usize::from(p) + 1][..])?;
        let (message, tag) = rest.split_last_chunk::<32>()?;
        (self.tls_tag(seq, kind, message) == tag && message.len() <= 16384)
            .then(|| (kind, message.to_vec()))
    }
}

/// `type ‖ version ‖ len(fragment) ‖ fragment`.
pub fn tls_record(kind: u8, fragment: &[u8]) -> Vec<u8> {
    let len = u16::try_from(fragment.len()).unwrap();
    [&[kind, 3, 3][..], &len.to_be_bytes(), fragment].concat()
}
