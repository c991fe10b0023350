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
//! They also encrypt a [`record`], such as a database field, and a [`channel`] of messages.
//! Protocol designers can use the schemes directly, starting with [`flex`].
//!
//! Neither this code nor our instantiation of Flex has had an outside review.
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
#![warn(clippy::missing_errors_doc, missing_debug_implementations)]

mod backend;
mod buffer;
pub mod channel;
mod error;
pub mod file;
#[cfg(feature = "age")]
mod identity;
mod key;
mod keyring;
pub mod output;
#[cfg(feature = "passphrase")]
mod passphrase;
mod random;
#[cfg(feature = "age")]
mod recipient;
pub mod record;
mod secret_text;
#[cfg(feature = "age")]
mod ssh;
mod text;
mod threads;

pub use aead;
#[cfg(feature = "_conformance")]
#[doc(hidden)]
pub use backend::_use_backend;
pub use error::{Error, ErrorKind, Result};
#[cfg(feature = "age")]
pub use identity::Identity;
pub use key::{Key, KeyId};
pub use keyring::Keyring;
#[cfg(feature = "passphrase")]
pub use passphrase::Passphrase;
#[cfg(feature = "age")]
pub use recipient::Recipient;
pub use sealwright_core::{Backend, Error as SchemeError, copa, flex, mee_cbc, riv};
pub use secret_text::SecretText;
