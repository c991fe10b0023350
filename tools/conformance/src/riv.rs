//! `riv.json`.

use sealwright_core::Backend;
use sealwright_core::riv::hazmat::Nonceless;
use sealwright_core::riv::{BlockSize, Riv, Riv2};

use crate::test::{Outcome, Test, same};

struct Case {
    key: [u8; 16],
    nonce: Vec<u8>,
    header: Vec<u8>,
    message: Option<Vec<u8>>,
    sealed: Vec<u8>,
}

impl Case {
    fn read(test: &Test) -> Outcome<Self> {
        Ok(Self {
            key: test.bytes("key")?.as_slice().try_into()?,
            nonce: test.bytes("nonce")?,
            header: test.bytes("header")?,
            message: test.bytes_if_valid("message")?,
            sealed: [test.bytes("ciphertext")?, test.bytes("tag")?].concat(),
        })
    }

    fn check(&self, seal: impl Fn(&[u8]) -> Outcome<Vec<u8>>, opened: Option<Vec<u8>>) -> Outcome {
        if let Some(message) = &self.message {
            same("the ciphertext", &seal(message)?, &self.sealed)?;
        }
        same("the result of opening", &opened, &self.message)
    }

    fn check_without_nonce(&self, key: &impl Nonceless) -> Outcome {
        let (data, tag) = self.sealed.split_last_chunk().ok_or("the tag is short")?;
        let mut data = data.to_vec();
        let opened = key.open_without_nonce(&self.header, &mut data, tag);
        let seal = |message: &[u8]| {
            let mut data = message.to_vec();
            let tag = key.seal_without_nonce(&self.header, &mut data)?;
            Ok([&data, &tag[..]].concat())
        };
        self.check(seal, opened.ok().map(|()| data))
    }
}

pub fn riv(test: &Test, backend: Backend) -> Outcome {
    let case = Case::read(test)?;
    let block = match test.number("b")? {
        256 => BlockSize::B256,
        1024 => BlockSize::B1024,
        _ => return Err("unknown block size".into()),
    };
    macro_rules! check {
        ($type:ident) => {{
            let key = $type::with_backend(backend, block, &case.key);
            if case.nonce.is_empty() {
                return case.check_without_nonce(&key);
            }
            let (nonce, mut buffer) = (case.nonce.as_slice().try_into()?, case.sealed.clone());
            let opened = key.open_in_place(nonce, &case.header, &mut buffer);
            let seal = |message: &[u8]| {
                let mut out = vec![0; case.sealed.len()];
                key.seal(nonce, &case.header, message, &mut out)?;
                Ok(out)
            };
            case.check(seal, opened.ok().map(|message| message.to_vec()))
        }};
    }
    match test.number("passes")? {
        3 => check!(Riv),
        2 => check!(Riv2),
        _ => Err("unknown number of passes".into()),
    }
}

pub fn reference_riv(test: &Test) -> Outcome {
    let case = Case::read(test)?;
    let riv = reference::riv::Riv::new(&case.key, test.number("b")?, test.number("passes")?);
    case.check(
        |message| Ok(riv.seal(&case.nonce, &case.header, message)),
        riv.open(&case.nonce, &case.header, &case.sealed),
    )
}
