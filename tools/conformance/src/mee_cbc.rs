//! `mee-cbc.json`.

use reference::mee_cbc::MeeCbc;
use sealwright_core::Backend;
use sealwright_core::mee_cbc::{Paper, Tls12};

use crate::test::{Outcome, Test, same};

struct Case {
    keys: MeeCbc,
    /// Present in the profile `tls12`.
    sequence: Option<u64>,
    message: Option<Vec<u8>>,
    ciphertext: Vec<u8>,
}

impl Case {
    fn read(test: &Test) -> Outcome<Self> {
        let entry = Test {
            file: test.file,
            fields: &test.file["keys"][test.text("key")?],
        };
        Ok(Self {
            keys: MeeCbc {
                enc_key: entry.bytes("enc_key")?[..].try_into()?,
                mac_key: entry.bytes("mac_key")?[..].try_into()?,
            },
            sequence: match entry.text("profile")? {
                "paper" => None,
                "tls12" => Some(u64::from_be_bytes(test.bytes("seq")?[..].try_into()?)),
                other => return Err(format!("unknown profile `{other}`").into()),
            },
            message: test.bytes_if_valid("msg")?,
            ciphertext: test.bytes("ct")?,
        })
    }

    fn iv(&self) -> Outcome<&[u8; 16]> {
        let start = self.sequence.map_or(0, |_| Tls12::HEADER_LEN);
        let iv = self.ciphertext.get(start..start + 16).ok_or("no IV")?;
        Ok(iv.try_into()?)
    }

    /// The content type and the padding that the record was made with.
    fn record(&self, message: &[u8]) -> Outcome<(u8, u8)> {
        let padding = self.ciphertext.len().checked_sub(54 + message.len());
        let padding = padding.ok_or("the record is too short")?.try_into()?;
        Ok((self.ciphertext[0], padding))
    }
}

pub fn library(test: &Test, backend: Backend) -> Outcome {
    let case = Case::read(test)?;
    let MeeCbc { enc_key, mac_key } = &case.keys;
    let paper = Paper::with_backend(backend, enc_key, mac_key);
    let tls = Tls12::with_backend(backend, enc_key, mac_key);
    if let Some(message) = &case.message {
        let mut out = vec![0; case.ciphertext.len()];
        let len = match case.sequence {
            None => paper.seal(case.iv()?, message, &mut out)?,
            Some(sequence) => {
                let (kind, padding) = case.record(message)?;
                tls.seal_padded(sequence, kind, case.iv()?, message, padding, &mut out)?
            }
        };
        same("the ciphertext", &out[..len], &case.ciphertext[..])?;
    }
    let mut buffer = case.ciphertext;
    let opened = match case.sequence {
        None => paper.open_in_place(&mut buffer),
        Some(sequence) => tls.open_in_place(sequence, &mut buffer).map(|(_, m)| m),
    };
    same("the message", opened.ok().map(|m| m.to_vec()), case.message)
}

pub fn reference(test: &Test) -> Outcome {
    let case = Case::read(test)?;
    let keys = case.keys;
    if let Some(message) = &case.message {
        let sealed = match case.sequence {
            None => keys.paper_seal(case.iv()?, message),
            Some(sequence) => {
                let (kind, padding) = case.record(message)?;
                keys.tls_seal(sequence, kind, case.iv()?, message, padding)
            }
        };
        same("the ciphertext", &sealed, &case.ciphertext)?;
    }
    let opened = match case.sequence {
        None => keys.paper_open(&case.ciphertext),
        Some(sequence) => keys.tls_open(sequence, &case.ciphertext).map(|(_, m)| m),
    };
    same("the message", opened, case.message)
}
