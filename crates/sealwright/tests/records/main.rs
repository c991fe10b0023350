//! Records: each kind, rotation, batches, damage, and frozen samples.

#[cfg(target_os = "linux")]
mod memory;
mod typed;

use sealwright::record::Records;
use sealwright::{Error, ErrorKind, Key, Keyring, SchemeError};

fn keyring(seeds: &[u8]) -> Keyring {
    Keyring::new(seeds.iter().map(|&seed| Key::from_bytes(&[seed; 32]))).unwrap()
}

/// Randomized, deterministic and compact.
fn kinds(keyring: &Keyring, purpose: &str) -> [Records; 3] {
    [
        Records::randomized(keyring, purpose),
        Records::deterministic(keyring, purpose),
        Records::compact(keyring.primary(), purpose, 8).unwrap(),
    ]
}

fn is_rejected<T>(result: Result<T, Error>) -> bool {
    matches!(result, Err(Error::Rejected))
}

#[test]
fn each_kind_adds_its_bytes_and_only_randomized_records_differ() {
    for (records, (added, repeats)) in
        kinds(&keyring(&[1]), "p")
            .iter()
            .zip([(52, false), (36, true), (8, true)])
    {
        for len in [0, 1, 47, 48, 64, 1000] {
            let value = vec![7; len];
            let record = records.seal(b"ad", &value).unwrap();
            assert_eq!((record.len(), records.overhead()), (len + added, added));
            assert_eq!(records.open(b"ad", &record).unwrap(), value);
            assert_eq!(records.seal(b"ad", &value).unwrap() == record, repeats);
        }
    }
}

#[test]
fn a_record_opens_under_no_other_key_purpose_kind_or_data() {
    let readers = [
        kinds(&keyring(&[1]), "p"),
        kinds(&keyring(&[1]), "q"),
        kinds(&keyring(&[2]), "p"),
    ]
    .concat();
    for (writer, records) in readers.iter().enumerate() {
        let record = records.seal(b"ad", b"a value").unwrap();
        assert!(is_rejected(records.open(b"other", &record)));
        for (reader, others) in readers.iter().enumerate() {
            assert_eq!(is_rejected(others.open(b"ad", &record)), reader != writer);
        }
    }
}

#[test]
fn every_cut_and_every_flipped_byte_is_rejected() {
    for records in kinds(&keyring(&[1, 2]), "p") {
        let record = records.seal(b"", b"a value").unwrap();
        for i in 0..record.len() {
            let mut flipped = record.clone();
            flipped[i] ^= 1;
            assert!(is_rejected(records.open(b"", &flipped)));
            assert!(is_rejected(records.open(b"", &record[..i])));
            assert!(is_rejected(records.reseal(b"", &flipped)));
        }
    }
}

#[test]
fn a_buffer_of_the_callers_gets_the_same_bytes_and_must_be_long_enough() {
    let too_short = |result| matches!(result, Err(Error::Scheme(SchemeError::BufferLength)));
    for (kind, records) in kinds(&keyring(&[1, 2]), "p").iter().enumerate() {
        for len in [0, 1, 64, 300] {
            let (value, record_len) = (vec![7; len], len + records.overhead());
            let batch = records.seal_batch([(&b"ad"[..], &value[..])]).unwrap();
            for room in 0..record_len + 3 {
                let mut out = vec![9; room];
                let sealed = records.seal_into(b"ad", &value, &mut out);
                if room < record_len {
                    assert!(too_short(sealed) && out == vec![9; room]);
                } else {
                    let (record, rest) = out.split_at(sealed.unwrap());
                    assert_eq!(rest, vec![9; room - record_len]);
                    assert_eq!(record == batch.as_bytes(), kind > 0);
                    assert_eq!(records.open(b"ad", record).unwrap(), value);
                }

                let opened = records.open_into(b"ad", batch.as_bytes(), &mut out);
                if room < len {
                    assert!(too_short(opened));
                } else {
                    assert_eq!(out[..opened.unwrap()], value);
                }
            }
        }
    }
}

#[test]
fn a_rejected_record_leaves_no_plaintext_in_the_callers_buffer() {
    for records in kinds(&keyring(&[1]), "p") {
        // Under other associated data CIV decrypts to the right value, and only then rejects it.
        let record = records.seal(b"ad", &[7; 300]).unwrap();
        for room in [300, record.len()] {
            let mut out = vec![9; room];
            assert!(is_rejected(records.open_into(b"other", &record, &mut out)));
            assert!(out.iter().all(|byte| matches!(byte, 0 | 9)));
        }
        for len in 0..records.overhead() {
            assert!(is_rejected(records.open_into(
                b"ad",
                &record[..len],
                &mut []
            )));
        }
    }
}

#[test]
fn no_stretch_has_its_own_constructor_and_opens_anything() {
    let key = Key::from_bytes(&[1; 32]);
    for stretch in [0, 33] {
        assert_eq!(
            Records::compact(&key, "p", stretch).unwrap_err().kind(),
            ErrorKind::Usage
        );
    }
    let records = Records::compact_unauthenticated(&key, "p");
    let garbage = records.open(b"", b"never sealed").unwrap();
    assert_eq!(records.seal(b"", &garbage).unwrap(), b"never sealed");
}

