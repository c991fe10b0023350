//! One end of a tunnel: its settings and keys, and the life of one connection.

use std::io;
use std::time::Duration;

use sealwright::channel::noise::{Initiator, Options, Responder};
use sealwright::channel::{self, Opener, Role, Sealer};
use sealwright::{Key, Keyring};
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};

use super::Address;
use super::fault::Fault;
use super::relay::{Tally, Timing, relay};
use super::socket::{Load, Socket};
use crate::args;
use crate::failure::Failure;
use crate::keys::{Keyrings, Loader, Origin};

/// What holds for as long as the command runs.
pub struct End {
    pub role: Role,
    pub service: String,
    pub to: Address,
    pub options: Options,
    pub handshake_timeout: Duration,
    pub timing: Timing,
    /// Keeps a burst of plain connections from looking like a flood of strangers to the other end.
    pub dials: Semaphore,
    pub key_source: args::tunnel::Keys,
}

/// One reading of the keyring.
#[derive(Clone)]
pub struct Keys {
    pub keyring: Keyring,
    side: Side,
}

#[derive(Clone)]
enum Side {
    Initiator(Initiator),
    Responder(Responder),
}

/// A tunnel whose other end has shown its key.
pub struct Tunnel {
    pub key: Key,
    pub wire: Socket,
    pub channel: (Sealer, Opener),
    /// A responder has yet to dial it.
    plain: Option<Socket>,
}

impl End {
    /// Reads the keyring, which may run a command or prompt. `loader` knows where the data comes from.
    pub fn load_keys(&self, mut loader: Loader<'_>) -> Result<Keys, Failure> {
        let source = &self.key_source;
        let mut keyrings = Keyrings::new(&mut loader, &source.unlock)?;
        let origin = Origin::either(source.key.as_deref(), source.key_command.as_deref());
        let handle = keyrings.add(&mut loader, origin.expect("one of them is required"))?;
        keyrings.unlock()?;
        let keyring = keyrings.keyring(handle)?.clone();
        let side = match self.role {
            Role::Initiator => {
                Initiator::new(&keyring, &self.service, self.options).map(Side::Initiator)
            }
            Role::Responder => {
                Responder::new(&keyring, &self.service, self.options).map(Side::Responder)
            }
        };
        let side = side.map_err(Failure::usage)?;
        Ok(Keys { keyring, side })
    }

    /// Makes a tunnel of a connection that has arrived, or for it.
    pub async fn open(&self, keys: &Keys, arrived: Socket) -> Result<Tunnel, Fault> {
        match self.role {
            Role::Responder => keys.shake(arrived).await,
            Role::Initiator => Ok(Tunnel {
                plain: Some(arrived),
                ..self.reach(keys).await?
            }),
        }
    }

    /// Opens a tunnel to the responder.
    pub async fn reach(&self, keys: &Keys) -> Result<Tunnel, Fault> {
        let deadline = Instant::now() + self.handshake_timeout;
        let late = |_| Fault::Handshake(channel::Error::TimedOut.into());
        let _turn = timeout_at(deadline, self.dials.acquire())
            .await
            .map_err(|_| Fault::NoTurn)?;
        let wire = self.dial(Load::Tunnel, deadline).await?;
        timeout_at(deadline, keys.shake(wire)).await.map_err(late)?
    }

    /// Carries the connection to its end. A responder dials its target only now.
    pub async fn carry(&self, mut tunnel: Tunnel, tally: &Tally) -> Result<(), Fault> {
        let mut plain = match tunnel.plain {
            Some(plain) => plain,
            None => {
                self.dial(Load::Plain, Instant::now() + self.handshake_timeout)
                    .await?
            }
        };
        let wire = tunnel.wire.halves();
        let carried = relay(plain.halves(), wire, tunnel.channel, self.timing, tally).await;
        if let Ok(()) | Err(Fault::Left(_)) = carried {
            plain.finish();
        }
        carried
    }

    async fn dial(&self, load: Load, deadline: Instant) -> Result<Socket, Fault> {
        // Boxed, or every connection would keep room for it.
        let dialled = Box::pin(timeout_at(deadline, Socket::dial(&self.to, load))).await;
        (dialled.unwrap_or_else(|_| Err(io::ErrorKind::TimedOut.into())))
            .map_err(|error| Fault::Dial(self.to.clone(), error))
    }
}

impl Keys {
    async fn shake(&self, mut wire: Socket) -> Result<Tunnel, Fault> {
        let (reader, writer) = wire.halves();
        let mut stream = tokio::io::join(reader, writer);
        let channel = match &self.side {
            Side::Initiator(initiator) => initiator.run(&mut stream).await,
            Side::Responder(responder) => responder.run(&mut stream).await,
        };
        drop(stream);
        let channel = channel.map_err(Fault::Handshake)?;
        let key = self.keyring.get(channel.1.key_id());
        Ok(Tunnel {
            key: key.expect("the key came from this keyring").clone(),
            wire,
            channel,
            plain: None,
        })
    }

    /// Whether `key` has not been retired.
    pub fn has(&self, key: &Key) -> bool {
        self.keyring.get(key.id()) == Some(key)
    }
}
