//! Plugins and ssh-agent, both played by this program.

use std::io::{self, Read};
use std::thread;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sealwright::file::{Decryptor, Encryptor};
use sealwright::{Error, Identity, Recipient, SigningKey};

use super::*;
use crate::common::*;
use crate::keyring_files::stored;
use crate::ssh::Person;

/// A plugin whose stanza is the file key in the clear.
pub extern "C" fn play_plugin_if_asked() {
    let (question, answer) = match env::args().nth(1).as_deref() {
        Some("--age-plugin=recipient-v1") => ("-> wrap-file-key", "-> recipient-stanza 0 clear"),
        Some("--age-plugin=identity-v1") => ("-> recipient-stanza 0 clear", "-> file-key 0"),
        _ => return,
    };
    let mut lines = io::stdin().lines().map(Result::unwrap);
    let body = lines
        .by_ref()
        .skip_while(|line| line != question)
        .nth(1)
        .unwrap();
    assert!(lines.any(|line| line == "-> done"));
    println!("{answer}\n{body}");
    assert!(lines.any(|line| line == "-> ok"));
    println!("-> done\n");
    std::process::exit(0);
}

fn encode(prefix: &str) -> String {
    bech32::encode::<bech32::Bech32>(bech32::Hrp::parse(prefix).unwrap(), b"key").unwrap()
}

#[test]
fn a_plugin_is_an_exe_on_the_path_and_never_in_the_working_directory() {
    if given().is_some() {
        let recipient: Recipient = encode("age1clear").parse().unwrap();
        let identity = Identity::parse(encode("age-plugin-clear-").to_uppercase()).unwrap();
        let file = seal(&Encryptor::new().recipient(&recipient), b"data");
        assert_eq!(
            open(&Decryptor::new().identity(&identity), &file[..]).unwrap(),
            b"data"
        );
        for name in ["age1near", "age1script"] {
            let error = encode(name).parse::<Recipient>().unwrap_err().to_string();
            assert!(error.contains("PATH"), "{error}");
        }
        return;
    }
    let directory = tempfile::tempdir().unwrap();
    let programs = directory.path().join("Program Files");
    fs::create_dir(&programs).unwrap();
    fs::copy(
        env::current_exe().unwrap(),
        programs.join("age-plugin-clear.exe"),
    )
    .unwrap();
    fs::write(programs.join("age-plugin-script.bat"), "").unwrap();
    for name in ["age-plugin-clear.exe", "age-plugin-near.exe"] {
        fs::write(directory.path().join(name), "").unwrap();
    }
    let mut command = again(&programs);
    command.env("PATH", format!(r#";.;"{}""#, programs.display()));
    let report = command.current_dir(&directory).output().unwrap().stdout;
    let report = String::from_utf8_lossy(&report);
    assert!(report.contains("ok. 1 passed"), "{report}");
}

fn prefixed(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_be_bytes(), bytes].concat()
}

fn string(input: &mut impl Read) -> Option<Vec<u8>> {
    let mut len = [0; 4];
    input.read_exact(&mut len).ok()?;
    let mut bytes = vec![0; u32::from_be_bytes(len) as usize];
    input.read_exact(&mut bytes).ok().map(|()| bytes)
}

fn by_agent(person: &Person, agent: impl Into<PathBuf>) -> Encryptor {
    encryptor().sign(
        &SigningKey::parse(person.public())
            .unwrap()
            .agent(agent.into()),
    )
}

#[test]
fn an_agent_signs_over_a_named_pipe() {
    let (person, (name, accept)) = (Person::new(), system::pipe());
    let public = STANDARD
        .decode(person.public().split(' ').nth(1).unwrap())
        .unwrap();
    let key = person.secret();
    let agent = thread::spawn(move || {
        let mut pipe = accept();
        while let Some(request) = string(&mut pipe) {
            let mut rest = &request[1..];
            let reply = match string(&mut rest).and_then(|_key| string(&mut rest)) {
                None => [&[12, 0, 0, 0, 1][..], &prefixed(&public), &prefixed(b"")].concat(),
                Some(data) => {
                    let signature = ed25519_dalek::Signer::sign(&key, &data).to_bytes();
                    let signature = [prefixed(b"ssh-ed25519"), prefixed(&signature)].concat();
                    [&[14][..], &prefixed(&signature)].concat()
                }
            };
            pipe.write_all(&prefixed(&reply)).unwrap();
        }
    });
    let file = seal(&by_agent(&person, name), b"data");
    open(&decryptor().signers(&person.signers()), &file[..]).unwrap();
    agent.join().unwrap();
}

#[test]
fn the_wait_for_a_silent_or_busy_agent_can_be_ended() {
    let (name, _never_answered) = system::pipe();
    let stop = || Err(io::ErrorKind::Interrupted.into());
    let signing = by_agent(&Person::new(), name).interrupt(stop);
    // The first attempt uses up the pipe's one connection.
    for _ in 0..2 {
        let error = signing.writer(Vec::new()).unwrap_err();
        assert!(matches!(error, Error::Io(it) if it.kind() == io::ErrorKind::Interrupted));
    }
}

#[test]
fn a_file_that_stands_for_a_socket_is_left_alone() {
    let (_directory, path) = stored("!<socket >");
    let error = by_agent(&Person::new(), &path)
        .writer(Vec::new())
        .unwrap_err();
    assert!(error.to_string().contains("not a named pipe"), "{error}");
    assert_alone(&path, "!<socket >");
}
