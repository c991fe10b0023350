//! Someone whose key has opened a file tries to read it and to forge others, after each remedy.

use std::fs;

use sealwright::Keyring;
use sealwright::flex::{Config, Flex};

use crate::guides::{commands, guide};
use crate::sandbox::Sandbox;

const PREFIX: usize = 14;
const KEY_SLOT: usize = 71;
const TAG: usize = 32;

/// The parts of an unpadded OCH file with no context, one chunk, and key slots only.
struct Parts {
    prefix: Vec<u8>,
    slots: Vec<u8>,
    chunk: Vec<u8>,
}

fn parts(sandbox: &Sandbox) -> Parts {
    let file = sandbox.read("notes.swr");
    let (prefix, rest) = file.split_at(PREFIX);
    let (len, rest) = rest.split_first_chunk().unwrap();
    let (slots, rest) = rest.split_at(u32::from_le_bytes(*len) as usize);
    Parts {
        prefix: prefix.into(),
        slots: slots.into(),
        chunk: rest[TAG..].into(),
    }
}

/// Holds the file key, and every slot that they have seen since.
struct FormerReader {
    prefix: Vec<u8>,
    cipher: Flex,
    slots: Vec<u8>,
}

impl FormerReader {
    /// Makes `notes.swr` for `app.keys` and for their own key, and lets them open it.
    fn start() -> (Sandbox, Self) {
        let sandbox = Sandbox::empty();
        sandbox.ok("sealwright keygen -o app.keys; sealwright keygen -o theirs");
        let load = |name| Keyring::load(sandbox.path(name)).unwrap();
        let (theirs, mut file) = (load("theirs"), Vec::new());
        let both = sealwright::file::Encryptor::new()
            .keyring(&theirs)
            .keyring(&load("app.keys"));
        both.encrypt(&b"secret"[..], &mut file).unwrap();
        fs::write(sandbox.path("notes.swr"), file).unwrap();

        let Parts { prefix, slots, .. } = parts(&sandbox);
        let wrapper = Flex::new(
            Config::CIV,
            theirs.primary().expose_bytes(),
            b"sealwright slot\0",
        );
        let mut file_key = [0; 32];
        let wrapped = &slots[KEY_SLOT - 64..KEY_SLOT];
        (wrapper.unwrap().open(b"", &prefix, wrapped, &mut file_key)).unwrap();
        let setup = [b"sealwright file\0", &prefix[..]].concat();
        let cipher = Flex::new(Config::OCH, &file_key, &setup).unwrap();
        (
            sandbox,
            Self {
                prefix,
                cipher,
                slots,
            },
        )
    }

    fn can_read(&self, sandbox: &Sandbox) -> bool {
        let chunk = parts(sandbox).chunk;
        let mut plain = vec![0; chunk.len() - TAG];
        self.cipher.open(&[0; 8], b"", &chunk, &mut plain).is_ok() && plain == b"secret"
    }

    /// Whether `keyring` accepts a file of their making under any slot, old or present.
    fn can_forge(&self, sandbox: &Sandbox, keyring: &str) -> bool {
        let seal = |nonce: &[u8], ad: &[u8], message: &[u8]| {
            let mut sealed = vec![0; message.len() + TAG];
            self.cipher.seal(nonce, ad, message, &mut sealed).unwrap();
            sealed
        };
        let slots = [&self.slots[..], &parts(sandbox).slots].concat();
        slots.chunks(KEY_SLOT).any(|slot| {
            let len = (KEY_SLOT as u32).to_le_bytes();
            let (tag, chunk) = (seal(b"header", slot, b""), seal(&[0; 8], b"", b"forged"));
            let file = [&self.prefix[..], &len, slot, &tag, &chunk].concat();
            fs::write(sandbox.path("forged"), file).unwrap();
            sandbox
                .run(&format!("sealwright decrypt -k {keyring} forged"))
                .stdout
                == b"forged"
        })
    }
}

#[test]
fn the_recipe_in_the_guide_shuts_them_out() {
    let (sandbox, them) = FormerReader::start();
    assert!(them.can_read(&sandbox) && them.can_forge(&sandbox, "app.keys"));
    let guide = guide("key-rotation.md");
    sandbox.ok(&commands(
        guide.split_once("## After a key has leaked").unwrap().1,
    ));
    assert!(!them.can_read(&sandbox) && !them.can_forge(&sandbox, "app.keys"));
    assert_eq!(
        sandbox.ok("sealwright decrypt -k app.keys notes.swr"),
        "secret"
    );
    sandbox.fails(1, "no key fits", "sealwright verify -k theirs notes.swr");
}

#[test]
fn rekey_to_a_keyring_that_keeps_a_tainted_key_still_lets_them_forge() {
    for first in ["true", "sealwright rotate app.keys"] {
        let (sandbox, them) = FormerReader::start();
        sandbox.ok(&format!(
            "{first}; sealwright rekey -k app.keys --to-key app.keys notes.swr"
        ));
        assert!(!them.can_read(&sandbox) && them.can_forge(&sandbox, "app.keys"));
    }
}

#[test]
fn rewrap_taints_a_new_key() {
    let (sandbox, them) = FormerReader::start();
    sandbox
        .ok("sealwright keygen -o fresh; sealwright rewrap -k app.keys --to-key fresh notes.swr");
    assert!(them.can_read(&sandbox) && them.can_forge(&sandbox, "fresh"));
}
