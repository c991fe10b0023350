//! A key's life in a keyring: `key list`, `add`, `promote` and `retire`, and `rotate`.

use std::io::Write;

use sealwright::{KeyId, KeyringFile};

use super::in_place::InPlace;
use crate::args;
use crate::failure::{Failure, Result, note};
use crate::keys::{Keyrings, Loader, Origin};
use crate::losses::Before;
use crate::streams::STDOUT;
use crate::target::Target;

pub fn list(args: &args::List) -> Result<()> {
    let mut loader = Loader::new(None);
    let mut keyrings = Keyrings::new(&mut loader, &args.unlock)?;
    let origin = Origin::either(args.keyring.as_deref(), args.key_command.as_deref());
    let keyring = keyrings.add(&mut loader, origin.expect("one of them is required"))?;
    let target = Target::stdout(&loader.protected())?;
    keyrings.unlock()?;
    let file = keyrings.file(keyring);
    print(
        target,
        &if args.json {
            file.to_json()? + "\n"
        } else {
            to_text(file)?
        },
    )
}

fn to_text(file: &KeyringFile) -> Result<String> {
    let keyring = file.keyring()?;
    let lines = keyring.keys().iter().map(|key| {
        let id = key.id();
        let role = if id == keyring.primary().id() {
            "primary"
        } else {
            "decrypts"
        };
        match file.added_on(id) {
            Some(date) => format!("{id}  {role:<8}  added {date}\n"),
            None => format!("{id}  {role}\n"),
        }
    });
    Ok(lines.collect())
}

fn print(mut target: Target, text: &str) -> Result<()> {
    let written = target.write_all(text.as_bytes());
    written.map_err(|error| Failure::about(STDOUT, error))?;
    target.commit_now()
}

pub fn add(args: &args::Change) -> Result<()> {
    let (path, name) = (&args.keyring, args.keyring.display());
    let mut loader = Loader::new([path.as_path()]);
    let mut keyring = InPlace::open(&mut loader, path, &args.unlock)?;
    let target = Target::stdout(&loader.protected())?;
    keyring.unlock()?;
    let before = Before::of(path);
    let added = keyring.change(KeyringFile::add);
    let admit = |failure: Failure, id| {
        failure.after(format_args!("key {id} was added to {name} all the same"))
    };
    let id = added.map_err(|failure| match keyring.file.keyring().map(|it| it.keys()) {
        Ok([.., last]) if failure.changed_file => admit(failure, last.id()),
        _ => failure,
    })?;
    before.report(false);
    print(target, &format!("{id}\n")).map_err(|failure| admit(failure, id))?;
    note(format_args!(
        "Added key {id} to {name}. Once every reader has it, `sealwright key promote` makes it encrypt."
    ));
    Ok(())
}

pub fn rotate(args: &args::Change) -> Result<()> {
    change(args, |file| {
        file.rotate().and_then(|_| new_primary(args, file))
    })
}

pub fn promote(args: &args::Change, id: &str) -> Result<()> {
    let id = parse(id)?;
    change(args, |file| {
        file.promote(id).and_then(|_| new_primary(args, file))
    })
}

pub fn retire(args: &args::Change, id: &str) -> Result<()> {
    let (id, name) = (parse(id)?, args.keyring.display());
    change(args, |file| {
        file.retire(id)?;
        Ok(format!(
            "Retired key {id} from {name}. What is still encrypted under it is lost, unless you have a \
             copy of the key."
        ))
    })
}

fn parse(id: &str) -> Result<KeyId> {
    id.parse()
        .map_err(|error: sealwright::Error| Failure::about("ID", error))
}

/// Makes a change, and prints the message that it returns.
fn change(
    args: &args::Change,
    change: impl FnOnce(&mut KeyringFile) -> sealwright::Result<String>,
) -> Result<()> {
    let path = &args.keyring;
    let mut keyring = InPlace::open(&mut Loader::new([path.as_path()]), path, &args.unlock)?;
    keyring.unlock()?;
    let before = Before::of(path);
    note(keyring.change(change)?);
    before.report(false);
    Ok(())
}

fn new_primary(args: &args::Change, file: &KeyringFile) -> sealwright::Result<String> {
    let (keyring, name) = (file.keyring()?, args.keyring.display());
    let id = keyring.primary().id();
    Ok(match keyring.keys().len() {
        1 => format!("Key {id} is the primary and only key in {name}."),
        count => format!("Key {id} is now the primary of the {count} keys in {name}."),
    })
}
