//! One connection, on the standard streams. They may be files or terminals, so threads wait on them.

use std::fs::File;
use std::future::pending;
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream, duplex};
use tokio::runtime::Handle;
use tokio::sync::oneshot;

use super::batch::READ_LEN;
use super::cannot_start;
use super::end::{End, Keys};
use super::fault::Fault;
use super::relay::{Tally, relay};
use crate::failure::{Failure, Result};
use crate::signals;
use crate::streams::{self, Direction, STDIN, STDOUT};
#[cfg(windows)]
use crate::windows::{calls, console};

pub async fn run(end: End, keys: Keys) -> Result<()> {
    let stdin = streams::stdin().map_err(|error| Failure::about(STDIN, error))?;
    let stdout = streams::stdout().map_err(|error| Failure::about(STDOUT, error))?;
    signals::listen();
    let failure = |fault: Fault| match fault {
        Fault::Dial(..) => Failure::new(fault.kind(), &fault),
        _ => Failure::new(fault.kind(), format_args!("{}: {fault}", end.to)),
    };
    let mut tunnel = end.reach(&keys).await.map_err(failure)?;

    let ((input, feed), (mut output, tap)) = (duplex(READ_LEN), duplex(READ_LEN));
    let has_failed = Arc::new(AtomicBool::new(false));
    let told = Arc::clone(&has_failed);
    let reading = spawn(move |runtime| read_all(stdin, feed, runtime))?;
    let writing = spawn(move |runtime| write_all(stdout, tap, &told, runtime))?;

    let input_failure = async {
        let (feed, read) = reading.await.expect("the thread does not panic");
        // This is the thread that the system hands signals to, so it has seen any that came first.
        signals::settle();
        if let Err(error) = read {
            return Failure::about(STDIN, error);
        }
        drop(feed);
        pending().await
    };
    let carrying = async {
        let (tally, plain) = (
            Tally::default(),
            (Box::new(input) as _, Box::new(&mut output) as _),
        );
        let carried = tokio::select! {
            carried = relay(plain, tunnel.wire.halves(), tunnel.channel, end.timing, &tally) => {
                carried.map_err(failure)
            }
            failure = input_failure => Err(failure),
        };
        has_failed.store(carried.is_err(), Ordering::SeqCst);
        drop((output, tunnel.wire));
        Ok(carried)
    };
    let written = async {
        let written = writing.await.expect("the thread does not panic");
        written.map_err(|error| Failure::about(STDOUT, error))
    };
    tokio::try_join!(carrying, written)?.0
}

fn spawn<T: Send + 'static>(
    work: impl FnOnce(&Handle) -> T + Send + 'static,
) -> Result<oneshot::Receiver<T>> {
    let ((done, result), runtime) = (oneshot::channel(), Handle::current());
    let spawned = thread::Builder::new().spawn(move || done.send(work(&runtime)));
    spawned.map(|_| result).map_err(cannot_start)
}

/// Gives `feed` back, since dropping it is what tells the relay of a clean end.
fn read_all(
    mut stdin: File,
    mut feed: DuplexStream,
    runtime: &Handle,
) -> (DuplexStream, io::Result<()>) {
    let mut buffer = vec![0; READ_LEN];
    streams::widen(&stdin);
    loop {
        let read = patiently(&mut stdin, Direction::In, |stdin| {
            streams::read(stdin, &mut buffer)
        });
        match read {
            // If nobody takes it, the relay has failed and will say why.
            Ok(len @ 1..) if runtime.block_on(feed.write_all(&buffer[..len])).is_ok() => {}
            _ => return (feed, read.map(drop)),
        }
    }
}

fn write_all(
    mut stdout: File,
    mut tap: DuplexStream,
    has_failed: &AtomicBool,
    runtime: &Handle,
) -> io::Result<()> {
    let mut buffer = vec![0; READ_LEN];
    streams::widen(&stdout);
    #[cfg(windows)]
    let mut console = console::is_console(&stdout).then(console::Decoder::default);
    loop {
        let len = runtime.block_on(tap.read(&mut buffer))?;
        match &buffer[..len] {
            // The reader learns of a failure only with the exit code, and after the message.
            [] if has_failed.load(Ordering::SeqCst) => return Ok(()),
            [] => return end_output(stdout),
            mut rest => {
                #[cfg(windows)]
                if let Some(console) = &mut console {
                    console.show(&stdout, rest, false)?;
                    continue;
                }
                while !rest.is_empty() {
                    match patiently(&mut stdout, Direction::Out, |stdout| stdout.write(rest))? {
                        0 => return Err(io::ErrorKind::WriteZero.into()),
                        written => rest = &rest[written..],
                    }
                }
            }
        }
    }
}

/// Repeats a call until the stream is ready for it.
fn patiently(
    file: &mut File,
    direction: Direction,
    mut call: impl FnMut(&mut File) -> io::Result<usize>,
) -> io::Result<usize> {
    loop {
        match call(file).map_err(|error| streams::wait_if_blocked(error, file, direction)) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            result => return result,
        }
    }
}

/// Lets the reader see the end while the other direction goes on.
fn end_output(stdout: File) -> io::Result<()> {
    #[cfg(unix)]
    {
        // A socket is often standard input too, and would stay open. On anything else this fails.
        let _ = socket2::SockRef::from(&stdout).shutdown(std::net::Shutdown::Write);
        streams::close(stdout)?;
        Ok(rustix::stdio::dup2_stdout(File::create("/dev/null")?)?)
    }
    #[cfg(windows)]
    {
        drop(stdout);
        calls::replace_stdout(File::options().write(true).open("NUL")?)
    }
}
