//! The number of SHA-256 compressions must depend on nothing but the length of the record.
//!
//! The library's source files are built here a second time, over a `compress256` that counts.

#[path = "../../src/mee_cbc/body.rs"]
#[allow(dead_code, reason = "only opening is counted")]
mod body;
#[path = "../../src/mee_cbc/hmac.rs"]
mod hmac;
#[path = "../../src/mee_cbc/masked.rs"]
mod masked;

use std::cell::Cell;

use self::body::Profile;
use self::hmac::Hmac;
use crate::{KEYS, message, s2n};

const SEQUENCE: u64 = 7;

thread_local!(static COUNT: Cell<usize> = const { Cell::new(0) });

fn compress256(state: &mut [u32; 8], blocks: &[[u8; 64]]) {
    COUNT.set(COUNT.get() + blocks.len());
    sha2::block_api::compress256(state, blocks);
}

/// A body, and the length of its message if it is valid.
type Case = (Vec<u8>, Option<usize>);

/// Bodies of `len` bytes that end in `last`: one of junk and, if there is a valid one, that one and
/// copies with a wrong tag and with wrong padding.
fn cases(len: usize, last: u8, valid: Option<(Vec<u8>, usize)>) -> Vec<Case> {
    let mut cases = vec![([message(len - 1), vec![last]].concat(), None)];
    if let Some((body, message_len)) = valid {
        for place in [message_len, message_len + 32] {
            if place < len - 1 {
                let mut damaged = body.clone();
                damaged[place] ^= 1;
                cases.push((damaged, None));
            }
        }
        cases.push((body, Some(message_len)));
    }
    cases
}

fn tls_cases(len: usize, p: u8) -> Vec<Case> {
    let message_len = len.checked_sub(33 + usize::from(p));
    let valid = message_len.map(|n| (KEYS.tls_body(SEQUENCE, 23, &message(n), p), n));
    cases(len, p, valid)
}

fn paper_cases(len: usize, n: u8) -> Vec<Case> {
    let message_len = (1..=16).contains(&n).then(|| len - 32 - usize::from(n));
    cases(
        len,
        n,
        message_len.map(|n| (KEYS.paper_body(&message(n)), n)),
    )
}

/// The test itself. Gives the one count for bodies of `len` bytes, or else the last bytes for
/// which the count was above the least.
fn count(
    len: usize,
    cases: fn(usize, u8) -> Vec<Case>,
    verify: impl Fn(&[u8]) -> Option<usize>,
) -> Result<usize, Vec<u8>> {
    let mut counts = Vec::new();
    for last in 0..=255 {
        for (body, expected) in cases(len, last) {
            COUNT.set(0);
            assert_eq!(verify(&body), expected, "{len} bytes that end in {last}");
            counts.push((last, COUNT.get()));
        }
    }
    let least = counts.iter().map(|&(_, count)| count).min().unwrap();
    counts.retain(|&(_, count)| count > least);
    let mut slow: Vec<_> = counts.into_iter().map(|(last, _)| last).collect();
    slow.dedup();
    if slow.is_empty() {
        Ok(least)
    } else {
        Err(slow)
    }
}

/// What the longest message needs for the inner hash, and one for the outer.
fn expected(header_len: usize, len: usize) -> Result<usize, Vec<u8>> {
    Ok((header_len + len - 33 + 9).div_ceil(64) + 1)
}

#[test]
fn tls12_has_one_count_for_each_length() {
    let hmac = Hmac::new(&KEYS.mac_key);
    let profile = Profile::Tls12 {
        sequence: SEQUENCE,
        content_type: 23,
    };
    for len in (48..=400).step_by(16).chain([1536]) {
        let counted = count(len, tls_cases, |body| profile.verify(&hmac, body));
        assert_eq!(counted, expected(13, len), "{len} bytes");
    }
}

#[test]
fn paper_has_one_count_for_each_length() {
    let hmac = Hmac::new(&KEYS.mac_key);
    for len in (48..=176).step_by(16) {
        let counted = count(len, paper_cases, |body| Profile::Paper.verify(&hmac, body));
        assert_eq!(counted, expected(0, len), "{len} bytes");
    }
}

#[test]
fn the_s2n_bug_fails_the_same_test() {
    let key = s2n::key_states(&KEYS.mac_key);
    let buggy = |body: &[u8]| s2n::verify::<8>(compress256, key, SEQUENCE, body);
    assert_eq!(count(288, tls_cases, buggy), Err(vec![20, 84, 148, 212]));

    // The missing byte is all that is wrong with it.
    let mended = |body: &[u8]| s2n::verify::<9>(compress256, key, SEQUENCE, body);
    assert_eq!(count(288, tls_cases, mended), expected(13, 288));
}
