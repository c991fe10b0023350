//! What the command does in its own way on Windows. Only `calls` has `unsafe`.

pub mod calls;
pub mod console;
pub mod line;
pub mod programs;
pub mod wildcards;
