//! Channels with forward secrecy: InterMAC behind a Noise handshake with X25519 and ML-KEM-768.
//!
//! Both sides have a [`Keyring`](crate::Keyring) and the name of the service. The [`Initiator`] uses
//! its primary key, and the [`Responder`] tries all of its own and tells which one fitted. So a key
//! for each client identifies that client, and keys change with no flag day. Whoever has a key can
//! play either role.
//!
//! | to use | start from |
//! |---|---|
//! | a blocking stream | [`Channel::connect`](super::Channel::connect) and [`accept`](super::Channel::accept) |
//! | a tokio stream | the same calls of `tokio::Channel`, with the `tokio` feature |
//! | I/O of your own | [`Initiator::start`] and [`Responder::start`] |
//!
//! ```
//! use std::net::{TcpListener, TcpStream};
//!
//! use sealwright::Keyring;
//! use sealwright::channel::Channel;
//! use sealwright::channel::noise::{Initiator, Options, Responder};
//!
//! let keyring = Keyring::generate()?;
//! let responder = Responder::new(&keyring, "echo@host1", Options::default())?;
//! let initiator = Initiator::new(&keyring, "echo@host1", Options::default())?;
//! let listener = TcpListener::bind("127.0.0.1:0")?;
//! let near = TcpStream::connect(listener.local_addr()?)?;
//! let (far, _) = listener.accept()?;
//!
//! std::thread::scope(|scope| {
//!     scope.spawn(|| {
//!         let mut server = Channel::accept(far, &responder)?;
//!         server.send(format!("hello, {}", server.key_id()).as_bytes())?;
//!         server.close_and_wait()
//!     });
//!     let mut client = Channel::connect(near, &initiator)?;
//!     let greeting = format!("hello, {}", keyring.primary().id());
//!     assert_eq!(client.recv()?, Some(greeting.into_bytes()));
//!     client.close_and_wait()
//! })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod blocking;
mod exchange;
mod handshake;
mod options;
mod pattern;
#[cfg(feature = "tokio")]
mod tokio;

pub use blocking::ReadTimeout;
pub use handshake::{Handshake, Initiator, Responder};
pub use options::Options;
