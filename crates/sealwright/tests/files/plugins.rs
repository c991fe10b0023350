//! age plugins, played by `tools/plugin`.

use std::process::Command;
use std::sync::{Arc, Mutex};
use std::{env, fs, io};

use age::secrecy::ExposeSecret;
use sealwright::file::{Decryptor, Encryptor, Format};
use sealwright::{Error, ErrorKind, Identity, Prompts, Recipient, Result};

use crate::common::*;
use crate::samples::{assert_frozen_keyring_unlocks, assert_frozen_opens, frozen};

const LOG: &str = "TOY_PLUGIN_LOG";

/// Runs the calling test again in a process that has the plugin on its `PATH`, and a directory of
/// its own before that. Says whether this is that process.
fn has_plugin() -> bool {
    if env::var_os(LOG).is_some() {
        return true;
    }
    let directory = tempfile::tempdir().unwrap();
    let (own, toy) = (
        directory.path().display(),
        concat!(env!("CARGO_MANIFEST_DIR"), "/../../tools/plugin"),
    );
    let output = Command::new(env::current_exe().unwrap())
        .args(["--exact", std::thread::current().name().unwrap()])
        .env(
            "PATH",
            format!(":.:relative:{own}:{toy}:{}", env::var("PATH").unwrap()),
        )
        .env(LOG, directory.path().join("log"))
        .current_dir(&directory)
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("ok. 1 passed"), "{report}");
    false
}

/// How often the plugin has run since the last call. None of those processes is left, dead or alive.
fn runs() -> usize {
    let log = fs::read_to_string("log").unwrap_or_default();
    fs::write("log", "").unwrap();
    for line in log.lines() {
        let pid = rustix::process::Pid::from_raw(line.split(' ').next().unwrap().parse().unwrap());
        assert!(
            rustix::process::test_kill_process(pid.unwrap()).is_err(),
            "{line}"
        );
    }
    log.lines().count()
}

/// The texts of a recipient and an identity with this name and these habits.
fn texts(plugin: &str, key: &str) -> (String, String) {
    let encode = |prefix: String| {
        bech32::encode::<bech32::Bech32>(bech32::Hrp::parse(&prefix).unwrap(), key.as_bytes())
            .unwrap()
    };
    (
        encode(format!("age1{plugin}")),
        encode(format!("age-plugin-{plugin}-")).to_uppercase(),
    )
}

fn recipient(key: &str) -> Recipient {
    texts("toy", key).0.parse().unwrap()
}

fn to(key: &str) -> Encryptor {
    Encryptor::new().recipient(&recipient(key))
}

fn with(key: &str) -> Decryptor {
    Decryptor::new().identity(&Identity::parse(texts("toy", key).1).unwrap())
}

