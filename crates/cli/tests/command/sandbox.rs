use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

/// A directory with a keyring `key`, 200,000 bytes of `plain`, and those encrypted as `sealed`.
pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn new() -> Self {
        let sandbox = Self::empty();
        sandbox.ok("seq 100000 > plain; truncate -s 200000 plain
                    sealwright encrypt --new-key key -o sealed plain");
        sandbox
    }

    /// Also has the age identity `id` with its recipient in `id.pub`, the passphrase `secret` in
    /// `pass`, and `key` locked for each of them as `for-id` and `for-pass`.
    pub fn with_locks() -> Self {
        let sandbox = Self::new();
        sandbox.ok("age-keygen -o id; age-keygen -y id > id.pub; echo secret > pass
            cp key for-id; sealwright key lock for-id --to-recipient $(cat id.pub)
            cp key for-pass; sealwright key lock for-pass --to-passphrase-file pass --passphrase-memory 64K");
        sandbox
    }

    /// Also has SSH keys for `alice` and `bob`, and `plain` under `key` and signed by Alice as `signed`.
    pub fn with_people() -> Self {
        let sandbox = Self::new();
        sandbox.ok(
            "for name in alice bob; do ssh-keygen -q -t ed25519 -N '' -C $name@host -f $name; done
            sealwright encrypt -k key --sign alice -o signed plain",
        );
        sandbox
    }

    /// Changes the byte at `offset` of a file.
    pub fn flip(&self, name: &str, offset: usize) {
        let mut bytes = self.read(name);
        bytes[offset] ^= 1;
        fs::write(self.path(name), bytes).unwrap();
    }

    /// The fingerprint of an SSH key.
    pub fn fingerprint(&self, name: &str) -> String {
        let fingerprint = self.ok(&format!("ssh-keygen -l -f {name}.pub | cut -d' ' -f2"));
        fingerprint.trim().into()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// Every entry's name, with its contents if it is a file.
    pub fn snapshot(&self) -> Vec<(PathBuf, Option<Vec<u8>>)> {
        let paths = fs::read_dir(&self.0)
            .unwrap()
            .map(|entry| entry.unwrap().path());
        let mut entries: Vec<_> = paths
            .map(|path| {
                (
                    path.clone(),
                    path.is_file().then(|| fs::read(path).unwrap()),
                )
            })
            .collect();
        entries.sort();
        entries
    }

    /// Runs a program here with `sealwright` and the toy plugin on its path, and with no signal ignored.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let binaries = Path::new(env!("CARGO_BIN_EXE_sealwright"))
            .parent()
            .unwrap();
        let plugins = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tools/plugin");
        let path = format!(
            "{}:{plugins}:{}",
            binaries.display(),
            std::env::var("PATH").unwrap()
        );
        let mut command = Command::new("env");
        command
            .arg("--default-signal")
            .args(arguments)
            .current_dir(&self.0);
        command
            .env("PATH", path)
            .env("LC_ALL", "C")
            .env("SHELL", "bash")
            .env_remove("SSH_AUTH_SOCK")
            .stdin(Stdio::null());
        command
    }

    /// Runs a script that stops at its first failure, with no terminal.
    pub fn run(&self, script: &str) -> Output {
        self.command(&["setsid", "-w", "bash", "-euo", "pipefail", "-c", script])
            .output()
            .unwrap()
    }

    /// Requires success, and returns standard output.
    #[track_caller]
    pub fn ok(&self, script: &str) -> String {
        let output = self.run(script);
        assert!(
            output.status.success(),
            "{script}\n{}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8_lossy(&output.stdout).into()
    }

    /// Requires success, and that standard error holds `text`. Returns all of it.
    #[track_caller]
    pub fn says(&self, text: &str, script: &str) -> String {
        let output = self.run(script);
        let message = String::from_utf8_lossy(&output.stderr).into_owned();
        assert!(
            output.status.success() && message.contains(text),
            "{script}\n{message}"
        );
        message
    }

    /// Requires this exit code, a message that contains `cause`, and that no file has changed,
    /// appeared or gone. Returns the message.
    #[track_caller]
    pub fn fails(&self, code: i32, cause: &str, script: &str) -> String {
        let before = self.snapshot();
        let output = self.run(script);
        let message = String::from_utf8_lossy(&output.stderr).into_owned();
        assert_eq!(output.status.code(), Some(code), "{script}\n{message}");
        assert!(message.contains(cause), "{script}\n{message}");
        assert!(self.snapshot() == before, "{script} changed the directory");
        message
    }

    /// The id of the primary key of a keyring that the command wrote.
    pub fn id(&self, keyring: &str) -> String {
        self.ok(&format!("grep -om1 '[0-9a-f]\\{{8\\}}' {keyring}"))
            .trim()
            .into()
    }
}
