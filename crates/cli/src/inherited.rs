//! What the parent process left us, where safe Rust cannot tell: closed streams and ignored signals.

#![allow(unsafe_code)]

use std::io;
use std::path::Path;
#[cfg(unix)]
use std::sync::atomic::{AtomicBool, Ordering};

#[cfg(unix)]
static CLOSED: [AtomicBool; 3] = [const { AtomicBool::new(false) }; 3];

/// The number of the standard stream that `path` names.
pub fn stream_of(path: &Path) -> Option<usize> {
    const NAMES: [[&str; 3]; 3] = [
        ["/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"],
        ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"],
        ["/dev/stderr", "/dev/fd/2", "/proc/self/fd/2"],
    ];
    (NAMES.iter()).position(|names| names.iter().any(|name| path == Path::new(name)))
}

/// Fails if `path` names a standard stream that was closed when the command started.
pub fn check_open(path: &Path) -> io::Result<()> {
    match stream_of(path) {
        Some(stream) if is_closed(stream) => Err(io::Error::other("it is closed")),
        _ => Ok(()),
    }
}

#[cfg(unix)]
fn is_closed(stream: usize) -> bool {
    CLOSED[stream].load(Ordering::Relaxed)
}

#[cfg(windows)]
fn is_closed(stream: usize) -> bool {
    use winapi_util::HandleRef;
    let handle = [HandleRef::stdin, HandleRef::stdout, HandleRef::stderr][stream]();
    winapi_util::file::typ(handle).is_err()
}

/// Before `main`, Rust puts `/dev/null` in the place of a closed stream, which makes it an empty
/// input or a willing output. The loader calls this earlier still.
#[cfg(unix)]
#[used]
#[cfg_attr(
    target_vendor = "apple",
    unsafe(link_section = "__DATA,__mod_init_func")
)]
#[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array"))]
static BEFORE_MAIN: extern "C" fn() = note_closed_streams;

#[cfg(unix)]
extern "C" fn note_closed_streams() {
    use nix::libc;
    for (descriptor, closed) in (0..).zip(&CLOSED) {
        // SAFETY: this only asks about a descriptor, and takes no pointer.
        let flags = unsafe { libc::fcntl(descriptor, libc::F_GETFD) };
        if flags == -1 && nix::errno::Errno::last() == nix::errno::Errno::EBADF {
            closed.store(true, Ordering::Relaxed);
            // A directory takes the free number. It can be neither read nor written, under any
            // name, and the command of `--exec` finds the stream closed as we did.
            // SAFETY: the path is a C string, and the descriptor is never closed.
            unsafe { libc::open(c"/".as_ptr(), libc::O_RDONLY | libc::O_CLOEXEC) };
        }
    }
}

/// Whether the parent, such as `nohup`, asked us to ignore `signal`.
#[cfg(unix)]
pub fn is_ignored(signal: i32) -> bool {
    use nix::libc;
    // SAFETY: zeros are a valid `sigaction`, and without a new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
