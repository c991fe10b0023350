//! Why a connection did not end cleanly.

use std::fmt::{self, Display};
use std::io;
use std::time::Duration;

use sealwright::{ErrorKind, channel};

use super::Address;

#[derive(Debug)]
pub enum Fault {
    Dial(Address, io::Error),
    /// Other handshakes took up all of the time for this one.
    NoTurn,
    Handshake(io::Error),
    /// Reading from the program failed.
    PlainIn(io::Error),
    /// Writing to the program failed.
    PlainOut(io::Error),
    WireIn(io::Error),
    WireOut(io::Error),
    /// The peer went away after its close, and had no ear for our filler or our close. The program
    /// has all that was sent to it, and is told as TCP would tell it: by the failure of a later write.
    Left(io::Error),
    Opening(channel::Error),
    Sealing(channel::Error),
    Silent(Duration),
}

impl Fault {
    /// A failed write to the wire.
    pub fn of_write(error: io::Error, had_data: bool) -> Self {
        match had_data {
            true => Self::WireOut(error),
            false => Self::Left(error),
        }
    }

    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Handshake(error) => {
                let own = error.get_ref().and_then(|it| it.downcast_ref());
                own.map_or(ErrorKind::Io, channel::Error::kind)
            }
            Self::Opening(error) => error.kind_when_receiving(),
            _ => ErrorKind::Io,
        }
    }
}

impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const DAMAGED: &str = "the tunnel's bytes are not authentic: they were damaged or replayed";
        match self {
            Self::Dial(address, error) => write!(f, "cannot reach {address}: {error}"),
            Self::NoTurn => {
                f.write_str("it waited too long behind other handshakes (--max-handshakes)")
            }
            Self::Handshake(error) => match error.get_ref().and_then(|it| it.downcast_ref()) {
                Some(channel::Error::Truncated) => {
                    f.write_str("the peer left during the handshake")
                }
                Some(channel::Error::Rejected) => f.write_str(DAMAGED),
                _ => error.fmt(f),
            },
            Self::PlainIn(error) | Self::PlainOut(error) => {
                write!(f, "the plain connection failed: {error}")
            }
            Self::WireIn(error) | Self::WireOut(error) => write!(f, "the tunnel was cut: {error}"),
            Self::Left(error) => {
                write!(f, "the peer left before both directions had ended: {error}")
            }
            Self::Opening(channel::Error::Truncated) => {
                f.write_str("the tunnel was cut; the log of its other end may say why")
            }
            Self::Opening(channel::Error::Rejected) => f.write_str(DAMAGED),
            Self::Opening(error) => write!(f, "cannot receive: {error}"),
            Self::Sealing(error) => write!(f, "cannot send: {error}"),
            Self::Silent(time) => {
                let time = humantime::format_duration(*time);
                write!(f, "the peer has sent nothing for {time}")
            }
        }
    }
}
