//! The contenders for TLS 1.2 records with AES-128-CBC and HMAC-SHA256. The peers have them only
//! in their C interfaces.
#![allow(unsafe_code)]

use std::hint::black_box;
use std::ptr::null_mut;

use aws_lc_sys as c;
use sealwright_core::mee_cbc::{IV_LEN, Tls12};

use crate::measure::{Contender, key_setup, one_by_one};
use crate::openssl::Evp;
use crate::peers::KEY;
use crate::shape::Shape;

const IV: [u8; IV_LEN] = [0x49; IV_LEN];
/// Sequence number 1, application data, TLS 1.2.
const HEADER: [u8; 11] = [0, 0, 0, 0, 0, 0, 0, 1, 23, 3, 3];

/// The length of a record without its header.
fn fragment_len(shape: Shape) -> usize {
    Tls12::sealed_len(shape.len) - Tls12::HEADER_LEN
}

/// What the MAC covers before a message of `len` bytes.
fn header(len: usize) -> [u8; 13] {
    let mut header = [0; 13];
    header[..11].copy_from_slice(&HEADER);
    header[11..].copy_from_slice(&(len as u16).to_be_bytes());
    header
}

pub fn key(shape: Shape) -> Box<dyn Contender> {
    key_setup(shape, || {
        Tls12::new(black_box(&[0x42; 16]), black_box(&[0x42; 32]))
    })
}

pub fn ours(shape: Shape) -> Box<dyn Contender> {
    let message = vec![0x6d; shape.len];
    let sealing = Tls12::with_backend(shape.backend, &[0x42; 16], &[0x42; 32]);
    let opening = sealing.clone();
    one_by_one(
        shape,
        Tls12::sealed_len(shape.len) - shape.len,
        move |record| {
            let kind = Tls12::APPLICATION_DATA;
            let sealed = sealing.seal(1, kind, &IV, black_box(&message), record);
            assert_eq!(sealed, Ok(record.len()));
        },
        move |record| assert_eq!(opening.open_in_place(1, record).unwrap().1.len(), shape.len),
    )
}

/// What AWS-LC's own TLS stack calls. The contexts live until the program ends.
pub fn aws_lc_aead(shape: Shape) -> Box<dyn Contender> {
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
            (c::EVP_AEAD_CTX_seal as Call, sealing, shape.len)
        } else {
            (c::EVP_AEAD_CTX_open as Call, opening, room)
        };
        let (iv, header) = (IV.as_ptr(), HEADER.as_ptr());
        let out_len = &raw mut written;
        // SAFETY: the context is set up, each length is within its buffer, and working in place
        // is allowed.
        let ok = unsafe { function(context, data, out_len, room, iv, 16, data, len, header, 11) };
        assert_eq!((ok, written), (1, if seal { room } else { shape.len }));
    };
    one_by_one(
        shape,
        fragment_len(shape) - IV_LEN - shape.len,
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
pub fn aws_lc_stitched(shape: Shape) -> Option<Box<dyn Contender>> {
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
            let mut header = header(len);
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
        shape,
        fragment_len(shape) - shape.len,
        direction(1, IV_LEN + shape.len),
        direction(0, fragment_len(shape)),
    ))
}

/// OpenSSL's own combined cipher, on the CPUs that have it.
pub fn openssl_stitched(shape: Shape) -> Option<Box<dyn Contender>> {
    let direction = |encrypt: bool, len: usize| {
        let mut evp = Evp::new(c"AES-128-CBC-HMAC-SHA256", encrypt)?;
        evp.set_iv(&IV);
        evp.control(Evp::SET_MAC_KEY, &mut [0x42; 32]);
        Some(move |fragment: &mut [u8]| {
            evp.control(Evp::SET_TLS_HEADER, &mut header(len));
            evp.update(fragment);
        })
    };
    Some(one_by_one(
        shape,
        fragment_len(shape) - shape.len,
        direction(true, IV_LEN + shape.len)?,
        direction(false, fragment_len(shape))?,
    ))
}
