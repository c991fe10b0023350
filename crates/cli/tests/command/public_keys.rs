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
