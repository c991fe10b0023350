//! Holds a reader's result to a test's value or to its failure class.

use reference::formats::Verdict;
use sealwright::Error;

use crate::test::{Outcome, Test, same};

/// `expected` is called only if the test is valid.
pub fn judge<T: PartialEq>(
    test: &Test,
    result: Result<T, (Vec<&str>, String)>,
    expected: impl FnOnce() -> Outcome<T>,
) -> Outcome {
    match (result, test.is_valid()?) {
        (Ok(value), true) => same("the result", value, expected()?),
        (Ok(_), false) => Err("it was accepted".into()),
        (Err((classes, _)), false) if classes.contains(&test.text("failure")?) => Ok(()),
        (Err((_, why)), false) => Err(format!("it was refused for another cause: {why}").into()),
        (Err((_, why)), true) => Err(format!("it was refused: {why}").into()),
    }
}

pub fn library<T: PartialEq>(
    test: &Test,
    result: sealwright::Result<T>,
    expected: impl FnOnce() -> Outcome<T>,
) -> Outcome {
    let explain = |error| (classes(test, &error).to_vec(), error.to_string());
    judge(test, result.map_err(explain), expected)
}

pub fn reference<T: PartialEq>(
    test: &Test,
    result: Verdict<T>,
    expected: impl FnOnce() -> Outcome<T>,
) -> Outcome {
    let result = result.map_err(|refusal| (vec![refusal.name()], refusal.name().into()));
    judge(test, result, expected)
}

/// The failure classes that the library reports with this error.
fn classes(test: &Test, error: &Error) -> &'static [&'static str] {
    match error {
        // A keyring that is malformed has this one error, whatever the fault.
        Error::BadKey { reason, .. } if reason.starts_with("the armor") => &["armor"],
        Error::BadKey { .. } => &["key", "not-locked", "lock"],
        Error::LockedKeyring(_) => &["locked"],
        Error::NotSealwright(_) => &["not-a-file"],
        Error::BadArmor(_) => &["armor"],
        // A slot that opens to no key for this file is reported as damage to the header.
        Error::BadHeader(_) => &["header", "no-slot"],
        Error::NoKeyFits(_) | Error::WrongPassphrase => &["no-slot"],
        Error::WrongContext => &["no-slot", "header-tag"],
        Error::BadSignature(_) => &["signer"],
        Error::Unsigned => &["unsigned"],
        Error::UntrustedSigner { .. } => &["untrusted"],
        // A header that is cut is reported where the input ends. Damage elsewhere is never the header's.
        Error::Damaged { offset, .. }
            if test.contents().is_ok_and(|it| it.len() as u64 == *offset) =>
        {
            &["payload", "header"]
        }
        Error::Damaged { .. } => &["payload"],
        Error::Rejected => &["record"],
        Error::BadText(_) => &["text"],
        Error::Expired => &["expired"],
        Error::NotYetValid => &["not-yet-valid"],
        Error::BadValue(_) => &["value"],
        Error::Usage(_) => &["unusable"],
        Error::Io(_) => &["wrapper"],
        _ => &[],
    }
}
