//! Replacing files that are open, read-only, or wanted by others.

use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind, Read};
use std::os::windows::fs::OpenOptionsExt;
use std::process::Stdio;
use std::thread;
use std::time::{Duration, UNIX_EPOCH};

use sealwright::file::{Decryptor, Encryptor};
use sealwright::output::wait_for;
use sealwright::{Error, Keyring, KeyringFile};
use windows_sys::Win32::Storage::FileSystem::{FILE_SHARE_READ, FILE_SHARE_WRITE};

use super::*;
use crate::common::*;
use crate::keyring_files::stored;

/// As C's `fopen` and Python's `open` do, which forbids a rename.
fn open_like_c(path: &Path) -> File {
    let sharing = FILE_SHARE_READ | FILE_SHARE_WRITE;
    File::options()
        .read(true)
        .share_mode(sharing)
        .open(path)
        .unwrap()
}

fn set_read_only(path: &Path, read_only: bool) {
    let mut permissions = path.metadata().unwrap().permissions();
    permissions.set_readonly(read_only);
    fs::set_permissions(path, permissions).unwrap();
}

#[test]
fn only_a_commit_changes_the_target() {
    for start in [overwriting, replacing] {
        let (_directory, path) = stored("old");
        drop(start(&path));
        let cancelled = start(&path);
        cancelled.canceller().cancel();
        assert!(cancelled.commit().is_err());
        assert_alone(&path, "old");
        start(&path).commit().unwrap();
        assert_alone(&path, "new");
    }
}

#[test]
fn a_file_that_appears_meanwhile_is_not_overwritten() {
    let (_directory, path) = stored("");
    assert!(matches!(Output::create(&path), Err(Error::OutputExists)));
    fs::remove_file(&path).unwrap();
    let output = written(Output::create(&path));
    fs::write(&path, "theirs").unwrap();
    assert!(matches!(output.commit(), Err(Error::OutputExists)));
    assert_alone(&path, "theirs");
}

#[test]
fn an_open_file_is_replaced_and_its_reader_keeps_the_old_one() {
    for start in [overwriting, replacing] {
        let (_directory, path) = stored("old");
        let reader = File::open(&path).unwrap();
        start(&path).commit().unwrap();
        assert_eq!(std::io::read_to_string(reader).unwrap(), "old");
        assert_alone(&path, "new");
    }
}

#[test]
fn a_program_that_holds_the_file_for_a_moment_is_waited_for() {
    let (_directory, path) = stored("old");
    let (scanner, output) = (open_like_c(&path), replacing(&path));
    let commit = thread::spawn(|| output.commit());
    thread::sleep(Duration::from_millis(100));
    drop(scanner);
    commit.join().unwrap().unwrap();
    assert_alone(&path, "new");
}

#[test]
fn one_that_never_lets_go_is_named_as_the_cause() {
    let (_directory, path) = stored("old");
    set_read_only(&path, true);
    let _holder = open_like_c(&path);
    let error = replacing(&path).commit().unwrap_err();
    assert!(error.to_string().contains("has the file open"), "{error}");
    assert!(!error.output_was_committed() && path.metadata().unwrap().permissions().readonly());
    assert_alone(&path, "old");
}

#[test]
fn what_another_program_writes_meanwhile_is_kept() {
    let append = |path: &Path| File::options().append(true).open(path).unwrap();
    let (_directory, path) = stored("old");
    let output = replacing(&path);
    append(&path).write_all(b"er").unwrap();
    assert!(
        output
            .commit()
            .unwrap_err()
            .to_string()
            .contains("changed the file")
    );
    assert_alone(&path, "older");

    let output = replacing(&path);
    overwriting(&path).commit().unwrap();
    assert!(
        output
            .commit()
            .unwrap_err()
            .to_string()
            .contains("meanwhile")
    );
    assert_alone(&path, "new");

    // One that has not written yet would write to a file without a name.
    let (mut writer, output) = (append(&path), replacing(&path));
    assert!(output.commit().is_err());
    writer.write_all(b"er").unwrap();
    assert_alone(&path, "newer");
}

