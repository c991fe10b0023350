//! Noise channels as `docs/spec/noise.md` reads.
//!
//! Noise and ML-KEM come from other crates than the library's.

mod handshake;
mod messages;
mod peer;
mod side;
mod zero;

pub use handshake::{Agreed, Initiator, MESSAGE_1_LEN, MESSAGE_2_LEN, Offer, Responder, psk};
pub use messages::{CLOSE, CONFIRM, DATA, Direction, Event, FILLER, REKEY, Receiver, Sender};
pub use peer::Peer;
pub use side::{Side, initiator_reads, responder_reads};

use hkdf::Hkdf;
use sha2::Sha256;

/// HKDF-SHA256, to 32 bytes.
fn hkdf(salt: &[u8], input: &[u8], info: &str) -> [u8; 32] {
    expand(&Hkdf::<Sha256>::extract(Some(salt), input).0.into(), info)
}

/// HKDF-Expand, to 32 bytes.
fn expand(secret: &[u8; 32], info: &str) -> [u8; 32] {
    let mut output = [0; 32];
    Hkdf::<Sha256>::from_prk(secret)
        .expect("a secret is as long as a hash")
        .expand(info.as_bytes(), &mut output)
        .expect("one block is not too long");
    output
}
