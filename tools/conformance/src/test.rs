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

    pub fn number(&self, name: &str) -> Outcome<usize> {
        Ok(self.fields[name]
            .as_u64()
            .ok_or_else(|| format!("no number in `{name}`"))?
            .try_into()?)
    }

    pub fn is_valid(&self) -> Outcome<bool> {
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
