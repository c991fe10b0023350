//! MEE-CBC in both profiles.

use sealwright_core::mee_cbc::{Paper, Tls12};

use super::marks::{assert_secret, publishing, secret, secret_array};

pub fn run() {
    // Opening sees only the number of blocks, so each step of 15 covers the next or the same.
    let lens = || (0..=330).step_by(15).chain([1500, Tls12::MAX_MESSAGE_LEN]);

    let keys = Paper::new(&secret_array(), &secret_array());
    for len in lens() {
        let mut sealed = vec![0; Paper::sealed_len(len)];
        keys.seal(&secret_array(), &secret(len), &mut sealed)
            .unwrap();
        assert_secret(&sealed);
        open(&sealed, len, |copy| {
            keys.open_in_place(copy).map(|m| assert_secret(m)).is_ok()
        });
    }

    let keys = Tls12::new(&secret_array(), &secret_array());
    for (len, more_padding) in lens().map(|len| (len, 0)).chain([(0, 240), (100, 128)]) {
        let padding = (15 - len % 16 + more_padding) as u8;
        let mut record = vec![0; Tls12::sealed_len(len) + more_padding];
        keys.seal_padded(7, 23, &secret_array(), &secret(len), padding, &mut record)
            .unwrap();
        assert_secret(&record[Tls12::HEADER_LEN..]);
        open(&record, len, |copy| {
            let opened = keys.open_in_place(7, copy);
            opened.map(|(_, message)| assert_secret(message)).is_ok()
        });
    }
}

/// Opens `sealed` as it is, then with a wrong tag, and then with wrong padding.
fn open(sealed: &[u8], len: usize, accepts: impl Fn(&mut [u8]) -> bool) {
    assert!(publishing(&[1, len as u64], || accepts(
        &mut sealed.to_vec()
    )));
    for place in [Tls12::HEADER_LEN, sealed.len() - 17] {
        let mut forged = sealed.to_vec();
        forged[place] ^= 0x80;
        assert!(!publishing(&[0], || accepts(&mut forged)));
    }
}
