//! Bare InterMAC and the channel, through the public interface.

mod bare;
mod blocking;
mod ending;
mod interrupts;
mod limits;
#[cfg(target_os = "linux")]
mod memory;
#[cfg(feature = "noise")]
mod noise;
#[cfg(feature = "noise")]
mod noise_streams;
mod outbox;
mod protocol;
#[cfg(feature = "tokio")]
mod tokio;

use sealwright::Key;
use sealwright::channel::{Error, Options};

fn key() -> Key {
    Key::from_bytes(&[7; 32])
}

/// Chunks of 33 bytes on the wire, and messages of up to 4 KiB.
fn small_options() -> Options {
    Options::default()
        .with_chunk_len(16)
        .unwrap()
        .with_max_message_len(4096)
        .unwrap()
}

/// A message rich in 0 and 1, which are the bytes that fill can be confused with.
fn message(rng: &mut fastrand::Rng, len: usize) -> Vec<u8> {
    (0..len)
        .map(|_| if rng.bool() { rng.u8(..2) } else { rng.u8(..) })
        .collect()
}

/// The channel's own error inside an adapter's.
fn cause<T: std::fmt::Debug>(result: std::io::Result<T>) -> Error {
    result.unwrap_err().downcast().unwrap()
}
