//! Every back end against the reference, on good input and bad.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use reference::mee_cbc::{MeeCbc, tls_record};
use sealwright_core::mee_cbc::{Paper, Tls12};
use sealwright_core::{Backend, Error};

use crate::{KEYS, message};

const IV: [u8; 16] = [0x49; 16];

/// Opens `input` on every back end, and requires the reference's result and, on failure, zeros.
fn opens<T: PartialEq + std::fmt::Debug>(
    input: &[u8],
    expected: Option<T>,
    open: impl Fn(Backend, &mut [u8]) -> Result<T, Error>,
) -> bool {
    for backend in Backend::available() {
        let mut buffer = input.to_vec();
        let opened = open(backend, &mut buffer);
        assert_eq!(opened.as_ref(), expected.as_ref().ok_or(&Error::Rejected));
        assert!(opened.is_ok() || buffer.iter().all(|&byte| byte == 0));
    }
    expected.is_some()
}

fn paper_opens(keys: &MeeCbc, ciphertext: &[u8]) -> bool {
    opens(
        ciphertext,
        keys.paper_open(ciphertext),
        |backend, buffer| {
            let paper = Paper::with_backend(backend, &keys.enc_key, &keys.mac_key);
            Ok(paper.open_in_place(buffer)?.to_vec())
        },
    )
}

fn tls_opens(keys: &MeeCbc, sequence: u64, record: &[u8]) -> bool {
    opens(
        record,
        keys.tls_open(sequence, record),
        |backend, buffer| {
            let tls = Tls12::with_backend(backend, &keys.enc_key, &keys.mac_key);
            let (kind, message) = tls.open_in_place(sequence, buffer)?;
            Ok((kind, message.to_vec()))
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: RngSeed::Fixed(13),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn both_profiles_equal_the_reference(
        (enc_key, mac_key, iv, sequence, kind) in any::<([u8; 16], [u8; 32], [u8; 16], u64, u8)>(),
        message in vec(any::<u8>(), 0..1700),
        extra_blocks in 0..16_u8,
    ) {
        let keys = MeeCbc { enc_key, mac_key };
        let padding = 15 - (message.len() % 16) as u8 + 16 * extra_blocks;
        let ciphertext = keys.paper_seal(&iv, &message);
        let record = keys.tls_seal(sequence, kind, &iv, &message, padding);
        for backend in Backend::available() {
            let mut out = [0xee; 2048];
            let len = Paper::with_backend(backend, &enc_key, &mac_key).seal(&iv, &message, &mut out)?;
            prop_assert_eq!(&out[..len], &ciphertext);
            let len = Tls12::with_backend(backend, &enc_key, &mac_key)
                .seal_padded(sequence, kind, &iv, &message, padding, &mut out)?;
            prop_assert_eq!(&out[..len], &record);
        }
        prop_assert!(paper_opens(&keys, &ciphertext));
        prop_assert!(tls_opens(&keys, sequence, &record));
        prop_assert!(!tls_opens(&keys, sequence ^ 1, &record));
    }
}

#[test]
fn every_number_of_blocks_up_to_two_wide_rows_opens() {
    for blocks in 0..68 {
        let ciphertext = KEYS.paper_seal(&IV, &message(16 * blocks + blocks % 16));
        assert!(paper_opens(&KEYS, &ciphertext));
    }
}

#[test]
fn any_changed_byte_or_other_length_is_rejected() {
    let sweep = |sealed: Vec<u8>, opens: &dyn Fn(&[u8]) -> bool| {
        assert!(opens(&sealed));
        for place in 0..sealed.len() {
            let mut changed = sealed.clone();
            changed[place] ^= 1 << (place % 8);
            assert!(!opens(&changed), "byte {place}");
            assert!(!opens(&sealed[..place]), "{place} bytes");
        }
        assert!(!opens(&[&sealed[..], &[0; 16]].concat()));
    };
    let ciphertext = KEYS.paper_seal(&IV, &message(56));
    sweep(ciphertext, &|input| paper_opens(&KEYS, input));
    let record = KEYS.tls_seal(0, 23, &IV, &message(43), 36);
    sweep(record, &|input| tls_opens(&KEYS, 0, input));
}

#[test]
fn a_right_tag_does_not_excuse_a_wrong_last_byte() {
    // Bad padding is treated as one byte long, which is where these tags end.
    let mut paper = KEYS.paper_body(&message(31));
    let mut tls = KEYS.tls_body(0, 23, &message(31), 0);
    for last in 0..=255 {
        (paper[63], tls[63]) = (last, last);
        assert_eq!(paper_opens(&KEYS, &KEYS.encrypt(&IV, &paper)), last == 1);
        let record = tls_record(23, &KEYS.encrypt(&IV, &tls));
        assert_eq!(tls_opens(&KEYS, 0, &record), last == 0);
    }
}

#[test]
fn an_authentic_record_past_the_limit_is_rejected() {
    for (len, padding, valid) in [(16384, 255, true), (16385, 14, false), (18399, 0, false)] {
        let record = KEYS.tls_seal(0, 23, &IV, &message(len), padding);
        assert_eq!(tls_opens(&KEYS, 0, &record), valid, "{len} bytes");
    }
}

#[test]
fn sealing_refuses_bad_arguments_and_writes_nothing() {
    let paper = Paper::new(&KEYS.enc_key, &KEYS.mac_key);
    let tls = Tls12::new(&KEYS.enc_key, &KEYS.mac_key);
    let mut out = [0xee; 68];
    let errors = [
        paper.seal(&IV, &[0; 16], &mut out),
        tls.seal(0, 23, &IV, b"", &mut out),
        tls.seal(0, 23, &IV, &[0; 16385], &mut out),
        tls.seal_padded(0, 23, &IV, b"", 0, &mut out),
    ];
    use Error::{BufferLength, Config, TooLong};
    assert_eq!(
        errors,
        [BufferLength, BufferLength, TooLong, Config].map(Err)
    );
    assert_eq!(out, [0xee; 68]);
}

#[test]
fn debug_shows_no_key() {
    let shown = |byte| format!("{:?}", Tls12::new(&[byte; 16], &[byte; 32]));
    assert_eq!(shown(1), shown(2));
}
