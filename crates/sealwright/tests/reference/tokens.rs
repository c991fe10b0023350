//! Tokens, and the text form of records.

use std::time::Duration;

use fastrand::Rng;
use reference::formats::token::{self as model, MAX_TEXT, RECORD, plaintext};
use sealwright::record::{Tokens, from_text, to_text};
use sealwright::{Error, Key, Keyring};

use crate::common::*;

const KEYS: [[u8; 32]; 2] = [KEY, [3; 32]];
const THEIRS: model::Tokens = model::Tokens { purpose: b"reset" };

fn ours() -> Tokens {
    let keyring = Keyring::new(KEYS.iter().map(Key::from_bytes)).unwrap();
    Tokens::new(&keyring, THEIRS.purpose)
}

#[test]
fn tokens_go_both_ways_and_damaged_ones_get_the_same_verdict() {
    let (rng, ours) = (&mut Rng::with_seed(31), ours());
    for len in (0..70).chain([1500]) {
        let (data, ad) = (bytes(rng, len), bytes(rng, len % 40));
        let (now, ttl) = (rng.u64(..1 << 40), rng.u64(1..1 << 40));
        let inside = plaintext(now, now + ttl, &data);
        let issued = ours
            .issue_at(&ad, &data, Duration::from_secs(ttl), now)
            .unwrap();
        assert_eq!(
            THEIRS.authenticate(&[KEY], &ad, issued.as_bytes()).unwrap(),
            inside
        );

        let token = THEIRS.seal(&pick(rng, &KEYS), &array(rng), &ad, &inside);
        assert_eq!(ours.open_at(&ad, &token, None, now).unwrap(), data);
        for _ in 0..12 {
            let damaged = mutate(rng, token.as_bytes(), usize::MAX);
            let expected = THEIRS.open(&KEYS, &ad, &damaged, now, None);
            agree(ours.open_at(&ad, &damaged, None, now), expected, len);
        }
    }
}

#[test]
fn times_near_every_boundary_get_the_same_verdict() {
    let (rng, ours) = (&mut Rng::with_seed(32), ours());
    let mut accepted = 0;
    for _ in 0..2000 {
        let base = pick(rng, &[0, 1_700_000_000, 1 << 32, 1 << 63, u64::MAX]);
        let mut time = || base.wrapping_add_signed(pick(rng, &[-61, -60, -2, -1, 0, 1, 2, 60, 61]));
        let (issued, expires, now) = (time(), time(), time());
        let max_age = rng.bool().then(|| pick(rng, &[0, 1, 2, 60, u64::MAX]));
        let token = THEIRS.seal(&KEY, &[0; 16], b"", &plaintext(issued, expires, b"data"));
        let opened = ours.open_at(b"", &token, max_age.map(Duration::from_secs), now);
        let expected = THEIRS.open(&KEYS, b"", token.as_bytes(), now, max_age);
        accepted += usize::from(agree(opened, expected, (issued, expires, now, max_age)));
    }
    assert!((200..1800).contains(&accepted), "{accepted}");
}

#[test]
fn the_texts_of_records_agree() {
    let rng = &mut Rng::with_seed(33);
    for len in 0..100 {
        let record = bytes(rng, len);
        let text = to_text(&record).unwrap();
        assert_eq!(text, model::to_text(RECORD, &record));
        for _ in 0..40 {
            let changed = mutate(rng, text.as_bytes(), usize::MAX);
            agree(from_text(&changed), model::from_text(RECORD, &changed), len);
        }
    }
}

#[test]
fn a_text_of_1_mib_is_the_longest_that_is_written_or_read() {
    const LONGEST: usize = (MAX_TEXT - RECORD.len()) * 3 / 4;
    let ours = ours();
    for (len, fits) in [(LONGEST, true), (LONGEST + 1, false)] {
        let record = vec![7; len];
        let text = model::to_text(RECORD, &record);
        assert_eq!(text.len() == MAX_TEXT, fits);
        assert_eq!(
            agree(
                from_text(&text),
                model::from_text(RECORD, text.as_bytes()),
                len
            ),
            fits
        );
        assert_eq!(to_text(&record).ok(), fits.then_some(text));

        let data = &record[68..];
        let token = THEIRS.seal(&KEY, &[0; 16], b"", &plaintext(0, 1, data));
        let expected = THEIRS.open(&KEYS, b"", token.as_bytes(), 0, None);
        assert_eq!(
            agree(ours.open_at(b"", &token, None, 0), expected, len),
            fits
        );
        let issued = ours.issue_at(b"", data, Duration::from_secs(1), 0);
        assert_eq!(matches!(issued, Err(Error::Usage(_))), !fits);
    }
}
