//! What the header of a file of either format tells without a key.

use std::io::Read;

use serde_json::{Value, json};

use super::input::Detected;
use super::slot::ssh_fingerprint_of;
use super::{Format, Info, Slot};
use crate::Result;

/// Reads the header of a Sealwright file or an age file. It needs no key, so nothing it reports is
/// authenticated.
///
/// # Errors
/// Those of [`inspect`](super::inspect).
pub fn summarize(input: impl Read) -> Result<Summary> {
    let detected = Detected::new(input)?;
    #[cfg(feature = "age")]
    if detected.is_age() {
        let (header, input) = super::age::AgeInput::open(detected)?;
        return Ok(Summary {
            ssh_fingerprints: super::age::stanzas(&header)
                .map(super::age::ssh_fingerprint)
                .collect(),
            header: Header::Age {
                armored: matches!(input, super::age::AgeInput::Armored(_)),
                len: header.len() as u64,
                slots: super::age::slots(&header)?,
            },
        });
    }
    let (header, input) = detected.ours()?;
    Ok(Summary {
        ssh_fingerprints: header
            .raw_slots()?
            .into_iter()
            .map(ssh_fingerprint_of)
            .collect(),
        header: Header::Ours(Info::new(&header, input.is_armored())?),
    })
}

/// A file's format and slots.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Summary {
    header: Header,
    ssh_fingerprints: Vec<Option<String>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Header {
    Ours(Info),
    #[cfg(feature = "age")]
    Age {
        armored: bool,
        len: u64,
        slots: Vec<Slot>,
    },
}

impl Summary {
    /// The file's format.
    pub fn format(&self) -> Format {
        self.info().map_or(Format::Age, |_| Format::Sealwright)
    }

    /// The settings of a Sealwright file. An age file has none.
    pub fn info(&self) -> Option<&Info> {
        match &self.header {
            Header::Ours(info) => Some(info),
            #[cfg(feature = "age")]
            Header::Age { .. } => None,
        }
    }

    /// Whether the file is in its text form.
    pub fn is_armored(&self) -> bool {
        match &self.header {
            Header::Ours(info) => info.is_armored(),
            #[cfg(feature = "age")]
            Header::Age { armored, .. } => *armored,
        }
    }

    /// The bytes before the first chunk, without any armor.
    pub fn header_len(&self) -> u64 {
        match &self.header {
            Header::Ours(info) => info.header_len(),
            #[cfg(feature = "age")]
            Header::Age { len, .. } => *len,
        }
    }

    /// The ways to open the file, in the header's order.
    pub fn slots(&self) -> &[Slot] {
        match &self.header {
            Header::Ours(info) => info.slots(),
            #[cfg(feature = "age")]
            Header::Age { slots, .. } => slots,
        }
    }

    /// If the slot at `index` is for an SSH key, the first characters of the fingerprint that
    /// `ssh-keygen -l` prints for that key. They tell colleagues apart, and prove nothing.
    pub fn ssh_fingerprint(&self, index: usize) -> Option<&str> {
        self.ssh_fingerprints.get(index)?.as_deref()
    }

    /// The length of the plaintext and any padding, if the whole file has `file_len` bytes.
    ///
    /// # Errors
    /// Those of [`Info::payload_len`].
    pub fn payload_len(&self, file_len: u64) -> Result<u64> {
        match &self.header {
            Header::Ours(info) => info.payload_len(file_len),
            #[cfg(feature = "age")]
            Header::Age { armored: true, .. } => Err(crate::Error::NotSeekable),
            #[cfg(feature = "age")]
            Header::Age { len, .. } => super::age::payload_len(*len, file_len),
        }
    }

    /// The JSON object that `sealwright inspect --json` prints. Later releases may add members.
    pub fn to_json(&self, file_len: Option<u64>) -> String {
        let info = self.info();
        let object = json!({
            "format": self.format().name(),
            "version": info.map_or(1, Info::version),
            "mode": info.map(|info| info.mode().name()),
            "permutation": info.map(|info| info.permutation().name()),
            "chunk_size": info.map_or(1 << 16, Info::chunk_size),
            "padded": info.is_some_and(Info::is_padded),
            "signed": info.is_some_and(Info::is_signed),
            "armored": self.is_armored(),
            "header_bytes": self.header_len(),
            "payload_bytes": file_len.and_then(|len| self.payload_len(len).ok()),
            "slots": self.slots().iter().map(Slot::to_value).collect::<Value>(),
            "ssh_fingerprints": (0..self.slots().len()).map(|it| self.ssh_fingerprint(it)).collect::<Value>(),
        });
        format!("{object:#}")
    }
}
