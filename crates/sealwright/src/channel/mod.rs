//! Whole messages over any byte stream, between two sides that share a [`Key`](crate::Key).
//!
//! **Start with `noise`**, whose handshake gives forward secrecy, names the service, and lets keys
//! change in stages. [`Channel::new`] starts the plain channel, which the rest of this page is about.
//! Once open, both are the same types.
//!
//! A channel is InterMAC: after the handshake, the wire carries chunks of one length and no
//! length fields, so its bytes do not show where a message ends, and damage is reported within
//! one chunk. Each direction of each connection has its own keys, which change by themselves.
//! A stream that is cut, replayed, or sent back into its own connection is refused.
//!
//! A plain channel shows only that the peer has the key and the other [`Role`]. Whoever controls
//! the network can lead a client to any service with that key, and a host that both dials and
//! listens to itself: give each service its own key or [context](Handshake::with_context). Nothing
//! on the wire names the key, so both sides must change it together.
//!
//! It does not hide when or how much is sent, and has no forward secrecy against loss of the
//! shared key. Its nonces are counters, which a restored snapshot of a virtual machine repeats.
//! That gives away plaintext and lets others forge, so open new connections after one.
//!
//! | to use | start from |
//! |---|---|
//! | a blocking stream | [`Channel`] |
//! | a tokio stream | `tokio::Channel`, with the `tokio` feature |
//! | I/O of your own | [`Handshake`], and [`Outbox`] if a write can be partial |
//! | InterMAC inside another protocol | [`hazmat`] |
//!
//! ```
//! use std::net::{TcpListener, TcpStream};
//!
//! use sealwright::Key;
//! use sealwright::channel::{Channel, Options, Role};
//!
//! let key = Key::generate()?;
//! let listener = TcpListener::bind("127.0.0.1:0")?;
//! let near = TcpStream::connect(listener.local_addr()?)?;
//! let (far, _) = listener.accept()?;
//!
//! std::thread::scope(|scope| {
//!     scope.spawn(|| {
//!         let mut server = Channel::new(far, &key, Role::Responder, Options::default())?;
//!         while let Some(message) = server.recv()? {
//!             server.send(&message)?;
//!         }
//!         server.close_and_wait()
//!     });
//!     let mut client = Channel::new(near, &key, Role::Initiator, Options::default())?;
//!     client.send(b"ping")?;
//!     client.close()?;
//!     assert_eq!(client.recv()?, Some(b"ping".to_vec()));
//!     assert_eq!(client.recv()?, None);
//!     std::io::Result::Ok(())
//! })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod blocking;
mod handshake;
pub mod hazmat;
#[cfg(feature = "noise")]
pub mod noise;
mod opener;
mod options;
mod outbox;
mod pump;
mod sealer;
mod secret;
#[cfg(feature = "tokio")]
pub mod tokio;

pub use blocking::{Channel, RecvHalf, SendHalf};
pub use handshake::{HELLO_LEN, Handshake, Role};
pub use opener::{Event, Opener};
pub use options::Options;
pub use outbox::Outbox;
pub use sealer::Sealer;

pub use crate::intermac::{Cipher, Error};

// The first byte of each InterMAC message on a channel.
const DATA: u8 = 0;
const CLOSE: u8 = 1;
const REKEY: u8 = 2;
#[cfg(feature = "noise")]
const CONFIRM: u8 = 3;
const FILLER: u8 = 4;
