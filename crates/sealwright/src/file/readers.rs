//! Who may open a new file, and the slots that let them.

use std::fmt;
use std::sync::Arc;

use super::slot::{self, Binding, External, FileKey, RawSlot, Slot, Wrap};
use crate::keys::origin::Origin;
use crate::output::Options;
use crate::{Error, Key, Keyring, Result};

#[derive(Clone, Default)]
pub(super) struct Readers {
    pub(super) keys: Vec<Key>,
    /// Where the keys came from, repeats included. Only their files matter.
    pub(super) keyrings: Vec<Keyring>,
    pub(super) origins: Vec<Origin>,
    #[cfg(feature = "passphrase")]
    pub(super) passphrase: Option<crate::Passphrase>,
    #[cfg(feature = "passphrase")]
    pub(super) cost: super::PassphraseCost,
    #[cfg(feature = "age")]
    pub(super) recipients: Vec<crate::Recipient>,
    #[cfg(feature = "age")]
    pub(super) user: crate::keys::plugin::User,
    pub(super) externals: Vec<External>,
    pub(super) others: Vec<Arc<dyn Wrap>>,
    /// The indexes of the old slots that go, if the others stay.
    pub(super) keeps_all_but: Option<Vec<usize>>,
}

impl Readers {
    pub(super) fn count(&self) -> usize {
        let count = self.keys.len() + self.externals.len() + self.others.len();
        #[cfg(feature = "passphrase")]
        let count = count + usize::from(self.passphrase.is_some());
        #[cfg(feature = "age")]
        let count = count + self.recipients.len();
        count
    }

    pub(super) fn check(&self) -> Result<()> {
        slot::check_count(self.count().max(self.keeps_all_but.is_some().into()))?;
        #[cfg(feature = "passphrase")]
        self.passphrase
            .as_ref()
            .map_or(Ok(()), crate::Passphrase::check_new)?;
        Ok(())
    }

    /// Whether the old slot at `index` stays.
    pub(super) fn keeps(&self, index: usize) -> bool {
        (self.keeps_all_but.as_ref()).is_some_and(|removed| !removed.contains(&index))
    }

    /// Those of the `old` slots that stay, unless the file could not have them and these readers.
    pub(super) fn kept<'a>(&self, old: &[RawSlot<'a>]) -> Result<Vec<RawSlot<'a>>> {
        if (self.keeps_all_but.iter().flatten()).any(|&index| index >= old.len()) {
            return Err(Error::Usage("the file has no such slot"));
        }
        let kept = (0..).zip(old).filter(|(index, _)| self.keeps(*index));
        let kept: Vec<_> = kept.map(|(_, slot)| *slot).collect();
        if kept.is_empty() && self.count() == 0 {
            return Err(Error::Usage("no slot would be left to open the file"));
        }
        slot::check_count(kept.len() + self.count())?;
        #[cfg(feature = "passphrase")]
        if self.passphrase.is_some()
            && (kept.iter()).any(|&slot| matches!(Slot::of(slot), Slot::Passphrase(_)))
        {
            return Err(Error::Usage(
                "a file has one passphrase at most; remove the old one's slot too",
            ));
        }
        Ok(kept)
    }

    /// Wraps `file_key` for each of them, which have been checked. The `kept` slots come first.
    pub(super) fn slots(
        &self,
        kept: &[RawSlot<'_>],
        file_key: &FileKey,
        binding: Binding<'_>,
    ) -> Result<Vec<u8>> {
        let mut slots = Vec::new();
        kept.iter()
            .try_for_each(|&slot| slot::append(&mut slots, slot))?;
        let mut add = |wrap: &dyn Wrap| {
            let (kind, body) = wrap.wrap_key(file_key, binding)?;
            match (RawSlot { kind, body: &body }) {
                // A key's slot comes out the same each time.
                slot if kept.contains(&slot) => Ok(()),
                slot => slot::append(&mut slots, slot),
            }
        };
        self.keys
            .iter()
            .try_for_each(|key| add(&slot::ToKey(key)))?;
        #[cfg(feature = "passphrase")]
        if let Some(passphrase) = &self.passphrase {
            add(&slot::Stretching(passphrase, self.cost))?;
        }
        #[cfg(feature = "age")]
        self.add_recipients(!kept.is_empty(), &mut add)?;
        self.externals
            .iter()
            .try_for_each(|external| add(external))?;
        self.others.iter().try_for_each(|other| add(&**other))?;
        // A caller's own kind of slot must not make a file that nobody opens.
        slot::parse(&slots)
            .map_err(|_| Error::Usage("a slot that the caller made breaks the format's rules"))?;
        Ok(slots)
    }

    /// A plugin's labels can say that its stanzas must stand alone, or only beside their like. That
    /// holds for slots too. A mix of post-quantum and classical ones is the caller's to warn of.
    #[cfg(feature = "age")]
    fn add_recipients(
        &self,
        has_kept: bool,
        add: &mut impl FnMut(&dyn Wrap) -> Result<()>,
    ) -> Result<()> {
        use crate::keys::wrapping::{EXCLUSIVE, Labels, POST_QUANTUM};
        let mut common = (has_kept || self.count() > self.recipients.len()).then(Labels::new);
        for recipient in &self.recipients {
            let wrap = slot::ToRecipient {
                recipient,
                user: &self.user,
                labels: Default::default(),
            };
            add(&wrap)?;
            let mut labels = wrap.labels.into_inner().unwrap_or_default();
            labels.remove(POST_QUANTUM);
            if *common.get_or_insert_with(|| labels.clone()) != labels {
                return Err(EXCLUSIVE);
            }
        }
        Ok(())
    }

    /// Whether whoever has `slot` is certainly among them.
    pub(super) fn include(&self, slot: &Slot) -> bool {
        match slot {
            Slot::Key(id) => self.keys.iter().any(|key| key.id() == *id),
            Slot::External(name) => self
                .externals
                .iter()
                .any(|external| external.name() == name),
            _ => false,
        }
    }

    pub(super) fn output_options(&self) -> Options {
        Origin::protect(
            self.keyrings
                .iter()
                .flat_map(Keyring::origins)
                .chain(&self.origins),
        )
    }
}

impl fmt::Debug for Readers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Readers");
        fields.field("keys", &self.keys);
        #[cfg(feature = "passphrase")]
        fields
            .field("passphrase", &self.passphrase)
            .field("cost", &self.cost);
        #[cfg(feature = "age")]
        fields.field("recipients", &self.recipients);
        fields
            .field("externals", &self.externals)
            .finish_non_exhaustive()
    }
}
