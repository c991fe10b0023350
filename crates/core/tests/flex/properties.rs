//! What the modes promise beyond an ordinary AEAD.

use std::collections::HashSet;

use sealwright_core::flex::Message;

use crate::*;

/// Asserts that two strings differ in half their bits, to within six standard deviations.
fn assert_unrelated(a: &[u8], b: &[u8]) {
    let bits = 8.0 * a.len() as f64;
    let differing: u32 = a.iter().zip(b).map(|(a, b)| (a ^ b).count_ones()).sum();
    assert!(
        (f64::from(differing) - bits / 2.0).abs() < 3.0 * bits.sqrt(),
        "{differing} of {bits}"
    );
}

#[test]
fn a_repeated_nonce_under_civ_shows_only_equality() {
    let flex = Flex::new(Config::CIV, &KEY, b"").unwrap();
    let message = bytes(1, 300);
    let sealed = seal(&flex, b"same", b"", &message);
    assert_eq!(seal(&flex, b"same", b"", &message), sealed);
    for i in 0..message.len() {
        let mut other = message.clone();
        other[i] ^= 1;
        for (a, b) in sealed
            .chunks(64)
            .zip(seal(&flex, b"same", b"", &other).chunks(64))
        {
            assert_unrelated(a, b);
        }
    }

    // OCH makes no such promise: blocks that are equal stay equal.
    let flex = Flex::new(Config::OCH, &KEY, b"").unwrap();
    assert_eq!(
        seal(&flex, b"same", b"", &message)[..64],
        seal(&flex, b"same", b"", &message[..99])[..64]
    );
}

#[test]
fn one_flipped_bit_of_a_robust_ciphertext_changes_half_the_plaintext() {
    for permutation in PERMUTATIONS {
        let flex = Flex::new(robust(0).with_permutation(permutation), &KEY, b"").unwrap();
        for len in [16, 63, 64, 128, 256] {
            let message = bytes(1, len);
            let sealed = seal(&flex, b"", b"", &message);
            for bit in 0..8 * len {
                let mut changed = sealed.clone();
                changed[bit / 8] ^= 1 << (bit % 8);
                for (a, b) in message
                    .chunks(64)
                    .zip(open(&flex, b"", b"", &changed).unwrap().chunks(64))
                {
                    assert_unrelated(a, b);
                }
            }
        }
    }
}

#[test]
fn the_robust_cipher_permutes_all_inputs_of_one_and_two_bytes() {
    let flex = Flex::new(robust(0), &KEY, b"").unwrap();
    for len in [1, 2] {
        let inputs: Vec<u8> = (0..1_u32 << (8 * len))
            .flat_map(|n| n.to_le_bytes().into_iter().take(len))
            .collect();
        let run = |operation: fn(&Flex, &mut [Message]), mut data: Vec<u8>| {
            operation(
                &flex,
                &mut data
                    .chunks_mut(len)
                    .map(|buffer| Message::new(b"", b"", buffer))
                    .collect::<Vec<_>>(),
            );
            data
        };
        let outputs = run(Flex::seal_batch, inputs.clone());
        assert_eq!(
            outputs.chunks(len).collect::<HashSet<_>>().len(),
            1 << (8 * len)
        );
        let fixed_points = inputs
            .chunks(len)
            .zip(outputs.chunks(len))
            .filter(|(a, b)| a == b)
            .count();
        assert!(fixed_points < 10);
        assert!(run(Flex::open_batch, outputs) == inputs);
    }
}

#[test]
fn one_byte_of_stretch_accepts_one_ciphertext_in_256() {
    let flex = Flex::new(robust(1), &KEY, b"").unwrap();
    let accepted = (0..20_000)
        .filter(|&i| open(&flex, b"", b"", &bytes(i, 20)).is_some())
        .count();
    assert!((40..120).contains(&accepted), "{accepted}");
}
