//! The files that a key was loaded from or saved to, so that no output replaces one.

use std::path::{self, Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::output::Options;

/// A list of paths that only grows, and that clones share. Reading takes no lock, which a fork
/// could inherit in its locked state.
#[derive(Clone, Default)]
pub(crate) struct Origin(Arc<Link>);

#[derive(Default)]
struct Link(OnceLock<Box<(PathBuf, Link)>>);

impl Origin {
    pub(crate) fn add(&self, path: &Path) {
        let path = path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let mut link = &*self.0;
        loop {
            let (known, next) = &**link
                .0
                .get_or_init(|| Box::new((path.clone(), Link::default())));
            if *known == path {
                return;
            }
            link = next;
        }
    }

    fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        std::iter::successors(self.0.0.get(), |node| node.1.0.get()).map(|node| &node.0)
    }

    /// `origins` without the repeats that the keys of one file make.
    pub(crate) fn distinct<'a>(
        origins: impl Iterator<Item = &'a Self>,
    ) -> impl Iterator<Item = &'a Self> {
        let mut last = None;
        origins.filter(move |origin| {
            last.replace(Arc::as_ptr(&origin.0)) != Some(Arc::as_ptr(&origin.0))
        })
    }

    /// Options that protect every file of `origins`.
    pub(crate) fn protect<'a>(origins: impl Iterator<Item = &'a Self>) -> Options {
        (Self::distinct(origins).flat_map(Self::paths)).fold(Options::new(), Options::protect)
    }
}

impl Drop for Link {
    /// One node at a time, since a long list would overflow the stack.
    fn drop(&mut self) {
        while let Some(mut node) = self.0.take() {
            std::mem::swap(self, &mut node.1);
        }
    }
}
