//! Every system call of every command that writes a file is made to fail in turn, and the process
//! is killed at each. The exit code, the message and the files must agree.

use std::collections::BTreeMap;
use std::fs;
use std::process::Output;

use sealwright::file::Decryptor;
use sealwright::{Key, Keyring, Passphrase};

use crate::sandbox::Sandbox;

/// A file system with no hard links, no locks, and no rename that refuses to replace.
const PLAIN: &[&str] = &[
    "linkat:error=EPERM",
    "renameat2:error=EINVAL",
    "flock:error=ENOLCK",
];

/// When these fail, the C library or Rust's runtime aborts: they give it memory, limits, stacks and waits.
const RUNTIME: &[&str] = &[
    "brk",
    "futex",
    "mmap",
    "mprotect",
    "munmap",
    "poll",
    "ppoll",
    "prlimit64",
    "rt_sigaction",
    "sigaltstack",
];

/// These change no file.
const LOOKING: &[&str] = &[
    "close", "fcntl", "getpid", "lseek", "read", "readlink", "statx",
];

type Files = BTreeMap<String, Vec<u8>>;

struct Case {
    /// `ID` stands for the id of the key that is not the primary.
    arguments: &'static str,
    /// The files that it writes, in the order in which they may appear.
    targets: &'static [&'static str],
    /// Whether a target, which differs from its old version, is the whole new one.
    is_new: fn(&Files, &Files, &str) -> bool,
    lacks: &'static [&'static str],
}

fn opens(files: &Files, keyring: &str, name: &str) -> bool {
    let Some(Ok(keyring)) = files.get(keyring).map(Keyring::parse) else {
        return false;
    };
    let mut plain = Vec::new();
    let opened = (Decryptor::new().key(keyring.primary())).decrypt(&files[name][..], &mut plain);
    opened.is_ok() && plain == files["plain"]
}

fn files(sandbox: &Sandbox) -> Files {
    let entries = sandbox.snapshot().into_iter();
    entries
        .map(|(path, data)| {
            (
                path.file_name().unwrap().to_str().unwrap().into(),
                data.unwrap(),
            )
        })
        .collect()
}

struct Sweep {
    case: Case,
    arguments: String,
    sandbox: Sandbox,
    /// Holds the trace, which must not count as a stray file.
    outside: Sandbox,
    before: Files,
}

impl Sweep {
    /// Runs the command from a fresh start, and returns the trace and the files too.
    fn run(&self, injection: Option<&str>) -> (Output, String, Files) {
        let log = self.outside.path("trace");
        let injections = self.case.lacks.iter().copied().chain(injection);
        let injections: Vec<_> = injections.map(|it| format!("--inject={it}")).collect();
        // The limit turns a hang into a failure.
        let mut arguments = vec!["timeout", "-vk1", "120", "prlimit", "--core=0"];
        arguments.extend(["strace", "-o", log.to_str().unwrap()]);
        arguments.extend(injections.iter().map(String::as_str));
        arguments.push("sealwright");
        arguments.extend(self.arguments.split(' '));
        let mut command = self.sandbox.command(&arguments);
        let output = command.env_remove("LD_LIBRARY_PATH").output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(!said.contains("timeout: "), "{injection:?} made it hang");

        let after = files(&self.sandbox);
        for (name, data) in &after {
            match self.before.get(name) {
                Some(old) if old == data => {}
                Some(old) => fs::write(self.sandbox.path(name), old).unwrap(),
                None => fs::remove_file(self.sandbox.path(name)).unwrap(),
            }
        }
        (output, fs::read_to_string(log).unwrap(), after)
    }

    /// Returns how many of the targets are new.
    fn check(&self, injection: &str, may_die: bool) -> usize {
        let (output, trace, after) = self.run(Some(injection));
        let said = String::from_utf8_lossy(&output.stderr);
        let story = format!("{injection}: {}\n{said}\n{trace}", output.status);
        let Case {
            targets, is_new, ..
        } = self.case;

        let differs = |name: &str| after.get(name) != self.before.get(name);
        let changed: Vec<_> = targets.iter().copied().filter(|it| differs(it)).collect();
        let died = !matches!(output.status.code(), Some(0 | 2 | 3));
        for name in &changed {
            // The one thing that such a file system cannot offer is a name that comes with its data.
            let is_claim = died
                && !self.case.lacks.is_empty()
                && !self.before.contains_key(*name)
                && after[*name].is_empty();
            assert!(
                is_claim || after.contains_key(*name) && is_new(&self.before, &after, name),
                "{name} is neither old nor new after {story}"
            );
        }
        assert!(
            targets.starts_with(&changed),
            "{changed:?} came first after {story}"
        );
        for name in after.keys().chain(self.before.keys()) {
            let is_hidden = died && name.starts_with(".sealwright-");
            let is_fine = !differs(name) || targets.contains(&&**name) || is_hidden;
            assert!(is_fine, "{name} is astray after {story}");
        }

        if died {
            assert!(may_die, "{story}");
        } else if output.status.success() {
            assert_eq!(changed, targets, "{story}");
            let is_sync = injection.starts_with("fsync");
            assert!(!is_sync, "the failure went unnoticed: {story}");
        } else {
            assert!(said.contains("sealwright: "), "{story}");
            let admits = ["was replaced", "was written", "was added"]
                .iter()
                .any(|it| said.contains(it));
            let admits = admits && !said.contains("removed again");
            assert_eq!(changed, if admits { targets } else { &[] }, "{story}");
        }
        changed.len()
    }
}

