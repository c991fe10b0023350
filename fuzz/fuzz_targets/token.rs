//! A token, or any plaintext sealed as one: the data or the cause of refusal is the reference's.
#![no_main]

use std::sync::LazyLock;
use std::time::Duration;

use reference::formats::{Refusal, token};
use sealwright::record::Tokens;
use sealwright::{Error, Key};

const KEY: [u8; 32] = [1; 32];
const THEIRS: token::Tokens = token::Tokens { purpose: b"fuzz" };
static OURS: LazyLock<Tokens> =
    LazyLock::new(|| Tokens::new(&Key::from_bytes(&KEY).into(), THEIRS.purpose));

// A byte of flags, the reader's time, its greatest age, and the rest.
libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((head, rest)) = data.split_first_chunk::<17>() else {
        return;
    };
    let [now, max_age] = [1, 9].map(|at| u64::from_le_bytes(*head[at..].first_chunk().unwrap()));
    let max_age = (head[0] & 1 != 0).then_some(max_age);
    let token = match head[0] & 2 {
        0 => rest.to_vec(),
        _ => THEIRS.seal(&KEY, &[0; 16], b"", rest).into(),
    };
    let opened = OURS.open_at(b"", &token, max_age.map(Duration::from_secs), now);
    let opened = opened.map_err(|error| match error {
        Error::BadText(_) => Refusal::Text,
        Error::Rejected => Refusal::Record,
        Error::Expired => Refusal::Expired,
        Error::NotYetValid => Refusal::NotYetValid,
        other => panic!("{other}"),
    });
    if OURS.missing_key(&token).is_some() {
        assert_eq!(opened, Err(Refusal::Record));
    }
    assert_eq!(opened, THEIRS.open(&[KEY], b"", &token, now, max_age));
});
