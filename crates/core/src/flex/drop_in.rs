//! Flex behind the `aead` crate's traits.

use aead::consts::{U12, U32};
use aead::inout::InOutBuf;
use aead::{AeadCore, AeadInOut, Key, KeyInit, KeySizeUser, Nonce, Tag, TagPosition};

use super::subkey::Subkey;
use super::{Config, Flex, TAG_LEN};
use crate::Backend;

macro_rules! drop_in {
    ($(#[$doc:meta])* $name:ident, $config:expr, $nonce:ty) => {
        $(#[$doc])*
        ///
        /// The key and the tag have 32 bytes, the permutation is Simpira, and the setup data is
        /// empty. Unlike `aes-gcm`, a failed open in place zeroes the buffer.
        #[derive(Clone, Debug)]
        pub struct $name(Flex);

        impl KeySizeUser for $name {
            type KeySize = U32;
        }

        impl KeyInit for $name {
            fn new(key: &Key<Self>) -> Self {
                Self(Flex(Subkey::new(Backend::best(), $config, key, &[])))
            }
        }

        impl AeadCore for $name {
            type NonceSize = $nonce;
            type TagSize = U32;
            const TAG_POSITION: TagPosition = TagPosition::Postfix;
        }

        impl AeadInOut for $name {
            fn encrypt_inout_detached(&self, nonce: &Nonce<Self>, ad: &[u8], buffer: InOutBuf<'_, '_, u8>) -> aead::Result<Tag<Self>> {
                self.0.0.check_seal(nonce, buffer.len())?;
                Ok(self.0.0.run::<false>(nonce, ad, buffer.into_out_with_copied_in(), [0; TAG_LEN]).into())
            }

            fn decrypt_inout_detached(&self, nonce: &Nonce<Self>, ad: &[u8], buffer: InOutBuf<'_, '_, u8>, tag: &Tag<Self>) -> aead::Result<()> {
                self.0.0.check_open(nonce, buffer.len() + TAG_LEN)?;
                Ok(self.0.open_payload(nonce, ad, buffer.into_out_with_copied_in(), Some(&tag.0))?)
            }
        }
    };
}

drop_in! {
    /// CIV with a 12-byte nonce, to stand where `Aes256Gcm` stood. Nonces may be random, and may
    /// even repeat.
    ///
    /// ```
    /// use sealwright_core::aead::{AeadInOut, KeyInit};
    /// use sealwright_core::flex::FlexCiv;
    ///
    /// # let (key, nonce) = ([7; 32].into(), [9; 12].into());
    /// let cipher = FlexCiv::new(&key);
    /// let mut data = *b"hello";
    /// let tag = cipher.encrypt_inout_detached(&nonce, b"", data.as_mut_slice().into())?;
    /// cipher.decrypt_inout_detached(&nonce, b"", data.as_mut_slice().into(), &tag)?;
    /// assert_eq!(&data, b"hello");
    /// # Ok::<(), sealwright_core::aead::Error>(())
    /// ```
    FlexCiv, Config::CIV, U12
}

drop_in! {
    /// OCH with a 32-byte nonce, which must never repeat. It is that long so that it can be random.
    FlexOch, Config::OCH, U32
}
