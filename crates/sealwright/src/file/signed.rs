//! Signed files: the signer in the header, and the signature after each chunk.

use ed25519_dalek::{Signature, Signer as _, VerifyingKey};
use zeroize::Zeroizing;

use super::chunk::{Cipher, SIGNER_NONCE};
use super::header::{MAX_SIGNER_LEN, TAG_LEN};
use super::slot::{Binding, FileKey};
use crate::keys::interrupt::Interrupt;
use crate::keys::signing;
use crate::{Error, Result, Signer, Signers, SigningKey, random};

/// The key pair of one file. Only its writer has the secret half, which is wiped when dropped.
pub(super) struct ChunkKey {
    binding: [u8; 32],
    public: VerifyingKey,
    secret: Option<ed25519_dalek::SigningKey>,
}

impl ChunkKey {
    fn message(&self, index: u64, chunk: &[u8]) -> Vec<u8> {
        let (index, hash) = (index.to_le_bytes(), blake3::hash(chunk));
        [
            &b"sealwright chunk\0"[..],
            &self.binding,
            &index,
            hash.as_bytes(),
        ]
        .concat()
    }

    pub(super) fn sign(&self, index: u64, chunk: &[u8], signature: &mut [u8]) {
        let secret = self.secret.as_ref().expect("only a writer seals chunks");
        signature.copy_from_slice(&secret.sign(&self.message(index, chunk)).to_bytes());
    }

    pub(super) fn verifies(&self, index: u64, chunk: &[u8], signature: &[u8]) -> bool {
        Signature::from_slice(signature)
            .and_then(|it| self.public.verify_strict(&self.message(index, chunk), &it))
            .is_ok()
    }
}

fn digest(
    Binding {
        prefix, context, ..
    }: Binding<'_>,
    file_key: &FileKey,
) -> [u8; 32] {
    let mut hasher = Zeroizing::new(blake3::Hasher::new());
    hasher.update(b"sealwright signed\0");
    hasher.update(&prefix.to_bytes());
    hasher.update(file_key.expose_bytes());
    hasher.update(context).finalize().into()
}

impl Cipher {
    /// Draws the file's key pair, and returns the signer: `key`'s word for it, sealed. The file key
    /// must be new, since the nonce is fixed.
    pub(super) fn seal_signer(
        &mut self,
        key: &SigningKey,
        binding: Binding<'_>,
        file_key: &FileKey,
        interrupt: &Interrupt,
    ) -> Result<Vec<u8>> {
        let secret = ed25519_dalek::SigningKey::from_bytes(&*random::fresh()?);
        let (binding, public) = (digest(binding, file_key), secret.verifying_key());
        let signature = key.sign([public.to_bytes(), binding].as_flattened(), interrupt)?;
        let mut signer = [&public.as_bytes()[..], &signature, &[0; TAG_LEN]].concat();
        if signer.len() > MAX_SIGNER_LEN {
            return Err(Error::bad_key(
                "the key's signature takes more than the 16 KiB that a file allows",
            ));
        }
        self.flex.seal_in_place(SIGNER_NONCE, b"", &mut signer)?;
        self.chunk_key = Some(Box::new(ChunkKey {
            binding,
            public,
            secret: Some(secret),
        }));
        Ok(signer)
    }

    /// Verifies the signer, after which chunks can be opened. Returns who it is, unless `trusted` is
    /// empty and so anyone will do.
    pub(super) fn check_signer(
        &mut self,
        signer: &[u8],
        binding: Binding<'_>,
        file_key: &FileKey,
        trusted: &[Signers],
    ) -> Result<Option<Signer>> {
        let opened = (self.open_signer(signer)).ok_or(Error::BadSignature("its tag is wrong"))?;
        let (public, signature) = (opened.split_first_chunk())
            .and_then(|(public, signature)| Some((signing::strict_key(public)?, signature)))
            .ok_or(Error::BadSignature("its key for the chunks is unsound"))?;
        let binding = digest(binding, file_key);
        let key = signing::verify(signature, [public.to_bytes(), binding].as_flattened())?;
        let signer = (!trusted.is_empty()).then(|| Signers::admit(trusted, &key));
        let signer = signer.transpose()?;
        self.chunk_key = Some(Box::new(ChunkKey {
            binding,
            public,
            secret: None,
        }));
        Ok(signer)
    }
}
