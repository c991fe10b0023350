//! The exchange of random bytes that gives each connection its own keys.

use std::fmt;

use super::secret::Secret;
use super::{Error, Opener, Options, Sealer};
use crate::Key;
use crate::platform::Process;

/// How many random bytes each side sends first.
pub const HELLO_LEN: usize = 32;

/// Which side of a connection this is. The two sides must differ.
///
/// A host that takes both roles under one key can be connected to itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Usually the side that connects.
    Initiator,
    /// Usually the side that accepts.
    Responder,
}

/// The start of a plain channel that does no I/O.
///
/// Keep a TCP socket open until the [`Opener`] has the peer's close, for the reason that
/// [`Channel::close_and_wait`](super::Channel::close_and_wait) gives.
///
/// ```
/// use sealwright::Key;
/// use sealwright::channel::{Event, Handshake, Options, Role};
///
/// let key = Key::generate()?;
/// let client = Handshake::new(&key, Role::Initiator, Options::default())?;
/// let server = Handshake::new(&key, Role::Responder, Options::default())?;
/// let (client_hello, server_hello) = (*client.hello(), *server.hello());
/// let (mut sealer, _) = client.finish(&server_hello)?;
/// let (_, mut opener) = server.finish(&client_hello)?;
///
/// let mut wire = Vec::new();
/// sealer.seal(b"ping", &mut wire)?;
/// sealer.close(&mut wire)?;
///
/// let mut input = &wire[..];
/// assert_eq!(opener.feed(&mut input)?, Some(Event::Message(b"ping")));
/// assert_eq!(opener.feed(&mut input)?, Some(Event::Closed));
/// opener.finish()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Handshake {
    key: Key,
    context: Vec<u8>,
    role: Role,
    options: Options,
    hello: [u8; HELLO_LEN],
    /// Whoever drew `hello` is the only process that may send under the keys that come of it.
    process: Process,
}

impl Handshake {
    /// Draws this side's random bytes.
    ///
    /// # Errors
    /// [`Error::Random`] if the system gives none.
    pub fn new(key: &Key, role: Role, options: Options) -> Result<Self, Error> {
        let hello = *crate::random::fresh().map_err(|_| Error::Random)?;
        Ok(Self {
            key: key.clone(),
            context: Vec::new(),
            role,
            options,
            hello,
            process: Process::current(),
        })
    }

    /// Binds the channel to `context`, such as a service's name. It is not sent, and a peer with
    /// another is refused like one with another key. An empty one is the same as none.
    #[must_use]
    pub fn with_context(self, context: impl AsRef<[u8]>) -> Self {
        let context = context.as_ref().to_vec();
        Self { context, ..self }
    }

    /// The bytes to send before anything else.
    pub fn hello(&self) -> &[u8; HELLO_LEN] {
        &self.hello
    }

    /// Fixes the hello, for known answers. Not part of the stable interface.
    #[cfg(feature = "_conformance")]
    #[doc(hidden)]
    pub fn _with_hello(self, hello: [u8; HELLO_LEN]) -> Self {
        Self { hello, ..self }
    }

    /// Derives both directions' keys from the first bytes that the peer sent.
    ///
    /// This does not show that the peer has the key: its first message does.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`] if the receiver's buffer cannot be allocated.
    pub fn finish(self, peer_hello: &[u8; HELLO_LEN]) -> Result<(Sealer, Opener), Error> {
        let (ours, theirs, hellos) = match self.role {
            Role::Initiator => (0, 1, [self.hello, *peer_hello]),
            Role::Responder => (1, 0, [*peer_hello, self.hello]),
        };
        let chunk_len = u32::try_from(self.options.chunk_len).map_err(|_| Error::ChunkLength)?;
        let secret = |sender: u8| {
            let ids = [sender, self.options.cipher.id()];
            let parameters = [&ids[..], &chunk_len.to_le_bytes(), hellos.as_flattened()].concat();
            Secret::plain(&self.key, &self.context, &parameters)
        };
        let sealer = Sealer::new(secret(ours), self.options, self.process)?;
        let opener = Opener::new(secret(theirs), self.options, self.key.id())?;
        Ok((sealer, opener))
    }
}

impl fmt::Debug for Handshake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Handshake")
            .field("role", &self.role)
            .finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests;