#[test]
fn a_search_finds_records_from_before_and_after_a_rotation() {
    let (before, after) = (
        Records::deterministic(&keyring(&[1]), "p"),
        Records::deterministic(&keyring(&[2, 1]), "p"),
    );
    let old = before.seal(b"", b"value").unwrap();
    let new = after.reseal(b"", &old).unwrap();
    assert_eq!(
        after.lookup_values(b"", b"value").unwrap(),
        [new.clone(), old.clone()]
    );
    assert!(after.needs_rotation(&old) && !after.needs_rotation(&new));
    assert!(is_rejected(before.open(b"", &new)));
    assert_eq!(before.key_id(&new), Some(keyring(&[2]).primary().id()));

    let refusal = Records::randomized(&keyring(&[1]), "p").lookup_values(b"", b"value");
    assert_eq!(refusal.unwrap_err().kind(), ErrorKind::Usage);
}

#[test]
fn batches_agree_with_single_calls_across_keys_and_a_bad_row_fails_alone() {
    let mut rng = fastrand::Rng::with_seed(4);
    let mut bytes = |most| {
        (0..rng.usize(..=most))
            .map(|_| rng.u8(..))
            .collect::<Vec<_>>()
    };
    let rows: Vec<_> = (0..600)
        .map(|i| (bytes(40), bytes(if i % 50 == 0 { 3000 } else { 130 })))
        .collect();

    let old_kinds = kinds(&keyring(&[1]), "p");
    for (kind, records) in kinds(&keyring(&[2, 1]), "p").iter().enumerate() {
        let sealed = records
            .seal_batch(rows.iter().map(|(ad, value)| (&ad[..], &value[..])))
            .unwrap();
        let mut sealed: Vec<_> = sealed
            .iter()
            .map(|record| record.unwrap().to_vec())
            .collect();
        for (row, ((ad, value), record)) in rows.iter().zip(&mut sealed).enumerate() {
            assert_eq!(&records.open(ad, record).unwrap(), value);
            if kind < 2 && row % 3 == 0 {
                *record = old_kinds[kind].seal(ad, value).unwrap();
            }
        }
        sealed[0].clear();
        sealed[255][0] ^= 1;
        *sealed[256].last_mut().unwrap() ^= 1;
        sealed[599].truncate(5);

        let opened = records.open_batch(
            rows.iter()
                .zip(&sealed)
                .map(|((ad, _), record)| (&ad[..], &record[..])),
        );
        assert_eq!(
            (opened.len(), opened.rejected()),
            (600, &[0, 255, 256, 599][..])
        );
        let mut column = Vec::new();
        for (row, result) in opened.iter().enumerate() {
            let expected = (!opened.rejected().contains(&row)).then_some(&rows[row].1[..]);
            assert_eq!(result.ok(), expected);
            column.extend_from_slice(expected.unwrap_or_default());
        }
        assert_eq!(opened.as_bytes(), column);
    }
}

#[test]
fn each_key_of_a_large_keyring_opens_its_record() {
    let keys = (0..=255).map(|seed| Key::from_bytes(&[seed; 32]));
    let records = Records::deterministic(&Keyring::new(keys).unwrap(), "p");
    let sealed = records.lookup_values(b"", b"value").unwrap();
    for record in &sealed {
        assert_eq!(records.open(b"", record).unwrap(), b"value");
        assert_eq!(records.missing_key(record), None);
    }
    let rows = sealed.iter().map(|record| (&b""[..], &record[..]));
    let opened = records.try_open_batch(rows).unwrap();
    assert_eq!(opened.as_bytes(), b"value".repeat(256));
}

#[test]
fn a_missing_key_is_named_and_other_faults_name_none() {
    let lost = keyring(&[3]);
    let named = [Some(lost.primary().id()), Some(lost.primary().id()), None];
    let pairs = kinds(&keyring(&[1, 2]), "p")
        .into_iter()
        .zip(kinds(&lost, "p"));
    for ((reader, writer), named) in pairs.zip(named) {
        let record = writer.seal(b"", b"").unwrap();
        assert!(is_rejected(reader.open(b"", &record)));
        assert_eq!(reader.missing_key(&record), named);
        assert_eq!(reader.missing_key(&record[..record.len() - 1]), None);

        let mut damaged = reader.seal(b"", b"value").unwrap();
        *damaged.last_mut().unwrap() ^= 1;
        assert_eq!(reader.missing_key(&damaged), None);
    }
}

#[test]
fn a_randomized_batch_repeats_no_record() {
    let records = Records::randomized(&keyring(&[1]), "p");
    let sealed = records.seal_batch([(&b""[..], &b"same"[..]); 600]).unwrap();
    let distinct: std::collections::HashSet<_> = sealed.iter().map(Result::unwrap).collect();
    assert_eq!(distinct.len(), 600);
    assert!(records.seal_batch([]).unwrap().is_empty());
}

/// Records of format version 1. They must open in every later release.
#[test]
fn frozen_records_open() {
    let samples = include_str!("samples.txt").lines();
    assert_eq!(samples.clone().count(), 3);
    for (records, hex) in kinds(&keyring(&[2, 1]), "users.email").iter().zip(samples) {
        let record: Vec<_> = (0..hex.len())
            .step_by(2)
            .map(|i| u8::from_str_radix(&hex[i..i + 2], 16).unwrap())
            .collect();
        assert_eq!(records.open(b"row 7", &record).unwrap(), b"ada@example.com");
    }
}
