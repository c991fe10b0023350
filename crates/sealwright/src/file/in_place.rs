//! Rewrapping and rekeying a file under its own name.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::thread::{self, ThreadId};

use super::{Decryptor, Encryptor, Slot, summarize};
use crate::keys::interrupt::Interrupt;
use crate::output::{self, Output};
use crate::{Error, Result};

const CHECK_LEN: usize = 16 << 20;

impl Decryptor {
    /// Replaces the file at `path` by what [`rewrap`](Self::rewrap) makes of it, in one step and with
    /// its times and attributes. Returns what [`Encryptor::drops`] says of its old slots.
    ///
    /// # Errors
    /// Those of [`rewrap`](Self::rewrap), [`Output::replace`] and [`Output::commit`].
    /// [`Error::OutputProtected`] if keys came from the file.
    pub fn rewrap_file(&self, path: impl AsRef<Path>, to: &Encryptor) -> Result<Vec<Slot>> {
        self.rewrite_file(path.as_ref(), to, |input, output| {
            self.rewrap(input, output, to)
        })
    }

    /// The same for [`rekey`](Self::rekey), which also converts an age file.
    ///
    /// # Errors
    /// Those of [`rewrap_file`](Self::rewrap_file).
    pub fn rekey_file(&self, path: impl AsRef<Path>, to: &Encryptor) -> Result<Vec<Slot>> {
        self.rewrite_file(path.as_ref(), to, |input, output| {
            self.rekey(input, output, to)
        })
    }

    fn rewrite_file(
        &self,
        path: &Path,
        to: &Encryptor,
        rewrite: impl FnOnce(&mut Watched<'_>, &mut Output) -> Result<()>,
    ) -> Result<Vec<Slot>> {
        self.output_options().and(to.output_options()).check(path)?;
        while output::wait_for(path).is_err() {
            self.interrupt.check()?;
        }
        let (mut file, output) = Output::replace(path)?;
        let mut output = output.keep_times();
        let dropped = to.drops(summarize(&mut file)?.slots());
        file.rewind()?;
        let mut input = Watched {
            file,
            interrupt: &self.interrupt,
            caller: thread::current().id(),
            unchecked: 0,
            stopped: None,
        };
        rewrite(&mut input, &mut output).map_err(|error| input.stopped.map_or(error, Error::Io))?;
        // Windows cannot always replace an open file in one step.
        #[cfg(windows)]
        drop(input.file);
        output.sync()?;
        self.interrupt.check()?;
        output.commit()?;
        Ok(dropped)
    }
}

/// A file whose reading the caller can end.
struct Watched<'a> {
    file: File,
    interrupt: &'a Interrupt,
    caller: ThreadId,
    /// The bytes since the last check, which may be slow.
    unchecked: usize,
    /// The check's error. As a reader's, one of kind `Interrupted` would mean to try again.
    stopped: Option<io::Error>,
}

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unchecked >= CHECK_LEN && thread::current().id() == self.caller {
            self.unchecked = 0;
            if let Err(error) = self.interrupt.check() {
                self.stopped = Some(error);
                return Err(io::Error::other("interrupted"));
            }
        }
        (self.file.read(buffer))
            .inspect(|count| self.unchecked = self.unchecked.saturating_add(*count))
    }
}
