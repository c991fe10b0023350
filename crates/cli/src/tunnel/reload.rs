//! Reading the keyring again while connections go on. A key command may take any time.

use std::sync::{Arc, mpsc};
use std::{io, thread};

use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use super::end::{End, Keys};
use crate::failure::Result;
use crate::keys::Loader;
use crate::prompt;

pub struct Reloader {
    requests: mpsc::SyncSender<()>,
    readings: UnboundedReceiver<Result<Keys>>,
}

impl Reloader {
    pub fn start(end: Arc<End>) -> io::Result<Self> {
        prompt::forbid();
        let (requests, asked) = mpsc::sync_channel(1);
        let (done, readings) = unbounded_channel();
        thread::Builder::new().spawn(move || {
            asked
                .iter()
                .try_for_each(|()| done.send(end.load_keys(Loader::new(None))).ok())
        })?;
        Ok(Self { requests, readings })
    }

    /// Has a reading start after this moment. One that waits for its turn will do.
    pub fn ask(&self) {
        let _ = self.requests.try_send(());
    }

    pub async fn next(&mut self) -> Option<Result<Keys>> {
        self.readings.recv().await
    }
}