/// Notes what it is asked, and answers with this PIN, or else is interrupted.
struct User(Option<&'static str>, Mutex<Vec<String>>);

fn user(pin: Option<&'static str>) -> Arc<User> {
    Arc::new(User(pin, Mutex::default()))
}

impl Prompts for User {
    fn show(&self, plugin: &str, message: &str) -> Result<()> {
        self.1.lock().unwrap().push(format!("{plugin}: {message}"));
        Ok(())
    }

    fn ask(&self, plugin: &str, question: &str, secret: bool) -> Result<Option<String>> {
        self.show(plugin, question)?;
        let pin = self.0.ok_or(io::Error::from(io::ErrorKind::Interrupted))?;
        Ok(Some(if secret { pin } else { "42" }.into()))
    }

    fn confirm(
        &self,
        plugin: &str,
        question: &str,
        yes: &str,
        no: Option<&str>,
    ) -> Result<Option<bool>> {
        self.show(plugin, &format!("{question} {yes}/{}", no.unwrap()))?;
        Ok(Some(true))
    }
}

#[test]
fn a_plugin_wraps_and_unwraps_with_its_prompts() {
    if !has_plugin() {
        return;
    }
    let key = "a grease touch escape confirm serial pin";
    let asked = [
        "Touch the token",
        "before[2Jafter",
        "Use the token? Use it/Skip it",
        "Serial number:",
        "PIN for the token:",
    ];
    for format in [Format::Sealwright, Format::Age] {
        let user = user(Some("1234"));
        let file = seal(
            &to("b")
                .recipient(&recipient(key))
                .format(format)
                .prompts(user.clone()),
            b"data",
        );
        assert_eq!(runs(), 2);
        assert_eq!(
            open(&with(key).prompts(user.clone()), &file[..]).unwrap(),
            b"data"
        );
        assert_eq!(runs(), 1);
        let asked = asked.map(|text| format!("age-plugin-toy: {text}"));
        assert_eq!(*user.1.lock().unwrap(), [asked.clone(), asked].concat());
        assert!(matches!(open(&with("c"), &file[..]), Err(Error::NoKeyFits(_))) && runs() == 1);
    }
}

#[test]
fn a_plugin_runs_only_if_it_was_named_and_is_needed() {
    if !has_plugin() {
        return;
    }
    let secret = age::pq::Identity::generate();
    let native = Identity::parse(secret.to_string().expose_secret()).unwrap();
    let both = seal(
        &to("a")
            .key(&key(1))
            .recipient(&secret.to_public().to_string().parse().unwrap()),
        b"",
    );
    let (only_plugin, only_key) = (
        seal(&to("a").format(Format::Age), b""),
        seal(&encryptor(), b""),
    );
    runs();
    assert!(
        refusal(&Decryptor::new().identity(&native), &only_plugin)
            .ends_with("an age identity (toy)")
    );
    assert!(open(&with("a").identity(&native), &both[..]).is_ok());
    assert!(open(&with("a").key(&key(1)), &both[..]).is_ok());
    assert!(open(&with("a"), &only_key[..]).is_err());
    assert_eq!(runs(), 0);
}

#[test]
fn a_failure_is_reported_as_the_plugins_and_leaves_no_process() {
    if !has_plugin() {
        return;
    }
    for format in [Format::Sealwright, Format::Age] {
        let file = seal(&to("a").format(format), b"data");
        for (habit, cause) in [
            ("error", "the token is not plugged in"),
            ("crash", "exit status: 7"),
            ("garbage", "broke the plugin protocol"),
            ("flood", "more than 64 KiB"),
            (
                "pin",
                "wrong PIN (it asked a question, and nobody could answer)",
            ),
        ] {
            let (key, mut output) = (format!("a {habit}"), Vec::new());
            let writing = to(&key).format(format).writer(&mut output).unwrap_err();
            for error in [writing, open(&with(&key), &file[..]).unwrap_err()] {
                let message = error.to_string();
                assert!(
                    message.starts_with("the plugin age-plugin-toy failed")
                        && message.contains(cause),
                    "{message}"
                );
                assert!(error.kind() == ErrorKind::Io && output.is_empty());
            }
        }
        assert!(refusal(&with("a wrong"), &file).contains("the key that it gave does not open"));
        assert!(refusal(&with("a mute pin"), &file).ends_with("nobody could answer"));
        assert!(refusal(&with("a mute error"), &file).ends_with("no reason (exit status: 1)"));
        assert!(refusal(&with("a quote"), &file).ends_with("cannot use AGE-PLUGIN-TOY-1[hidden]"));
        let both =
            Identity::parse([texts("toy", "a error").1, texts("toy", "a").1].join("\n")).unwrap();
        assert!(open(&Decryptor::new().identity(&both), &file[..]).is_ok());
        runs();
    }
}

#[test]
fn an_interruption_ends_the_plugin_and_the_search() {
    if !has_plugin() {
        return;
    }
    let file = seal(&cheaply(to("a"), "secret"), b"data");
    let once_it_runs = || {
        while !fs::read_to_string("log")?.contains("identity") {
            std::thread::yield_now();
        }
        Err(io::ErrorKind::Interrupted.into())
    };
    for reader in [
        with("a pin").prompts(user(None)),
        with("a hang").interrupt(once_it_runs),
    ] {
        runs();
        let result = open(&reader.passphrase(&passphrase("secret")), &file[..]);
        assert!(
            matches!(result, Err(Error::Io(error)) if error.kind() == io::ErrorKind::Interrupted)
        );
        assert_eq!(runs(), 1);
    }
}

#[test]
fn a_plugin_that_is_missing_or_cannot_start_is_named() {
    use std::os::unix::fs::PermissionsExt;
    if !has_plugin() {
        return;
    }
    fs::create_dir("relative").unwrap();
    for path in ["relative/age-plugin-near", "age-plugin-broken"] {
        fs::write(path, "#!/no/such/interpreter\n").unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }
    let file = seal(&to("a"), b"data");
    let broken = Identity::parse(texts("broken", "a").1).unwrap();
    assert!(
        refusal(&Decryptor::new().identity(&broken), &file)
            .starts_with("the plugin age-plugin-broken failed: it could not be started")
    );

    let (recipient, identity) = texts("near", "a");
    assert!(
        recipient
            .parse::<Recipient>()
            .unwrap_err()
            .to_string()
            .ends_with("no age-plugin-near on PATH")
    );
    let native = age::pq::Identity::generate().to_string();
    let mixed = Identity::parse([native.expose_secret(), &identity].join("\n")).unwrap();
    assert!(
        refusal(&Decryptor::new().identity(&mixed), &file).ends_with("no age-plugin-near on PATH")
    );
    let (recipient, identity) = texts("x/../age-plugin-toy", "a");
    fs::create_dir("age-plugin-x").unwrap();
    std::os::unix::fs::symlink("age-plugin-broken", "age-plugin-toy").unwrap();
    assert!(recipient.parse::<Recipient>().is_err() && Identity::parse(identity).is_err());
}

#[test]
fn labels_and_the_size_of_a_slot_are_respected() {
    if !has_plugin() {
        return;
    }
    let refused = |writer: Encryptor| writer.writer(io::sink()).unwrap_err().to_string();
    assert!(
        refused(to("a pq").recipient(&recipient("b")).format(Format::Age)).contains("post-quantum")
    );
    assert!(refused(to("a long")).contains("do not fit in a slot"));
    for writer in [
        to("a alone").key(&key(1)),
        to("b").recipient(&recipient("a alone")),
    ] {
        assert!(refused(writer).contains("does not allow its recipient"));
    }
    let quantum = age::pq::Identity::generate()
        .to_public()
        .to_string()
        .parse()
        .unwrap();
    for writer in [
        to("a alone"),
        to("a long").format(Format::Age),
        to("a pq").recipient(&quantum).format(Format::Age),
    ] {
        assert!(open(&with("a"), &seal(&writer, b"data")[..]).is_ok());
    }
}

#[test]
fn the_frozen_samples_open_through_a_plugin() {
    if has_plugin() {
        let decryptor =
            Decryptor::new().identity(&Identity::load(frozen("samples/plugin.identity")).unwrap());
        assert_frozen_opens(&decryptor, "plugin.swr");
        assert_frozen_keyring_unlocks(&decryptor);
    }
}