fn sweep(case: Case) {
    sweep_calls(case, true);
}

/// Unless `is_whole`, it leaves out what the keyring commands have in common: the calls before a
/// file is locked or made, the runtime's, and kills that leave the same as one at the next call.
fn sweep_calls(case: Case, is_whole: bool) {
    let sandbox = Sandbox::empty();
    sandbox.ok(
        "seq 1000 > plain; echo precious > old; sealwright keygen -o other
                sealwright encrypt --new-key key -o sealed plain
                cp key two; sealwright key add two > id; echo secret > pass; echo next > next
                sealwright key lock - --to-passphrase-file pass --passphrase-memory 32K < two > locked
                ssh-keygen -q -t ed25519 -N '' -f signer
                chmod 640 sealed key; setfattr -n user.note -v kept sealed key || true",
    );
    let sweep = Sweep {
        arguments: case.arguments.replace("ID", sandbox.ok("cat id").trim()),
        case,
        before: files(&sandbox),
        sandbox,
        outside: Sandbox::empty(),
    };
    let (output, trace, _) = sweep.run(None);
    assert!(output.status.success(), "{output:?}");

    let mut counts = BTreeMap::new();
    // Until the command has looked at its standard streams, the loader is at work.
    let mut loading = true;
    let mut writing = false;
    let mut outcomes = Vec::new();
    for line in trace.lines().skip(1) {
        let Some((call, _)) = line.split_once('(') else {
            continue;
        };
        loading &= !line.starts_with("fcntl(0, F_GETFD");
        let nth = counts.entry(call).and_modify(|it| *it += 1).or_insert(1);
        let is_runtime = loading || RUNTIME.contains(&call);
        let is_lacking = sweep.case.lacks.iter().any(|it| it.starts_with(call));
        writing |= call == "flock" || line.contains("O_TMPFILE") || line.contains("O_CREAT");
        if is_lacking || !is_whole && (is_runtime || !writing) {
            continue;
        }
        if is_whole || !LOOKING.contains(&call) {
            outcomes.push(sweep.check(&format!("{call}:signal=KILL:when={nth}"), true));
        }
        // A wake-up that fails leaves its thread asleep for good, and no kernel fails one.
        if !["exit_group", "futex"].contains(&call) {
            sweep.check(&format!("{call}:error=EIO:when={nth}"), is_runtime);
        }
    }
    assert!(!loading);
    // The kills must have fallen on both sides of every rename.
    assert!((0..=sweep.case.targets.len()).all(|count| outcomes.contains(&count)));
}

fn keygen_case(lacks: &'static [&'static str]) -> Case {
    Case {
        arguments: "keygen -o new",
        targets: &["new"],
        is_new: |_, after, name| Keyring::parse(&after[name]).is_ok(),
        lacks,
    }
}

fn rotate_case(lacks: &'static [&'static str]) -> Case {
    Case {
        arguments: "rotate key",
        targets: &["key"],
        is_new: |before, after, name| {
            let old = Keyring::parse(&before[name]).unwrap();
            Keyring::parse(&after[name]).is_ok_and(|new| &new.keys()[1..] == old.keys())
        },
        lacks,
    }
}

#[test]
fn keygen() {
    sweep(keygen_case(&[]));
}

#[test]
fn keygen_on_a_plain_file_system() {
    sweep(keygen_case(PLAIN));
}

#[test]
fn rotate() {
    sweep(rotate_case(&[]));
}

#[test]
fn rotate_on_a_plain_file_system() {
    sweep(rotate_case(PLAIN));
}

#[test]
fn encrypt_over_a_file() {
    sweep(Case {
        arguments: "encrypt -k key --force -o old plain",
        targets: &["old"],
        is_new: |_, after, name| opens(after, "key", name),
        lacks: &[],
    });
}

#[test]
fn encrypt_and_sign() {
    sweep(Case {
        arguments: "encrypt -k key --sign signer --force -o old plain",
        targets: &["old"],
        is_new: |_, after, name| opens(after, "key", name),
        lacks: &[],
    });
}

