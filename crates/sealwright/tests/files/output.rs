use std::fs::{self, Permissions};
use std::io::{ErrorKind, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, lchown, symlink};
use std::path::Path;
use std::process::Command;

use sealwright::Error;
use sealwright::output::{Options, Output};

fn written(output: Result<Output, Error>) -> Output {
    let mut output = output.unwrap();
    output.write_all(b"new").unwrap();
    output
}

fn state(path: &Path) -> (String, u32) {
    (
        fs::read_to_string(path).unwrap(),
        path.metadata().unwrap().mode() & 0o777,
    )
}

fn directory_with_file() -> (tempfile::TempDir, std::path::PathBuf) {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("file");
    fs::write(&path, "old").unwrap();
    fs::set_permissions(&path, Permissions::from_mode(0o640)).unwrap();
    (directory, path)
}

#[test]
fn only_a_commit_changes_the_target() {
    let (directory, path) = directory_with_file();
    let start = || written(Options::new().overwrite(true).open(&path));
    drop(start());
    let cancelled = start();
    cancelled.canceller().cancel();
    assert!(cancelled.commit().is_err());
    assert_eq!(state(&path), ("old".into(), 0o640));

    start().commit().unwrap();
    assert_eq!(state(&path), ("new".into(), 0o600));
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 1);
}

#[test]
fn a_file_that_appears_meanwhile_is_not_overwritten() {
    let (directory, path) = directory_with_file();
    assert!(matches!(Output::create(&path), Err(Error::OutputExists)));
    let late = directory.path().join("late");
    let output = written(Output::create(&late));
    fs::rename(&path, &late).unwrap();
    assert!(matches!(output.commit(), Err(Error::OutputExists)));
    assert_eq!(state(&late).0, "old");
}

#[test]
fn a_protected_file_is_recognised_under_any_name() {
    let (directory, path) = directory_with_file();
    let at = |name: &str| directory.path().join(name);
    fs::create_dir(at("sub")).unwrap();
    fs::hard_link(&path, at("hard")).unwrap();
    symlink("file", at("soft")).unwrap();
    symlink("../future", at("sub/dangling")).unwrap();
    let options = Options::new()
        .overwrite(true)
        .protect(&path)
        .protect(at("future"));
    for name in [
        "file",
        "sub/../file",
        "hard",
        "soft",
        "./future",
        "sub/dangling",
    ] {
        assert!(
            matches!(options.open(at(name)), Err(Error::OutputProtected)),
            "{name}"
        );
    }
    let output = written(options.open(at("late")));
    fs::hard_link(&path, at("late")).unwrap();
    assert!(matches!(output.commit(), Err(Error::OutputProtected)));
}

#[test]
fn replacing_keeps_permissions_and_links() {
    let (directory, path) = directory_with_file();
    let link = directory.path().join("link");
    symlink("file", &link).unwrap();
    let (mut original, output) = Output::replace(&link).unwrap();
    let mut old = String::new();
    original.read_to_string(&mut old).unwrap();
    written(Ok(output)).commit().unwrap();
    assert_eq!((old, state(&path)), ("old".into(), ("new".into(), 0o640)));
    assert!(link.is_symlink());
}

#[test]
fn a_device_is_written_directly_and_a_directory_not_at_all() {
    let output = written(Options::new().protect("/dev/null").open("/dev/null"));
    assert!(output.direct().is_some());
    output.commit().unwrap();
    assert!(Output::replace("/dev/null").is_err());

    let directory = tempfile::tempdir().unwrap();
    for name in ["", "missing/", "missing/file"] {
        let opened = Options::new()
            .overwrite(true)
            .open(directory.path().join(name));
        assert!(matches!(opened, Err(Error::Io(_))), "{name}");
    }
}

#[test]
fn a_replacement_does_not_undo_a_newer_file() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("backup");
    fs::write(&path, "old").unwrap();
    let (_, mut replacement) = Output::replace(&path).unwrap();
    replacement.write_all(b"old, rewrapped").unwrap();

    written(Options::new().overwrite(true).open(&path))
        .commit()
        .unwrap();
    assert!(
        replacement
            .commit()
            .unwrap_err()
            .to_string()
            .contains("meanwhile")
    );
    assert_eq!(fs::read(&path).unwrap(), b"new");
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 1);
}

#[test]
fn a_strangers_link_or_pipe_in_a_shared_directory_is_refused() {
    const STRANGER: Option<u32> = Some(65534);
    let (private, path) = directory_with_file();
    let shared = tempfile::tempdir().unwrap();
    let at = |name: &str| shared.path().join(name);
    let set_mode = |mode| fs::set_permissions(&shared, Permissions::from_mode(mode)).unwrap();
    set_mode(0o1777);
    symlink(&path, at("link")).unwrap();
    symlink(private.path().join("future"), at("dangling")).unwrap();
    symlink("/dev/null", at("device")).unwrap();
    assert!(
        Command::new("mkfifo")
            .arg(at("pipe"))
            .status()
            .unwrap()
            .success()
    );
    symlink("pipe", at("our link")).unwrap();
    // Without a reader, opening the pipe would wait.
    let _reader = fs::File::options()
        .read(true)
        .write(true)
        .open(at("pipe"))
        .unwrap();

    let names = ["link", "dangling", "device", "pipe", "our link"];
    let open = |name: &str| Options::new().overwrite(true).open(at(name));
    let all_open = || names.iter().all(|name| open(name).is_ok());
    assert!(all_open());

    for name in &names[..4] {
        if lchown(at(name), STRANGER, None).is_err() {
            return eprintln!("skipped the refusals: only root can make another user's files");
        }
    }
    let denied =
        |error| matches!(error, Error::Io(error) if error.kind() == ErrorKind::PermissionDenied);
    for name in names {
        assert!(open(name).is_err_and(denied), "{name}");
    }
    assert!(Output::replace(at("link")).is_err_and(denied));

    set_mode(0o755);
    assert!(all_open());
    // The directory's owner could replace any entry anyway.
    set_mode(0o1777);
    lchown(&shared, STRANGER, None).unwrap();
    assert!(all_open());
}

#[test]
fn a_copy_of_the_descriptor_does_not_keep_the_lock() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("file");
    std::fs::write(&path, "old").unwrap();
    let other = std::fs::File::open(&path).unwrap();
    // A fork holds such a copy too.
    let (_copy, output) = Output::replace(&path).unwrap();
    assert!(other.try_lock().is_err());
    drop(output);
    other.try_lock().unwrap();
}
