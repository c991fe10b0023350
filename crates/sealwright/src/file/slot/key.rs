//! Slots for a key: `id ‖ wrap(key)`.

use std::collections::BTreeMap;

use sealwright_core::flex::{Config, Flex};

use super::{Binding, FileKey, LABEL, RawSlot, Unwrap, Wrap, take};
use crate::file::header::TAG_LEN;
use crate::keys::attempts::Attempts;
use crate::{Error, Key, KeyId, Keyring, Result, derive};

pub(super) const KIND: u8 = 1;

pub(super) type Wrapped = [u8; Key::LEN + TAG_LEN];

pub(super) fn parse(RawSlot { kind, mut body }: RawSlot<'_>) -> Option<(KeyId, Wrapped)> {
    let parsed = (KeyId::from_bytes(take(&mut body)?), body.try_into().ok()?);
    (kind == KIND).then_some(parsed)
}

pub(super) fn seal(key: &Key, file_key: &FileKey, binding: Binding<'_>) -> Result<Wrapped> {
    let mut wrapped = [0; size_of::<Wrapped>()];
    cipher(key).seal(
        b"",
        &binding.after(b""),
        file_key.expose_bytes(),
        &mut wrapped,
    )?;
    Ok(wrapped)
}

pub(super) fn open(key: &Key, wrapped: &Wrapped, binding: Binding<'_>) -> Option<FileKey> {
    let (cipher, mut file_key) = (cipher(key), FileKey(Default::default()));
    binding.try_prefixes(|it| {
        cipher
            .open(b"", &it.after(b""), wrapped, &mut *file_key.0)
            .ok()
    })?;
    Some(file_key)
}

fn cipher(key: &Key) -> Flex {
    derive::flex(Config::CIV, key.expose_bytes(), LABEL)
}

/// A writer's key.
pub(in crate::file) struct ToKey<'a>(pub &'a Key);

impl Wrap for ToKey<'_> {
    fn wrap_key(&self, file_key: &FileKey, binding: Binding<'_>) -> Result<(u8, Vec<u8>)> {
        Ok((
            KIND,
            [
                &self.0.id().to_bytes()[..],
                &seal(self.0, file_key, binding)?,
            ]
            .concat(),
        ))
    }
}

/// A reader's keys.
#[derive(Clone, Default)]
pub(in crate::file) struct Keys {
    /// Keys from different sources may share an id.
    alone: BTreeMap<KeyId, Vec<Key>>,
    pub(in crate::file) keyrings: Vec<Keyring>,
}

impl Keys {
    pub(in crate::file) fn add(&mut self, key: &Key) {
        self.alone.entry(key.id()).or_default().push(key.clone());
    }

    pub(in crate::file) fn iter(&self) -> impl Iterator<Item = &Key> {
        (self.alone.values().flatten()).chain(self.keyrings.iter().flat_map(Keyring::keys))
    }
}

impl Unwrap for Keys {
    fn unwrap_key(&self, slots: &[RawSlot<'_>], binding: Binding<'_>) -> Result<Option<FileKey>> {
        Attempts::first(
            slots
                .iter()
                .copied()
                .filter_map(parse)
                .filter_map(|(id, wrapped)| {
                    let in_keyrings = self.keyrings.iter().filter_map(|keyring| keyring.get(id));
                    let mut keys = self
                        .alone
                        .get(&id)
                        .into_iter()
                        .flatten()
                        .chain(in_keyrings)
                        .peekable();
                    keys.peek()?;
                    Some(
                        keys.find_map(|key| open(key, &wrapped, binding))
                            .map(Some)
                            .ok_or(Error::WrongContext),
                    )
                }),
        )
    }
}
