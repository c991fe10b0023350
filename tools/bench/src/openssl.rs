//! The system's OpenSSL. The `openssl` crate looks up lengths at each call, which would count
//! against it on short messages, so this calls the C interface.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_int};
use std::ptr::{null, null_mut};

use openssl_sys as c;

use crate::peers::KEY;

pub fn version() -> String {
    // SAFETY: it returns a static string.
    let version = unsafe { CStr::from_ptr(c::OpenSSL_version(c::OPENSSL_VERSION)) };
    version.to_string_lossy().into_owned()
}

/// One direction of a cipher under [`KEY`]. It lives until the program ends, and panics where
/// OpenSSL fails or rejects.
pub struct Evp {
    context: *mut c::EVP_CIPHER_CTX,
    iv_len: usize,
}

impl Evp {
    pub const GET_TAG: c_int = c::EVP_CTRL_GCM_GET_TAG;
    pub const SET_TAG: c_int = c::EVP_CTRL_GCM_SET_TAG;
    /// `EVP_CTRL_AEAD_TLS1_AAD`.
    pub const SET_TLS_HEADER: c_int = 0x16;
    /// `EVP_CTRL_AEAD_SET_MAC_KEY`.
    pub const SET_MAC_KEY: c_int = 0x17;

    /// `None` if this OpenSSL or this CPU lacks the cipher.
    pub fn new(name: &CStr, encrypt: bool) -> Option<Self> {
        // SAFETY: both pointers are checked, and `KEY` is as long as OpenSSL's longest key.
        unsafe {
            let cipher = c::EVP_CIPHER_fetch(null_mut(), name.as_ptr(), null());
            if cipher.is_null() {
                return None;
            }
            let context = c::EVP_CIPHER_CTX_new();
            assert!(!context.is_null());
            let (key, encrypt) = (KEY.as_ptr(), encrypt.into());
            let ok = c::EVP_CipherInit_ex(context, cipher, null_mut(), key, null(), encrypt);
            assert_eq!(ok, 1);
            let iv_len = c::EVP_CIPHER_iv_length(cipher) as usize;
            Some(Self { context, iv_len })
        }
    }

    /// Starts a message, and keeps the key schedule.
    pub fn set_iv(&mut self, iv: &[u8]) {
        assert_eq!(iv.len(), self.iv_len);
        // SAFETY: the IV has the cipher's length.
        let ok = unsafe {
            c::EVP_CipherInit_ex(self.context, null(), null_mut(), null(), iv.as_ptr(), -1)
        };
        assert_eq!(ok, 1);
    }

    /// Runs one of the commands above.
    pub fn control(&mut self, command: c_int, data: &mut [u8]) {
        let (len, data) = (data.len() as c_int, data.as_mut_ptr().cast());
        // SAFETY: each of those commands takes a buffer and its length.
        assert!(unsafe { c::EVP_CIPHER_CTX_ctrl(self.context, command, len, data) } > 0);
    }

    /// Passes `data` in place, and returns how much of it is done. OCB holds back a last fraction
    /// of a block.
    pub fn update(&mut self, data: &mut [u8]) -> usize {
        let (len, data, mut done) = (data.len() as c_int, data.as_mut_ptr(), 0);
        // SAFETY: a message has one call, so nothing is held back from before and at most `len`
        // bytes are written.
        let ok = unsafe { c::EVP_CipherUpdate(self.context, data, &mut done, data, len) };
        assert_eq!(ok, 1);
        done as usize
    }

    /// Passes a whole message in place. Opening checks the tag that was set before.
    pub fn run_aead(&mut self, ad: &[u8], message: &mut [u8]) {
        let (len, mut written) = (ad.len() as c_int, 0);
        // SAFETY: with no output, the input is associated data.
        let ok = unsafe {
            c::EVP_CipherUpdate(self.context, null_mut(), &mut written, ad.as_ptr(), len)
        };
        assert_eq!(ok, 1);
        let done = self.update(message);
        let rest = message[done..].as_mut_ptr();
        // SAFETY: it writes what `update` held back, which is the rest of the message.
        let ok = unsafe { c::EVP_CipherFinal(self.context, rest, &mut written) };
        assert_eq!(ok, 1);
    }
}
