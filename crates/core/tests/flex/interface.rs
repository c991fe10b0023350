//! Wrong arguments, configurations as bytes, and the `aead` traits.

use sealwright_core::Error;
use sealwright_core::aead::{Aead, AeadInOut, KeyInit, Nonce, Payload};
use sealwright_core::flex::{FlexCiv, FlexCivShortTag, FlexOch, Message, Mode};

use crate::*;

#[test]
fn only_och_and_civ_are_read_from_bytes() {
    let mut accepted = 0;
    for first in 0..=255 {
        for hidden in (0..=34).chain([255]) {
            for stretch in [0, 16, 31, 32, 33, 255] {
                if let Ok(config) = Config::from_bytes([first, hidden, stretch]) {
                    assert_eq!(config.to_bytes(), [first, hidden, stretch]);
                    assert_ne!(config.mode(), Mode::Robust);
                    accepted += 1;
                }
            }
        }
    }
    assert_eq!(accepted, 2 * 2 * 33);
}

#[test]
fn unsafe_configurations_and_short_keys_are_refused() {
    for bad in [0, 33, 256 + 16] {
        assert_eq!(Config::robust(bad), Err(Error::Config));
        assert_eq!(Config::OCH.with_hidden_nonce(bad), Err(Error::Config));
    }
    assert_eq!(
        Flex::new(Config::OCH, &KEY[..15], b"").unwrap_err(),
        Error::KeyLength
    );
    assert_eq!(
        Flex::new(Config::CIV, &KEY, b"")
            .unwrap()
            .sealer(b"", b"")
            .unwrap_err(),
        Error::Config
    );
}

#[test]
fn wrong_arguments_change_no_buffer() {
    let flex = Flex::new(hiding(Config::OCH, 12), &KEY, b"").unwrap();
    let mut buffer = [1; 60];
    assert_eq!(
        flex.seal_in_place(&[0; 11], b"", &mut buffer),
        Err(Error::NonceLength)
    );
    assert_eq!(
        flex.seal_in_place(&[0; 12], b"", &mut buffer[..43]),
        Err(Error::BufferLength)
    );
    assert_eq!(
        flex.seal(&[0; 13], b"", b"hello", &mut buffer),
        Err(Error::NonceLength)
    );
    assert_eq!(
        flex.seal(&[0; 12], b"", &[0; 17], &mut buffer),
        Err(Error::BufferLength)
    );
    assert_eq!(
        flex.open_in_place(&[0; 12], b"", &mut buffer),
        Err(Error::NonceLength)
    );
    assert_eq!(
        flex.open(b"", b"", &[0; 93], &mut buffer),
        Err(Error::BufferLength)
    );
    assert_eq!(flex.sealer(b"", b"").unwrap_err(), Error::NonceLength);

    let (mut good, mut short) = ([2; 50], [3; 10]);
    let mut batch = [
        Message::new(b"", b"", &mut buffer),
        Message::new(&[0; 12], b"", &mut good),
        Message::new(&[0; 12], b"", &mut short),
    ];
    flex.seal_batch(&mut batch);
    let expected = seal(&flex, &[0; 12], b"", &[2; 6]);
    assert!(batch.iter().map(Message::result).eq([
        Err(Error::NonceLength),
        Ok(&expected[..]),
        Err(Error::BufferLength)
    ]));
    assert_eq!((buffer, short), ([1; 60], [3; 10]));
}

#[test]
fn a_piece_that_does_not_fit_can_be_given_again() {
    let flex = Flex::new(Config::OCH, &KEY, b"").unwrap();
    let (mut sealer, mut out) = (flex.sealer(b"n", b"").unwrap(), [0; 132]);
    assert_eq!(
        sealer.update(&[1; 100], &mut out[..63]),
        Err(Error::BufferLength)
    );
    assert_eq!(sealer.update(&[1; 100], &mut out), Ok(64));
    assert_eq!(sealer.finish(&mut out[64..]), Ok(68));
    assert_eq!(out[..], seal(&flex, b"n", b"", &[1; 100]));
}

fn check_drop_in<A: AeadInOut + KeyInit>(config: Config, nonce_len: usize) {
    let cipher = A::new_from_slice(&KEY).unwrap();
    let nonce = Nonce::<A>::try_from(&bytes(1, nonce_len)[..]).unwrap();
    let (message, aad) = (bytes(2, 100), &b"ad"[..]);
    let mut sealed = cipher
        .encrypt(&nonce, Payload { msg: &message, aad })
        .unwrap();
    assert_eq!(
        sealed,
        seal(
            &Flex::new(config, &KEY, b"").unwrap(),
            &nonce,
            aad,
            &message
        )
    );
    assert_eq!(
        cipher.decrypt(&nonce, Payload { msg: &sealed, aad }),
        Ok(message)
    );

    assert!(
        cipher
            .decrypt_in_place(&nonce, b"other", &mut sealed)
            .is_err()
    );
    assert_eq!(sealed[..100], [0; 100]);
}

#[test]
fn the_aead_traits_give_the_same_bytes_and_wipe_on_failure() {
    check_drop_in::<FlexCiv>(Config::CIV, 12);
    check_drop_in::<FlexCivShortTag>(short(Config::CIV, 16), 12);
    check_drop_in::<FlexOch>(Config::OCH, 32);
}
