//! Sends lines over a Noise channel to a server that prints them.
//!
//! ```text
//! cargo run --example channel -- listen  KEYRING 127.0.0.1:7000
//! cargo run --example channel -- connect KEYRING 127.0.0.1:7000 < lines.txt
//! ```

use std::error::Error;
use std::io::{self, BufRead, Write};
use std::net::{TcpListener, TcpStream};
use std::process::ExitCode;

use sealwright::Keyring;
use sealwright::channel::Channel;
use sealwright::channel::noise::{Initiator, Options, Responder};

const SERVICE: &str = "lines@example";

fn listen(keyring: &Keyring, address: &str) -> io::Result<()> {
    let responder = Responder::new(keyring, SERVICE, Options::default())?;
    let (stream, _) = TcpListener::bind(address)?.accept()?;
    let mut channel = Channel::accept(stream, &responder)?;
    eprintln!("the client has key {}", channel.key_id());
    let mut stdout = io::stdout().lock();
    while let Some(line) = channel.recv()? {
        stdout.write_all(&line)?;
        stdout.write_all(b"\n")?;
    }
    // The client takes our close as a receipt, so the lines must be out first.
    stdout.flush()?;
    channel.close_and_wait()
}

fn connect(keyring: &Keyring, address: &str) -> io::Result<()> {
    let initiator = Initiator::new(keyring, SERVICE, Options::default())?;
    let stream = TcpStream::connect(address)?;
    stream.set_nodelay(true)?;
    let mut channel = Channel::connect(stream, &initiator)?;
    for line in io::stdin().lock().split(b'\n') {
        channel.send(&line?)?;
    }
    // The server closes only after it has seen our close, so this confirms delivery.
    channel.close_and_wait()
}

fn run() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["listen", keyring, address] => Ok(listen(&Keyring::load(keyring)?, address)?),
        ["connect", keyring, address] => Ok(connect(&Keyring::load(keyring)?, address)?),
        _ => Err("usage: channel listen|connect KEYRING ADDRESS".into()),
    }
}

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("channel: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
