//! Every way to seal or open gives the reference's bytes.

use proptest::collection::vec;
use proptest::sample::select;
use sealwright_core::flex::{Message, Sealer};

use crate::*;

fn configs(modes: impl Strategy<Value = Config>) -> impl Strategy<Value = Config> {
    let hidden = prop_oneof![Just(0), Just(32), 1..32_usize];
    (modes, select(&PERMUTATIONS), hidden).prop_map(|(config, permutation, hidden)| {
        hiding(config.with_permutation(permutation), hidden)
    })
}

fn short_tags(config: Config) -> impl Strategy<Value = Config> {
    (16..32_usize).prop_map(move |len| short(config, len))
}

fn any_config() -> impl Strategy<Value = Config> {
    configs(prop_oneof![
        Just(Config::OCH),
        Just(Config::CIV),
        short_tags(Config::OCH),
        short_tags(Config::CIV),
        (0..=32_usize).prop_map(robust)
    ])
}

/// Lengths at and beside a multiple of `unit`, up to `count` of them, or any short one.
fn near(unit: usize, count: usize) -> impl Strategy<Value = usize> {
    prop_oneof![
        (0..=count, 0..3_usize).prop_map(move |(n, off)| (n * unit + off).saturating_sub(1)),
        0..130_usize
    ]
}

fn check(config: Config, key: &[u8], setup: &[u8], nonce: &[u8], ad: &[u8], message: &[u8]) {
    let expected =
        reference::flex::Flex::new(config.to_bytes(), key, setup).seal(nonce, ad, message);
    for flex in on_each_backend(config, key, setup) {
        let case = format!("{flex:?}, {} bytes", message.len());
        assert!(seal(&flex, nonce, ad, message) == expected, "{case}");
        assert!(
            open(&flex, opening(config, nonce), ad, &expected).unwrap() == message,
            "{case}"
        );
        // In place, and off the alignment of the allocation.
        let mut buffer = [&[0], &expected[..]].concat();
        assert!(
            flex.open_in_place(opening(config, nonce), ad, &mut buffer[1..])
                .unwrap()
                == message,
            "{case}"
        );
    }
}

#[test]
fn any_configuration_and_lengths() {
    let lengths = (
        16..100_usize,
        near(512, 3),
        near(32, 3),
        near(512, 3),
        near(64, 40),
    );
    for_all(
        500,
        (any_config(), lengths),
        |(config, (key, setup, nonce, ad, message))| {
            check(
                config,
                &bytes(1, key),
                &bytes(2, setup),
                &nonce_for(config, nonce),
                &bytes(3, ad),
                &bytes(4, message),
            );
        },
    );
}

#[test]
fn every_number_of_blocks_through_three_rows() {
    for config in [Config::OCH, hiding(Config::OCH, 32), Config::CIV] {
        for permutation in PERMUTATIONS {
            for blocks in 0..=50 {
                check(
                    config.with_permutation(permutation),
                    &KEY,
                    b"",
                    b"n",
                    b"",
                    &bytes(5, 64 * blocks + blocks % 3),
                );
            }
        }
    }
}

#[test]
fn a_file_chunk_and_its_neighbours() {
    for config in [Config::OCH, Config::CIV, robust(16)] {
        for len in [65_535, 65_536, 65_537] {
            check(config, &KEY, b"", b"n", b"", &bytes(6, len));
        }
    }
}

#[test]
fn robust_at_every_short_length_and_stretch() {
    for stretch in 0..=32 {
        let lengths = if stretch == 0 {
            0..=130
        } else {
            63 - stretch..=64 - stretch
        };
        for len in lengths.chain([0]) {
            check(robust(stretch), &KEY, b"", b"", b"", &bytes(7, len));
        }
    }
}

