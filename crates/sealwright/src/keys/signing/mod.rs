//! SSH keys that sign files, and the lists of those that are trusted.

mod agent;
mod allowed;
mod key;
#[cfg(windows)]
mod pipe;
mod signature;
mod signers;

#[cfg(feature = "_fuzzing")]
pub use self::agent::_fuzz_agent;
pub use self::key::SigningKey;
pub(crate) use self::signature::{strict_key, verify};
pub use self::signers::{Signer, Signers};
