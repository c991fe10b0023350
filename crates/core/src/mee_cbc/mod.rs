//! MEE-CBC: HMAC-SHA256, then padding, then AES-128-CBC (Almeida, Barbosa, Barthe and Dupressoir,
//! 2016).
//!
//! Use it only to talk to something that already does. [`Tls12`] protects TLS 1.2 records, and
//! [`Paper`] is the simpler format of the paper's Figure 11.
//!
//! Opening is written to have no branch or address that depends on the keys, the plaintext or the
//! padding, until the verdict is known. Every failure is the same [`Error::Rejected`].
//!
//! **Each IV must be fresh and unpredictable.** Draw it from the system's random generator; a
//! counter, or the last block of the previous ciphertext, lets an attacker test guesses of
//! plaintext.
//!
//! [`Error::Rejected`]: crate::Error::Rejected

mod body;
mod cbc;
mod hmac;
mod keys;
mod masked;
mod paper;
mod tls12;

// Named here so that a test can build `hmac` over a function that counts its calls.
use sha2::block_api::compress256;

pub(crate) use self::cbc::known_answer;
pub use self::masked::TAG_LEN;
pub use self::paper::Paper;
pub use self::tls12::Tls12;

/// The length of the IV that is sent with each message.
pub const IV_LEN: usize = 16;
