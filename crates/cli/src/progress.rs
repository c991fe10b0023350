//! A progress bar, for work that is long and watched.

use std::io::{self, IsTerminal};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

const DELAY: Duration = Duration::from_millis(700);

/// The process has one terminal line to draw on, and the thread that handles signals clears it.
static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);

fn bar() -> MutexGuard<'static, Option<ProgressBar>> {
    BAR.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Counts the bytes of the input.
pub struct Progress {
    /// `None` if no bar is to be shown.
    started: Option<Instant>,
    total: Option<u64>,
    done: u64,
}

impl Progress {
    pub fn new(total: Option<u64>) -> Self {
        Self {
            started: io::stderr().is_terminal().then(Instant::now),
            total,
            done: 0,
        }
    }

    /// For when the terminal also carries the data.
    pub fn hide(&mut self) {
        self.started = None;
    }

    pub fn set_total(&mut self, total: Option<u64>) {
        self.total = total;
    }

    pub fn advance(&mut self, bytes: usize) {
        self.done += bytes as u64;
        // The header comes first, and a passphrase prompt may follow it.
        let in_body = self.done > 1 << 16;
        if in_body
            && self
                .started
                .is_some_and(|started| started.elapsed() > DELAY)
        {
            bar()
                .get_or_insert_with(|| self.start())
                .set_position(self.done);
        }
    }

    fn start(&self) -> ProgressBar {
        let (bar, template) = match self.total {
            Some(total) => (
                ProgressBar::new(total),
                "{wide_bar} {bytes} of {total_bytes}, {bytes_per_sec}, {eta} left",
            ),
            None => (
                ProgressBar::no_length(),
                "{spinner} {bytes}, {bytes_per_sec}",
            ),
        };
        let style = ProgressStyle::with_template(template).expect("the templates are valid");
        // The console's usual fonts have no Braille.
        #[cfg(windows)]
        let style = style.tick_chars(r"-\|/ ");
        #[cfg(windows)]
        if let Some(line) = crate::windows::line::for_progress() {
            bar.set_draw_target(line);
        }
        let bar = bar.with_style(style).with_position(self.done);
        // What was done before the bar appeared must not count towards the rate.
        bar.tick();
        bar.reset_eta();
        bar
    }
}

/// Removes the bar, if there is one.
pub fn clear() {
    if let Some(bar) = &*bar() {
        bar.finish_and_clear();
    }
}

/// Frees the line for a prompt. The bar comes back when more has been read.
pub fn make_way() {
    if let Some(bar) = bar().take() {
        bar.finish_and_clear();
    }
}
