//! `encrypt`.

use std::io;
use std::path::Path;

use sealwright::Keyring;
use sealwright::file::{Encryptor, Format};
use zeroize::Zeroizing;

use crate::child::Child;
use crate::failure::{Failure, Result};
use crate::gate::Gate;
use crate::keyring::NewKeyring;
use crate::keys::{Keyrings, Loader, Origin, Readers, Recipients, Signing};
use crate::source::Source;
use crate::target::Target;
use crate::{args, signals, streams};

pub fn run(args: &args::Encrypt) -> Result<()> {
    let input = input_path(args)?;
    check_options(args)?;
    let mut loader = Loader::new((!args.exec).then(|| streams::or_stdin(input)));
    let mut readers = readers(args, &mut loader)?;
    let signing = Signing::load(&mut loader, args.sign.as_deref())?;
    let mut keyrings = Keyrings::new(&mut loader, &args.unlock)?;
    let origin = Origin::either(args.key.as_deref(), args.key_command.as_deref());
    let keyring = origin
        .map(|origin| keyrings.add(&mut loader, origin))
        .transpose()?;
    readers.check(keyring.is_some() || args.new_key.is_some())?;
    let mut new_keyring = None;
    if let Some(path) = &args.new_key {
        check_new_key(path)?;
        let keyring = Keyring::generate()?;
        readers = readers.keyring(&keyring);
        loader.protect(path);
        new_keyring = Some(NewKeyring::stage(path, &keyring, None)?);
    }

    // Whatever can be refused is refused before a prompt, and before the command starts.
    let source = (!args.exec).then(|| Source::open(input)).transpose()?;
    keyrings.protect_from(&args.output, &mut loader);
    let target = Target::open(&args.output, loader.protected())?;
    if target.is_terminal() && !args.armor {
        let message = "binary ciphertext would garble the terminal; use -o FILE, a pipe or --armor";
        return Err(Failure::usage(message));
    }
    keyrings.unlock()?;
    if let Some(keyring) = keyring {
        readers = readers.keyring(keyrings.keyring(keyring)?);
    }
    let encryptor = signing.unlock_for(readers.ask()?)?;

    // No ciphertext may exist without its key. A stream gets the key before its first byte; a file
    // gets it just before its name, so that a failed run leaves neither.
    let stream_keyring = new_keyring.take_if(|_| target.direct().is_some());
    let mut target = seal(&encryptor, source, args, target, stream_keyring)?;
    let Some(keyring) = new_keyring else {
        return target.commit();
    };
    target.sync()?;
    signals::obey();
    signals::uninterrupted(|| keyring.commit_for(|| target.commit_now()))
}

/// Encrypts `source`, or without one the output of the command. `keyring` is committed first.
fn seal(
    encryptor: &Encryptor,
    source: Option<Source>,
    args: &args::Encrypt,
    target: Target,
    keyring: Option<NewKeyring<'_>>,
) -> Result<Target> {
    let to_terminal = target.is_terminal();
    // Making the header runs the plugins, which may prompt or fail, so the command starts after it.
    let gate = Gate::new(target);
    let mut writer = encryptor.writer(&gate)?;
    let (child, mut source) = match source {
        Some(source) => (None, source),
        None => {
            let name = args.command[0].display().to_string();
            let (child, output) = Child::exec(&args.command, &name)?;
            (
                Some(child),
                Source::new(output, format!("the output of {name}"))?,
            )
        }
    };
    if to_terminal {
        source.progress.hide();
    }

    source.announce();
    let (name, is_file) = (source.name.clone(), source.len.is_some());
    let about = |error| Failure::about(&name, error);
    // What is typed is read first, so that it does not end up in the middle of the armor.
    let typed = (source.is_terminal() && to_terminal)
        .then(|| io::read_to_string(&mut source).map(Zeroizing::new))
        .transpose()
        .map_err(|error| about(error.into()))?;
    let open = || gate.open().map_err(|error| about(error.into()));
    match keyring {
        Some(keyring) => keyring.commit_for(open),
        None => open(),
    }?;
    match typed {
        Some(text) => writer.copy_from(text.as_bytes()),
        None => writer.copy_from(source),
    }
    .map_err(about)?;
    child.map_or(Ok(()), |child| {
        child.finish(&args.exec_ok, "the file was not finished")
    })?;
    if !is_file {
        signals::settle();
    }
    signals::obey();
    writer.finish().map_err(about)?;
    Ok(gate.into_target())
}

