//! Authenticated encryption that picks the scheme and the nonces for you.
//!
//! A [`Key`] or a [`Keyring`] encrypts a [`file`](mod@file) or a stream of any length:
//!
//! ```
//! use sealwright::Key;
//! use sealwright::file::{Decryptor, Encryptor};
//!
//! let key = Key::generate()?;
//! let mut sealed = Vec::new();
//! Encryptor::new().key(&key).encrypt(&b"attack at dawn"[..], &mut sealed)?;
//!
//! let mut opened = Vec::new();
//! Decryptor::new().key(&key).decrypt(&sealed[..], &mut opened)?;
//! assert_eq!(opened, b"attack at dawn");
//! # Ok::<(), sealwright::Error>(())
//! ```
//!
//! Protocol designers can use the schemes directly, starting with [`flex`].
//!
//! # Features
//!
//! | feature | default | adds |
//! |---|---|---|
//! | `passphrase` | on | `Passphrase`: files under a passphrase, through Argon2id |
//! | `age` | on | `Recipient` and `Identity`: files for age and SSH public keys |
//! | `parallel` | off | [`copa`] encryption on several threads |
//! | `dryoc` | off | faster Poly1305 for a [`channel`] |
//! | `ring` | off | faster AES-GCM for a [`channel`]; needs a C compiler |
//! | `tokio` | off | `channel::tokio`: channels over tokio streams |

#![forbid(unsafe_code)]

#[cfg(feature = "age")]
mod age_key;
mod buffer;
pub mod channel;
mod error;
pub mod file;
mod key;
mod keyring;
pub mod output;
#[cfg(feature = "passphrase")]
mod passphrase;
mod random;
pub mod record;
mod text;

pub use aead;
#[cfg(feature = "age")]
pub use age_key::{Identity, Recipient};
pub use error::{Error, ErrorKind, Result};
pub use key::{Key, KeyId};
pub use keyring::Keyring;
#[cfg(feature = "passphrase")]
pub use passphrase::Passphrase;
pub use sealwright_core::{Backend, Error as SchemeError, copa, flex, mee_cbc, riv};
