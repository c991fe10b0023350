//! `copa.json` and `cope.json`.

use reference::copa::{Key, Version};
use sealwright_core::copa::Copa;
use sealwright_core::copa::hazmat::{CopaPaper, CopaV1, Cope};
use sealwright_core::{Backend, Error};

use crate::test::{Outcome, Test, same};

fn field(test: &Test, name: &str) -> Outcome<[u8; 16]> {
    Ok(test.bytes(name)?.as_slice().try_into()?)
}

/// Holds a test to two functions, each from its input to its output, or to nothing if it refuses.
/// An invalid test has only the field `input`, and `forward` must refuse it.
fn both_ways(
    test: &Test,
    [input, output]: [&str; 2],
    forward: impl Fn(Vec<u8>) -> Option<Vec<u8>>,
    back: impl Fn(Vec<u8>) -> Option<Vec<u8>>,
) -> Outcome {
    let (given, expected) = (test.bytes(input)?, test.bytes_if_valid(output)?);
    same(output, &forward(given.clone()), &expected)?;
    expected.map_or(Ok(()), |expected| same(input, back(expected), Some(given)))
}

pub fn copa(test: &Test, backend: Backend) -> Outcome {
    let (key, ad) = (field(test, "key")?, test.bytes("ad")?);
    macro_rules! check {
        ($type:ident $(, $nonce:expr)?) => {{
            let copa = $type::with_backend(backend, &key);
            let open = |mut data: Vec<u8>| {
                Some(copa.open_in_place($(&$nonce,)? &ad, &mut data).ok()?.to_vec())
            };
            let seal = |message: Vec<u8>| {
                let mut out = vec![0; $type::sealed_len(message.len())];
                copa.seal($(&$nonce,)? &ad, &message, &mut out).ok().and(Some(out))
            };
            both_ways(test, ["ct", "msg"], open, seal)
        }};
    }
    match (test.text("variant")?, field(test, "nonce")) {
        ("v2", Ok(nonce)) => check!(Copa, nonce),
        ("v1", Ok(nonce)) => check!(CopaV1, nonce),
        ("paper", _) => check!(CopaPaper),
        _ => Err("unknown variant, or no nonce".into()),
    }
}

pub fn reference_copa(test: &Test) -> Outcome {
    let version = match test.text("variant")? {
        "v2" => Version::V2,
        "v1" | "paper" => Version::V1,
        _ => return Err("unknown variant".into()),
    };
    let key = Key::new(&field(test, "key")?);
    let (nonce, ad) = (test.bytes("nonce")?, test.bytes("ad")?);
    both_ways(
        test,
        ["ct", "msg"],
        |sealed| key.open(version, &nonce, &ad, &sealed),
        |message| Some(key.seal(version, &nonce, &ad, &message)),
    )
}

fn takes_fractions(test: &Test) -> Outcome<bool> {
    match test.text("variant")? {
        "blocks" => Ok(false),
        "xls-len" => Ok(true),
        _ => Err("unknown variant".into()),
    }
}

pub fn cope(test: &Test, backend: Backend) -> Outcome {
    type Method = fn(&Cope, &mut [u8]) -> Result<(), Error>;
    let cope = &Cope::with_backend(backend, &field(test, "key")?);
    let methods: [Method; 2] = if takes_fractions(test)? {
        [Cope::encrypt, Cope::decrypt]
    } else {
        [Cope::encrypt_blocks, Cope::decrypt_blocks]
    };
    let [encrypt, decrypt] =
        methods.map(|method| move |mut data: Vec<u8>| method(cope, &mut data).ok().and(Some(data)));
    both_ways(test, ["msg", "ct"], encrypt, decrypt)
}

pub fn reference_cope(test: &Test) -> Outcome {
    let (key, fractions) = (&Key::new(&field(test, "key")?), takes_fractions(test)?);
    let [encrypt, decrypt] = [false, true].map(|decrypt| {
        move |data: Vec<u8>| {
            key.cope(&data, decrypt)
                .filter(|_| fractions || data.len().is_multiple_of(16))
        }
    });
    both_ways(test, ["msg", "ct"], encrypt, decrypt)
}
