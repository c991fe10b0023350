//! `im-aes128-gcm` and `im-aes256-gcm`: standard AES-GCM, from `ring` with that feature and from
//! RustCrypto without it.

use super::cipher::publish;
use super::{ChunkCipher, Error, NONCE_LEN, TAG_LEN};

pub(super) use provider::Gcm;

/// 2^(43 − ⌊log2 N⌋) chunks, which keeps a distinguisher's advantage below 2^−50.
fn chunk_limit(chunk_len: usize) -> u64 {
    (1 << 43) >> chunk_len.ilog2()
}

#[cfg(not(feature = "ring"))]
mod provider {
    use aes_gcm::aead::consts::{U12, U16};
    use aes_gcm::aead::inout::InOutBuf;
    use aes_gcm::{AeadInOut, Aes128Gcm, Aes256Gcm, KeyInit};

    use super::{ChunkCipher, Error, NONCE_LEN, TAG_LEN, publish};

    pub struct Gcm<A>(A);

    impl Gcm<Aes128Gcm> {
        pub fn aes128(key: &[u8]) -> Result<Self, Error> {
            expand(key)
        }
    }

    impl Gcm<Aes256Gcm> {
        pub fn aes256(key: &[u8]) -> Result<Self, Error> {
            expand(key)
        }
    }

    fn expand<A: KeyInit>(key: &[u8]) -> Result<Gcm<A>, Error> {
        A::new_from_slice(key)
            .map(Gcm)
            .map_err(|_| Error::KeyLength)
    }

    impl<A: AeadInOut<NonceSize = U12, TagSize = U16> + Send + Sync> ChunkCipher for Gcm<A> {
        fn seal(&self, nonce: &[u8; NONCE_LEN], chunk: &mut [u8]) -> Result<[u8; TAG_LEN], Error> {
            let tag = self
                .0
                .encrypt_inout_detached(nonce.into(), &[], chunk.into());
            tag.map(Into::into).map_err(|_| Error::Cipher)
        }

        fn open(
            &self,
            nonce: &[u8; NONCE_LEN],
            chunk: &[u8],
            tag: &[u8; TAG_LEN],
            out: &mut [u8],
        ) -> Result<(), Error> {
            let buffer = InOutBuf::new(chunk, out).map_err(|_| Error::BufferLength)?;
            let opened = self
                .0
                .decrypt_inout_detached(nonce.into(), &[], buffer, tag.into());
            publish(opened.is_ok().into())
        }

        fn chunk_limit(&self, chunk_len: usize) -> u64 {
            super::chunk_limit(chunk_len)
        }
    }
}

#[cfg(feature = "ring")]
mod provider {
    use ring::aead::{AES_128_GCM, AES_256_GCM, Aad, Algorithm, LessSafeKey, Nonce, UnboundKey};

    use super::{ChunkCipher, Error, NONCE_LEN, TAG_LEN, publish};

    pub struct Gcm(LessSafeKey);

    impl Gcm {
        pub fn aes128(key: &[u8]) -> Result<Self, Error> {
            expand(&AES_128_GCM, key).map(Self)
        }

        pub fn aes256(key: &[u8]) -> Result<Self, Error> {
            expand(&AES_256_GCM, key).map(Self)
        }
    }

    fn expand(algorithm: &'static Algorithm, key: &[u8]) -> Result<LessSafeKey, Error> {
        UnboundKey::new(algorithm, key)
            .map(LessSafeKey::new)
            .map_err(|_| Error::KeyLength)
    }

    impl ChunkCipher for Gcm {
        fn seal(&self, nonce: &[u8; NONCE_LEN], chunk: &mut [u8]) -> Result<[u8; TAG_LEN], Error> {
            let nonce = Nonce::assume_unique_for_key(*nonce);
            let tag = self
                .0
                .seal_in_place_separate_tag(nonce, Aad::empty(), chunk);
            tag.ok()
                .and_then(|tag| tag.as_ref().try_into().ok())
                .ok_or(Error::Cipher)
        }

        fn open(
            &self,
            nonce: &[u8; NONCE_LEN],
            chunk: &[u8],
            tag: &[u8; TAG_LEN],
            out: &mut [u8],
        ) -> Result<(), Error> {
            out.copy_from_slice(chunk);
            let nonce = Nonce::assume_unique_for_key(*nonce);
            let opened =
                self.0
                    .open_in_place_separate_tag(nonce, Aad::empty(), (*tag).into(), out, 0..);
            publish(opened.is_ok().into())
        }

        fn chunk_limit(&self, chunk_len: usize) -> u64 {
            super::chunk_limit(chunk_len)
        }
    }

    impl Drop for Gcm {
        /// `ring` does not wipe its keys, so the schedule is overwritten with the zero key's.
        fn drop(&mut self) {
            if let Ok(blank) = expand(&AES_256_GCM, &[0; 32]) {
                self.0 = blank;
                zeroize::optimization_barrier(&self.0);
            }
        }
    }
}