/// Setup data follows three bytes of configuration, and leaves are hashed 32 at a time.
#[test]
fn long_data_around_the_limits_of_the_tree() {
    for edge in [32, 1024, 1536, 32 * 512, 33 * 512, 64 * 512] {
        for len in edge - 4..=edge + 1 {
            check(
                Config::CIV,
                &KEY,
                &bytes(8, len),
                b"",
                &bytes(9, len),
                b"message",
            );
        }
    }
}

#[test]
fn batches_of_mixed_lengths() {
    let message = prop_oneof![9 => near(64, 3), 1 => near(64, 20)];
    let ad = prop_oneof![20 => 0..70_usize, 1 => near(512, 3)];
    let mixed = vec((0..70_usize, ad, message), 0..70);
    let short = vec((0..=32_usize, select(&[0, 16]), 0..100_usize), 0..70);
    let equal = (select(&[0, 63, 64, 128]), 0..70_usize)
        .prop_map(|(len, count)| vec![(32, 16, len); count]);
    for_all(
        150,
        (any_config(), prop_oneof![mixed, short, equal]),
        |(config, lengths)| {
            let inputs: Vec<_> = lengths
                .iter()
                .enumerate()
                .map(|(i, &(nonce, ad, len))| {
                    (nonce_for(config, nonce), bytes(i, ad), bytes(i + 100, len))
                })
                .collect();
            let reference = reference::flex::Flex::new(config.to_bytes(), &KEY, b"");
            let expected: Vec<_> = inputs
                .iter()
                .map(|(nonce, ad, message)| reference.seal(nonce, ad, message))
                .collect();

            for flex in on_each_backend(config, &KEY, b"") {
                let spare = |len| vec![0xee; len];
                let mut buffers: Vec<_> = inputs
                    .iter()
                    .map(|(_, _, message)| {
                        [
                            spare(config.hidden_nonce_len()),
                            message.clone(),
                            spare(config.stretch()),
                        ]
                        .concat()
                    })
                    .collect();
                let mut batch: Vec<_> = inputs
                    .iter()
                    .zip(&mut buffers)
                    .map(|((nonce, ad, _), buffer)| Message::new(nonce, ad, buffer))
                    .collect();
                flex.seal_batch(&mut batch);
                assert!(
                    batch
                        .iter()
                        .map(|message| message.result().unwrap())
                        .eq(&expected),
                    "{flex:?}"
                );

                let mut batch: Vec<_> = inputs
                    .iter()
                    .zip(&mut buffers)
                    .map(|((nonce, ad, _), buffer)| {
                        Message::new(opening(config, nonce), ad, buffer)
                    })
                    .collect();
                flex.open_batch(&mut batch);
                assert!(
                    batch
                        .iter()
                        .map(|message| message.result().unwrap())
                        .eq(inputs.iter().map(|input| &input.2)),
                    "{flex:?}"
                );
            }
        },
    );
}

#[test]
fn incremental_sealing_however_it_is_cut() {
    let pieces = vec(prop_oneof![4 => 0..40_usize, 1 => near(64, 20)], 0..8);
    for_all(
        600,
        (
            configs(prop_oneof![Just(Config::OCH), short_tags(Config::OCH)]),
            pieces,
        ),
        |(config, pieces)| {
            let (nonce, message) = (nonce_for(config, 24), bytes(10, pieces.iter().sum()));
            for flex in on_each_backend(config, &KEY, b"") {
                let mut sealer = flex.sealer(&nonce, b"ad").unwrap();
                let (mut rest, mut sealed) = (&message[..], Vec::<u8>::new());
                for &len in &pieces {
                    let mut out = vec![0; len + 63];
                    let written = sealer
                        .update(rest.split_off(..len).unwrap(), &mut out)
                        .unwrap();
                    sealed.extend(&out[..written]);
                }
                let mut out = [0; Sealer::MAX_FINISH_LEN];
                let written = sealer.finish(&mut out).unwrap();
                sealed.extend(&out[..written]);
                assert!(sealed == seal(&flex, &nonce, b"ad", &message), "{flex:?}");
            }
        },
    );
}
