//! Ending on a signal without leaving anything behind.
//!
//! A handler records the signal at once, so that [`obey`] can keep a file from being finished. A
//! thread then cleans up and lets the signal end the process, even while the others wait for input.

use std::sync::{Mutex, MutexGuard, PoisonError};

type Cleanup = Box<dyn Fn(i32) + Send>;

static CLEANUPS: Mutex<Vec<Cleanup>> = Mutex::new(Vec::new());

fn cleanups() -> MutexGuard<'static, Vec<Cleanup>> {
    CLEANUPS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Has `cleanup` called with the signal's number before a signal ends the process.
pub fn on_signal(cleanup: impl Fn(i32) + Send + 'static) {
    listen();
    cleanups().push(Box::new(cleanup));
}

/// Runs a short step that cleans up after itself, and holds signals back until it is over.
pub fn uninterrupted<T>(step: impl FnOnce() -> T) -> T {
    listen();
    let _held = cleanups();
    step()
}

#[cfg(unix)]
pub use unix::{leave_to_caller, listen, obey, watch_children};

#[cfg(not(unix))]
pub fn listen() {}

#[cfg(not(unix))]
pub fn obey() {}

#[cfg(not(unix))]
pub fn watch_children() {}

#[cfg(unix)]
mod unix {
    use std::io;
    use std::sync::atomic::{AtomicUsize, Ordering};
    use std::sync::{Arc, LazyLock, Once, TryLockError, mpsc};
    use std::time::{Duration, Instant};
    use std::{process, thread};

    use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
    use signal_hook::iterator::Signals;
    use signal_hook::{flag, low_level};

    use crate::inherited;

    /// How long a signal waits for an uninterrupted step, which may be stuck on a lock or a disk.
    const PATIENCE: Duration = Duration::from_secs(60);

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

    fn die(signal: i32) {
        let started = Instant::now();
        let cleanups = loop {
            match super::CLEANUPS.try_lock() {
                Err(TryLockError::WouldBlock) if started.elapsed() < PATIENCE => {
                    thread::sleep(Duration::from_millis(5));
                }
                locked => break locked.ok(),
            }
        };
        cleanups
            .iter()
            .flat_map(|all| all.iter())
            .for_each(|cleanup| cleanup(signal));
        crate::progress::clear();
        // Dying by the signal itself tells a shell to stop its script too.
        let _ = low_level::emulate_default_handler(signal);
        process::exit(128 + signal);
    }
}
