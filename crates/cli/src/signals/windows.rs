//! Ctrl-C, Ctrl-Break and the console's end. The system starts a thread for each.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Once, OnceLock};
use std::time::{Duration, Instant};
use std::{process, thread};

use windows_sys::Win32::Foundation::STATUS_CONTROL_C_EXIT;
use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, CTRL_LOGOFF_EVENT};
use windows_sys::core::BOOL;

use crate::windows::{calls, console};

/// How much later than another program of the console we may hear of an event.
const LAG: Duration = Duration::from_millis(150);

/// How long an event waits for an output that is being opened, perhaps behind a lock.
const OPENING_PATIENCE: Duration = Duration::from_secs(1);

static RECEIVED: AtomicBool = AtomicBool::new(false);
static OPENING: AtomicUsize = AtomicUsize::new(0);
static ON_BREAK: OnceLock<fn()> = OnceLock::new();

/// Starts handling events. Where that fails they keep their default, which ends the process.
pub fn listen() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| drop(calls::on_console_event(handle)));
}

/// From now on Ctrl-Break ends nothing, and calls `handler`.
pub fn leave_break_to(handler: fn()) {
    listen();
    ON_BREAK.get_or_init(|| handler);
}

/// No parent can keep an exit code from us.
pub fn watch_children() {}

extern "system" fn handle(event: u32) -> BOOL {
    match (event, ON_BREAK.get()) {
        (CTRL_BREAK_EVENT, Some(handler)) => handler(),
        // Only a service gets this, and for any user.
        (CTRL_LOGOFF_EVENT, _) => {}
        _ => {
            RECEIVED.store(true, Ordering::SeqCst);
            obey();
        }
    }
    1
}

/// Ends the process now if an event has come, with the status that the system's own handler gives.
pub fn obey() {
    if !RECEIVED.load(Ordering::SeqCst) {
        return;
    }
    let started = Instant::now();
    while OPENING.load(Ordering::SeqCst) > 0 && started.elapsed() < OPENING_PATIENCE {
        thread::sleep(Duration::from_millis(5));
    }
    let _held = super::clean_up(CTRL_C_EVENT.cast_signed());
    process::exit(STATUS_CONTROL_C_EXIT);
}

/// Call when an input that is no file has ended. Ctrl-C may have ended its writer: the console tells
/// its programs one after another, and no call says whether an event is on its way.
pub fn settle() {
    if console::keyboard().is_ok() {
        thread::sleep(LAG);
    }
    obey();
}

/// Runs `step`, which starts an output and has an event discard it. An event in between waits, since
/// the file has a name from the start.
pub fn while_opening<T>(step: impl FnOnce() -> T) -> T {
    listen();
    OPENING.fetch_add(1, Ordering::SeqCst);
    let result = (!RECEIVED.load(Ordering::SeqCst)).then(step);
    OPENING.fetch_sub(1, Ordering::SeqCst);
    obey();
    result.expect("an event has ended the process")
}
