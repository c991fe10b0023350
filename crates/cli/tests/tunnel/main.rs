//! `sealwright tunnel`, run as an operator runs it, on loopback.
//!
//! These tests need bash, coreutils, `prlimit` and `script` (util-linux), and `strace`. On Windows,
//! those run that need none of them, no Unix socket and no reload.

#![cfg(any(target_os = "linux", windows))]

mod carrying;
mod cuts;
#[cfg(windows)]
#[path = "../windows/events.rs"]
mod events;
#[cfg(unix)]
mod keys;
#[cfg(unix)]
mod memory;
mod other_peers;
mod rig;
#[cfg(unix)]
mod starting;
mod stdio;
mod stopping;
mod strangers;
#[cfg(windows)]
mod windows;
