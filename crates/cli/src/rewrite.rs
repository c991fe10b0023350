//! `rewrap` and `rekey`.

use std::io::Seek;

use sealwright::KeyId;
use sealwright::file::{self, Decryptor, Encryptor, Slot};
use sealwright::output::Output;

use crate::failure::{Failure, Result, note};
use crate::keys::{self, Loader};
use crate::losses::Before;
use crate::recipients::Recipients;
use crate::source::Source;
use crate::target::Target;
use crate::{args, progress, signals, streams};

pub fn run(
    args: &args::Rewrite,
    rewrite: impl FnOnce(&Decryptor, Source, &mut Target, &Encryptor) -> sealwright::Result<()>,
) -> Result<()> {
    let path = streams::named(Some(&args.file))
        .ok_or_else(|| Failure::usage("FILE is replaced, so it cannot be a standard stream"))?;
    let mut loader = Loader::new(Some(path));
    let opener = loader.opener(&args.unlock)?;
    let mut recipients = Recipients::default();
    recipients.add_arguments("--to-recipient", &args.to_recipient);
    let mut to = recipients.finish(Encryptor::new(), args.skip_unusable_recipients)?;
    let mut to_key = None;
    if let Some(path) = &args.to_key {
        let keyring = loader.keyring(path)?;
        to_key = Some(keyring.primary().id());
        to = to.keyring(&keyring);
    }
    if let Some(path) = &args.to_passphrase_file {
        let passphrase = loader.passphrase_file(path)?;
        keys::warn_of_more_lines(&passphrase);
        to = to.passphrase(&passphrase);
    }

    let name = path.display().to_string();
    let about = |error| Failure::about(&name, error);
    signals::listen();
    let (mut original, output) =
        Output::replace(path).map_err(|error| Failure::about_output(path, error))?;
    let mut target = Target::at(path, output.keep_times());
    let before = Before::of(path);
    let info = file::inspect(&mut original).map_err(about)?;
    original.rewind().map_err(|error| about(error.into()))?;
    let source = Source::new(original, name.clone())?;
    rewrite(&opener.decryptor, source, &mut target, &to)
        .map_err(|error| opener.explain(&name, error))?;
    let committed = target.commit();
    if !committed.as_ref().is_err_and(|it| !it.changed_file) {
        progress::clear();
        let dropped = dropped_readers(info.slots(), args, to_key).join("; ");
        if !dropped.is_empty() {
            note(format_args!(
                "Dropped from the readers of {name}: {dropped}."
            ));
        }
        before.report(true);
    }
    committed
}

/// Who could open the file and now cannot. A header does not say whose an age or passphrase slot
/// is, so those may have been named again.
fn dropped_readers(slots: &[Slot], args: &args::Rewrite, to_key: Option<KeyId>) -> Vec<String> {
    let mut dropped = Vec::new();
    let (mut recipients, mut unknown) = (0, 0);
    for slot in slots {
        match slot {
            Slot::Key(id) if Some(*id) == to_key => {}
            Slot::Key(id) => dropped.push(format!("key {id}")),
            Slot::Passphrase(_) if args.to_passphrase_file.is_some() => {
                dropped.push("the old passphrase, unless the new one is the same".into());
            }
            Slot::Passphrase(_) => dropped.push("the passphrase".into()),
            Slot::Age(_) => recipients += 1,
            _ => unknown += 1,
        }
    }
    let plural = |count| if count == 1 { "" } else { "s" };
    if recipients > 0 {
        let unless = match args.to_recipient[..] {
            [] => "",
            _ => ", unless named again by --to-recipient",
        };
        let s = plural(recipients);
        dropped.push(format!("{recipients} age or SSH recipient{s}{unless}"));
    }
    if unknown > 0 {
        let s = plural(unknown);
        dropped.push(format!(
            "{unknown} slot{s} of a kind that this version does not know"
        ));
    }
    dropped
}
