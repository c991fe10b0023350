//! Keys and signatures from the real `ssh-keygen`.

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sealwright::{Signers, SigningKey};

pub struct Person(tempfile::TempDir);

impl Person {
    pub fn new() -> Self {
        Self::with(&["-t", "ed25519", "-N", ""])
    }

    pub fn with(options: &[&str]) -> Self {
        let person = Self(tempfile::tempdir().unwrap());
        let arguments = [&["-q", "-a", "1", "-C", "a comment", "-f", "id"], options].concat();
        person.keygen(&arguments, b"").unwrap();
        person
    }

    /// Its standard output, if it succeeds.
    fn keygen(&self, arguments: &[&str], input: &[u8]) -> Option<String> {
        let mut child = (Command::new("ssh-keygen").args(arguments))
            .current_dir(&self.0)
            .env_remove("SSH_AUTH_SOCK")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        // It may refuse before it reads.
        let _ = child.stdin.take().unwrap().write_all(input);
        let output = child.wait_with_output().unwrap();
        (output.status.success()).then(|| String::from_utf8(output.stdout).unwrap())
    }

    pub fn private(&self) -> String {
        fs::read_to_string(self.0.path().join("id")).unwrap()
    }

    /// The key's type and Base64.
    pub fn public(&self) -> String {
        let line = fs::read_to_string(self.0.path().join("id.pub")).unwrap();
        line.strip_suffix(" a comment\n").unwrap().into()
    }

    pub fn key(&self) -> SigningKey {
        SigningKey::parse(self.private()).unwrap()
    }

    pub fn signers(&self) -> Signers {
        Signers::parse(self.public()).unwrap()
    }

    pub fn fingerprint(&self) -> String {
        let line = self.keygen(&["-l", "-f", "id.pub"], b"").unwrap();
        line.split(' ').nth(1).unwrap().into()
    }

    /// A binary signature of `message` for files.
    pub fn sign(&self, message: &[u8]) -> Vec<u8> {
        let arguments = ["-Y", "sign", "-f", "id", "-n", "sealwright-file"];
        let text = self.keygen(&arguments, message).unwrap();
        let lines = text.lines().filter(|line| !line.starts_with('-'));
        STANDARD.decode(lines.collect::<String>()).unwrap()
    }

    /// Whether `ssh-keygen` takes `signature` for one by `alice`, with this list of allowed signers.
    pub fn verifies(&self, list: &str, signature: &[u8], message: &[u8]) -> bool {
        let base64 = STANDARD.encode(signature);
        let text =
            format!("-----BEGIN SSH SIGNATURE-----\n{base64}\n-----END SSH SIGNATURE-----\n");
        fs::write(self.0.path().join("signature"), text).unwrap();
        fs::write(self.0.path().join("list"), format!("{list}\n")).unwrap();
        let arguments = "-Y verify -f list -I alice -n sealwright-file -s signature";
        (self.keygen(&arguments.split(' ').collect::<Vec<_>>(), message)).is_some()
    }
}
