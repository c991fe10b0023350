//! `tokens.json`.

use std::time::Duration;

use reference::formats::token::{self as model, RECORD};
use sealwright::record::{Tokens, from_text, to_text};
use sealwright_core::Backend;

use crate::formats::key;
use crate::test::{Outcome, Test, same};
use crate::verdict;

/// The time for a test that names none. It is fixed, so that no verdict depends on the clock.
const SOME_TIME: u64 = 1_800_000_000;

/// The reader's time, and its greatest age.
fn clock(test: &Test) -> Outcome<(u64, Option<u64>)> {
    let optional = |name| test.has(name).then(|| test.long(name)).transpose();
    Ok((optional("now")?.unwrap_or(SOME_TIME), optional("max_age")?))
}

fn theirs<'a>(test: &'a Test) -> Outcome<model::Tokens<'a>> {
    let purpose = test.text("purpose")?.as_bytes();
    Ok(model::Tokens { purpose })
}

fn plaintext(test: &Test) -> Outcome<Vec<u8>> {
    let (issued, expires) = (test.long("issued")?, test.long("expires")?);
    Ok(model::plaintext(issued, expires, &test.bytes("msg")?))
}

pub fn library(test: &Test, backend: Backend) -> Outcome {
    sealwright::_use_backend(backend);
    if test.text("kind")? == "record text" {
        if test.is_valid()? {
            same(
                "the text",
                to_text(&test.bytes("record")?)?,
                test.text("text")?,
            )?;
        }
        return verdict::library(test, from_text(test.text("text")?), || test.bytes("record"));
    }
    let tokens = Tokens::new(&key(test)?.into(), test.text("purpose")?);
    let (ad, (now, max_age)) = (test.bytes("ad")?, clock(test)?);
    let max_age = max_age.map(Duration::from_secs);
    let opened = tokens.open_at(&ad, test.text("token")?, max_age, now);
    verdict::library(test, opened, || test.bytes("msg"))?;
    if !test.is_valid()? || test.long("expires")? <= test.long("issued")? {
        return Ok(());
    }
    // The library draws its own nonce, so the reference looks inside what it issues.
    let (issued, expires) = (test.long("issued")?, test.long("expires")?);
    let ttl = Duration::from_secs(expires - issued);
    let token = tokens.issue_at(&ad, &test.bytes("msg")?, ttl, issued)?;
    let inside = theirs(test)?.authenticate(&[test.array("key")?], &ad, token.as_bytes());
    same("the plaintext of a new token", inside, Ok(plaintext(test)?))
}

pub fn reference(test: &Test) -> Outcome {
    if test.text("kind")? == "record text" {
        let record = model::from_text(RECORD, test.text("text")?.as_bytes());
        return verdict::reference(test, record, || test.bytes("record"));
    }
    let (tokens, key, ad) = (theirs(test)?, test.array("key")?, test.bytes("ad")?);
    let (token, (now, max_age)) = (test.text("token")?, clock(test)?);
    if test.has("nonce") {
        let sealed = tokens.seal(&key, &test.array("nonce")?, &ad, &plaintext(test)?);
        same("the token", sealed, token)?;
    }
    let opened = tokens.open(&[key], &ad, token.as_bytes(), now, max_age);
    verdict::reference(test, opened, || test.bytes("msg"))
}
