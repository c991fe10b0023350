//! COPE, and the three forms of COPA.

use sealwright_core::copa::hazmat::{CopaPaper, CopaV1, Cope};
use sealwright_core::copa::{Copa, MAX_TRAILER_LEN, Sealer};

use super::marks::{assert_secret, publishing, secret, secret_array};
use super::with_ad_lens;

/// Around the blocks and the rows.
const LENS: &[usize] = &[
    0, 1, 15, 16, 17, 31, 32, 47, 100, 255, 256, 300, 1024, 2100, 2700,
];

pub fn cope() {
    let key = Cope::new(&secret_array());
    for &len in LENS.iter().filter(|len| **len >= 16) {
        let mut data = secret(len);
        key.encrypt(&mut data).unwrap();
        key.decrypt(&mut data).unwrap();
        assert_secret(&data);
    }
    in_pieces(key.encryptor());
}

macro_rules! seal_and_open {
    ($type:ident $(, $nonce:expr)?) => {
        let key = $type::new(&secret_array());
        for (len, ad_len) in with_ad_lens(LENS) {
            let (ad, mut sealed) = (secret(ad_len), vec![0; $type::sealed_len(len)]);
            key.seal($($nonce,)? &ad, &secret(len), &mut sealed).unwrap();
            assert_secret(&sealed[..len + 16]);

            // The verdict, and then the length of the last partial block.
            let mut out = vec![0; sealed.len()];
            let opened = publishing(&[1, len as u64 % 16], || {
                key.open($($nonce,)? &ad, &sealed, &mut out)
            });
            assert!(opened == Ok(len));
            assert_secret(&out[..len]);

            sealed[0] ^= 1;
            assert!(publishing(&[0], || key.open_in_place($($nonce,)? &ad, &mut sealed)).is_err());
        }
        in_pieces(key.sealer($($nonce,)? &secret(20)));
    };
}

pub fn copa() {
    seal_and_open!(Copa, &secret_array());
    seal_and_open!(CopaV1, &secret_array());
    seal_and_open!(CopaPaper);
}

fn in_pieces(mut sealer: Sealer) {
    for len in [1, 20, 0, 700, 64] {
        let mut out = vec![0; len + 32];
        let written = sealer.update(&secret(len), &mut out).unwrap();
        assert_secret(&out[..written]);
    }
    assert_secret(&sealer.finish(&mut [0; MAX_TRAILER_LEN]).unwrap()[..17]);
}
