//! The arguments of `tunnel`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PathBufValueParser, PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand, ValueHint, value_parser};
use sealwright::channel::Cipher;

use super::Unlock;
use crate::tunnel::{Address, Rate};

#[derive(Subcommand)]
pub enum Tunnel {
    /// Accept tunnels, and pass each on to a plain service
    #[command(after_help = "Examples:
  sealwright tunnel serve -k db.keys --service redis@db1 --listen 0.0.0.0:7379 --to 127.0.0.1:6379")]
    Serve {
        /// Where tunnels arrive: HOST:PORT or a socket's path. With port 0, the address is printed
        #[arg(long, value_name = "ADDRESS", value_parser = address())]
        listen: Address,
        /// The plain service: HOST:PORT or a socket's path
        #[arg(long, value_name = "ADDRESS", value_parser = address())]
        to: Address,
        /// The most peers that have yet to show a key; one more pushes out an older one
        #[arg(long, value_name = "N", default_value_t = 1024, value_parser = value_parser!(u32).range(1..=65_536))]
        max_handshakes: u32,
        #[command(flatten)]
        common: Common,
    },

    /// Accept plain connections or take the standard streams, and pass each through a tunnel
    #[command(after_help = "Examples:
  sealwright tunnel connect -k db.keys --service redis@db1 --listen 127.0.0.1:6379 --to db1:7379
  ssh -o ProxyCommand='sealwright tunnel connect -k ssh.keys --service ssh@%h --to %h:7022' db1")]
    Connect {
        /// Where plain connections arrive: HOST:PORT or a socket's path. With port 0, the address is
        /// printed [default: one connection, on the standard streams]
        #[arg(long, value_name = "ADDRESS", value_parser = address())]
        listen: Option<Address>,
        /// Where `tunnel serve` listens: HOST:PORT or a socket's path
        #[arg(long, value_name = "ADDRESS", value_parser = address())]
        to: Address,
        /// The cipher of both directions; ChaCha is faster on a CPU without AES instructions
        #[arg(long, default_value = Cipher::Aes256Gcm.name(), value_parser = cipher())]
        cipher: Cipher,
        /// The most tunnels that are being opened at once; further ones wait
        #[arg(long, value_name = "N", default_value_t = 128, value_parser = value_parser!(u32).range(1..=65_536))]
        max_handshakes: u32,
        #[command(flatten)]
        common: Common,
    },
}

#[derive(Args)]
pub struct Common {
    #[command(flatten)]
    pub keys: Keys,
    /// The name of the listener, such as redis@db1: the same at both ends, and used by no other
    /// listener with the same key
    #[arg(long, value_name = "NAME")]
    pub service: String,
    /// Send this many bytes a second on each tunnel, data or filler, such as 100K
    #[arg(long, value_name = "RATE")]
    pub pace: Option<Rate>,
    /// The most connections at once; further ones are refused
    #[arg(long, value_name = "N", default_value_t = 4096, value_parser = value_parser!(u32).range(1..))]
    pub max_connections: u32,
    /// The time for a handshake, and for reaching --to
    #[arg(long, value_name = "TIME", default_value = "10s", value_parser = nonzero_time)]
    pub handshake_timeout: Duration,
    /// End a tunnel whose other end sends nothing for this long; 0 never does. Give both ends the same
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = time)]
    pub peer_timeout: Duration,
    /// How long connections may go on after SIGTERM
    #[cfg_attr(windows, arg(help = "How long connections may go on after Ctrl-Break"))]
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = time)]
    pub drain_timeout: Duration,
}

#[derive(Args)]
#[group(skip)]
pub struct Keys {
    /// The keyring. `connect` uses its primary key, and `serve` takes any. SIGHUP reads it again
    #[cfg_attr(
        windows,
        arg(help = "The keyring. `connect` uses its primary key, and `serve` takes any")
    )]
    #[arg(
        short,
        long,
        value_name = "KEYRING",
        required_unless_present = "key_command"
    )]
    pub key: Option<PathBuf>,
    /// Use the keyring that this shell command prints
    #[arg(long, value_name = "COMMAND", value_hint = ValueHint::CommandString, conflicts_with = "key")]
    pub key_command: Option<OsString>,
    #[command(flatten)]
    pub unlock: Unlock,
}

fn address() -> impl TypedValueParser<Value = Address> {
    PathBufValueParser::new().try_map(Address::parse)
}

fn cipher() -> impl TypedValueParser<Value = Cipher> {
    const CIPHERS: [Cipher; 2] = [Cipher::Aes256Gcm, Cipher::ChaChaPoly];
    PossibleValuesParser::new(CIPHERS.map(Cipher::name))
        .try_map(|name| (CIPHERS.into_iter().find(|it| it.name() == name)).ok_or("no such cipher"))
}

/// Seconds, or a number with a unit.
fn time(text: &str) -> Result<Duration, &'static str> {
    const LONGEST: Duration = Duration::from_secs(30 * 24 * 3600);
    let text = text.trim();
    let time =
        humantime::parse_duration(text).or_else(|_| humantime::parse_duration(&format!("{text}s")));
    (time.ok().filter(|time| *time <= LONGEST)).ok_or(
        "a time is a number of seconds or has a unit, as in 500ms or 5m, and is at most 30 days",
    )
}

fn nonzero_time(text: &str) -> Result<Duration, &'static str> {
    Some(time(text)?)
        .filter(|time| !time.is_zero())
        .ok_or("it must be more than 0")
}
