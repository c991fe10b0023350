//! The two formats of a file.

use std::str::FromStr;

use crate::{Error, Result};

/// The format of a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// Ours.
    #[default]
    Sealwright,
    /// age v1 (c2sp.org/age), through the `age` crate. No scheme of ours touches such a file.
    Age,
}

impl Format {
    /// `sealwright` or `age`. [`str::parse`] reads it back.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sealwright => "sealwright",
            Self::Age => "age",
        }
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let mut formats = [Self::Sealwright, Self::Age].into_iter();
        (formats.find(|format| format.name().eq_ignore_ascii_case(name)))
            .ok_or(Error::Usage("a file's format is sealwright or age"))
    }
}
