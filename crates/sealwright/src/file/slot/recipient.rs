//! Slots for an age or SSH recipient: a whole age file around the file key.

#[cfg(feature = "age")]
pub(in crate::file) use self::wrapped::ToRecipient;
use super::RawSlot;
use crate::keys::classify::is_decoy;

const KIND: u8 = 3;

/// The age file.
pub(super) fn parse(slot: RawSlot<'_>) -> Option<&[u8]> {
    (slot.kind == KIND).then_some(slot.body)
}

/// The lines of an age file before its header's last.
fn lines(file: &[u8]) -> impl Iterator<Item = &[u8]> {
    (file.split(|&byte| byte == b'\n')).take_while(|line| !line.starts_with(b"---"))
}

/// The kind and the first argument of each stanza, however malformed the rest may be.
fn stanzas(file: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    lines(file).filter_map(|line| {
        let mut words = line.strip_prefix(b"-> ")?.split(|&byte| byte == b' ');
        Some((words.next()?, words.next().unwrap_or_default()))
    })
}

/// The same of the first stanza that is not age's decoy.
pub(super) fn stanza(file: &[u8]) -> Option<(&[u8], &[u8])> {
    stanzas(file).find(|(kind, _)| !is_decoy(kind))
}

#[cfg(feature = "age")]
mod wrapped {
    use std::io::Write;
    use std::sync::OnceLock;

    use zeroize::Zeroizing;

    use super::{KIND, RawSlot, lines, parse, stanzas};
    use crate::file::slot::{Binding, FileKey, LABEL, Unwrap, Wrap};
    use crate::keys::age_header::{AgeHeader, SCRYPT, if_sound};
    use crate::keys::attempts::Attempts;
    use crate::keys::identity::Identities;
    use crate::keys::plugin::User;
    use crate::keys::wrapping::{self, Labels};
    use crate::{Error, Recipient, Result, text};

    /// Refuses an age slot that would be costly to try.
    fn check(file: &[u8]) -> Result<()> {
        const MAX_STANZAS: usize = 8;
        // A stanza for RSA-4096 has 12.
        const MAX_LINES: usize = 64;

        if (stanzas(file).enumerate())
            .any(|(i, (kind, _))| i >= MAX_STANZAS || kind == SCRYPT.as_bytes())
        {
            return Err(Error::BadHeader(
                "an age slot has a passphrase of its own or more than 8 stanzas",
            ));
        }
        if lines(file).nth(MAX_LINES).is_some() {
            return Err(Error::BadHeader("an age slot has more than 64 lines"));
        }
        Ok(())
    }

    /// What precedes the file key inside the age file.
    fn preamble(binding: Binding<'_>) -> Vec<u8> {
        [LABEL, &binding.prefix()].concat()
    }

    pub(in crate::file) struct ToRecipient<'a> {
        pub recipient: &'a Recipient,
        pub user: &'a User,
        /// Those of the slot, once it is made.
        pub labels: OnceLock<Labels>,
    }

    impl Wrap for ToRecipient<'_> {
        fn wrap_key(&self, file_key: &FileKey, binding: Binding<'_>) -> Result<(u8, Vec<u8>)> {
            let (encryptor, labels) =
                wrapping::encryptor(std::slice::from_ref(self.recipient), self.user)?;
            self.labels.get_or_init(|| labels);
            let mut writer = encryptor.wrap_output(Vec::new())?;
            writer.write_all(&Zeroizing::new(
                [&preamble(binding)[..], file_key.expose_bytes()].concat(),
            ))?;
            let file = writer.finish()?;
            // Nobody could open the file through a slot that readers refuse.
            check(&file).map_err(|_| Error::Usage("a plugin's stanzas do not fit in a slot, which has room for 8 in 64 lines; an age file has more"))?;
            Ok((KIND, file))
        }
    }

    impl Unwrap for Identities {
        fn unwrap_key(
            &self,
            slots: &[RawSlot<'_>],
            binding: Binding<'_>,
        ) -> Result<Option<FileKey>> {
            if self.list.is_empty() {
                return Ok(None);
            }
            let (mut files, mut failed) = (Vec::new(), Attempts::default());
            for mut file in slots.iter().copied().filter_map(parse) {
                if failed.note(check(file).map(Some))?.is_some()
                    && let Some(header) = if_sound(AgeHeader::read(&mut file))?
                {
                    files.push((header, file));
                }
            }
            let headers: Vec<_> = files.iter().map(|(header, _)| header).collect();
            let found = self.search(&headers, &|index, key| {
                let (header, payload) = &files[index];
                let Some(plaintext) =
                    if_sound(header.open(&key, *payload).and_then(text::read_key_file))?
                else {
                    return Ok(None);
                };
                let key = binding
                    .try_prefixes(|it| plaintext.strip_prefix(&preamble(it)[..]))
                    .and_then(|key| key.try_into().ok());
                key.map(|key| Some(FileKey::from_bytes(key)))
                    .ok_or(Error::BadHeader("an age slot was made for other settings"))
            });
            failed
                .note(found)?
                .map_or_else(|| failed.end(), |key| Ok(Some(key)))
        }
    }
}
