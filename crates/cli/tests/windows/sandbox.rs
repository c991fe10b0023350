use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::time::{Duration, Instant};

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_sealwright");

/// A directory with a keyring `key`, [`plain`] as `plain`, and that encrypted as `sealed`.
pub struct Sandbox(tempfile::TempDir);

/// 200,000 bytes with every value, and so with all that a text mode would change.
pub fn plain() -> Vec<u8> {
    (b"\r\n\n\x1a"
        .iter()
        .copied()
        .chain(0..=255)
        .cycle()
        .take(200_000))
    .collect()
}

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        sandbox.write("plain", plain());
        sandbox.ok("encrypt --new-key key -o sealed plain");
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap();
        let mut names: Vec<_> =
            (entries.map(|it| it.unwrap().file_name().into_string().unwrap())).collect();
        names.sort();
        names
    }

    /// Every entry's name, with its contents if it is a file.
    pub fn snapshot(&self) -> Vec<(Option<Vec<u8>>, String)> {
        let names = self.names().into_iter();
        names
            .map(|name| (fs::read(self.path(&name)).ok(), name))
            .collect()
    }

    /// The command with the words of `line`, no input, and pipes for its output.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(PROGRAM);
        command.args(line.split_whitespace()).current_dir(&self.0);
        (command.stdin(Stdio::null()).stdout(Stdio::piped())).stderr(Stdio::piped());
        command
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> Vec<u8> {
        ok(&mut self.command(line))
    }

    #[track_caller]
    pub fn text(&self, line: &str) -> String {
        String::from_utf8(self.ok(line)).unwrap()
    }

    #[track_caller]
    pub fn fails(&self, code: i32, cause: &str, line: &str) {
        self.refuses(code, cause, &mut self.command(line));
    }

    /// Requires this exit code, a message with `cause`, and that no file has changed, appeared or gone.
    #[track_caller]
    pub fn refuses(&self, code: i32, cause: &str, command: &mut Command) {
        let before = self.snapshot();
        ended(&command.output().unwrap(), code, cause);
        assert!(self.snapshot() == before, "{:?}", self.names());
    }
}

/// Requires success, and gives standard output.
#[track_caller]
pub fn ok(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap();
    ended(&output, 0, "");
    output.stdout
}

#[track_caller]
pub fn ended(output: &Output, code: i32, cause: &str) {
    let message = String::from_utf8_lossy(&output.stderr);
    let is_right = output.status.code() == Some(code) && message.contains(cause);
    assert!(is_right, "{}: {message}", output.status);
}

/// Fails instead of hanging.
#[track_caller]
pub fn until(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(
            start.elapsed() < Duration::from_secs(120),
            "it never happened"
        );
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Unlike `wait`, this leaves the child's input open.
#[track_caller]
pub fn status(child: &mut Child) -> ExitStatus {
    until(|| child.try_wait().unwrap().is_some());
    child.wait().unwrap()
}
