//! `rewrap` and `rekey`.

mod plan;

use std::collections::BTreeSet;
use std::io::Seek;
use std::path::Path;

use sealwright::file::{self, Encryptor, Format, Info, Summary};
use sealwright::output::Output;

use self::plan::{Depth, Plan};
use crate::batch::Style;
use crate::failure::{Failure, Result, note};
use crate::keys::{
    Handle, Loader, Opener, Origin, Readers, Signing, warn_if_unchecked, warn_of_mix,
};
use crate::losses::Before;
use crate::source::Source;
use crate::target::Target;
use crate::{args, dropped, inspect, progress, signals, streams};

pub fn rewrap(args: &args::Rewrap) -> Result<()> {
    run(&Plan::rewrap(args))
}

pub fn rekey(args: &args::Rekey) -> Result<()> {
    run(&Plan::rekey(args))
}

struct Rewriter<'a> {
    plan: &'a Plan<'a>,
    loader: Loader<'a>,
    opener: Opener<'a>,
    /// What `to` is made of, for the first file that needs it.
    parts: Option<(Readers, Option<Handle>, Signing)>,
    to: Encryptor,
    has_dropped: bool,
}

fn run(plan: &Plan<'_>) -> Result<()> {
    let paths: Vec<_> = plan
        .args
        .files
        .iter()
        .map(|path| streams::named(Some(path)))
        .collect::<Option<_>>()
        .ok_or_else(|| Failure::usage("FILE is replaced, so it cannot be a standard stream"))?;
    let mut loader = Loader::new(paths.iter().copied());
    let mut opener =
        Opener::load(&mut loader, &plan.args.keys)?.trust(&mut loader, &plan.args.trust)?;
    let readers = plan.readers(&mut loader)?;
    let keyring = (plan.keyring)
        .map(|path| opener.keyrings.add(&mut loader, Origin::File(path)))
        .transpose()?;
    readers.check(keyring.is_some())?;
    let signing = Signing::load(&mut loader, plan.sign)?;
    plan.check_together(&paths)?;

    let mut rewriter = Rewriter {
        plan,
        loader,
        opener,
        parts: Some((readers, keyring, signing)),
        to: Encryptor::new(),
        has_dropped: false,
    };
    let mut seen = BTreeSet::new();
    let result = Style::of(&paths, false).run(&paths, |path, line| {
        // A second pass would remove whoever has taken the first one's number.
        if path.canonicalize().is_ok_and(|path| !seen.insert(path)) {
            line.text = "skipped, since it was named before".into();
            return Ok(());
        }
        line.text = plan.depth.done().into();
        rewriter.replace(path)
    });
    if rewriter.has_dropped && plan.depth == Depth::Slots {
        note(
            "Removing a slot does not shut out someone who kept a copy of the file or of its header: \
             the file key is the same. `rekey` draws a new one.",
        );
    }
    result
}

impl Rewriter<'_> {
    fn replace(&mut self, path: &Path) -> Result<()> {
        let name = path.display().to_string();
        let about = |error| Failure::about(&name, error);
        let opened = signals::while_opening(|| {
            Output::replace(path).map(|(old, new)| (old, Target::at(path, new.keep_times())))
        });
        let (mut original, mut target) =
            opened.map_err(|error| Failure::about_output(path, error))?;
        let before = Before::of(path);
        let summary = file::summarize(&mut original).map_err(about)?;
        original.rewind().map_err(|error| about(error.into()))?;
        let context = self.plan.args.keys.common.context(Some(path))?;
        self.plan.check(&name, &summary, context)?;
        self.loader.check_replaceable(path)?;

        let decryptor = self.opener.unlock(context)?;
        self.make_encryptor().map_err(Failure::for_all)?;
        let source = Source::new(original, name.clone())?;
        match self.plan.depth {
            Depth::Slots => decryptor.rewrap(source, &mut target, &self.to),
            Depth::Data => decryptor.rekey(source, &mut target, &self.to),
        }
        .map_err(|error| self.opener.explain(&name, error))?;
        let committed = target.commit();
        if !committed.as_ref().is_err_and(|it| !it.changed_file) {
            progress::clear();
            self.report(&name, &summary);
            before.report(true);
        }
        committed
    }

    /// Call once the keyrings are unlocked. It may prompt.
    fn make_encryptor(&mut self) -> Result<()> {
        if let Some((mut readers, keyring, signing)) = self.parts.take() {
            if let Some(keyring) = keyring {
                readers = readers.keyring(self.opener.keyrings.keyring(keyring)?);
            }
            self.to = signing.unlock_for(readers.ask()?)?;
        }
        Ok(())
    }

    /// Says what has become of a file that was as `summary` describes.
    fn report(&mut self, name: &str, summary: &Summary) {
        let plan = self.plan;
        if summary.format() == Format::Age {
            note(format_args!(
                "{name} is now a Sealwright file, which age cannot open."
            ));
        }
        let is_signed = summary.info().is_some_and(Info::is_signed);
        if is_signed && plan.drops_signature {
            note(format_args!("{name} is no longer signed."));
        } else if !is_signed && plan.sign.is_some() {
            note(format_args!(
                "Warning: {name} had no signature to check, and now has yours."
            ));
        } else {
            warn_if_unchecked(name, is_signed, !plan.args.trust.signers.is_empty());
        }
        let dropped = self.to.drops(summary.slots());
        self.has_dropped |= !dropped.is_empty();
        let Some(removed) = &plan.keeps_all_but else {
            return dropped::report(
                name,
                &dropped,
                plan.passphrase.is_some(),
                plan.has_recipients(),
            );
        };
        for &index in removed {
            let (number, reader) = (index + 1, inspect::reader(summary, index));
            note(format_args!("Removed slot {number} from {name}: {reader}"));
            let key = summary.ssh_fingerprint(index);
            let mut kept = (0..summary.slots().len()).filter(|it| !removed.contains(it));
            if key.is_some() && kept.any(|it| summary.ssh_fingerprint(it) == key) {
                note(format_args!(
                    "Warning: that key has another slot in {name}."
                ));
            }
        }
        if plan.has_recipients() && self.to.mixes_post_quantum_with(summary.slots()) {
            warn_of_mix(name);
        }
    }
}
