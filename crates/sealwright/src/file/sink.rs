//! Writing a file's bytes, with or without armor.

use std::io::{self, Write};

use super::armor::{BEGIN, END, Encoder};

/// Where a file's bytes go: straight to `inner`, or through armor.
pub(super) struct Sink<W> {
    inner: W,
    armor: Option<Encoder>,
}

impl<W: Write> Sink<W> {
    /// Starts a file with its header.
    pub(super) fn start(mut inner: W, armored: bool, header: &[u8]) -> io::Result<Self> {
        if armored {
            writeln!(inner, "{BEGIN}")?;
        }
        let mut sink = Self {
            inner,
            armor: armored.then(Encoder::default),
        };
        sink.put(header)?;
        Ok(sink)
    }

    pub(super) fn put(&mut self, data: &[u8]) -> io::Result<()> {
        self.inner.write_all(match &mut self.armor {
            Some(encoder) => encoder.push(data)?,
            None => data,
        })
    }

    pub(super) fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }

    pub(super) fn finish(mut self) -> io::Result<W> {
        if let Some(encoder) = &mut self.armor {
            self.inner.write_all(encoder.finish()?)?;
            writeln!(self.inner, "{END}")?;
        }
        self.inner.flush()?;
        Ok(self.inner)
    }
}
