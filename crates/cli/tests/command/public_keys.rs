use crate::sandbox::Sandbox;

fn with_key_pairs() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok("age-keygen -o x25519; age-keygen -y x25519 > x25519.pub
                ssh-keygen -q -t ed25519 -N '' -C 'a comment' -f ed25519
                ssh-keygen -q -t rsa -b 2048 -N '' -f rsa");
    sandbox
}

#[test]
fn keys_from_age_keygen_and_ssh_keygen_work_together() {
    with_key_pairs().ok(r#"
        sealwright encrypt -k key -r "$(cat x25519.pub)" -r "$(cat ed25519.pub)" -R rsa.pub -o all plain
        sealwright verify -k key all
        for identity in x25519 ed25519 rsa; do
          sealwright decrypt -i $identity all | cmp plain
          sed 's/$/ \r/' $identity | iconv -t UTF-16 > windows
          sealwright verify -i windows all
        done"#);
}

#[test]
fn the_age_command_opens_our_age_slot() {
    let sandbox = with_key_pairs();
    for name in ["x25519", "ed25519", "rsa"] {
        let file = sandbox
            .run(&format!("sealwright encrypt -R {name}.pub plain"))
            .stdout;
        let len = usize::from(u16::from_le_bytes([file[19], file[20]]));
        std::fs::write(sandbox.path("slot"), &file[21..][..len]).unwrap();
        let opened = sandbox.run(&format!("age --decrypt -i {name} slot")).stdout;
        let preamble = [b"sealwright slot\0", &file[..14]].concat();
        assert_eq!(
            opened.strip_prefix(&preamble[..]).map(<[u8]>::len),
            Some(32),
            "{name}"
        );
    }
}

#[test]
fn unusable_keys_are_explained() {
    let sandbox = with_key_pairs();
    sandbox.ok("sealwright encrypt -R ed25519.pub -o out plain
        ssh-keygen -q -t ecdsa -N '' -f ecdsa; ssh-keygen -q -t rsa -b 1024 -N '' -f small
        ssh-keygen -q -t ed25519 -a 1 -N secret -f locked; head -3 ed25519 > cut");
    for (code, arguments, cause) in [
        (
            1,
            "verify -i x25519 -i rsa out",
            "needs an age identity (ssh-ed25519)",
        ),
        (2, "verify -i ed25519.pub out", "public key"),
        (2, "verify -i ecdsa out", "only ssh-ed25519 and ssh-rsa"),
        (2, "verify -i cut out", "damaged"),
        (2, "verify -i locked out", "no terminal"),
        (
            2,
            "encrypt -R ecdsa.pub plain",
            "only ssh-ed25519 and ssh-rsa",
        ),
        (2, "encrypt -R small.pub plain", "2048"),
        (2, "encrypt -R ed25519 plain", "secret key"),
        (2, "encrypt -r x25519.pub plain", "not a valid recipient"),
    ] {
        sandbox.fails(code, cause, &format!("sealwright {arguments}"));
    }
}

#[test]
fn an_ssh_key_in_place_of_its_file_is_not_echoed() {
    let sandbox = Sandbox::new();
    let line = sandbox.ok("ssh-keygen -q -t ed25519 -N '' -f id; sed -n 4p id");
    for option in ["-i ", "--identity="] {
        let script = format!("sealwright verify {option}\"$(cat id)\" sealed");
        assert!(!sandbox.fails(2, "[hidden]", &script).contains(line.trim()));
    }
}

#[test]
fn a_sound_key_in_another_format_is_named_and_the_advice_works() {
    let sandbox = with_key_pairs();
    sandbox.ok("sealwright encrypt -R rsa.pub -o out plain
        convert() { cp rsa $1; ssh-keygen -q -p -a 1 -f \"$@\"; }
        convert pkcs8 -N '' -m PKCS8; convert locked8 -N secret -m PKCS8
        convert lockedpem -N secret -m PEM; convert chacha -N secret -Z chacha20-poly1305@openssh.com
        ssh-keygen -q -t ecdsa -N '' -m PEM -f ecdsa
        for format in PEM PKCS8 RFC4716; do ssh-keygen -e -m $format -f rsa.pub > $format; done
        echo \"no-pty $(cat rsa.pub)\" > options");
    for (arguments, cause) in [
        ("verify -i pkcs8 out", "PKCS#8"),
        ("verify -i locked8 out", "PKCS#8"),
        ("verify -i lockedpem out", "old PEM format"),
        ("verify -i chacha out", "a cipher that is not supported"),
        ("verify -i ecdsa out", "only ssh-ed25519 and ssh-rsa"),
        ("verify -i ecdsa.pub out", "this is a public key"),
        ("verify -i PKCS8 out", "this is a public key"),
        ("encrypt -R PEM plain", "ssh-keygen -i -m PEM -f"),
        ("encrypt -R PKCS8 plain", "ssh-keygen -i -m PKCS8 -f"),
        ("encrypt -R RFC4716 plain", "ssh-keygen -i -f"),
        ("encrypt -R options plain", "remove the options"),
    ] {
        sandbox.fails(2, cause, &format!("sealwright {arguments}"));
    }
    sandbox.ok("ssh-keygen -q -p -N '' -f pkcs8; sealwright verify -i pkcs8 out
        for format in PEM PKCS8 RFC4716; do
          sealwright encrypt -R <(ssh-keygen -i -m $format -f $format) plain | sealwright verify -i rsa
        done");
}

#[test]
fn an_unusable_identity_does_not_spoil_the_rest() {
    let sandbox = with_key_pairs();
    let said = sandbox.ok("sealwright encrypt -R x25519.pub -o out plain
        ssh-keygen -q -t ecdsa -N '' -f ecdsa; ssh-keygen -q -t ed25519 -a 1 -N secret -f locked
        { echo AGE-PLUGIN-EXAMPLE-1QQQQ; cat x25519; } > mixed
        sealwright verify -i ecdsa -i locked -i mixed out 2>&1");
    for cause in [
        "ecdsa: only ssh-ed25519",
        "locked: the key has a",
        "mixed: line 1: the age plugin's identity",
    ] {
        assert!(said.contains(cause), "{said}");
    }
    sandbox.fails(2, "no key fits", "sealwright verify -i ecdsa -i rsa out");
    sandbox.fails(
        2,
        "line 1: the age identity is mistyped",
        "sealwright verify -i <(grep -v '#' x25519 | cut -c-70; age-keygen) out",
    );
    sandbox.fails(
        2,
        "first SSH key",
        "sealwright verify -i <(cat rsa ed25519) out",
    );
    sandbox.fails(2, "No such file", "sealwright verify -i typo -i x25519 out");
}

#[test]
fn an_unusable_recipient_is_named_and_can_be_skipped() {
    let sandbox = with_key_pairs();
    sandbox.ok("ssh-keygen -q -t ecdsa -N '' -f ecdsa; cat rsa.pub ecdsa.pub ed25519.pub > team");
    let said = sandbox.fails(
        2,
        "team: line 2: ",
        "sealwright encrypt -R team -o out plain",
    );
    assert!(said.contains("--skip-unusable-recipients"), "{said}");
    let said = sandbox.ok(
        "sealwright encrypt -R team --skip-unusable-recipients -o out plain 2>&1
        sealwright verify -i rsa out; sealwright verify -i ed25519 out",
    );
    assert!(
        said.contains("team: line 2: ") && said.contains("skipped"),
        "{said}"
    );
    let nobody = "sealwright encrypt -R ecdsa.pub --skip-unusable-recipients -o none plain";
    sandbox.fails(2, "needs a key", nobody);
}

#[test]
#[allow(deprecated)]
fn a_classical_recipient_beside_a_post_quantum_one_gets_a_warning() {
    let sandbox = with_key_pairs();
    let quantum = age::pq::Identity::generate().to_public();
    let said = |more| {
        sandbox.ok(&format!(
            "sealwright encrypt -r {quantum} {more} plain 2>&1 >/dev/null"
        ))
    };
    assert!(said("-R x25519.pub").contains("classical"));
    assert_eq!(said("-k key"), "");
}

#[test]
fn replacing_the_readers_names_those_who_are_dropped() {
    let sandbox = with_key_pairs();
    for command in ["rewrap", "rekey"] {
        let said = sandbox.ok(&format!(
            "rm -f new; sealwright keygen -o new 2>/dev/null
             sealwright encrypt -k key -R rsa.pub -R x25519.pub --force -o out plain
             sealwright {command} -k key --to-key new out 2>&1
             sealwright {command} -k new --to-key new out 2>&1"
        ));
        let id = sandbox.id("key");
        let (dropped, caveat) = said.split_once('\n').unwrap();
        assert_eq!(
            dropped,
            format!("Dropped from the readers of out: key {id}; 2 age or SSH recipients.")
        );
        let caveats = caveat.lines().map(|line| line.contains("kept a copy"));
        assert!(caveats.eq((command == "rewrap").then_some(true)), "{said}");
    }
}
