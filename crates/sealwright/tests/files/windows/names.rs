//! The many ways to spell a path, and the paths that are no files.

use std::fs::File;
use std::io::{self, Read};
use std::thread;

use sealwright::file::InputFile;
use sealwright::{Error, Keyring};

use super::*;
use crate::common::*;
use crate::keyring_files::stored;

#[test]
fn a_protected_file_is_recognised_under_any_name() {
    let (directory, path) = stored("old");
    let at = |name: &str| directory.path().join(name);
    fs::hard_link(&path, at("hard")).unwrap();
    let options = Options::new()
        .overwrite(true)
        .protect(&path)
        .protect(at("future"));
    let verbatim = fs::canonicalize(&path).unwrap();
    let device_path = format!(r"\\.\{}", path.display()).into();
    let names = [
        "APP.KEYS",
        "app.keys.",
        "app.keys ",
        "sub/../app.keys",
        "hard",
        "FUTURE",
        "future.",
    ];
    for name in names.map(at).into_iter().chain([verbatim, device_path]) {
        assert!(
            matches!(options.open(&name), Err(Error::OutputProtected)),
            "{name:?}"
        );
    }
    assert!(options.open(at("app.keys::$DATA")).is_err());

    // Nor does it help that nobody can read it.
    let _exclusive =
        std::os::windows::fs::OpenOptionsExt::share_mode(File::options().read(true), 0)
            .open(&path)
            .unwrap();
    assert!(matches!(
        options.check(at("hard")),
        Err(Error::OutputProtected)
    ));
    written(options.open(at("other"))).commit().unwrap();
}

#[test]
fn a_file_is_found_under_the_name_it_was_given() {
    let directory = tempfile::tempdir().unwrap();
    let deep = (0..4).fold(directory.path().to_owned(), |path, _| {
        path.join("d".repeat(90))
    });
    fs::create_dir_all(&deep).unwrap();
    let verbatim = format!(r"\\?\{}\verbatim", deep.display()).into();
    for path in [
        deep.join("long"),
        verbatim,
        deep.join("dot."),
        deep.join("März 鍵"),
    ] {
        Keyring::generate().unwrap().save_new(&path).unwrap();
        Keyring::rotate_file(&path).unwrap();
        assert_eq!(Keyring::load(&path).unwrap().keys().len(), 2, "{path:?}");
    }
    assert_eq!(fs::read_dir(&deep).unwrap().count(), 4);
}

#[test]
fn a_stream_a_directory_and_a_bad_name_are_refused_at_once() {
    let (directory, path) = stored("old");
    let open = |name| {
        Options::new()
            .overwrite(true)
            .open(directory.path().join(name))
    };
    for name in ["app.keys:stream", "backup 12:30"] {
        let error = open(name).unwrap_err().to_string();
        assert!(error.contains("colon"), "{error}");
    }
    for name in ["", "missing/", "missing/file", "what?"] {
        assert!(matches!(open(name), Err(Error::Io(_))), "{name}");
    }
    assert!(matches!(
        Output::replace(directory.path()),
        Err(Error::Usage(_))
    ));
    assert_alone(&path, "old");
}

#[test]
fn nul_is_written_directly_and_is_an_empty_input() {
    for name in ["NUL", "nul", r"\\.\NUL"] {
        let output = written(Options::new().protect(name).open(name));
        assert!(output.direct().is_some());
        output.commit().unwrap();
        assert!(matches!(Output::replace(name), Err(Error::Usage(_))));
        let input = InputFile::new(File::open(name).unwrap()).unwrap();
        assert_eq!(io::read_to_string(input).unwrap(), "");
    }
}

#[test]
fn a_pipe_is_written_directly_through_its_one_connection() {
    let (name, accept) = system::pipe();
    let server = thread::spawn(|| io::read_to_string(accept()).unwrap());
    written(Options::new().protect("other").open(name))
        .commit()
        .unwrap();
    assert_eq!(server.join().unwrap(), "new");
}

#[test]
fn a_pipe_is_read_as_a_stream() {
    let pipe = || {
        let (reader, mut writer) = io::pipe().unwrap();
        thread::spawn(move || writer.write_all(&seal(&encryptor(), &data(40 * C))));
        File::from(std::os::windows::io::OwnedHandle::from(reader))
    };
    let (mut bare, mut watched) = (Vec::new(), Vec::new());
    decryptor()
        .open(pipe())
        .unwrap()
        .read_to_end(&mut bare)
        .unwrap();
    let input = InputFile::new(pipe()).unwrap();
    decryptor()
        .open(input)
        .unwrap()
        .read_to_end(&mut watched)
        .unwrap();
    assert!(bare == data(40 * C) && watched == bare);
}

#[test]
fn a_write_of_no_bytes_does_not_end_a_pipe() {
    // Wine passes such a write on only as a message.
    let (name, accept) = system::pipe_of(windows_sys::Win32::System::Pipes::PIPE_TYPE_MESSAGE);
    let input = InputFile::new(File::open(name).unwrap()).unwrap();
    thread::spawn(move || {
        let mut writer = accept();
        for piece in ["one", "", "", "two"] {
            // Only a reader that is waiting is woken.
            thread::sleep(std::time::Duration::from_millis(100));
            assert_eq!(writer.write(piece.as_bytes()).unwrap(), piece.len());
        }
    });
    assert_eq!(io::read_to_string(input).unwrap(), "onetwo");
}
