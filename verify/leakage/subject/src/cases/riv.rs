//! RIV in three passes and in two, with both block sizes of its hash.

use sealwright_core::riv::{BlockSize, Riv, Riv2, TAG_LEN, hazmat};

use super::marks::{assert_secret, publishing, secret, secret_array};
use super::with_ad_lens;

/// Around the words, the rows, and the blocks of the hash.
const LENS: &[usize] = &[0, 1, 15, 16, 17, 100, 255, 256, 257, 1023, 1024, 1025, 3500];

macro_rules! seal_and_open {
    ($key:expr) => {
        let key = $key;
        for (len, ad_len) in with_ad_lens(LENS) {
            let (nonce, ad) = (secret_array(), secret(ad_len));
            let (mut sealed, mut out) = (vec![0; len + TAG_LEN], vec![0; len]);
            key.seal(&nonce, &ad, &secret(len), &mut sealed).unwrap();
            assert_secret(&sealed);

            publishing(&[1], || key.open(&nonce, &ad, &sealed, &mut out)).unwrap();
            assert_secret(&out);

            sealed[0] ^= 1;
            assert!(publishing(&[0], || key.open_in_place(&nonce, &ad, &mut sealed)).is_err());
        }
    };
}

pub fn run() {
    for block in [BlockSize::B256, BlockSize::B1024] {
        seal_and_open!(Riv::with_block_size(block, &secret_array()));
        seal_and_open!(Riv2::with_block_size(block, &secret_array()));
    }

    let (key, mut data) = (Riv::new(&secret_array()), secret(600));
    let authentic = publishing(&[0], || {
        hazmat::open_unverified(&key, &secret_array(), &[], &mut data, &secret_array())
    });
    assert!(authentic == Ok(false));
    assert_secret(&data);
}
