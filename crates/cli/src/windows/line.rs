//! The console's line for the progress bar.

use std::io::{self, Write};

use indicatif::{ProgressDrawTarget, TermLike};

/// One column short of the window. A console that takes no escape codes goes to the next line as
/// soon as the last column is written, and every state of the bar would stay on the screen.
#[derive(Debug)]
struct Line;

/// `None` if standard error is no console, such as a terminal of MSYS.
pub fn for_progress() -> Option<ProgressDrawTarget> {
    width().map(|_| ProgressDrawTarget::term_like_with_hz(Box::new(Line), 20))
}

fn width() -> Option<u16> {
    let screen = winapi_util::console::screen_buffer_info(winapi_util::HandleRef::stderr());
    let window = screen.ok()?.window_rect();
    Some(window.right.abs_diff(window.left).max(1))
}

impl TermLike for Line {
    fn width(&self) -> u16 {
        width().unwrap_or(79)
    }

    /// A bar that needs more is not drawn, so the cursor never moves.
    fn height(&self) -> u16 {
        1
    }

    fn move_cursor_up(&self, _: usize) -> io::Result<()> {
        Ok(())
    }

    fn move_cursor_down(&self, _: usize) -> io::Result<()> {
        Ok(())
    }

    fn move_cursor_right(&self, _: usize) -> io::Result<()> {
        Ok(())
    }

    fn move_cursor_left(&self, _: usize) -> io::Result<()> {
        Ok(())
    }

    fn write_line(&self, text: &str) -> io::Result<()> {
        writeln!(io::stderr(), "{text}")
    }

    fn write_str(&self, text: &str) -> io::Result<()> {
        io::stderr().write_all(text.as_bytes())
    }

    fn clear_line(&self) -> io::Result<()> {
        self.write_str(&format!("\r{:1$}\r", "", self.width().into()))
    }

    fn flush(&self) -> io::Result<()> {
        Ok(())
    }
}
