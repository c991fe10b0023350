//! The signals of Unix.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Once, mpsc};
use std::{process, thread};

use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;
use signal_hook::{flag, low_level};

use crate::inherited;

const STACK: usize = 256 << 10;

static RECEIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// A bit for each signal that ends nothing.
static LEFT: AtomicUsize = AtomicUsize::new(0);

/// From now on `signal` ends nothing, since `install` gives it a handler of the caller's.
pub fn leave_to_caller<T>(signal: i32, install: impl FnOnce() -> T) -> T {
    // First, so that it still sees which signals the parent had us ignore.
    listen();
    let installed = install();
    LEFT.fetch_or(1 << signal, Ordering::SeqCst);
    installed
}

fn is_fatal(signal: &i32) -> bool {
    LEFT.load(Ordering::SeqCst) & (1 << signal) == 0
}

/// Starts handling signals. Where that fails they keep their default, which ends the process.
pub fn listen() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| drop(install()));
}

/// While a parent has `SIGCHLD` ignored, the exit codes of commands and plugins are thrown away.
pub fn watch_children() {
    if inherited::is_ignored(SIGCHLD) {
        // If this fails, so does waiting for a child, and that is reported.
        let _ = flag::register(SIGCHLD, Arc::default());
    }
}

fn install() -> io::Result<()> {
    // With a handler, passing a file-size limit is an error from `write`, like a full disk.
    flag::register(SIGXFSZ, Arc::default())?;
    let mut signals = Signals::new([0; 0])?;
    let handle = signals.handle();
    let (started, start) = mpsc::channel();
    thread::Builder::new().stack_size(STACK).spawn(move || {
        let _ = started.send(());
        signals.forever().find(is_fatal).map(die)
    })?;
    // A thread that finds no memory left as it starts aborts the process.
    let _ = start.recv();
    for signal in [SIGHUP, SIGINT, SIGQUIT, SIGTERM]
        .into_iter()
        .filter(|&it| !inherited::is_ignored(it))
    {
        handle.add_signal(signal)?;
        flag::register_usize(signal, Arc::clone(&RECEIVED), signal as usize)?;
    }
    Ok(())
}

/// Ends the process now if a signal has come.
///
/// Ctrl-C also kills whatever feeds our input, and that looks like the input's proper end.
pub fn obey() {
    let signal = RECEIVED.load(Ordering::SeqCst) as i32;
    if signal != 0 && is_fatal(&signal) {
        die(signal);
    }
}

/// Call when an input that is no file has ended. A signal that ended its writer has reached us by then.
pub fn settle() {
    obey();
}

/// Runs `step`, which starts an output and has a signal discard it. Nothing is held back, since
/// opening a pipe can take any time.
pub fn while_opening<T>(step: impl FnOnce() -> T) -> T {
    listen();
    step()
}

fn die(signal: i32) {
    let _held = super::clean_up(signal);
    // Dying by the signal itself tells a shell to stop its script too.
    let _ = low_level::emulate_default_handler(signal);
    process::exit(128 + signal);
}
