//! Channels without I/O. Their Python wrappers bring the socket and do the locking.

mod directions;
mod noise;
mod plain;
mod sides;

use sealwright::channel::Cipher;

pub use self::directions::{Opener, Sealer};
pub use self::noise::NoiseHandshake;
pub use self::plain::Handshake;
pub use self::sides::{Initiator, Responder};

fn cipher_named(name: &str) -> Option<Cipher> {
    (Cipher::ALL.iter().copied()).find(|cipher| cipher.name() == name)
}
