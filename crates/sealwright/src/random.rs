//! The operating system's random source.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{SystemTime, UNIX_EPOCH};

use zeroize::Zeroizing;

use crate::{Error, Key, Result, key};

/// Fills `bytes` with random bytes.
pub(crate) fn fill(bytes: &mut [u8]) -> Result<()> {
    getrandom::fill(bytes).map_err(|error| Error::Io(error.into()))
}

/// Draws a file key or a channel's hello, where a repeat would leak plaintext. The time, the process
/// and a counter go in too, so a random source that repeats after a fork or a snapshot is not enough.
pub(crate) fn fresh() -> Result<Zeroizing<[u8; Key::LEN]>> {
    static COUNTER: AtomicU64 = AtomicU64::new(0);
    let mut seed = Zeroizing::new([0; Key::LEN]);
    fill(&mut *seed)?;
    let time = SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap_or_else(|early| early.duration());
    let circumstances = [
        &time.as_nanos().to_le_bytes()[..],
        &std::process::id().to_le_bytes(),
        &COUNTER.fetch_add(1, Ordering::Relaxed).to_le_bytes(),
    ];
    Ok(key::derive(
        &seed,
        b"sealwright fresh\0",
        &circumstances.concat(),
    ))
}
