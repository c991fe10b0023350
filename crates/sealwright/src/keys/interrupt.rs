//! The caller's chance to end a long wait.

use std::io;
use std::sync::Arc;

/// A function that fails when the call should end, if the caller gave one.
#[derive(Clone, Default)]
pub(crate) struct Interrupt(Option<Arc<dyn Fn() -> io::Result<()> + Send + Sync>>);

impl Interrupt {
    pub(crate) fn new(check: impl Fn() -> io::Result<()> + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(check)))
    }

    pub(crate) fn check(&self) -> io::Result<()> {
        self.0.as_ref().map_or(Ok(()), |check| check())
    }
}
