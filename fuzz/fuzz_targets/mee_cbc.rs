//! Opening in both profiles of MEE-CBC, against the reference.
//!
//! Random bytes never pass a tag, so the input is also made into a valid body, which is changed in
//! at most one byte and then encrypted.

#![no_main]

use libfuzzer_sys::fuzz_target;
use reference::mee_cbc::{MeeCbc, tls_record};
use sealwright_core::mee_cbc::{Paper, Tls12};

const KEYS: MeeCbc = MeeCbc {
    enc_key: [1; 16],
    mac_key: [2; 32],
};

fn compare(input: &[u8]) {
    let wiped = |buffer: &[u8]| buffer.iter().all(|&byte| byte == 0);

    let mut buffer = input.to_vec();
    let opened = Paper::new(&KEYS.enc_key, &KEYS.mac_key).open_in_place(&mut buffer);
    let opened = opened.ok().map(|message| message.to_vec());
    assert_eq!(opened, KEYS.paper_open(input));
    assert!(opened.is_some() || wiped(&buffer));

    let mut buffer = input.to_vec();
    let opened = Tls12::new(&KEYS.enc_key, &KEYS.mac_key).open_in_place(0, &mut buffer);
    let opened = opened.ok().map(|(kind, message)| (kind, message.to_vec()));
    assert_eq!(opened, KEYS.tls_open(0, input));
    assert!(opened.is_some() || wiped(&buffer));
}

fuzz_target!(|data: &[u8]| {
    compare(data);
    let Some((&[extra, high, low, flip], message)) = data.split_first_chunk() else {
        return;
    };
    let message = &message[..message.len().min(Tls12::MAX_RECORD_LEN)];
    let damage = |mut body: Vec<u8>| {
        let place = body.len() - 1 - usize::from(u16::from_be_bytes([high, low])) % body.len();
        body[place] ^= flip;
        KEYS.encrypt(&[3; 16], &body)
    };
    compare(&damage(KEYS.paper_body(message)));
    let padding = (extra & 0xf0) | (15 - (message.len() % 16) as u8);
    let body = KEYS.tls_body(0, 23, message, padding);
    compare(&tls_record(23, &damage(body)));
});
