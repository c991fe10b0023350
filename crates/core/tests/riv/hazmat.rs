//! Unverified plaintext, the nonce-less form and the generic construction.

use reference::riv::Riv as Reference;
use reference::xor;
use sealwright_core::Error;
use sealwright_core::riv::hazmat::{Cipher, Domain, Generic, Nonceless, Prf, open_unverified};
use sealwright_core::riv::{Riv, Riv2, TAG_LEN};

use crate::sample::{KEY, NONCE, bytes, flipped, is_zero};

const LEN: usize = 256;

#[test]
fn one_flipped_bit_scrambles_all_unverified_plaintext() {
    let (key, message, mut sealed) = (Riv::new(&KEY), bytes(LEN), [0; LEN + TAG_LEN]);
    key.seal(&NONCE, b"", &message, &mut sealed).unwrap();
    let release = |mut sealed: Vec<u8>| {
        let (data, tag) = sealed.split_last_chunk_mut().unwrap();
        let authentic = open_unverified(&key, &NONCE, b"", data, tag).unwrap();
        (data.to_vec(), authentic)
    };
    assert_eq!(release(sealed.to_vec()), (message.clone(), true));

    for bit in 0..8 * sealed.len() {
        let (released, authentic) = release(flipped(&sealed, bit));
        assert!(!authentic);
        for block in xor(&released, &message).chunks(16) {
            // A random block has 64 ones, give or take 5.7.
            let changed: u32 = block.iter().map(|byte| byte.count_ones()).sum();
            assert!((30..=98).contains(&changed), "bit {bit}: {changed}");
        }
    }
}

/// The library will not release this plaintext, so the reference decrypts its ciphertext.
#[test]
fn in_two_passes_one_flipped_bit_leaves_the_rest_readable() {
    let (message, mut sealed) = (bytes(LEN), [0; LEN + TAG_LEN]);
    let len = Riv2::new(&KEY).seal(&NONCE, b"", &message, &mut sealed);
    assert_eq!(len, Ok(sealed.len()));
    let reference = Reference::new(&KEY, 1024, 2);
    for bit in (0..8 * LEN).step_by(9) {
        let released = reference.open_unverified(&NONCE, b"", &flipped(&sealed, bit));
        assert_eq!(released, (flipped(&message, bit), false));
    }
}

#[test]
fn the_nonceless_form_has_an_empty_nonce() {
    let keys: [(&dyn Nonceless, _); 2] = [(&Riv::new(&KEY), 3), (&Riv2::new(&KEY), 2)];
    for (key, passes) in keys {
        let (message, mut data) = (bytes(1500), bytes(1500));
        let tag = key.seal_without_nonce(b"", &mut data).unwrap();
        let expected = Reference::new(&KEY, 1024, passes).seal(b"", b"", &message);
        assert_eq!([&data, &tag[..]].concat(), expected);

        let mut forged = flipped(&data, 5);
        let refused = key.open_without_nonce(b"", &mut forged, &tag);
        assert!(refused == Err(Error::Rejected) && is_zero(&forged));
        key.open_without_nonce(b"", &mut data, &tag).unwrap();
        assert_eq!(data, message);
    }
}

struct Slow(Reference);

impl Prf for &Slow {
    fn evaluate(&self, domain: Domain, nonce: &[u8], ad: &[u8], data: &[u8]) -> [u8; 16] {
        let value = self.0.prf(domain as u64, nonce, ad, data);
        value.try_into().unwrap()
    }
}

impl Cipher for &Slow {
    fn encrypt(&self, iv: &[u8; 16], data: &mut [u8]) {
        data.copy_from_slice(&self.0.cipher(iv, data));
    }

    fn decrypt(&self, iv: &[u8; 16], data: &mut [u8]) {
        self.encrypt(iv, data);
    }
}

#[test]
fn the_generic_construction_over_the_papers_parts_is_riv() {
    let parts = Slow(Reference::new(&KEY, 1024, 3));
    let mut data = bytes(100);
    let tag = Generic::new(&parts, &parts).seal(&NONCE, b"ad", &mut data);
    let mut sealed = [&data, &tag[..]].concat();
    let opened = Riv::new(&KEY).open_in_place(&NONCE, b"ad", &mut sealed);
    assert_eq!(opened.unwrap(), bytes(100));
}

/// A cipher that is not its own inverse.
struct Rotating<'a>(&'a Slow);

impl Cipher for Rotating<'_> {
    fn encrypt(&self, iv: &[u8; 16], data: &mut [u8]) {
        self.0.encrypt(iv, data);
        data.rotate_left(1);
    }

    fn decrypt(&self, iv: &[u8; 16], data: &mut [u8]) {
        data.rotate_right(1);
        self.0.decrypt(iv, data);
    }
}

#[test]
fn the_generic_construction_takes_other_parts() {
    let [prf, cipher] = [KEY, NONCE].map(|key| Slow(Reference::new(&key, 256, 3)));
    let riv = Generic::new(&prf, Rotating(&cipher));
    let mut data = bytes(100);
    let tag = riv.seal(b"", b"ad", &mut data);

    let mut forged = flipped(&data, 0);
    assert!(!riv.open_unverified(b"", b"ad", &mut forged.clone(), &tag));
    assert_eq!(
        riv.open(b"", b"ad", &mut forged, &tag),
        Err(Error::Rejected)
    );
    assert!(is_zero(&forged));
    assert_eq!(riv.open(b"", b"ad", &mut data, &tag), Ok(()));
    assert_eq!(data, bytes(100));
}
