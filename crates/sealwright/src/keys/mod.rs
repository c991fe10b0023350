//! Keys of every kind, and their text forms.

#[cfg(feature = "age")]
pub(crate) mod age_header;
pub(crate) mod attempts;
pub(crate) mod classify;
pub(crate) mod cost;
#[cfg(feature = "age")]
pub(crate) mod identity;
pub(crate) mod interrupt;
pub(crate) mod key;
pub(crate) mod keyring;
pub(crate) mod origin;
#[cfg(feature = "passphrase")]
pub(crate) mod passphrase;
#[cfg(feature = "age")]
pub(crate) mod plugin;
#[cfg(feature = "age")]
pub(crate) mod recipient;
#[cfg(feature = "age")]
pub(crate) mod scrypt;
pub(crate) mod secret_text;
#[cfg(feature = "signing")]
pub(crate) mod signing;
#[cfg(feature = "age")]
mod ssh;
#[cfg(feature = "age")]
pub(crate) mod wrapping;
