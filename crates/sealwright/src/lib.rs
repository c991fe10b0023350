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
//! | `age` | on | `Recipient` and `Identity`: files for age and SSH public keys, age plugins, and age files |
//! | `signing` | on | `SigningKey` and `Signers`: files that are signed with an SSH key; turns on `age` |
//! | `noise` | on | `channel::noise`: channels with forward secrecy |
//! | `parallel` | off | [`copa`] encryption on several threads |
//! | `dryoc` | off | faster Poly1305 for a [`channel`] |
//! | `ring` | off | faster AES-GCM for a [`channel`]; needs a C compiler |
//! | `tokio` | off | `channel::tokio`: channels over tokio streams |

#![cfg_attr(not(windows), forbid(unsafe_code))]
#![cfg_attr(windows, deny(unsafe_code))]
#![warn(clippy::missing_errors_doc, missing_debug_implementations)]

mod backend;
mod buffer;
pub mod channel;
mod derive;
mod error;
pub mod file;
mod intermac;
mod keyring_file;
mod keys;
pub mod output;
mod platform;
mod random;
pub mod record;
mod text;
mod threads;
#[cfg(windows)]
mod win32;

pub use aead;
#[cfg(feature = "_conformance")]
#[doc(hidden)]
pub use backend::_use_backend;
pub use error::{Error, ErrorKind, Result};
pub use file::lock::Lock;
pub use keyring_file::KeyringFile;
pub use keys::classify::redact;
#[cfg(feature = "age")]
pub use keys::identity::Identity;
pub use keys::key::{Key, KeyId};
pub use keys::keyring::Keyring;
#[cfg(feature = "passphrase")]
pub use keys::passphrase::Passphrase;
#[cfg(feature = "_fuzzing")]
#[doc(hidden)]
pub use keys::plugin::_fuzz_plugin;
#[cfg(feature = "age")]
pub use keys::plugin::Prompts;
#[cfg(feature = "age")]
pub use keys::recipient::Recipient;
pub use keys::secret_text::SecretText;
#[cfg(all(feature = "_fuzzing", feature = "signing"))]
#[doc(hidden)]
pub use keys::signing::_fuzz_agent;
#[cfg(feature = "signing")]
pub use keys::signing::{Signer, Signers, SigningKey};
pub use sealwright_core::{Backend, Error as SchemeError, copa, flex, mee_cbc, riv};
