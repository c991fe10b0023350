use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use reference::formats::noise::Peer;
#[cfg(unix)]
pub use rustix::process::Signal;
use sealwright::Keyring;

#[cfg(windows)]
pub use crate::windows::{Signal, until_reset};

/// After this long, a test fails instead of hanging.
pub const PATIENCE: Duration = Duration::from_secs(120);
pub const KEYS: &str = "-k keys --service test";

/// A directory with the keyring `keys`, and a plain service on which the test accepts.
pub struct Site {
    directory: tempfile::TempDir,
    pub target: TcpListener,
}

impl Site {
    pub fn new() -> Self {
        let site = Self {
            directory: tempfile::tempdir().unwrap(),
            target: listener("127.0.0.1:0"),
        };
        site.ok("sealwright keygen -o keys");
        site
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn keyring(&self, name: &str) -> Keyring {
        Keyring::load(self.path(name)).unwrap()
    }

    /// Takes only one call of the command, whose arguments have no blanks.
    #[cfg(windows)]
    pub fn shell(&self, script: &str) -> Command {
        let words = script
            .split_once("sealwright ")
            .unwrap()
            .1
            .split_whitespace();
        let mut command = Command::new(env!("CARGO_BIN_EXE_sealwright"));
        (command.args(words.map(|word| word.trim_matches('\''))))
            .current_dir(&self.directory)
            .stdin(Stdio::null());
        command
    }

    #[cfg(unix)]
    pub fn shell(&self, script: &str) -> Command {
        let binaries = std::path::Path::new(env!("CARGO_BIN_EXE_sealwright"))
            .parent()
            .unwrap();
        let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
        let mut command = Command::new("env");
        (command.args(["--default-signal", "bash", "-euo", "pipefail", "-c", script]))
            .current_dir(&self.directory)
            .env("PATH", path)
            .env("LC_ALL", "C")
            .stdin(Stdio::null());
        command
    }

    #[track_caller]
    pub fn ok(&self, script: &str) -> String {
        let output = self.shell(script).output().unwrap();
        assert!(output.status.success(), "{script}: {output:?}");
        String::from_utf8(output.stdout).unwrap().trim().into()
    }

    #[track_caller]
    pub fn fails(&self, code: i32, cause: &str, script: &str) {
        failed(&self.shell(script).output().unwrap(), code, cause);
    }

    /// Starts a script that ends by executing a tunnel, and waits until that listens.
    pub fn start(&self, script: &str) -> Daemon {
        let mut child = self
            .shell(script)
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let stderr = child.stderr.take().unwrap();
        let mut daemon = Daemon::of(child);
        let lines = Arc::clone(&daemon.log);
        thread::spawn(move || {
            for line in BufReader::new(stderr).lines() {
                *lines.lock().unwrap() += &(line.unwrap() + "\n");
            }
        });
        let line = daemon.logs("listening on ");
        daemon.address = line.split(' ').nth(3).unwrap().into();
        daemon
    }

    pub fn serve_command(&self, options: &str) -> String {
        let to = self.target.local_addr().unwrap();
        format!("exec sealwright tunnel serve --listen 127.0.0.1:0 --to {to} {options}")
    }

    pub fn serve(&self, options: &str) -> Daemon {
        self.start(&self.serve_command(&format!("{KEYS} {options}")))
    }

    pub fn connect(&self, to: &str, options: &str) -> Daemon {
        self.start(&format!(
            "exec sealwright tunnel connect --listen 127.0.0.1:0 --to {to} {options}"
        ))
    }

    /// `connect` and `serve`, both with `options`.
    pub fn both(&self, options: &str) -> (Daemon, Daemon) {
        let server = self.serve(options);
        (
            self.connect(&server.address, &format!("{KEYS} {options}")),
            server,
        )
    }

    pub fn accept(&self) -> TcpStream {
        patient(self.target.accept().unwrap().0)
    }

    /// The two ends of a connection through `client` that has been seen to work.
    pub fn through(&self, client: &Daemon) -> (TcpStream, TcpStream) {
        let (near, far) = (client.dial(), self.accept());
        talk(&near, &far);
        (near, far)
    }

    /// The reference, as a client with the usual choices.
    pub fn peer(&self, server: &Daemon) -> Peer<TcpStream> {
        Peer::connect(server.dial(), &self.key(), b"test", 2, 1023, 1 << 16).unwrap()
    }

    pub fn key(&self) -> [u8; 32] {
        *self.keyring("keys").primary().expose_bytes()
    }

    pub fn was_dialled(&self) -> bool {
        self.target.set_nonblocking(true).unwrap();
        let accepted = self.target.accept().is_ok();
        self.target.set_nonblocking(false).unwrap();
        accepted
    }
}

pub struct Daemon {
    pub child: Child,
    log: Arc<Mutex<String>>,
    pub address: String,
}

impl Daemon {
    pub fn of(child: Child) -> Self {
        Self {
            child,
            log: Arc::default(),
            address: String::new(),
        }
    }

