//! Carries one connection through one channel, in both directions at once.
//!
//! Each direction writes all of one read before the next, so a slow reader stops its own sender.

pub mod alarm;
mod pace;
mod receive;
mod send;
#[cfg(test)]
mod tests;

use std::pin::pin;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use sealwright::channel::{Opener, Sealer};
use tokio::time::timeout;

pub use self::pace::Rate;
use self::send::Sender;
use super::fault::Fault;
use super::socket::{Reader, Writer};

/// How long a stream that refuses a write is still read. Its last words may be why it closed.
const LAST_WORDS: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
pub struct Timing {
    pub pace: Option<Rate>,
    /// The longest silence of the peer; zero for any.
    pub peer_timeout: Duration,
}

impl Timing {
    /// Our own longest silence.
    fn keepalive(self) -> Duration {
        const USUAL: Duration = Duration::from_secs(15);
        match self.peer_timeout {
            Duration::ZERO => USUAL,
            timeout => USUAL.min(timeout / 4),
        }
    }
}

/// The plain bytes that have passed.
#[derive(Default)]
pub struct Tally {
    pub sent: AtomicU64,
    pub received: AtomicU64,
}

/// Succeeds once both directions have ended cleanly. After a fault other than [`Fault::Left`],
/// reset the plain connection. Dropping the wire tells the peer.
pub async fn relay(
    (plain_in, plain_out): (Reader<'_>, Writer<'_>),
    (wire_in, wire_out): (Reader<'_>, Writer<'_>),
    (sealer, opener): (Sealer, Opener),
    timing: Timing,
    tally: &Tally,
) -> Result<(), Fault> {
    let is_broken = AtomicBool::new(false);
    let mut sender = Sender::new(plain_in, sealer, &tally.sent, &is_broken);
    let mut receiving = pin!(receive::receive(
        wire_in,
        plain_out,
        opener,
        timing.peer_timeout,
        &tally.received
    ));
    let sent = {
        let mut sending = pin!(async {
            match timing.pace {
                Some(rate) => pace::send(&mut sender, wire_out, rate).await,
                None => send::send(&mut sender, wire_out, timing.keepalive()).await,
            }
        });
        tokio::select! {
            sent = &mut sending => sent,
            received = &mut receiving => return match received {
                Ok(()) => sending.await,
                Err(fault @ Fault::PlainOut(_)) => {
                    is_broken.store(true, Ordering::Relaxed);
                    let _ = timeout(LAST_WORDS, sending).await;
                    Err(fault)
                }
                fault => fault,
            },
        }
    };
    let error = match sent {
        Ok(()) => tokio::select! {
            biased;
            received = receiving => return received,
            fault = sender.failure() => return Err(fault),
        },
        // All that the peer sent, up to its close, may still be waiting for a slow program.
        Err(Fault::Left(error)) => tokio::select! {
            biased;
            () = sender.interruption() => error,
            received = &mut receiving => return received.and(Err(Fault::Left(error))),
        },
        Err(Fault::WireOut(error)) => error,
        fault => return fault,
    };
    let _ = timeout(LAST_WORDS, receiving).await;
    Err(Fault::WireOut(error))
}
