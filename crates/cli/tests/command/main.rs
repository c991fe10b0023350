//! The command, run as a user runs it.
//!
//! These tests need bash, coreutils, tar, `setsid` and `script` (util-linux), `age`, `age-keygen`
//! and `ssh-keygen`.

#![cfg(target_os = "linux")]

mod basics;
mod guides;
mod interruptions;
mod outputs;
mod passphrases;
mod public_keys;
mod refusals;
mod rotation;
mod sandbox;
mod terminal;
