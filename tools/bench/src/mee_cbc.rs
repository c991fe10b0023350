//! The row for MEE-CBC. AWS-LC has two implementations of the suite, both only in its C interface.
#![allow(unsafe_code)]

use std::hint::black_box;
use std::ptr::null_mut;

use aws_lc_sys as c;
use sealwright_core::Backend;
use sealwright_core::mee_cbc::{IV_LEN, Tls12};

use crate::measure::{Contender, one_by_one};
use crate::peers::KEY;
use crate::row::{Row, against};

const LEN: usize = 1500;
const FRAGMENT_LEN: usize = Tls12::sealed_len(LEN) - Tls12::HEADER_LEN;
const MESSAGE: [u8; LEN] = [0x6d; LEN];
const IV: [u8; IV_LEN] = [0x49; IV_LEN];
/// Sequence number 1, application data, TLS 1.2.
const HEADER: [u8; 11] = [0, 0, 0, 0, 0, 0, 0, 1, 23, 3, 3];

pub const ROWS: &[Row] = &[Row {
    open_only: true,
    ..Row::new("mee-1500", 1.0, |b| {
        against(ours(b), [aead()].into_iter().chain(stitched()))
    })
}];

fn ours(backend: Backend) -> Box<dyn Contender> {
    let sealing = Tls12::with_backend(backend, &[0x42; 16], &[0x42; 32]);
    let opening = sealing.clone();
    one_by_one(
        LEN,
        Tls12::sealed_len(LEN) - LEN,
        move |record| {
            let kind = Tls12::APPLICATION_DATA;
            let sealed = sealing.seal(1, kind, &IV, black_box(&MESSAGE), record);
            assert_eq!(sealed, Ok(record.len()));
        },
        move |record| assert_eq!(opening.open_in_place(1, record).unwrap().1.len(), LEN),
    )
}

/// What AWS-LC's own TLS stack calls. The contexts live until the program ends.
fn aead() -> Box<dyn Contender> {
    let context = |direction| {
        let context: *mut c::EVP_AEAD_CTX = Box::into_raw(Box::default());
        // SAFETY: the context is zeroed, and `KEY` has the 48 bytes of both keys.
        let ok = unsafe {
            let suite = c::EVP_aead_aes_128_cbc_sha256_tls();
            c::EVP_AEAD_CTX_init_with_direction(context, suite, KEY.as_ptr(), 48, 0, direction)
        };
        assert_eq!(ok, 1);
        context
    };
    let sealing = context(c::evp_aead_direction_t_evp_aead_seal);
    let opening = context(c::evp_aead_direction_t_evp_aead_open);
    let run = move |seal: bool, body: &mut [u8]| {
        let (data, room, mut written) = (body.as_mut_ptr(), body.len(), 0);
        let (function, context, len) = if seal {
            (c::EVP_AEAD_CTX_seal as Call, sealing, LEN)
        } else {
            (c::EVP_AEAD_CTX_open as Call, opening, room)
        };
        let (iv, header) = (IV.as_ptr(), HEADER.as_ptr());
        let out_len = &raw mut written;
        // SAFETY: the context is set up, each length is within its buffer, and working in place
        // is allowed.
        let ok = unsafe { function(context, data, out_len, room, iv, 16, data, len, header, 11) };
        assert_eq!((ok, written), (1, if seal { room } else { LEN }));
    };
    one_by_one(
        LEN,
        FRAGMENT_LEN - IV_LEN - LEN,
        move |body| run(true, body),
        move |body| run(false, body),
    )
}

/// Context, output, its length and its room; then IV, input and header, each with its length.
type Call = unsafe extern "C" fn(
    *const c::EVP_AEAD_CTX,
    *mut u8,
    *mut usize,
    usize,
    *const u8,
    usize,
    *const u8,
    usize,
    *const u8,
    usize,
) -> i32;

/// The combined cipher that AWS-LC took from OpenSSL, on the CPUs that have it.
fn stitched() -> Option<Box<dyn Contender>> {
    // SAFETY: it takes no arguments, and returns a static or null.
    let cipher = unsafe { c::EVP_aes_128_cbc_hmac_sha256().as_ref() }?;
    let direction = |encrypt: i32, len: usize| {
        let mut mac_key = [0x42_u8; 32];
        // SAFETY: a new context, and keys and an IV of the cipher's lengths.
        let context = unsafe {
            let context = c::EVP_CIPHER_CTX_new();
            assert!(!context.is_null());
            let ok = c::EVP_CipherInit_ex(
                context,
                cipher,
                null_mut(),
                KEY.as_ptr(),
                IV.as_ptr(),
                encrypt,
            );
            assert_eq!(ok, 1);
            let key = mac_key.as_mut_ptr().cast();
            let ok = c::EVP_CIPHER_CTX_ctrl(context, c::EVP_CTRL_AEAD_SET_MAC_KEY, 32, key);
            assert_eq!(ok, 1);
            context
        };
        move |fragment: &mut [u8]| {
            let mut header = [0; 13];
            header[..11].copy_from_slice(&HEADER);
            header[11..].copy_from_slice(&(len as u16).to_be_bytes());
            let (header, data) = (header.as_mut_ptr().cast(), fragment.as_mut_ptr());
            // SAFETY: the context is set up, the header has 13 bytes, and the fragment is passed
            // with its own length.
            unsafe {
                assert!(c::EVP_CIPHER_CTX_ctrl(context, c::EVP_CTRL_AEAD_TLS1_AAD, 13, header) > 0);
                assert!(c::EVP_Cipher(context, data, data, fragment.len()) > 0);
            }
        }
    };
    Some(one_by_one(
        LEN,
        FRAGMENT_LEN - LEN,
        direction(1, IV_LEN + LEN),
        direction(0, FRAGMENT_LEN),
    ))
}
