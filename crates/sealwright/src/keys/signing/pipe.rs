//! The named pipe of an ssh-agent on Windows, which times out like a socket.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;
use std::thread;
use std::time::Duration;

use windows_sys::Win32::Foundation::ERROR_PIPE_BUSY;
use windows_sys::Win32::Storage::FileSystem::SECURITY_IDENTIFICATION;

use crate::win32;

pub(super) struct Pipe {
    file: File,
    timeout: Duration,
}

fn time_out<T>(timeout: Duration) -> io::Result<T> {
    thread::sleep(timeout);
    Err(io::ErrorKind::TimedOut.into())
}

impl Pipe {
    pub(super) fn open(path: &Path, timeout: Duration) -> io::Result<Self> {
        let mut options = File::options();
        // The agent may learn who we are, but not act as us.
        options.security_qos_flags(SECURITY_IDENTIFICATION);
        let file = match options.read(true).write(true).open(path) {
            Err(error) if win32::is_any(&error, &[ERROR_PIPE_BUSY]) => return time_out(timeout),
            opened => opened?,
        };
        // The socket of Git Bash's agent is a plain file, which a request would overwrite.
        if !winapi_util::file::typ(&file)?.is_pipe() {
            let cause =
                "it is not a named pipe; the agents of Git Bash, Cygwin and WSL cannot be used";
            return Err(io::Error::other(cause));
        }
        Ok(Self { file, timeout })
    }
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match win32::has_data(&self.file) {
            Ok(true) => self.file.read(buffer),
            Ok(false) => time_out(self.timeout),
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(0),
            Err(error) => Err(error),
        }
    }
}

impl Write for Pipe {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        self.file.write(data)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
