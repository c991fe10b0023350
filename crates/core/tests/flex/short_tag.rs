//! OCH and CIV with a tag of fewer than 32 bytes.

use sealwright_core::Error;
use sealwright_core::flex::Message;

use crate::*;

/// Every length of tag, in both modes, with a visible nonce and two hidden ones.
fn configs() -> impl Iterator<Item = Config> {
    let modes = [Config::OCH, Config::CIV].into_iter();
    let tags = modes.flat_map(|config| (16..=32).map(move |len| short(config, len)));
    tags.flat_map(|config| [0, 12, 32].map(|hidden| hiding(config, hidden)))
}

#[test]
fn only_och_and_civ_take_one_and_only_of_16_to_32_bytes() {
    for config in [Config::OCH, Config::CIV] {
        for bad in [0, 15, 33, 256 + 16, usize::MAX] {
            assert_eq!(config.with_short_tag(bad), Err(Error::Config));
        }
        assert_eq!(short(config, 32), config);
    }
    for stretch in [0, 16, 32] {
        assert_eq!(robust(stretch).with_short_tag(16), Err(Error::Config));
    }
}

#[test]
fn the_order_of_the_settings_does_not_matter() {
    let sparkle = |config: Config| config.with_permutation(Permutation::Sparkle);
    let config = short(hiding(sparkle(Config::CIV), 12), 20);
    assert_eq!(config, sparkle(hiding(short(Config::CIV, 20), 12)));
    assert_eq!((config.to_bytes(), config.overhead()), ([0x11, 12, 20], 32));
}

#[test]
fn bytes_cannot_choose_one() {
    for config in configs().filter(|config| config.stretch() < 32) {
        assert_eq!(Config::from_bytes(config.to_bytes()), Err(Error::Config));
    }
}

/// The buffers are longer than needed, so that a write of the whole tag would show.
#[test]
fn the_bytes_of_the_reference_are_written_and_no_more() {
    for config in configs() {
        let reference = reference::flex::Flex::new(config.to_bytes(), &KEY, b"");
        let (nonce, flexes) = (nonce_for(config, 12), on_each_backend(config, &KEY, b""));
        let hidden = config.hidden_nonce_len();
        for payload_len in [hidden, 33, 63, 64, 65, 127, 128, 129, 64 * 17 + 1] {
            let message = bytes(1, payload_len - hidden);
            let sealed = reference.seal(&nonce, b"ad", &message);
            let expected = [&sealed[..], &[0xee; 32]].concat();
            for flex in &flexes {
                let case = format!("{flex:?}, {payload_len} bytes");
                let mut out = vec![0xee; expected.len()];
                let len = flex.seal(&nonce, b"ad", &message, &mut out);
                assert!(len == Ok(sealed.len()) && out == expected, "{case}");

                if let Ok(mut sealer) = flex.sealer(&nonce, b"ad") {
                    out.fill(0xee);
                    let len = sealer.update(&message, &mut out).unwrap();
                    let len = len + sealer.finish(&mut out[len..]).unwrap();
                    assert!(len == sealed.len() && out == expected, "{case}");
                }

                let (visible, out) = (opening(config, &nonce), &mut out[..payload_len]);
                let len = flex.open(visible, b"ad", &sealed, out).expect(&case);
                assert!(out[..len] == message, "{case}");
            }
        }
    }
}

#[test]
fn the_sealer_needs_room_for_the_short_tag_only() {
    let flex = Flex::new(short(Config::OCH, 16), &KEY, b"").unwrap();
    let finish = |out: &mut [u8]| flex.sealer(b"n", b"").unwrap().finish(out);
    assert_eq!(finish(&mut [0; 16]), Ok(16));
    assert_eq!(finish(&mut [0; 15]), Err(Error::BufferLength));
}

#[test]
fn every_byte_of_the_tag_counts_alone_and_in_a_batch() {
    for config in configs() {
        let nonce = nonce_for(config, 12);
        let visible = opening(config, &nonce);
        for flex in on_each_backend(config, &KEY, b"") {
            // With no payload, a changed tag cannot change what CIV computes.
            for len in [0, 70] {
                let sealed = seal(&flex, &nonce, b"", &bytes(1, len));
                let mut forged = vec![sealed.clone(); config.stretch()];
                for (i, forged) in forged.iter_mut().enumerate() {
                    forged[sealed.len() - 1 - i] ^= 1 << (i % 8);
                    assert_eq!(open(&flex, visible, b"", forged), None, "{flex:?}, {i}");
                }
                let mut batch: Vec<_> = forged
                    .iter_mut()
                    .map(|buffer| Message::new(visible, b"", buffer))
                    .collect();
                flex.open_batch(&mut batch);
                assert!(batch.iter().all(|message| message.result().is_err()));
                assert!(forged.concat().iter().all(|&byte| byte == 0));
            }
        }
    }
}

#[test]
fn cutting_a_tag_does_not_convert_a_ciphertext() {
    for config in configs().filter(|config| config.stretch() < 32) {
        let whole = Flex::new(short(config, 32), &KEY, b"").unwrap();
        let (flex, nonce) = (Flex::new(config, &KEY, b"").unwrap(), nonce_for(config, 12));
        for len in [0, 70] {
            let mut sealed = seal(&whole, &nonce, b"", &bytes(1, len));
            sealed.truncate(len + config.overhead());
            assert_eq!(open(&flex, opening(config, &nonce), b"", &sealed), None);
        }
    }
}
