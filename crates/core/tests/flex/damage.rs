//! Whatever is changed is rejected, and no plaintext is left.

use sealwright_core::Error;
use sealwright_core::flex::Message;

use crate::*;

fn assert_rejected(flex: &Flex, nonce: &[u8], ad: &[u8], sealed: &[u8]) {
    let zeros = vec![0; sealed.len()];
    let mut buffer = sealed.to_vec();
    assert_eq!(
        flex.open_in_place(nonce, ad, &mut buffer),
        Err(Error::Rejected),
        "{flex:?}"
    );
    assert_eq!(buffer, zeros);
    assert_eq!(
        flex.open(nonce, ad, sealed, &mut buffer),
        Err(Error::Rejected)
    );
    assert_eq!(buffer, zeros);
}

fn with_each_byte_changed(data: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    (0..data.len()).map(|i| {
        let mut changed = data.to_vec();
        changed[i] ^= 1 << (i % 8);
        changed
    })
}

fn authenticated_configs() -> impl Iterator<Item = Config> {
    let modes = [
        Config::OCH,
        Config::CIV,
        robust(16),
        short(Config::OCH, 16),
        short(Config::CIV, 23),
    ]
    .into_iter();
    let nonces = modes.flat_map(|config| [0, 12, 32].map(|hidden| hiding(config, hidden)));
    nonces.flat_map(|config| PERMUTATIONS.map(|permutation| config.with_permutation(permutation)))
}

#[test]
fn any_changed_byte_and_any_cut() {
    for config in authenticated_configs() {
        let (nonce, ad) = (nonce_for(config, 33), bytes(1, 33));
        let visible = opening(config, &nonce);
        for flex in on_each_backend(config, &KEY, b"") {
            // The last has a short block of over 32 bytes, which the paper's Figure 2 leaves open.
            for len in [0, 5, 64, 64 * 3 + 50] {
                let sealed = seal(&flex, &nonce, &ad, &bytes(2, len));
                with_each_byte_changed(&sealed)
                    .for_each(|sealed| assert_rejected(&flex, visible, &ad, &sealed));
                with_each_byte_changed(visible)
                    .for_each(|nonce| assert_rejected(&flex, &nonce, &ad, &sealed));
                with_each_byte_changed(&ad)
                    .for_each(|ad| assert_rejected(&flex, visible, &ad, &sealed));
                (0..sealed.len())
                    .for_each(|cut| assert_rejected(&flex, visible, &ad, &sealed[..cut]));
                assert_rejected(&flex, visible, &ad, &[&sealed[..], &[0]].concat());
            }
        }
    }
}

/// These lengths reach the wide kernels, with a last row that is short, full or left to narrow code.
#[test]
fn any_changed_word_of_a_long_message() {
    for config in authenticated_configs() {
        let nonce = nonce_for(config, 8);
        for flex in on_each_backend(config, &KEY, b"") {
            for len in [64 * 5, 64 * 8, 64 * 10 + 50, 64 * 19 + 1] {
                let sealed = seal(&flex, &nonce, b"", &bytes(2, len));
                // A step of 15 meets every word, and moves through the places in one.
                for changed in with_each_byte_changed(&sealed).step_by(15) {
                    assert_rejected(&flex, opening(config, &nonce), b"", &changed);
                }
            }
        }
    }
}

#[test]
fn any_changed_byte_of_the_key_or_the_setup_data() {
    for config in authenticated_configs() {
        let (nonce, setup) = (nonce_for(config, 8), bytes(1, 40));
        let sealed = seal(
            &Flex::new(config, &KEY, &setup).unwrap(),
            &nonce,
            b"",
            &bytes(2, 70),
        );
        let check = |key: &[u8], setup: &[u8]| {
            assert_rejected(
                &Flex::new(config, key, setup).unwrap(),
                opening(config, &nonce),
                b"",
                &sealed,
            );
        };
        with_each_byte_changed(&KEY).for_each(|key| check(&key, &setup));
        with_each_byte_changed(&setup).for_each(|setup| check(&KEY, &setup));
    }
}

#[test]
fn under_one_key_each_configuration_rejects_the_others() {
    for writer in authenticated_configs() {
        for len in [0, 20, 100] {
            let sealed = seal(
                &Flex::new(writer, &KEY, b"").unwrap(),
                &nonce_for(writer, 0),
                b"",
                &bytes(1, len),
            );
            for reader in authenticated_configs().filter(|&reader| reader != writer) {
                on_each_backend(reader, &KEY, b"")
                    .iter()
                    .for_each(|flex| assert_rejected(flex, b"", b"", &sealed));
            }
        }
    }
}

#[test]
fn in_a_batch_a_bad_message_fails_alone() {
    for config in authenticated_configs() {
        let nonce = nonce_for(config, 8);
        for flex in on_each_backend(config, &KEY, b"") {
            let mut buffers: Vec<_> = (0..40)
                .map(|i| seal(&flex, &nonce, b"", &bytes(i, 3 * i)))
                .collect();
            buffers[0][0] ^= 1;
            buffers[17].truncate(3);
            *buffers[32].last_mut().unwrap() ^= 1;

            let mut batch: Vec<_> = buffers
                .iter_mut()
                .map(|buffer| Message::new(opening(config, &nonce), b"", buffer))
                .collect();
            flex.open_batch(&mut batch);
            let results: Vec<_> = batch
                .iter()
                .map(|message| message.result().map(<[u8]>::to_vec))
                .collect();
            for (i, result) in results.into_iter().enumerate() {
                if [0, 17, 32].contains(&i) {
                    assert_eq!(result, Err(Error::Rejected));
                    assert!(buffers[i].iter().all(|&byte| byte == 0));
                } else {
                    assert_eq!(result, Ok(bytes(i, 3 * i)));
                }
            }
        }
    }
}
