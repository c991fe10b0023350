//! The command on Windows. These tests need no other program than `cmd.exe`.

#![cfg(windows)]

mod children;
mod console;
mod events;
mod files;
mod interruptions;
mod prompts;
mod puppet;
mod sandbox;
mod streams;
