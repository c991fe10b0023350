//! `permutations.json` and `flex.json`.

use sealwright_core::Backend;
use sealwright_core::flex::{Config, Flex, Message, Permutation, hazmat};

use crate::test::{Outcome, Test, same};

fn permutation_named(name: &str) -> Outcome<Permutation> {
    match name {
        "simpira" | "simpira-512" => Ok(Permutation::Simpira),
        "sparkle" | "sparkle-512" => Ok(Permutation::Sparkle),
        _ => Err(format!("unknown permutation `{name}`").into()),
    }
}

pub fn permutation(test: &Test, backend: Backend) -> Outcome {
    let permutation = permutation_named(test.text("variant")?)?;
    let input: [u8; 64] = test.bytes("input")?.as_slice().try_into()?;
    let output: [u8; 64] = test.bytes("output")?.as_slice().try_into()?;
    // Alone, and in every lane of the half-width and the full-width kernels.
    for count in [1, 18] {
        let mut blocks = vec![input; count];
        hazmat::permute(backend, permutation, &mut blocks);
        same("the output", &blocks, &vec![output; count])?;
        hazmat::unpermute(backend, permutation, &mut blocks);
        same("the inverse", blocks, vec![input; count])?;
    }
    Ok(())
}

pub fn reference_permutation(test: &Test) -> Outcome {
    let pi = match permutation_named(test.text("variant")?)? {
        Permutation::Simpira => reference::permutations::simpira,
        _ => reference::permutations::sparkle,
    };
    let (input, output) = (test.bytes("input")?, test.bytes("output")?);
    same("the output", &pi(&input, false), &output)?;
    same("the inverse", pi(&output, true), input)
}

struct Case {
    config: Config,
    key: Vec<u8>,
    setup: Vec<u8>,
    nonce: Vec<u8>,
    ad: Vec<u8>,
    message: Option<Vec<u8>>,
    ciphertext: Vec<u8>,
}

impl Case {
    fn read(test: &Test) -> Outcome<Self> {
        if test.has("config") {
            return Self::read_short_tag(test);
        }
        let config = match (test.text("mode")?, test.number("stretch")?) {
            ("och", 32) => Config::OCH,
            ("civ", 32) => Config::CIV,
            ("och", len) => Config::OCH.with_short_tag(len)?,
            ("civ", len) => Config::CIV.with_short_tag(len)?,
            ("robust", 0) => Config::robust_unauthenticated(),
            ("robust", stretch) => Config::robust(stretch)?,
            _ => return Err("unknown mode".into()),
        };
        let config = config.with_permutation(permutation_named(test.text("permutation")?)?);
        Ok(Self {
            config: match test.number("hidden_nonce_len")? {
                0 => config,
                len => config.with_hidden_nonce(len)?,
            },
            key: test.bytes("key")?,
            setup: test.bytes("setup_ad")?,
            nonce: test.bytes("nonce")?,
            ad: test.bytes("ad")?,
            message: test.bytes_if_valid("msg")?,
            ciphertext: test.bytes("ct")?,
        })
    }

    /// A test that gives its configuration as bytes, and has no setup data.
    fn read_short_tag(test: &Test) -> Outcome<Self> {
        let [first, hidden, tag_len] = test.array("config")?;
        Ok(Self {
            config: Config::from_bytes([first, hidden, 32])?.with_short_tag(tag_len.into())?,
            key: test.bytes("key")?,
            setup: Vec::new(),
            nonce: test.bytes("nonce")?,
            ad: test.bytes("ad")?,
            message: test.bytes_if_valid("msg")?,
            ciphertext: test.bytes("ct")?,
        })
    }

    fn opening_nonce(&self) -> &[u8] {
        if self.config.hidden_nonce_len() == 0 {
            &self.nonce
        } else {
            &[]
        }
    }
}

pub fn flex(test: &Test, backend: Backend) -> Outcome {
    let case = Case::read(test)?;
    let flex = Flex::with_backend(backend, case.config, &case.key, &case.setup)?;
    let mut out = vec![0; case.ciphertext.len()];
    if let Some(message) = &case.message {
        let len = flex.seal(&case.nonce, &case.ad, message, &mut out)?;
        same("the ciphertext", &out[..len], &case.ciphertext[..])?;
    }
    let opened = flex.open(case.opening_nonce(), &case.ad, &case.ciphertext, &mut out);
    same(
        "the result of opening",
        opened.ok().map(|len| &out[..len]),
        case.message.as_deref(),
    )?;

    out.copy_from_slice(&case.ciphertext);
    let mut batch = [Message::new(case.opening_nonce(), &case.ad, &mut out)];
    flex.open_batch(&mut batch);
    same(
        "the result of opening in a batch",
        batch[0].result().ok(),
        case.message.as_deref(),
    )
}

pub fn reference_flex(test: &Test) -> Outcome {
    let case = Case::read(test)?;
    let flex = reference::flex::Flex::new(case.config.to_bytes(), &case.key, &case.setup);
    if let Some(message) = &case.message {
        same(
            "the ciphertext",
            &flex.seal(&case.nonce, &case.ad, message),
            &case.ciphertext,
        )?;
    }
    same(
        "the result of opening",
        flex.open(case.opening_nonce(), &case.ad, &case.ciphertext),
        case.message,
    )
}
