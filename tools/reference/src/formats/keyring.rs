//! Plain keyrings.

use super::key::{self, Key};
use super::{Refusal, Verdict, armor, require, text};

/// The most bytes in a keyring.
pub const MAX_LEN: usize = 1 << 20;

/// The plainest text for these keys.
pub fn to_text(keys: &[Key]) -> String {
    keys.iter().map(|key| key::to_text(key) + "\n").collect()
}

/// The keys, the primary first, for a reader that has nothing to unlock with.
pub fn parse(contents: &[u8]) -> Verdict<Vec<Key>> {
    require(!armor::is_armored(contents), Refusal::Locked)?;
    require(contents.len() <= MAX_LEN, Refusal::Key)?;
    let text = text::decode(contents);
    require(!text.contains('\0'), Refusal::Key)?;
    let mut keys = Vec::new();
    for line in text.split(['\r', '\n']) {
        let line = line.trim_matches(text::is_blank);
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let new = key::parse(line)?;
        match keys.iter().find(|old| key::id(old) == key::id(&new)) {
            Some(old) => require(*old == new, Refusal::Key)?,
            None => keys.push(new),
        }
    }
    require(!keys.is_empty(), Refusal::Key)?;
    Ok(keys)
}
