//! One test of a vector file, and the ways it can fail.

use std::error::Error;

use serde_json::Value;

/// A failure, or a test that cannot be run, which counts as one.
pub type Outcome<T = ()> = Result<T, Box<dyn Error>>;

pub struct Test<'a> {
    /// The whole file, for tables that its tests share.
    pub file: &'a Value,
    pub fields: &'a Value,
}

impl Test<'_> {
    pub fn text(&self, name: &str) -> Outcome<&str> {
        self.fields[name]
            .as_str()
            .ok_or_else(|| format!("no text in `{name}`").into())
    }

    pub fn bytes(&self, name: &str) -> Outcome<Vec<u8>> {
        Ok(base16ct::mixed::decode_vec(self.text(name)?)
            .map_err(|_| format!("`{name}` is not hex"))?)
    }

    pub fn has(&self, name: &str) -> bool {
        !self.fields[name].is_null()
    }

    pub fn array<const N: usize>(&self, name: &str) -> Outcome<[u8; N]> {
        Ok(self.bytes(name)?.as_slice().try_into()?)
    }

    pub fn list(&self, name: &str) -> Outcome<Vec<Vec<u8>>> {
        let decode = |item: &Value| base16ct::mixed::decode_vec(item.as_str()?).ok();
        self.fields[name]
            .as_array()
            .and_then(|items| items.iter().map(decode).collect())
            .ok_or_else(|| format!("no list of hex in `{name}`").into())
    }

    /// The bytes to be read, which are given as text or as hex.
    pub fn contents(&self) -> Outcome<Vec<u8>> {
        self.filled(match self.text("contents") {
            Ok(text) => text.into(),
            Err(_) => self.bytes("contents_hex")?,
        })
    }

    /// `bytes`, with a comment that brings them to the length in `fill_to`, if there is one.
    pub fn filled(&self, mut bytes: Vec<u8>) -> Outcome<Vec<u8>> {
        if self.has("fill_to") {
            bytes.extend(b"#".repeat(self.number("fill_to")?.saturating_sub(bytes.len())));
        }
        Ok(bytes)
    }

    pub fn long(&self, name: &str) -> Outcome<u64> {
        let number = self.fields[name].as_u64();
        number.ok_or_else(|| format!("no number in `{name}`").into())
    }

    pub fn number(&self, name: &str) -> Outcome<usize> {
        Ok(self.long(name)?.try_into()?)
    }

    pub fn is_valid(&self) -> Outcome<bool> {
        // A file without a scheme holds only known answers.
        if self.file["scheme"].is_null() && !self.has("result") {
            return Ok(true);
        }
        match self.text("result")? {
            "valid" => Ok(true),
            "invalid" => Ok(false),
            other => Err(format!("unknown result `{other}`").into()),
        }
    }

    /// The bytes in `name` if the test is valid, and nothing if it must be refused.
    pub fn bytes_if_valid(&self, name: &str) -> Outcome<Option<Vec<u8>>> {
        self.is_valid()?.then(|| self.bytes(name)).transpose()
    }
}

/// Fails, naming `what`, unless the two are equal.
pub fn same<T: PartialEq<U>, U>(what: &str, actual: T, expected: U) -> Outcome {
    if actual == expected {
        Ok(())
    } else {
        Err(format!("{what} differs").into())
    }
}
