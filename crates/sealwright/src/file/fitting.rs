//! Telling which of a file's slots a decryptor opens.

use std::collections::BTreeMap;
use std::io::Read;

use super::chunk::Cipher;
use super::input::Detected;
use super::slot::ssh_fingerprint_of;
use super::{Decryptor, Slot};
use crate::keys::attempts::Attempts;
use crate::{Error, ErrorKind, Result};

/// The slots that are tried of those that name one SSH key or one outside key. Each can cost a private
/// RSA operation or a call to a service.
const MAX_NAMESAKES: usize = 4;

impl Decryptor {
    /// Tries every slot of a Sealwright file or an age file, and returns the indexes in
    /// [`Summary::slots`](super::Summary::slots) of those that open. It reads only the header, and
    /// checks no signature.
    ///
    /// # Errors
    /// If none opens, those of [`decrypt`](Self::decrypt) that a header causes. [`Error::Io`] if a
    /// plugin or an outside key fails on any slot.
    pub fn opened_slots(&self, input: impl Read) -> Result<Vec<usize>> {
        let detected = Detected::new(input)?;
        #[cfg(feature = "age")]
        if detected.is_age() {
            use super::age::{self, AgeInput};
            self.check_for_age()?;
            let (header, _) = AgeInput::open(detected)?;
            let stanzas: Vec<_> = age::stanzas(&header).collect();
            let names = stanzas.iter().map(|stanza| age::ssh_fingerprint(stanza));
            return try_each(age::slots(&header)?, names, |index| {
                let part = crate::keys::age_header::AgeHeader::part(stanzas[index]);
                let key = self.age_key(&header, &part)?;
                key.map(|key| header.open(&key, std::io::empty()).map(drop))
                    .transpose()
            });
        }
        let (header, _) = detected.ours()?;
        let (slots, binding) = (header.raw_slots()?, self.binding(header.prefix));
        let names = slots.iter().map(|&slot| match Slot::of(slot) {
            Slot::External(name) => Some(name),
            _ => ssh_fingerprint_of(slot),
        });
        try_each(
            slots.iter().copied().map(Slot::of).collect(),
            names,
            |index| {
                let key = self.file_key(&slots[index..=index], binding)?;
                key.map(|key| Cipher::new(binding, &key).check_header(&header))
                    .transpose()
            },
        )
    }
}

/// Calls `open` with the index of each slot. `names` says whom each names, if that is costly to try.
fn try_each(
    slots: Vec<Slot>,
    names: impl Iterator<Item = Option<String>>,
    open: impl Fn(usize) -> Result<Option<()>>,
) -> Result<Vec<usize>> {
    let (mut opened, mut failed) = (Vec::new(), Attempts::default());
    let mut tried = BTreeMap::<_, usize>::new();
    for (index, name) in names.enumerate() {
        let count = name.map(|name| *tried.entry(name).and_modify(|it| *it += 1).or_insert(1));
        if count > Some(MAX_NAMESAKES) {
            continue;
        }
        match open(index) {
            Err(error) if error.kind() == ErrorKind::Io => return Err(error),
            attempt => opened.extend(failed.note(attempt)?.map(|()| index)),
        }
    }
    if opened.is_empty() {
        failed.end::<()>()?;
        return Err(Error::NoKeyFits(slots));
    }
    Ok(opened)
}