#[test]
fn encrypt_under_a_new_key() {
    sweep(Case {
        arguments: "encrypt --new-key new -o out plain",
        targets: &["new", "out"],
        is_new: |_, after, name| match name {
            "new" => Keyring::parse(&after[name]).is_ok(),
            _ => opens(after, "new", name),
        },
        lacks: &[],
    });
}

#[test]
fn decrypt() {
    sweep(Case {
        arguments: "decrypt -k key -o out sealed",
        targets: &["out"],
        is_new: |_, after, name| after[name] == after["plain"],
        lacks: &[],
    });
}

#[test]
fn rewrap() {
    sweep(Case {
        arguments: "rewrap -k key --to-key other sealed",
        targets: &["sealed"],
        is_new: |_, after, name| opens(after, "other", name),
        lacks: &[],
    });
}

#[test]
fn rekey() {
    sweep(Case {
        arguments: "rekey -k key --to-key other sealed",
        targets: &["sealed"],
        is_new: |_, after, name| opens(after, "other", name),
        lacks: &[],
    });
}

/// The keys of a keyring that is plain, or with the name of a passphrase file, locked under that.
fn keys(files: &Files, name: &str, lock: Option<&str>) -> Option<Vec<Key>> {
    let keyring = match lock {
        Some(lock) => {
            let passphrase = Passphrase::read(&files[lock][..]).unwrap();
            Keyring::parse_locked(&files[name], &Decryptor::new().passphrase(&passphrase))
        }
        None => Keyring::parse(&files[name]),
    };
    keyring.ok().map(|keyring| keyring.keys().into())
}

/// Where each key of the changed keyring `name` stood before; `None` for a new one.
fn order(before: &Files, after: &Files, name: &str) -> Vec<Option<usize>> {
    let old = keys(before, "two", None).unwrap();
    let new = keys(after, name, (name == "locked").then_some("pass"));
    let positions = new
        .iter()
        .flatten()
        .map(|key| old.iter().position(|it| it == key));
    positions.collect()
}

fn change(
    arguments: &'static str,
    targets: &'static [&'static str],
    is_new: fn(&Files, &Files, &str) -> bool,
) {
    let case = Case {
        arguments,
        targets,
        is_new,
        lacks: &[],
    };
    sweep_calls(case, false);
}

fn is_added(before: &Files, after: &Files, name: &str) -> bool {
    order(before, after, name) == [Some(0), Some(1), None]
}

fn is_promoted(before: &Files, after: &Files, name: &str) -> bool {
    order(before, after, name) == [Some(1), Some(0)]
}

fn is_retired(before: &Files, after: &Files, name: &str) -> bool {
    order(before, after, name) == [Some(0)]
}

fn is_locked_anew(before: &Files, after: &Files, name: &str) -> bool {
    keys(after, name, Some("next")) == keys(before, "two", None)
}

fn is_unlocked(before: &Files, after: &Files, name: &str) -> bool {
    after[name] == before["two"]
}

#[test]
fn key_add() {
    change("key add two", &["two"], is_added);
}

#[test]
fn key_add_locked() {
    sweep(Case {
        arguments: "key add locked --unlock-passphrase-file pass",
        targets: &["locked"],
        is_new: is_added,
        lacks: &[],
    });
}

#[test]
fn key_promote() {
    change("key promote two ID", &["two"], is_promoted);
}

#[test]
fn key_promote_locked() {
    change(
        "key promote locked ID --unlock-passphrase-file pass",
        &["locked"],
        is_promoted,
    );
}

#[test]
fn key_retire() {
    change("key retire two ID", &["two"], is_retired);
}

#[test]
fn key_retire_locked() {
    change(
        "key retire locked ID --unlock-passphrase-file pass",
        &["locked"],
        is_retired,
    );
}

#[test]
fn rotate_locked() {
    change(
        "rotate locked --unlock-passphrase-file pass",
        &["locked"],
        |before, after, name| order(before, after, name) == [None, Some(0), Some(1)],
    );
}

#[test]
fn key_lock() {
    change(
        "key lock two --to-passphrase-file next --passphrase-memory 32K",
        &["two"],
        is_locked_anew,
    );
}

#[test]
fn key_lock_again() {
    change(
        "key lock locked --unlock-passphrase-file pass --to-passphrase-file next --passphrase-memory 32K",
        &["locked"],
        is_locked_anew,
    );
}

#[test]
fn key_unlock() {
    change(
        "key unlock locked --unlock-passphrase-file pass",
        &["locked"],
        is_unlocked,
    );
}

#[test]
fn key_unlock_into_a_copy() {
    change(
        "key unlock locked -o new --unlock-passphrase-file pass",
        &["new"],
        is_unlocked,
    );
}

#[test]
fn keygen_locked() {
    change(
        "keygen -o new --to-passphrase-file next --passphrase-memory 32K",
        &["new"],
        |_, after, name| keys(after, name, Some("next")).is_some(),
    );
}