    pub fn dial(&self) -> TcpStream {
        patient(TcpStream::connect(&self.address).unwrap())
    }

    pub fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }

    /// Waits for a line with `text`, and gives it.
    #[track_caller]
    pub fn logs(&self, text: &str) -> String {
        self.logs_times(text, 1)
    }

    #[track_caller]
    pub fn logs_times(&self, text: &str, times: usize) -> String {
        let find = || {
            self.log()
                .lines()
                .filter(|it| it.contains(text))
                .nth(times - 1)
                .map(String::from)
        };
        eventually(find).unwrap_or_else(|| panic!("no {text:?} in\n{}", self.log()))
    }

    #[cfg(unix)]
    pub fn signal(&self, signal: Signal) {
        use rustix::process::{Pid, kill_process};
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Has the keyring read again, and waits for that.
    #[cfg(unix)]
    pub fn reload(&self) {
        const DONE: &str = "read the keyring again";
        let before = self.log().matches(DONE).count();
        self.signal(Signal::HUP);
        self.logs_times(DONE, before + 1);
    }

    pub fn wait(&mut self) -> ExitStatus {
        eventually(|| self.child.try_wait().unwrap()).unwrap()
    }

    #[cfg(unix)]
    pub fn descriptors(&self) -> usize {
        std::fs::read_dir(format!("/proc/{}/fd", self.child.id()))
            .unwrap()
            .count()
    }

    /// In KiB.
    #[cfg(unix)]
    pub fn memory(&self) -> usize {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        let mut words = status.split_whitespace().skip_while(|it| *it != "VmRSS:");
        words.nth(1).unwrap().parse().unwrap()
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
        if !thread::panicking() {
            assert!(!self.log().contains("panicked"), "{}", self.log());
        }
    }
}

pub fn eventually<T>(mut find: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        match find() {
            None if start.elapsed() < PATIENCE => thread::sleep(Duration::from_millis(5)),
            found => return found,
        }
    }
}

pub fn listener(address: &str) -> TcpListener {
    let listener = TcpListener::bind(address).unwrap();
    socket2::SockRef::from(&listener)
        .set_read_timeout(Some(PATIENCE))
        .unwrap();
    listener
}

pub fn patient(stream: TcpStream) -> TcpStream {
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream.set_write_timeout(Some(PATIENCE)).unwrap();
    stream
}

pub fn bytes(seed: u64, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

/// A word in each direction.
#[track_caller]
pub fn talk<'a, S>(near: &'a S, far: &'a S)
where
    &'a S: Read + Write,
{
    for (mut from, mut to) in [(near, far), (far, near)] {
        from.write_all(b"word").unwrap();
        let mut word = [0; 4];
        to.read_exact(&mut word).unwrap();
        assert_eq!(&word, b"word");
    }
}

pub fn send_and_end(mut stream: &TcpStream, bytes: &[u8]) {
    stream.write_all(bytes).unwrap();
    stream.shutdown(Shutdown::Write).unwrap();
}

/// What comes before the end, and whether that end is clean.
pub fn rest(mut stream: impl Read) -> (Vec<u8>, io::Result<()>) {
    let mut bytes = Vec::new();
    let end = stream.read_to_end(&mut bytes).map(drop);
    (bytes, end)
}

#[track_caller]
pub fn until_end(stream: impl Read) -> Vec<u8> {
    let (bytes, end) = rest(stream);
    end.unwrap();
    bytes
}

#[cfg(unix)]
#[track_caller]
pub fn until_reset(stream: impl Read) -> Vec<u8> {
    let (bytes, end) = rest(stream);
    assert_eq!(end.map_err(|it| it.kind()), Err(ErrorKind::ConnectionReset));
    bytes
}

/// Until an end of either kind.
#[track_caller]
pub fn until_dropped(stream: impl Read) -> Vec<u8> {
    let (bytes, end) = rest(stream);
    assert!(
        end.err()
            .is_none_or(|it| it.kind() == ErrorKind::ConnectionReset)
    );
    bytes
}

/// Requires that `daemon` resets a new connection, which it may do before `connect` returns.
#[track_caller]
pub fn is_turned_away(daemon: &Daemon) {
    match TcpStream::connect(&daemon.address) {
        Ok(stream) => assert_eq!(until_reset(patient(stream)), b""),
        Err(error) => assert_eq!(error.kind(), ErrorKind::ConnectionReset),
    }
}

pub fn reset(stream: TcpStream) {
    socket2::SockRef::from(&stream)
        .set_linger(Some(Duration::ZERO))
        .unwrap();
}

#[track_caller]
pub fn failed(output: &Output, code: i32, cause: &str) {
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(code) && message.contains(cause),
        "{:?}: {message}",
        output.status
    );
}
