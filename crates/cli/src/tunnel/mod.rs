//! `tunnel serve` and `tunnel connect`.

mod address;
mod batch;
mod connections;
mod end;
mod fault;
mod limits;
mod listener;
mod lobby;
mod log;
mod orders;
mod relay;
mod reload;
mod server;
mod socket;
mod stdio;

use std::{io, panic, thread};

use sealwright::channel::noise::Options;
use sealwright::channel::{self, Role};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::Semaphore;

pub use self::address::Address;
use self::end::End;
use self::limits::Limits;
use self::orders::{Order, Orders};
pub use self::relay::Rate;
use self::relay::Timing;
use crate::args::tunnel::{Common, Tunnel};
use crate::failure::{Failure, Result};
use crate::keys::Loader;
use crate::streams;

/// Our cap, which each connection holds in memory: with its type byte, 16 chunks of the usual length.
const MAX_MESSAGE_LEN: usize = 16 * 1023 - 1;

pub fn run(command: Tunnel) -> Result<()> {
    let (role, listen, to, cipher, handshakes, common) = match command {
        Tunnel::Serve {
            listen,
            to,
            max_handshakes,
            common,
        } => (
            Role::Responder,
            Some(listen),
            to,
            None,
            max_handshakes,
            common,
        ),
        Tunnel::Connect {
            listen,
            to,
            cipher,
            max_handshakes,
            common,
        } => (
            Role::Initiator,
            listen,
            to,
            Some(cipher),
            max_handshakes,
            common,
        ),
    };
    if cfg!(windows) && (listen.iter().chain([&to])).any(|it| matches!(it, Address::Unix(_))) {
        return Err(Failure::usage(
            "on Windows an address is HOST:PORT, as in 127.0.0.1:7000; there are no Unix sockets or named pipes",
        ));
    }
    if to.is_any_port() {
        return Err(Failure::usage("--to needs a port other than 0"));
    }
    if listen.as_ref() == Some(&to) {
        return Err(Failure::usage("--listen and --to are the same address"));
    }
    let limits = Limits {
        connections: common.max_connections as usize,
        handshakes: handshakes as usize,
    };
    let end = End {
        role,
        options: options(&common, cipher).map_err(Failure::usage)?,
        service: common.service,
        to,
        handshake_timeout: common.handshake_timeout,
        timing: Timing {
            pace: common.pace,
            peer_timeout: common.peer_timeout,
        },
        dials: Semaphore::new(limits.handshakes),
        key_source: common.keys,
    };
    if end.timing.pace.is_some() {
        relay::alarm::start().map_err(cannot_start)?;
    }
    let Some(listen) = listen else {
        let keys = end.load_keys(Loader::new([streams::or_stdin(None)]))?;
        return block_on(start(Builder::new_current_thread())?, stdio::run(end, keys));
    };
    let runtime = start(Builder::new_multi_thread())?;
    // Before the keys, which may be slow to come: a reload must not kill a server that is starting.
    let reloads =
        runtime.block_on(async { Orders::listen(Order::Reload).map_err(cannot_start) })?;
    let keys = end.load_keys(Loader::new(None))?;
    block_on(
        runtime,
        server::run(end, keys, reloads, listen, limits, common.drain_timeout),
    )
}

fn options(
    common: &Common,
    cipher: Option<channel::Cipher>,
) -> std::result::Result<Options, channel::Error> {
    let max_chunk_len = common.pace.map_or(usize::MAX, Rate::max_chunk_len);
    let options = Options::default()
        .with_max_message_len(MAX_MESSAGE_LEN)?
        .with_allowed_chunk_lens(3..=max_chunk_len.min(1 << 16))?
        .with_handshake_timeout(Some(common.handshake_timeout));
    cipher.map_or(Ok(options), |cipher| options.with_cipher(cipher))
}

fn start(mut builder: Builder) -> Result<Runtime> {
    // Tokio panics if the system gives it no thread at all.
    let probe = thread::Builder::new().spawn(|| ());
    drop(probe.map_err(cannot_start)?.join());
    builder.enable_all().build().map_err(cannot_start)
}

fn block_on(
    runtime: Runtime,
    work: impl Future<Output = Result<()>> + Send + 'static,
) -> Result<()> {
    // As a task, it hands a new connection to the thread that it runs on.
    let result = runtime.block_on(runtime.spawn(work));
    // A look-up that hangs must not keep the process.
    runtime.shutdown_background();
    result.unwrap_or_else(|error| panic::resume_unwind(error.into_panic()))
}

fn cannot_start(error: io::Error) -> Failure {
    Failure::about("cannot start the tunnel", error)
}
