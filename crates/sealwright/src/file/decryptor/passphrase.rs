//! Trying a passphrase slot, within the reader's limits.

use std::sync::Arc;

use super::{Attempt, Binding, Body, Decryptor};
use crate::{Error, Passphrase, Result};

#[derive(Clone)]
pub(super) struct Settings {
    ask: Option<Arc<dyn Fn() -> Result<Passphrase> + Send + Sync>>,
    max_memory: u64,
    max_passes: u32,
    max_lanes: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            ask: None,
            max_memory: 2 << 30,
            max_passes: 16,
            max_lanes: 64,
        }
    }
}

impl Settings {
    pub(super) fn try_slot(&self, binding: Binding<'_>, body: &Body<'_>) -> Attempt {
        let (
            &Body::Passphrase {
                cost,
                salt,
                wrapped,
            },
            Some(ask),
        ) = (body, &self.ask)
        else {
            return None;
        };
        if u64::from(cost.memory_kib()) << 10 > self.max_memory
            || cost.passes() > self.max_passes
            || cost.lanes() > self.max_lanes
        {
            return Some(Err(Error::PassphraseTooCostly(cost)));
        }
        Some(ask().and_then(|passphrase| {
            for key in passphrase.stretch_each(&salt, cost) {
                if let Some(file_key) = binding.unwrap(&key?, &wrapped) {
                    return Ok(file_key);
                }
            }
            Err(Error::WrongPassphrase)
        }))
    }
}

impl Decryptor {
    /// Also tries `passphrase`, in place of any earlier one.
    pub fn passphrase(self, passphrase: &Passphrase) -> Self {
        let passphrase = passphrase.clone();
        self.ask_passphrase(move || Ok(passphrase.clone()))
    }

    /// Like [`passphrase`](Self::passphrase), but calls `ask` only when a file has a
    /// passphrase slot within the limits and nothing else opens it.
    pub fn ask_passphrase(
        mut self,
        ask: impl Fn() -> Result<Passphrase> + Send + Sync + 'static,
    ) -> Self {
        self.passphrase.ask = Some(Arc::new(ask));
        self
    }

    /// Sets the most memory, in bytes, that a file may ask for to try its passphrase. The
    /// default is 2 GiB.
    pub fn max_passphrase_memory(mut self, bytes: u64) -> Self {
        self.passphrase.max_memory = bytes;
        self
    }

    /// Sets the most passes and lanes that a file may ask for. The defaults are 16 and 64.
    pub fn max_passphrase_work(mut self, passes: u32, lanes: u32) -> Self {
        (self.passphrase.max_passes, self.passphrase.max_lanes) = (passes, lanes);
        self
    }
}
