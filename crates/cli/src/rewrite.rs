//! `rewrap` and `rekey`.

use std::io::Seek;

use sealwright::file::{self, Encryptor, Format};
use sealwright::output::Output;

use crate::failure::{Failure, Result, note};
use crate::keys::{Loader, Opener, Origin, Readers, Recipients};
use crate::losses::Before;
use crate::source::Source;
use crate::target::Target;
use crate::{args, dropped, progress, signals, streams};

/// What is made anew.
#[derive(Clone, Copy)]
pub enum Depth {
    /// `rewrap`
    Slots,
    /// `rekey`
    Data,
}

pub fn run(args: &args::Rewrite, depth: Depth) -> Result<()> {
    let path = streams::named(Some(&args.file))
        .ok_or_else(|| Failure::usage("FILE is replaced, so it cannot be a standard stream"))?;
    let mut loader = Loader::new(Some(path));
    let mut opener = Opener::load(&mut loader, &args.keys)?;
    let mut readers = readers(args, &mut loader)?;
    let to_key = (args.to_key.as_deref())
        .map(|path| opener.keyrings.add(&mut loader, Origin::File(path)))
        .transpose()?;
    readers.check(to_key.is_some())?;

    let name = path.display().to_string();
    let about = |error| Failure::about(&name, error);
    signals::listen();
    let (mut original, output) =
        Output::replace(path).map_err(|error| Failure::about_output(path, error))?;
    let mut target = Target::at(path, output.keep_times());
    let before = Before::of(path);
    let summary = file::summarize(&mut original).map_err(about)?;
    original.rewind().map_err(|error| about(error.into()))?;
    let is_age = summary.format() == Format::Age;
    if is_age {
        check_conversion(&name, args, depth)?;
    }
    loader.check_replaceable(path)?;

    let decryptor = opener.unlock()?;
    if let Some(keyring) = to_key {
        readers = readers.keyring(opener.keyrings.keyring(keyring)?);
    }
    let to = readers.ask()?;
    let source = Source::new(original, name.clone())?;
    match depth {
        Depth::Slots => decryptor.rewrap(source, &mut target, &to),
        Depth::Data => decryptor.rekey(source, &mut target, &to),
    }
    .map_err(|error| opener.explain(&name, error))?;
    let committed = target.commit();
    if !committed.as_ref().is_err_and(|it| !it.changed_file) {
        progress::clear();
        if is_age {
            note(format_args!(
                "{name} is now a Sealwright file, which age cannot open."
            ));
        }
        let has_passphrase = args.to_passphrase_file.is_some();
        let has_recipients = !args.to_recipient.is_empty();
        dropped::report(
            &name,
            &to.drops(summary.slots()),
            has_passphrase,
            has_recipients,
        );
        before.report(true);
    }
    committed
}

/// All the new readers but a keyring.
fn readers(args: &args::Rewrite, loader: &mut Loader<'_>) -> Result<Readers> {
    let mut recipients = Recipients::default();
    recipients.add_arguments("--to-recipient", &args.to_recipient);
    let encryptor = recipients.finish(Encryptor::new(), Some(args.skip_unusable_recipients))?;
    let passphrase = (args.to_passphrase_file.as_deref()).map(|path| loader.passphrase_file(path));
    Readers::new(encryptor, passphrase.transpose()?, false, &args.cost)
}

/// Refuses what cannot be done to the age file `name`.
fn check_conversion(name: &str, args: &args::Rewrite, depth: Depth) -> Result<()> {
    let cause = match depth {
        Depth::Slots => "an age file cannot be rewrapped; `sealwright rekey` converts it",
        Depth::Data if !args.keys.common.context().is_empty() => {
            "an age file has no context, so it cannot be converted with --context"
        }
        Depth::Data => return Ok(()),
    };
    Err(Failure::usage(format_args!("{name}: {cause}")))
}
