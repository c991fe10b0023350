//! The paper's instantiation: CLHASH and then AES as the PRF, and XOR-CTR as the cipher.

use super::clhash::{HashKey, Hasher};
use super::construction::{self, Domain, Parts, Tag};
use super::counter::Stream;
use super::{BlockSize, MAX_LEN};
use crate::backend::BlockCipher;
use crate::secret::{accepted, equal, wipe};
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
        let mut secret = master.encrypt([0; 16]);
        let k2 = BlockCipher::new(backend, &secret);
        wipe(&mut secret);
        let k1 = HashKey::derive(&master, block);
        Self { k1, k2, passes }
    }

    pub(super) fn block(&self) -> BlockSize {
        self.k1.block()
    }

    /// Prepares for a message of `len` bytes. `nonce` has 16 bytes or none.
    pub(super) fn call<'a>(
        &'a self,
        nonce: &'a [u8],
        ad: &'a [u8],
        len: usize,
    ) -> Result<Call<'a>, Error> {
        if ad.len().max(len) as u64 > MAX_LEN {
            return Err(Error::TooLong);
        }
        Ok(Call {
            key: self,
            nonce,
            ad,
        })
    }
}

/// A key with the nonce and the associated data of one message.
pub(super) struct Call<'a> {
    key: &'a Key,
    nonce: &'a [u8],
    ad: &'a [u8],
}

impl Call<'_> {
    pub(super) fn seal(&self, data: &mut [u8]) -> Tag {
        match self.key.passes {
            Passes::Three => construction::seal(self, data),
            Passes::Two => {
                let iv = self.prf(Domain::Message, data);
                self.stream(&iv).apply(data);
                iv
            }
        }
    }

    /// Zeroes `data` if it fails.
    pub(super) fn open(&self, data: &mut [u8], tag: &Tag) -> Result<(), Error> {
        match self.key.passes {
            Passes::Three => construction::open(self, data, tag),
            Passes::Two => {
                let iv = self.stream_then_prf(tag, Domain::Message, data);
                construction::keep_if(accepted(equal(tag, &iv)), data)
            }
        }
    }

    fn stream<'a>(&'a self, base: &'a [u8; 16]) -> Stream<'a> {
        let cipher = &self.key.k2;
        Stream { cipher, base }
    }

    fn start_prf(&self) -> Hasher<'_> {
        let mut hasher = Hasher::new(self.key.k2.backend, &self.key.k1);
        hasher.absorb_padded(self.ad);
        hasher.absorb_padded(self.nonce);
        hasher
    }

    fn finish_prf(&self, hasher: &mut Hasher, domain: Domain, len: usize) -> Tag {
        let lengths = (domain as u128) << 124 | (self.ad.len() as u128) << 64 | len as u128;
        hasher.absorb_padded(&lengths.to_be_bytes());
        self.key.k2.encrypt(hasher.finish())
    }

    fn stream_then_prf(&self, base: &[u8; 16], domain: Domain, data: &mut [u8]) -> Tag {
        let mut hasher = self.start_prf();
        self.stream(base).apply_and_hash(data, &mut hasher);
        self.finish_prf(&mut hasher, domain, data.len())
    }
}

impl Parts for Call<'_> {
    fn prf(&self, domain: Domain, data: &[u8]) -> Tag {
        let mut hasher = self.start_prf();
        hasher.absorb_padded(data);
        self.finish_prf(&mut hasher, domain, data.len())
    }

    fn encrypt_then_prf(&self, iv: &Tag, data: &mut [u8]) -> Tag {
        self.stream_then_prf(&self.key.k2.encrypt(*iv), Domain::Ciphertext, data)
    }

    fn decrypt_then_prf(&self, iv: &Tag, data: &mut [u8]) -> Tag {
        self.stream_then_prf(&self.key.k2.encrypt(*iv), Domain::Message, data)
    }
}
