//! The operating system's random source.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering};

use zeroize::Zeroizing;

use crate::derive::{KEY_LEN, derive};
use crate::platform::{self, Process};
use crate::{Error, Result};

/// Fills `bytes` with random bytes.
pub(crate) fn fill(bytes: &mut [u8]) -> Result<()> {
    getrandom::fill(bytes).map_err(|error| Error::Io(error.into()))
}

/// The nonces that one thread has drawn ahead.
struct Nonces {
    drawn: [[u8; 16]; 64],
    left: usize,
    /// `None` if forks cannot be noticed, and then nothing is kept.
    forks: Option<forkguard::Guard>,
}

/// Draws a token's nonce. A system call costs more than the rest of a token, so one serves 64.
///
/// A fork draws anew. A restored snapshot repeats the rest, which CIV survives: two tokens are then
/// equal if their data and times are. So this is no source for anything else.
pub(crate) fn token_nonce() -> Result<[u8; 16]> {
    thread_local! {
        static NONCES: RefCell<Nonces> = RefCell::new(Nonces {
            drawn: [[0; _]; _],
            left: 0,
            forks: forkguard::Guard::try_new().ok(),
        });
    }
    NONCES.with_borrow_mut(|nonces| {
        let forked = nonces.forks.as_mut().is_none_or(|it| it.detected_fork());
        if forked || nonces.left == 0 {
            nonces.left = 0;
            fill(nonces.drawn.as_flattened_mut())?;
            nonces.left = nonces.drawn.len();
        }
        nonces.left -= 1;
        Ok(nonces.drawn[nonces.left])
    })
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
