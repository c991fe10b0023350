//! Records of each kind.

use fastrand::Rng;
use reference::formats::record::{self as model, Kind};
use sealwright::record::Records;
use sealwright::{Key, Keyring};

use crate::common::*;

#[test]
fn records_go_both_ways_and_damaged_ones_get_the_same_verdict() {
    let (rng, purpose) = (&mut Rng::with_seed(12), &b"users.email"[..]);
    let both = [KEY, [3; 32]];
    let keyring = Keyring::new(both.iter().map(Key::from_bytes)).unwrap();
    let compact = |stretch| Records::compact(&key(), purpose, stretch).unwrap();
    for (kind, ours, keys) in [
        (
            Kind::Randomized,
            Records::randomized(&keyring, purpose),
            &both[..],
        ),
        (
            Kind::Deterministic,
            Records::deterministic(&keyring, purpose),
            &both,
        ),
        (
            Kind::Compact(0),
            Records::compact_unauthenticated(&key(), purpose),
            &[KEY],
        ),
        (Kind::Compact(8), compact(8), &[KEY]),
        (Kind::Compact(32), compact(32), &[KEY]),
    ] {
        let theirs = model::Records { kind, purpose };
        for len in [0, 1, 31, 32, 33, 47, 48, 49, 55, 56, 63, 64, 65, 1500] {
            let (value, ad) = (bytes(rng, len), bytes(rng, len % 40));
            let written = ours.seal(&ad, &value).unwrap();
            assert_eq!(theirs.open(&[KEY], &ad, &written).as_ref(), Ok(&value));

            let record = theirs.seal(&pick(rng, keys), &array(rng), &ad, &value);
            assert_eq!(ours.open(&ad, &record).unwrap(), value);
            for _ in 0..record.len().min(8) {
                let damaged = mutate(rng, &record, usize::MAX);
                let expected = theirs.open(keys, &ad, &damaged);
                agree(ours.open(&ad, &damaged), expected, (kind, len));
            }
        }
    }
}
