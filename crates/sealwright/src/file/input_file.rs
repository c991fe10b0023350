//! A file to read whose early end is an error.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};

/// Reads a [`File`], and fails at its end if it has shrunk since this was made.
///
/// A plain `File` that another program truncates just ends early, and the part that was read would
/// be sealed as if it were the whole. A file that grows is read to its new end. Pipes and devices
/// are read as they are.
///
/// ```
/// use std::fs::File;
/// use sealwright::{Key, file::{Encryptor, InputFile}};
///
/// # let directory = tempfile::tempdir()?;
/// # let path = directory.path().join("app.log");
/// std::fs::write(&path, "a day's work")?;
/// let input = InputFile::new(File::open(&path)?)?;
/// File::create(&path)?;
/// assert!(Encryptor::new().key(&Key::generate()?).encrypt(input, Vec::new()).is_err());
/// # Ok::<(), sealwright::Error>(())
/// ```
#[derive(Debug)]
pub struct InputFile {
    file: File,
    /// `None` for a pipe or a device on Windows.
    before: Option<Metadata>,
}

impl InputFile {
    /// Notes the present length of `file`, which is read from its present position.
    ///
    /// # Errors
    /// If the file's metadata cannot be read.
    pub fn new(file: File) -> io::Result<Self> {
        #[cfg(windows)]
        if !winapi_util::file::typ(&file)?.is_disk() {
            return Ok(Self { file, before: None });
        }
        let before = Some(file.metadata()?);
        Ok(Self { file, before })
    }

    /// The file itself.
    pub fn get_ref(&self) -> &File {
        &self.file
    }

    #[cfg(not(windows))]
    fn read_past_empty_writes(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read(buffer)
    }

    /// On Windows a write of no bytes reaches a pipe's reader, and looks like the end.
    #[cfg(windows)]
    fn read_past_empty_writes(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let may_be_pipe = self.before.is_none() && !buffer.is_empty();
        loop {
            match self.file.read(buffer)? {
                0 if may_be_pipe && crate::win32::has_data(&self.file).is_ok() => {}
                count => return Ok(count),
            }
        }
    }

    /// For when a read has found the end.
    fn has_shrunk(&mut self) -> io::Result<bool> {
        let Some(before) = self.before.as_ref().filter(|before| before.is_file()) else {
            return Ok(false);
        };
        let now = self.file.metadata()?;
        // Files in /proc and /sys state lengths that they do not have, but always the same ones.
        if (now.len(), now.modified().ok()) == (before.len(), before.modified().ok()) {
            return Ok(false);
        }
        // It may have grown again since the read, or before it was cut.
        let position = self.file.stream_position()?;
        Ok(position < before.len() || now.len() < position && now.len() != before.len())
    }
}

impl Read for InputFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.read_past_empty_writes(buffer)?;
        if count == 0 && !buffer.is_empty() && self.has_shrunk()? {
            return Err(io::Error::other("the file shrank while it was being read"));
        }
        Ok(count)
    }
}

impl Seek for InputFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        // Windows lets a seek on those succeed, and does nothing.
        if self.before.is_none() {
            return Err(io::ErrorKind::NotSeekable.into());
        }
        self.file.seek(to)
    }
}
