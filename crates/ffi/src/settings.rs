//! What encryptors and decryptors share: a builder, and the memory that it needs.

use std::mem::take;

use sealwright::Passphrase;

use crate::memory;
use crate::status::Result;

/// An encryptor or a decryptor.
#[derive(Default)]
pub(crate) struct Settings<T> {
    pub(crate) builder: T,
    /// A bound on the memory that the keys take, here or in a header.
    cost: usize,
    context_len: usize,
}

impl<T: Default> Settings<T> {
    pub(crate) fn set(&mut self, change: impl FnOnce(T) -> T) -> Result {
        self.builder = change(take(&mut self.builder));
        Ok(())
    }

    /// As `set`, for a change that keeps up to `cost` more bytes.
    pub(crate) fn grow(&mut self, cost: usize, change: impl FnOnce(T) -> T) -> Result {
        // A list that grows may move, so what is there counts too.
        let total = self.cost.saturating_add(cost);
        memory::require(total)?;
        self.cost = total;
        self.set(change)
    }

    /// Sets the context, which replaces the one before.
    pub(crate) fn set_context(&mut self, context: &[u8], set: impl FnOnce(T) -> T) -> Result {
        memory::require(context.len())?;
        self.context_len = context.len();
        self.set(set)
    }

    /// A bound on the memory that making or reading a header takes: several copies of the context,
    /// and a slot for each key.
    pub(crate) fn working_cost(&self) -> usize {
        /// What armor and the longest header have taken by then.
        const BUFFERS: usize = 3 << 20;
        let context = self.context_len.saturating_mul(4);
        context.saturating_add(self.cost).saturating_add(BUFFERS)
    }

    /// The builder, if there is memory to make or read a header with it.
    pub(crate) fn ready(&self) -> Result<&T> {
        self.ready_beside(0)
    }

    /// As `ready`, for a call that takes `more` bytes besides.
    pub(crate) fn ready_beside(&self, more: usize) -> Result<&T> {
        memory::require_heap(self.working_cost().saturating_add(more))?;
        Ok(&self.builder)
    }
}

pub(crate) fn to_passphrase(text: &str) -> Result<Passphrase> {
    // Each of two readings takes up to three times the text, and the builder makes a copy.
    memory::require(12 * text.len().min(1 << 16))?;
    Ok(Passphrase::new(text)?)
}
