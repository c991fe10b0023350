//! Locked keyrings.

use super::file::{Reader, Writer};
use super::header::{self, Prefix};
use super::key::Key;
use super::slot::Slot;
use super::{CIV, Refusal, Verdict, armor, keyring, require};

/// The context of every locked keyring.
pub const CONTEXT: &[u8] = b"sealwright keyring";
/// The prefix of every locked keyring.
pub const PREFIX: Prefix = Prefix {
    version: 1,
    config: CIV,
    c: 20,
    flags: 0,
};
/// The most bytes in a locked keyring's file.
pub const MAX_LEN: usize = 8 << 20;

/// The writer of a locked keyring, which also makes its slots.
pub fn writer(file_key: Key) -> Writer<'static> {
    Writer {
        prefix: PREFIX,
        context: CONTEXT,
        file_key,
    }
}

/// The locked keyring.
pub fn lock(writer: &Writer, slots: &[Slot], text: &[u8]) -> String {
    armor::encode(&writer.seal(slots, text))
}

/// The keys, for a reader that has something to unlock with. Its own context is ignored.
pub fn unlock(contents: &[u8], reader: Reader) -> Verdict<Vec<Key>> {
    require(armor::is_armored(contents), Refusal::NotLocked)?;
    require(contents.len() <= MAX_LEN, Refusal::Lock)?;
    let file = armor::decode(contents)?;
    let parts = header::parse(&file)?;
    require(parts.prefix == PREFIX, Refusal::Lock)?;
    require(parts.chunks.len() < PREFIX.chunk_len(), Refusal::Lock)?;
    let reader = Reader {
        context: CONTEXT,
        ..reader
    };
    let text = reader.chunks(&file)?.read_all()?;
    require(!armor::is_armored(&text), Refusal::Lock)?;
    keyring::parse(&text)
}
