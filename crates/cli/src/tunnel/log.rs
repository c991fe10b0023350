//! The log on standard error. A reader that is slow or gone holds up no connection.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{self, Write};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::{Duration, SystemTime};
use std::{iter, mem, thread};

use super::listener::Peer;
use crate::failure::printable;

/// How often [`Log::sum_up`] is to be called.
pub const WINDOW: Duration = Duration::from_secs(10);
/// How many lines one cause of refusal gets in a window.
const BURST: u64 = 5;
/// How many lines may wait to be written.
const QUEUE: usize = 4096;
/// How long lines gather after a write. Waking the writer for each one slows new connections.
const GATHER: Duration = Duration::from_millis(10);

pub struct Log {
    lines: SyncSender<String>,
    /// Hangs up once all is written.
    written: Receiver<()>,
    dropped: u64,
    /// How often each cause has come up in this window. No cause quotes a peer, so there are few.
    causes: BTreeMap<String, u64>,
}

impl Log {
    pub fn start() -> io::Result<Self> {
        let (lines, queue) = mpsc::sync_channel(QUEUE);
        let (writing, written) = mpsc::channel();
        thread::Builder::new().spawn(move || {
            let _writing = writing;
            for first in &queue {
                let text: String = iter::once(first)
                    .chain(queue.try_iter().take(QUEUE))
                    .collect();
                // If it is closed, there is nobody left to tell.
                let _ = io::stderr().write_all(text.as_bytes());
                thread::sleep(GATHER);
            }
        })?;
        Ok(Self {
            lines,
            written,
            dropped: 0,
            causes: BTreeMap::new(),
        })
    }

    pub fn line(&mut self, message: impl Display) {
        self.clean_line(clean(message));
    }

    /// A line in which anything that a user typed has been through [`clean`]. Searching every line
    /// for keys would slow new connections.
    pub fn clean_line(&mut self, message: impl Display) {
        let mut text = stamped(message);
        if self.dropped > 0 {
            let lost = format!(
                "{} lines were dropped, since the log was not read",
                self.dropped
            );
            text = stamped(lost) + &text;
        }
        self.dropped = match self.lines.try_send(text) {
            Ok(()) => 0,
            Err(_) => self.dropped + 1,
        };
    }

    /// A line that a stranger can cause, and that is only counted if it comes too often.
    pub fn refusal(&mut self, peer: Option<Peer>, cause: impl Display) {
        let count = self.causes.entry(cause.to_string()).or_default();
        *count += 1;
        match peer {
            _ if *count > BURST => {}
            Some(peer) => self.line(format_args!("refused {peer}: {cause}")),
            None => self.line(cause),
        }
    }

    /// Reports what was only counted, and starts a new window.
    pub fn sum_up(&mut self) {
        for (cause, count) in mem::take(&mut self.causes) {
            if count > BURST {
                self.line(format_args!("{} more times: {cause}", count - BURST));
            }
        }
    }

    /// Gives the last lines a moment to be written.
    pub fn end(mut self) {
        self.sum_up();
        drop(self.lines);
        let _ = self.written.recv_timeout(Duration::from_secs(2));
    }
}

/// `text` as part of one line, without secret keys and control codes.
pub fn clean(text: impl Display) -> String {
    printable(&text.to_string()).replace('\n', "\u{fffd}")
}

fn stamped(message: impl Display) -> String {
    // The formatter takes no time before 1970.
    let now = humantime::format_rfc3339_seconds(SystemTime::now().max(SystemTime::UNIX_EPOCH));
    format!("{now} {message}\n")
}
