//! The slot for a passphrase: `cost ‖ salt ‖ wrap(Argon2id's output)`.

#[cfg(feature = "passphrase")]
pub(in crate::file) use self::stretched::{Asking, Stretching};
use super::key::Wrapped;
use super::{RawSlot, take};
use crate::file::PassphraseCost;

pub(super) const KIND: u8 = 2;

type Salt = [u8; 16];

pub(super) fn parse(
    RawSlot { kind, mut body }: RawSlot<'_>,
) -> Option<(PassphraseCost, Salt, Wrapped)> {
    let mut number = || take(&mut body).map(u32::from_le_bytes);
    let cost = PassphraseCost::new(number()?, number()?, number()?).ok()?;
    let parsed = (cost, take(&mut body)?, body.try_into().ok()?);
    (kind == KIND).then_some(parsed)
}

#[cfg(feature = "passphrase")]
mod stretched {
    use std::sync::Arc;

    use super::{KIND, PassphraseCost, RawSlot, Salt, parse};
    use crate::file::slot::{Binding, FileKey, Unwrap, Wrap, key};
    use crate::keys::attempts::ask_until;
    use crate::{Error, Passphrase, Result, random};

    /// A writer's passphrase.
    pub(in crate::file) struct Stretching<'a>(pub &'a Passphrase, pub PassphraseCost);

    impl Wrap for Stretching<'_> {
        fn wrap_key(&self, file_key: &FileKey, binding: Binding<'_>) -> Result<(u8, Vec<u8>)> {
            let (Self(passphrase, cost), mut salt) = (self, Salt::default());
            random::fill(&mut salt)?;
            let wrapped = key::seal(&passphrase.stretch(&salt, *cost)?, file_key, binding)?;
            let cost = [cost.memory_kib(), cost.passes(), cost.lanes()].map(u32::to_le_bytes);
            Ok((KIND, [cost.as_flattened(), &salt, &wrapped].concat()))
        }
    }

    /// Where a reader's passphrase comes from, and the most that a file may ask for to try it.
    #[derive(Clone)]
    pub(in crate::file) struct Asking {
        pub ask: Option<Arc<dyn Fn() -> Result<Passphrase> + Send + Sync>>,
        /// Whether `ask` would only give the same answer again.
        pub is_fixed: bool,
        pub tries: u32,
        pub max_memory: u64,
        pub max_passes: u32,
        pub max_lanes: u32,
    }

    impl Default for Asking {
        fn default() -> Self {
            Self {
                ask: None,
                is_fixed: false,
                tries: 1,
                max_memory: 2 << 30,
                max_passes: 16,
                max_lanes: 64,
            }
        }
    }

    impl Asking {
        /// Asks until `attempt` takes a passphrase. `None` if there is nobody to ask.
        pub fn until<T>(
            &self,
            attempt: impl FnMut(Passphrase) -> Result<Option<T>>,
        ) -> Result<Option<T>> {
            let Some(ask) = &self.ask else {
                return Ok(None);
            };
            let tries = if self.is_fixed { 1 } else { self.tries };
            ask_until(tries, &**ask, attempt)?
                .map(Some)
                .ok_or(Error::WrongPassphrase)
        }
    }

    impl Unwrap for Asking {
        fn unwrap_key(
            &self,
            slots: &[RawSlot<'_>],
            binding: Binding<'_>,
        ) -> Result<Option<FileKey>> {
            let slot = slots
                .iter()
                .copied()
                .find_map(parse)
                .filter(|_| self.ask.is_some());
            let Some((cost, salt, wrapped)) = slot else {
                return Ok(None);
            };
            if u64::from(cost.memory_kib()) << 10 > self.max_memory
                || cost.passes() > self.max_passes
                || cost.lanes() > self.max_lanes
            {
                return Err(Error::PassphraseTooCostly(cost));
            }
            self.until(|passphrase| {
                let mut keys = passphrase.stretch_each(&salt, cost);
                keys.find_map(|key| {
                    key.map(|key| key::open(&key, &wrapped, binding))
                        .transpose()
                })
                .transpose()
            })
        }
    }
}
