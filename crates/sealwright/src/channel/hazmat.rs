//! Bare InterMAC, wire-compatible with libInterMAC. Prefer the [channel](super).
//!
//! **A key must serve one direction of one connection.** Nonces are counters that start at 0,
//! so two senders with one key repeat them, which gives away plaintext and lets others forge.
//! Nothing here marks the end of a stream or changes keys: the protocol above must do both.
//!
//! ```
//! use sealwright::channel::Cipher;
//! use sealwright::channel::hazmat::{Receiver, Sender};
//!
//! # let key = [7; 16];
//! let mut sender = Sender::new(Cipher::Aes128Gcm, &key, 128)?;
//! let mut receiver = Receiver::new(Cipher::Aes128Gcm, &key, 128, 4096)?;
//!
//! let mut wire = vec![0; sender.sealed_len(5)?];
//! sender.seal(b"hello", &mut wire)?;
//!
//! let (mut first, mut second) = wire.split_at(100);
//! assert_eq!(receiver.feed(&mut first)?, None);
//! assert_eq!(receiver.feed(&mut second)?, Some(&b"hello"[..]));
//! receiver.finish()?;
//! # Ok::<(), sealwright::channel::Error>(())
//! ```

pub use crate::intermac::{
    CHUNK_OVERHEAD, ChunkCipher, Counters, NONCE_LEN, Receiver, Sender, TAG_LEN,
};
