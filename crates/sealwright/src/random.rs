//! The operating system's random source.

use std::sync::atomic::{AtomicU64, Ordering};

use zeroize::Zeroizing;

use crate::derive::{KEY_LEN, derive};
use crate::platform::{self, Process};
use crate::{Error, Result};

/// Fills `bytes` with random bytes.
pub(crate) fn fill(bytes: &mut [u8]) -> Result<()> {
    getrandom::fill(bytes).map_err(|error| Error::Io(error.into()))
}

/// Fails if the source does. The age crate draws for itself, and would panic.
#[cfg(feature = "age")]
pub(crate) fn check() -> Result<()> {
    fill(&mut [0])
}

/// Draws a file key or a handshake's randomness, where a repeat would leak plaintext. The time, the process
/// and a counter go in too, so these differ even if the source repeats after a fork or a snapshot.
///
/// That does not protect age slots. age draws its own keys from the source alone, and if those
/// repeat, the recipient of one file can open the slot of another.
pub(crate) fn fresh() -> Result<Zeroizing<[u8; KEY_LEN]>> {
    static COUNTER: AtomicU64 = AtomicU64::new(0);
    let mut seed = Zeroizing::new([0; KEY_LEN]);
    fill(&mut *seed)?;
    let circumstances = [
        &platform::since_epoch().as_nanos().to_le_bytes()[..],
        &Process::current().id().to_le_bytes(),
        &COUNTER.fetch_add(1, Ordering::Relaxed).to_le_bytes(),
    ];
    Ok(derive(
        &seed,
        b"sealwright fresh\0",
        &circumstances.concat(),
    ))
}