/// IN, which may also follow `--` when its name starts with a dash.
fn input_path(args: &args::Encrypt) -> Result<Option<&Path>> {
    match (&args.input, &args.command[..]) {
        _ if args.exec => Ok(None),
        (input, []) => Ok(input.as_deref()),
        (None, [input]) => Ok(Some(Path::new(input))),
        _ => Err(Failure::usage(
            "encrypt takes one file; to run a command, add --exec",
        )),
    }
}

fn check_options(args: &args::Encrypt) -> Result<()> {
    const READERS: &str = "it is for public keys (-r, -R) or for a passphrase";
    const SETTINGS: &str = "it has one fixed cipher";
    let is_age = args.format.0 == Format::Age;
    let only_ours = [
        ("-k", args.key.is_some(), READERS),
        ("--new-key", args.new_key.is_some(), READERS),
        ("--key-command", args.key_command.is_some(), READERS),
        (
            "--context",
            args.common.context.is_some(),
            "it is bound to no context",
        ),
        (
            "--context-from-name",
            args.common.context_from_name,
            "it is bound to no context",
        ),
        (
            "--sign",
            args.sign.is_some(),
            "it has no place for a signature",
        ),
        ("--pad", args.pad, "it has no padding"),
        ("--mode", args.mode.is_some(), SETTINGS),
        ("--permutation", args.permutation.is_some(), SETTINGS),
    ];
    if let Some((option, _, reason)) = only_ours.iter().find(|it| is_age && it.1) {
        return Err(Failure::usage(format_args!(
            "an age file cannot be made with {option}: {reason}"
        )));
    }

    let has_key = args.key.is_some() || args.new_key.is_some() || args.key_command.is_some();
    let has_recipient = !args.recipient.is_empty() || !args.recipients_file.is_empty();
    if has_key || has_recipient || args.passphrase.is_given() {
        return Ok(());
    }
    let keys = if is_age {
        ""
    } else {
        "-k KEYRING, --new-key KEYRING, "
    };
    Err(Failure::usage(format_args!(
        "say who may open the file: {keys}-r RECIPIENT or -p"
    )))
}

/// The file's settings, and all its readers but a keyring.
fn readers(args: &args::Encrypt, loader: &mut Loader<'_>) -> Result<Readers> {
    let mut encryptor = Encryptor::new()
        .format(args.format.0)
        .context(args.common.context(args.output.output.as_deref())?)
        .threads(args.common.threads())
        .pad(args.pad)
        .armor(args.armor);
    if let Some(mode) = args.mode {
        encryptor = encryptor.mode(mode.0);
    }
    if let Some(permutation) = args.permutation {
        encryptor = encryptor.permutation(permutation.0);
    }
    let passphrase = loader.passphrase(&args.passphrase)?;
    let mut recipients = Recipients::default();
    recipients.add_files(loader, &args.recipients_file)?;
    recipients.add_arguments("-r", &args.recipient);
    let encryptor = recipients.finish(encryptor, Some(args.skip_unusable_recipients))?;
    Readers::new(encryptor, passphrase, args.passphrase.prompt, &args.cost)
}

/// Unlike `keygen`, this refuses streams and devices too, where the only key could get lost.
fn check_new_key(path: &Path) -> Result<()> {
    if streams::named(Some(path)).is_none() {
        return Err(Failure::usage("--new-key needs the name of a file"));
    }
    if path.symlink_metadata().is_ok() {
        let failure = Failure::about(path.display(), sealwright::Error::OutputExists);
        return Err(failure.advise("to encrypt under an existing keyring, use -k"));
    }
    Ok(())
}
