//! The keyrings of one command, from files and from key commands.

use std::ffi::OsStr;
use std::path::Path;

use sealwright::{Keyring, KeyringFile};

use super::{Loader, Unlocker, command};
use crate::failure::Result;
use crate::{args, inherited, streams};

/// Where a keyring comes from.
#[derive(Clone, Copy)]
pub enum Origin<'a> {
    File(&'a Path),
    Command(&'a OsStr),
}

impl<'a> Origin<'a> {
    pub fn either(path: Option<&'a Path>, command: Option<&'a OsStr>) -> Option<Self> {
        path.map(Self::File).or(command.map(Self::Command))
    }

    fn is_same(self, other: Self) -> bool {
        let resolve = |path| {
            let path = streams::named(Some(path)).filter(|path| streams::is_file(path))?;
            path.canonicalize().ok()
        };
        match (self, other) {
            (Self::File(one), Self::File(other)) => {
                resolve(one).is_some_and(|one| Some(one) == resolve(other))
            }
            (Self::Command(one), Self::Command(other)) => one == other,
            _ => false,
        }
    }
}

/// Stands for a keyring that was added.
#[derive(Clone, Copy)]
pub struct Handle(usize);

struct Entry<'a> {
    origin: Origin<'a>,
    name: String,
    /// `None` until its command has run.
    file: Option<KeyringFile>,
}

pub struct Keyrings<'a> {
    entries: Vec<Entry<'a>>,
    unlocker: Unlocker<'a>,
}

impl<'a> Keyrings<'a> {
    pub fn new(loader: &mut Loader<'_>, args: &'a args::Unlock) -> Result<Self> {
        Ok(Self {
            entries: Vec::new(),
            unlocker: Unlocker::load(loader, args)?,
        })
    }

    /// Reads a file at once, and leaves a command for [`unlock`](Self::unlock).
    pub fn add(&mut self, loader: &mut Loader<'_>, origin: Origin<'a>) -> Result<Handle> {
        if let Some(index) = self.entries.iter().position(|it| it.origin.is_same(origin)) {
            return Ok(Handle(index));
        }
        let (name, file) = match origin {
            Origin::File(path) => (
                streams::or_stdin(Some(path)).display().to_string(),
                Some(loader.load(path, read)?),
            ),
            Origin::Command(_) => {
                match self.entries.iter().filter(|it| it.file.is_none()).count() {
                    0 => ("--key-command".into(), None),
                    earlier => (format!("--key-command number {}", earlier + 1), None),
                }
            }
        };
        self.entries.push(Entry { origin, name, file });
        Ok(Handle(self.entries.len() - 1))
    }

    /// Nothing tells which files a key command reads. So with one, the output may be no keyring at all.
    pub fn protect_from(&self, output: &args::Output, loader: &mut Loader<'_>) {
        let path = streams::named(output.output.as_deref()).unwrap_or(Path::new("/dev/stdout"));
        let path = &*streams::behind(path);
        let has_command = (self.entries.iter()).any(|it| matches!(it.origin, Origin::Command(_)));
        if has_command && streams::is_file(path) && KeyringFile::open(path).is_ok() {
            loader.protect(path);
        }
    }

    /// Runs the commands and unlocks what is locked, which may prompt.
    pub fn unlock(&mut self) -> Result<()> {
        for entry in &self.entries {
            entry
                .file
                .iter()
                .try_for_each(|file| self.unlocker.check(&entry.name, file))?;
        }
        for entry in &mut self.entries {
            if let Origin::Command(text) = entry.origin {
                let file = entry.file.insert(command::run(text, &entry.name)?);
                entry.name = format!("the keyring from {}", entry.name);
                self.unlocker.check(&entry.name, file)?;
            }
        }
        let files = self
            .entries
            .iter_mut()
            .filter_map(|it| Some((&*it.name, it.file.as_mut()?)));
        self.unlocker.unlock_all(files.collect())
    }

    /// A keyring's file. That of a command exists only after [`unlock`](Self::unlock).
    pub fn file(&self, keyring: Handle) -> &KeyringFile {
        let file = &self.entries[keyring.0].file;
        file.as_ref().expect("its command has run")
    }

    /// A keyring's keys, after [`unlock`](Self::unlock).
    pub fn keyring(&self, keyring: Handle) -> Result<&Keyring> {
        Ok(self.file(keyring).keyring()?)
    }
}

/// Reads the keyring at `path`, which may name standard input.
fn read(path: &Path) -> sealwright::Result<KeyringFile> {
    match inherited::stream_of(path) {
        Some(0) => KeyringFile::read(streams::open(path)?),
        _ => KeyringFile::open(path),
    }
}