#[test]
fn rewrap_and_rekey_keep_the_time_and_read_only() {
    let (directory, path) = stored(seal(&encryptor(), b"data"));
    let time = UNIX_EPOCH + Duration::from_secs(1_000_000_000);
    File::options()
        .write(true)
        .open(&path)
        .unwrap()
        .set_modified(time)
        .unwrap();
    set_read_only(&path, true);
    let (with, to) = (
        |n| Decryptor::new().key(&key(n)),
        |n| Encryptor::new().key(&key(n)),
    );
    with(1).rewrap_file(&path, &to(2)).unwrap();
    with(2).rekey_file(&path, &to(3)).unwrap();
    assert_eq!(open(&with(3), File::open(&path).unwrap()).unwrap(), b"data");
    let metadata = path.metadata().unwrap();
    assert!(metadata.permissions().readonly() && metadata.modified().unwrap() == time);
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 1);

    overwriting(&path).commit().unwrap();
    assert!(!path.metadata().unwrap().permissions().readonly());
}

#[test]
fn the_lock_holds_back_changes_under_any_spelling_but_no_reader() {
    let (directory, path) = stored(key(1).to_text());
    let (_copy, output) = Output::replace(&path).unwrap();
    Keyring::load(&path).unwrap();
    for name in ["app.keys", "APP.Keys", "app.keys."] {
        let waited = wait_for(directory.path().join(name));
        assert_eq!(waited.unwrap_err().kind(), ErrorKind::Interrupted, "{name}");
    }
    wait_for(directory.path().join("other")).unwrap();
    drop(output);
    wait_for(&path).unwrap();
}

#[test]
fn no_key_is_lost_between_processes_and_a_reader_always_finds_the_file() {
    if let Some(path) = given() {
        for _ in 0..5 {
            KeyringFile::open(&path).unwrap().add().unwrap();
        }
        return;
    }
    let (directory, path) = stored(key(1).to_text());
    let mut children = [(); 3].map(|()| again(&path).stdout(Stdio::null()).spawn().unwrap());
    for child in &mut children {
        while child.try_wait().unwrap().is_none() {
            Keyring::load(&path).unwrap();
            thread::sleep(Duration::from_millis(5));
        }
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(Keyring::load(&path).unwrap().keys().len(), 16);
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 1);
}

#[test]
fn a_kill_leaves_no_temporary_file_and_no_lock() {
    if let Some(path) = given() {
        let _output = replacing(&path);
        std::io::stderr().write_all(b"ready\n").unwrap();
        return drop(std::io::stdin().read(&mut [0]));
    }
    let (directory, path) = stored("old");
    let mut command = again(&path);
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap() == "ready"));
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 3);
    child.kill().unwrap();
    child.wait().unwrap();
    replacing(&path).commit().unwrap();
    assert_alone(&path, "new");
}

#[test]
fn a_keyring_that_a_crash_left_aside_is_not_made_anew() {
    let (directory, path) = stored(key(1).to_text());
    let hash = blake3::hash(b"APP.KEYS").to_hex();
    let name = format!("sealwright-old-{}", &hash[..16]);
    let aside = directory.path().join(&name);
    let away = directory.path().join("away");
    fs::rename(&path, &away).unwrap();
    let started_before = written(Output::create(&path));
    fs::rename(&away, &aside).unwrap();
    for error in [
        started_before.commit().unwrap_err(),
        Keyring::generate().unwrap().save_new(&path).unwrap_err(),
        Keyring::load(&path).unwrap_err(),
    ] {
        assert!(error.to_string().contains(&name), "{error}");
    }
    assert_alone(&aside, &key(1).to_text());

    // Nor does a later replacement remove it.
    overwriting(&path).commit().unwrap();
    let reader = File::open(&path).unwrap();
    replacing(&path).commit().unwrap();
    drop(reader);
    fs::remove_file(&path).unwrap();
    let left = fs::read_dir(&directory).unwrap().next().unwrap().unwrap();
    assert_alone(&left.path(), &key(1).to_text());
}
