//! age's passphrases. They are used as they are, with no normalisation.

use std::io;

use age::Identity as _;

use super::age_header::{AgeHeader, AgeKey};
use crate::{Error, Result, threads};

/// The limit of the age command: 4 GiB.
pub(crate) const MAX_WORK_FACTOR: u8 = 22;

/// The logarithm of scrypt's N, if a passphrase locks the file.
pub(crate) fn work_factor(header: &AgeHeader) -> Result<Option<u8>> {
    if !header.is_scrypt() {
        return Ok(None);
    }
    let canonical = |text: &String| (1..64).find(|factor: &u8| factor.to_string() == *text);
    let factor = header.stanzas[0].args.get(1).and_then(canonical);
    factor.map(Some).ok_or(MALFORMED)
}

const MALFORMED: Error =
    Error::BadHeader("it is an age file's, and its passphrase's stanza is malformed");

/// The bytes that scrypt takes.
pub(crate) fn memory(work_factor: u8) -> u64 {
    (1_u64 << work_factor).saturating_mul(1 << 10)
}

/// Fails where scrypt would abort the process.
pub(crate) fn check_memory(work_factor: u8) -> Result<()> {
    let memory = memory(work_factor);
    if usize::try_from(memory.saturating_add(2 << 20)).is_ok_and(threads::can_allocate) {
        return Ok(());
    }
    let mib = memory.div_ceil(1 << 20);
    let reason = format!("out of memory: stretching the passphrase with scrypt needs {mib} MiB");
    Err(io::Error::new(io::ErrorKind::OutOfMemory, reason).into())
}

/// The file key, or `None` for a wrong passphrase. The caller has agreed to `work_factor`.
pub(crate) fn unwrap(
    header: &AgeHeader,
    work_factor: u8,
    passphrase: &str,
) -> Result<Option<AgeKey>> {
    let mut identity = age::scrypt::Identity::new(passphrase.into());
    // The crate's own limit depends on this machine's load.
    identity.set_max_work_factor(work_factor);
    match identity.unwrap_stanzas(&header.stanzas) {
        Some(Ok(key)) => Ok(Some(key)),
        Some(Err(age::DecryptError::DecryptionFailed)) => Ok(None),
        _ => Err(MALFORMED),
    }
}
