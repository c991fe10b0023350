//! What `rewrap` or `rekey` was asked to do, and what of that can be refused from a header alone.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use sealwright::file::{self, Encryptor, Format, Info, Slot, Summary};

use crate::failure::{Failure, Result};
use crate::keys::{Loader, Readers, Recipients};
use crate::{args, inspect};

/// What is made anew.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// `rewrap`
    Slots,
    /// `rekey`
    Data,
}

impl Depth {
    pub fn done(self) -> &'static str {
        match self {
            Self::Slots => "rewrapped",
            Self::Data => "rekeyed",
        }
    }
}

pub struct Plan<'a> {
    pub args: &'a args::Rewrite,
    pub depth: Depth,
    /// The indexes of the slots that go, if the others stay.
    pub keeps_all_but: Option<Vec<usize>>,
    // The new readers, from the `--to` options or from the `--add` ones.
    pub keyring: Option<&'a Path>,
    pub passphrase: Option<&'a Path>,
    recipients: (&'static str, &'a [String]),
    recipients_files: &'a [PathBuf],
    pub sign: Option<&'a Path>,
    pub drops_signature: bool,
}

impl<'a> Plan<'a> {
    fn replacing(args: &'a args::Rewrite, depth: Depth) -> Self {
        Self {
            args,
            depth,
            keeps_all_but: None,
            keyring: args.to_key.as_deref(),
            passphrase: args.to_passphrase_file.as_deref(),
            recipients: ("--to-recipient", &args.to_recipient),
            recipients_files: &args.to_recipients_file,
            sign: None,
            drops_signature: false,
        }
    }

    pub fn rewrap(args: &'a args::Rewrap) -> Self {
        let plan = Self::replacing(&args.rewrite, Depth::Slots);
        if plan.keyring.or(plan.passphrase).is_some() || plan.has_recipients() {
            return plan;
        }
        let mut removed: Vec<_> = args
            .remove_slot
            .iter()
            .map(|&it| usize::from(it) - 1)
            .collect();
        removed.sort_unstable();
        removed.dedup();
        Self {
            keeps_all_but: Some(removed),
            keyring: args.add_key.as_deref(),
            passphrase: args.add_passphrase_file.as_deref(),
            recipients: ("--add-recipient", &args.add_recipient),
            recipients_files: &args.add_recipients_file,
            ..plan
        }
    }

    pub fn rekey(args: &'a args::Rekey) -> Self {
        Self {
            sign: args.sign.as_deref(),
            drops_signature: args.drop_signature,
            ..Self::replacing(&args.rewrite, Depth::Data)
        }
    }

    pub fn has_recipients(&self) -> bool {
        !self.recipients.1.is_empty() || !self.recipients_files.is_empty()
    }

    /// All the new readers but a keyring.
    pub fn readers(&self, loader: &mut Loader<'_>) -> Result<Readers> {
        let mut recipients = Recipients::default();
        recipients.add_files(loader, self.recipients_files)?;
        recipients.add_arguments(self.recipients.0, self.recipients.1);
        let mut encryptor = Encryptor::new().drop_signature(self.drops_signature);
        encryptor = recipients.finish(encryptor, Some(self.args.skip_unusable_recipients))?;
        let passphrase = loader.any_passphrase_file(self.passphrase)?;
        // If all who were to be added are skipped, the job is not done. With nobody, the check fails.
        let lacks_readers = self.has_recipients() && self.keyring.is_none() && passphrase.is_none();
        if lacks_readers {
            encryptor.check()?;
        }
        if let Some(removed) = &self.keeps_all_but {
            encryptor = encryptor.keep_slots_except(removed);
        }
        Readers::new(encryptor, passphrase, false, &self.args.cost)
    }

    /// Refuses, before any file is changed, what is a slip when done to all of `paths` at once.
    pub fn check_together(&self, paths: &[&Path]) -> Result<()> {
        let signs_unchecked = self.sign.is_some() && self.args.trust.signers.is_empty();
        let removed = self.keeps_all_but.as_deref().unwrap_or_default();
        if paths.len() < 2 || !signs_unchecked && removed.is_empty() {
            return Ok(());
        }
        // For each slot that goes, the first file that has it, and whose it is there.
        let mut firsts = BTreeMap::new();
        for path in paths.iter().filter(|path| path.is_file()) {
            // A file that cannot be read fails in its turn.
            let Ok(Ok(summary)) = File::open(path).map(file::summarize) else {
                continue;
            };
            let name = path.display();
            // The signed ones would be refused, and a forger's unsigned ones would be signed.
            if signs_unchecked && summary.info().is_some_and(Info::is_signed) {
                return Err(Failure::usage(format_args!(
                    "{name} is signed, so --sign needs --signers, and no file was changed"
                )));
            }
            // After a run that stopped half way, a number means the next reader in the files that are done.
            for (index, reader) in removed
                .iter()
                .filter_map(|&it| Some((it, likeness(&summary, it)?)))
            {
                let (first, known) = firsts
                    .entry(index)
                    .or_insert_with(|| (path, reader.clone()));
                if *known != reader {
                    return Err(Failure::usage(format_args!(
                        "slot {} may be for one reader in {} and for another in {name}, so no file \
                         was changed; `inspect` shows them",
                        index + 1,
                        first.display(),
                    )));
                }
            }
        }
        Ok(())
    }

    /// Refuses what cannot be done to the file `name`, before anyone is asked anything.
    pub fn check(&self, name: &str, summary: &Summary, context: &[u8]) -> Result<()> {
        let (is_age, count) = (summary.format() == Format::Age, summary.slots().len());
        let last_removed = self.keeps_all_but.iter().flatten().last();
        let has_signer = self.sign.is_some() && !self.args.trust.signers.is_empty();
        let loses_signature = summary.info().is_some_and(Info::is_signed) && !has_signer;
        let cause = match (self.depth, last_removed) {
            (Depth::Slots, _) if is_age => {
                "an age file cannot be rewrapped; `sealwright rekey` converts it".into()
            }
            (_, Some(index)) if *index >= count => {
                format!("there is no slot {}; the last is slot {count}", index + 1)
            }
            (Depth::Data, _) if is_age && !context.is_empty() => {
                "an age file has no context, so it cannot be converted with --context".into()
            }
            (Depth::Data, _) if loses_signature && !self.drops_signature => {
                "the file is signed, and a new key voids that; give --signers and --sign to sign it \
                 anew, or --drop-signature"
                    .into()
            }
            _ => return Ok(()),
        };
        Err(Failure::usage(format_args!("{name}: {cause}")))
    }
}

/// What is the same in all files in which the slot at `index` is one reader's.
fn likeness(summary: &Summary, index: usize) -> Option<String> {
    let (slots, reader) = (summary.slots(), || inspect::reader(summary, index));
    Some(match slots.get(index)? {
        Slot::Passphrase(_) => "the passphrase".into(),
        // It names nobody, so there is only its place to go by.
        Slot::Age(_) if summary.ssh_fingerprint(index).is_none() => {
            format!("{} of {}", reader(), slots.len())
        }
        _ => reader(),
    })
}
