//! An output that holds back a file's header until the rest is sure to follow.

use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::target::Target;

/// Keeps what is written to it until it is opened.
pub struct Gate(Mutex<State>);

struct State {
    target: Target,
    held: Option<Vec<u8>>,
}

impl Gate {
    pub fn new(target: Target) -> Self {
        let held = Some(Vec::new());
        Self(Mutex::new(State { target, held }))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Writes what was kept, and from now on lets everything through.
    pub fn open(&self) -> io::Result<()> {
        let mut state = self.state();
        let held = state.held.take().unwrap_or_default();
        state.target.write_all(&held)
    }

    pub fn into_target(self) -> Target {
        let state = self.0.into_inner();
        state.unwrap_or_else(PoisonError::into_inner).target
    }
}

impl Write for &Gate {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        let state = &mut *self.state();
        match &mut state.held {
            Some(held) => held.write(data),
            None => state.target.write(data),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.state().target.flush()
    }
}
