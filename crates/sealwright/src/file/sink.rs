//! Writing a file's bytes, with or without armor.

use std::io::{self, Write};

use super::Format;
use super::armor::{self, Encoder};

/// Puts a file's bytes out as they are, or through armor.
pub(super) struct Sink {
    /// With the line that ends it.
    armor: Option<(Encoder, &'static str)>,
}

impl Sink {
    /// Starts a file with its header.
    pub(super) fn start(
        format: Format,
        armored: bool,
        header: &[u8],
        out: &mut impl Write,
    ) -> io::Result<Self> {
        let (begin, end) = armor::markers(format);
        if armored {
            writeln!(out, "{begin}")?;
        }
        let mut sink = Self {
            armor: armored.then(|| (Encoder::default(), end)),
        };
        sink.put(header, out)?;
        Ok(sink)
    }

    pub(super) fn put(&mut self, data: &[u8], out: &mut impl Write) -> io::Result<()> {
        out.write_all(match &mut self.armor {
            Some((encoder, _)) => encoder.push(data)?,
            None => data,
        })
    }

    pub(super) fn finish(&mut self, out: &mut impl Write) -> io::Result<()> {
        if let Some((encoder, end)) = &mut self.armor {
            out.write_all(encoder.finish()?)?;
            writeln!(out, "{end}")?;
        }
        Ok(())
    }
}

/// Appends to a vector, and fails where growing it would abort.
pub(super) struct Appending<'a>(pub(super) &'a mut Vec<u8>);

impl Write for Appending<'_> {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        self.0.try_reserve(data.len())?;
        self.0.write(data)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
