//! Reading the keyring again while connections go on.
//!
//! A key command may take any time, so each reading has a thread, and none waits for an earlier one.

use std::sync::Arc;
use std::{io, thread};

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::end::{End, Keys};
use crate::failure::Result;
use crate::keys::Loader;
use crate::prompt;

const MAX_RUNNING: usize = 16;

/// Its place in the order of starting, and its result.
type Reading = (u64, Result<Keys>);

pub struct Reloader {
    end: Arc<End>,
    done: UnboundedSender<Reading>,
    readings: UnboundedReceiver<Reading>,
    started: u64,
    running: usize,
    /// The reading whose keys are in use.
    newest: u64,
}

impl Reloader {
    pub fn new(end: Arc<End>) -> Self {
        prompt::forbid();
        let (done, readings) = unbounded_channel();
        Self {
            end,
            done,
            readings,
            started: 0,
            running: 0,
            newest: 0,
        }
    }

    /// Starts a reading, and gives the line for the log.
    pub fn ask(&mut self) -> String {
        match (self.running, self.start()) {
            (_, Err(error)) => format!("keeping the old keys: {error}"),
            (0, _) => "reading the keyring".into(),
            (earlier, _) => {
                format!("reading the keyring; earlier readings that have not ended: {earlier}")
            }
        }
    }

    fn start(&mut self) -> io::Result<()> {
        if self.running == MAX_RUNNING {
            return Err(io::Error::other(
                "too many readings of the keyring have not ended",
            ));
        }
        self.started += 1;
        let (end, done, number) = (Arc::clone(&self.end), self.done.clone(), self.started);
        let read = move || {
            done.send((number, end.load_keys(Loader::new(None))))
                .is_ok()
        };
        thread::Builder::new().spawn(read)?;
        self.running += 1;
        Ok(())
    }

    /// The next reading to end, unless a later one has overtaken it: that could bring a key back.
    pub async fn next(&mut self) -> Option<Result<Keys>> {
        loop {
            let (number, keys) = self.readings.recv().await?;
            self.running -= 1;
            if number > self.newest {
                self.newest = if keys.is_ok() { number } else { self.newest };
                return Some(keys);
            }
        }
    }
}
