//! A signed file's signer, and the signatures on its chunks.

use super::ed25519::{self, Seed};
use super::file::Writer;
use super::slot::{self, Slot};
use super::ssh::{PrivateKey, Signature};
use super::{Refusal, Verdict, chunks, ssh};

const NONCE: &[u8] = b"signer";

fn binding(writer: &Writer) -> [u8; 32] {
    let (label, prefix) = (&b"sealwright signed\0"[..], writer.prefix.to_bytes());
    blake3::hash(&[label, &prefix, &writer.file_key, writer.context].concat()).into()
}

/// The message that S signs.
pub fn signer_message(writer: &Writer, v: &[u8]) -> Vec<u8> {
    [v, &binding(writer)].concat()
}

/// The message that v signs for chunk i.
pub fn chunk_message(writer: &Writer, i: usize, chunk: &[u8]) -> Vec<u8> {
    bound_chunk_message(&binding(writer), i, chunk)
}

fn bound_chunk_message(binding: &[u8], i: usize, chunk: &[u8]) -> Vec<u8> {
    let (index, hash) = ((i as u64).to_le_bytes(), blake3::hash(chunk));
    [b"sealwright chunk\0", binding, &index, hash.as_bytes()].concat()
}

/// `V ‖ S`.
pub fn signer_plaintext(writer: &Writer, v: &[u8], key: &PrivateKey) -> Vec<u8> {
    let signature = Signature::blank(key).signed(key, &signer_message(writer, v));
    [v, &signature.to_bytes()].concat()
}

/// A signed file in parts, which anyone who has the file key can change and put together again.
#[derive(Clone, Debug)]
pub struct Draft {
    /// The signer's plaintext.
    pub signer: Vec<u8>,
    /// Each chunk's plaintext, and its signature.
    pub chunks: Vec<(Vec<u8>, Vec<u8>)>,
}

impl Draft {
    /// What a writer makes of `data`, with `seed` for v.
    pub fn new(writer: &Writer, key: &PrivateKey, seed: &Seed, data: &[u8]) -> Self {
        Self::of_plaintexts(writer, key, seed, chunks::plaintexts(writer.prefix, data))
    }

    /// The same for chunks with any plaintexts.
    pub fn of_plaintexts(
        writer: &Writer,
        key: &PrivateKey,
        seed: &Seed,
        plaintexts: Vec<Vec<u8>>,
    ) -> Self {
        let sign = |(i, plaintext): (usize, Vec<u8>)| {
            let message = chunk_message(writer, i, &writer.chunk(i, &plaintext));
            (plaintext, ed25519::sign(seed, &message))
        };
        Self {
            signer: signer_plaintext(writer, &ed25519::public(seed), key),
            chunks: plaintexts.into_iter().enumerate().map(sign).collect(),
        }
    }

    /// The binary file. Every tag in it is right, whatever the signatures are.
    pub fn seal(&self, writer: &Writer, slots: &[Slot]) -> Vec<u8> {
        let signer = writer.f().seal(NONCE, b"", &self.signer);
        let mut file = writer.header(&slot::to_bytes(slots));
        file.extend((signer.len() as u32).to_le_bytes());
        file.extend(signer);
        for (i, (plaintext, signature)) in self.chunks.iter().enumerate() {
            file.extend(writer.chunk(i, plaintext));
            file.extend(signature);
        }
        file
    }
}

/// What a reader knows once S has verified.
#[derive(Clone, Debug)]
pub struct Signer {
    /// The writer's own public key, in SSH's wire format.
    pub key: Vec<u8>,
    v: [u8; 32],
    binding: [u8; 32],
}

pub(super) fn open(writer: &Writer, sealed: &[u8]) -> Verdict<Signer> {
    let plaintext = writer.f().open(NONCE, b"", sealed).ok_or(Refusal::Signer)?;
    let (v, s) = plaintext.split_first_chunk().ok_or(Refusal::Signer)?;
    ed25519::point(v).ok_or(Refusal::Signer)?;
    Ok(Signer {
        key: ssh::verify(s, &signer_message(writer, v)).ok_or(Refusal::Signer)?,
        v: *v,
        binding: binding(writer),
    })
}

impl Signer {
    /// Chunk i without its signature, if that verifies.
    pub(super) fn verify_chunk<'a>(&self, i: usize, signed: &'a [u8]) -> Verdict<&'a [u8]> {
        let parts = signed.split_last_chunk::<{ ed25519::SIGNATURE_LEN }>();
        let (chunk, signature) = parts.ok_or(Refusal::Payload)?;
        let message = bound_chunk_message(&self.binding, i, chunk);
        ed25519::verify(&self.v, &message, signature).ok_or(Refusal::Payload)?;
        Ok(chunk)
    }
}
