//! The paper's instantiation: CLHASH and then AES as the PRF, and XOR-CTR as the cipher.

use super::clhash::{HashKey, Hasher};
use super::construction::{self, Domain, Parts, Tag, Value};
use super::counter::Stream;
use super::{BlockSize, MAX_LEN};
use crate::backend::BlockCipher;
use crate::secret::wipe;
use crate::{Backend, Error};

#[derive(Clone, Copy)]
pub(super) enum Passes {
    Two,
    Three,
}

#[derive(Clone)]
pub(super) struct Key {
    k1: HashKey,
    k2: BlockCipher,
    passes: Passes,
}

impl Key {
    pub(super) fn new(backend: Backend, block: BlockSize, passes: Passes, key: &[u8; 16]) -> Self {
        let master = BlockCipher::new(backend, key);
        let mut secret = master.encrypt(0).to_le_bytes();
        let k2 = BlockCipher::new(backend, &secret);
        wipe(&mut secret);
        let k1 = HashKey::derive(&master, block);
        Self { k1, k2, passes }
    }

    pub(super) fn block(&self) -> BlockSize {
        self.k1.block()
    }

    /// Prepares for a message of `len` bytes. `nonce` has 16 bytes or none.
    #[inline]
    pub(super) fn call(&self, nonce: &[u8], ad: &[u8], len: usize) -> Result<Call<'_>, Error> {
        if ad.len().max(len) as u64 > MAX_LEN {
            return Err(Error::TooLong);
        }
        let mut context = Hasher::new(self.k2.backend, &self.k1);
        context.absorb_padded(ad);
        context.absorb_padded(nonce);
        Ok(Call {
            key: self,
            context,
            ad_len: ad.len(),
        })
    }
}

/// One message under a key.
pub(super) struct Call<'a> {
    key: &'a Key,
    /// The hash after the associated data and the nonce, which both uses of the PRF start from.
    context: Hasher<'a>,
    ad_len: usize,
}

impl Call<'_> {
    pub(super) fn seal(&self, data: &mut [u8]) -> Tag {
        match self.key.passes {
            Passes::Three => construction::seal(self, data),
            Passes::Two => {
                let iv = self.prf(Domain::Message, data);
                self.stream(iv).apply(data);
                iv.to_le_bytes()
            }
        }
    }

    /// Zeroes `data` if it fails.
    pub(super) fn open(&self, data: &mut [u8], tag: &Tag) -> Result<(), Error> {
        match self.key.passes {
            Passes::Three => construction::open(self, data, tag),
            Passes::Two => {
                let iv = Value::from_le_bytes(*tag);
                let computed = self.stream_then_prf(iv, Domain::Message, data);
                construction::keep_if(construction::agree(iv, computed), data)
            }
        }
    }

    fn stream(&self, base: Value) -> Stream<'_> {
        let cipher = &self.key.k2;
        Stream { cipher, base }
    }

    fn finish_prf(&self, hasher: &Hasher, domain: Domain, len: usize) -> Value {
        let lengths = (domain as u128) << 124 | (self.ad_len as u128) << 64 | len as u128;
        hasher.finish(lengths.swap_bytes(), &self.key.k2.aes)
    }

    fn stream_then_prf(&self, base: Value, domain: Domain, data: &mut [u8]) -> Value {
        let mut hasher = self.context.clone();
        self.stream(base).apply_and_hash(data, &mut hasher);
        self.finish_prf(&hasher, domain, data.len())
    }
}

impl Parts for Call<'_> {
    fn prf(&self, domain: Domain, data: &[u8]) -> Value {
        let mut hasher = self.context.clone();
        hasher.absorb_padded(data);
        self.finish_prf(&hasher, domain, data.len())
    }

    fn encrypt_then_prf(&self, iv: Value, data: &mut [u8]) -> Value {
        self.stream_then_prf(self.key.k2.encrypt(iv), Domain::Ciphertext, data)
    }

    fn decrypt_then_prf(&self, iv: Value, data: &mut [u8]) -> Value {
        self.stream_then_prf(self.key.k2.encrypt(iv), Domain::Message, data)
    }
}
