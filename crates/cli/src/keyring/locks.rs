//! `key lock` and `key unlock`.

use std::path::Path;

use sealwright::KeyringFile;
use sealwright::file::Slot;

use super::in_place::InPlace;
use super::new;
use crate::failure::{Failure, Result, note};
use crate::keys::{Keyrings, Loader, NewLock, Origin, is_in_key_command};
use crate::losses::Before;
use crate::target::Target;
use crate::{args, dropped, inherited, streams};

const FORMER_READERS: &str = "Whoever could unlock it before may still know its keys: to shut them out, \
                              replace the keys too.";

pub fn lock(path: &Path, unlock: &args::Unlock, args: &args::NewLock) -> Result<()> {
    let mut loader = Loader::new((!is_stdin(path)).then_some(path));
    let lock = NewLock::load(&mut loader, args, args.names_nobody())?;
    let lock = lock.expect("it asks if the options name nobody");
    if is_stdin(path) {
        return lock_stream(&mut loader, path, unlock, lock, args);
    }

    let mut keyring = InPlace::open(&mut loader, path, unlock)?;
    keyring.unlock()?;
    let lock = lock.make()?;
    let (was_locked, before, name) = (keyring.file.is_locked(), Before::of(path), path.display());
    let old_slots = keyring.file.slots().to_vec();
    keyring.change(|file| file.set_lock(lock))?;
    if was_locked {
        note(format_args!("Changed the lock of {name}. {FORMER_READERS}"));
        report_dropped(&name.to_string(), &old_slots, args);
        before.holding("the keys under the old lock").report(false);
    } else {
        note(format_args!(
            "Locked {name}. Earlier copies and backups of it still hold its keys in the clear."
        ));
        before.holding("the keys in the clear").report(false);
    }
    Ok(())
}

fn lock_stream(
    loader: &mut Loader<'_>,
    path: &Path,
    unlock: &args::Unlock,
    lock: NewLock,
    args: &args::NewLock,
) -> Result<()> {
    let mut keyrings = Keyrings::new(loader, unlock)?;
    let keyring = keyrings.add(loader, Origin::File(path))?;
    let target = Target::stdout(&loader.protected())?;
    keyrings.unlock()?;
    let file = keyrings.file(keyring);
    new::write(target, file.to_locked_text(lock.make()?)?.as_bytes())?;
    if file.is_locked() {
        note(format_args!("Changed the keyring's lock. {FORMER_READERS}"));
        report_dropped("the keyring", file.slots(), args);
    }
    Ok(())
}

fn report_dropped(name: &str, old_slots: &[Slot], new: &args::NewLock) {
    let has_passphrase = new.to_passphrase_file.is_some() || new.names_nobody();
    dropped::report(
        name,
        old_slots,
        has_passphrase,
        !new.to_recipient.is_empty(),
    );
}

fn is_stdin(path: &Path) -> bool {
    inherited::stream_of(streams::or_stdin(Some(path))) == Some(0)
}

pub fn unlock(path: &Path, unlock: &args::Unlock, output: Option<&Path>) -> Result<()> {
    if output.is_some() || is_stdin(path) {
        return unlock_copy(path, unlock, streams::named(output));
    }
    if is_in_key_command() {
        let cause = "a key command is to print a keyring, and this would store it in the clear";
        return Err(Failure::usage(cause).advise("give `key unlock` the option -o -"));
    }
    let mut keyring = InPlace::open(&mut Loader::new(Some(path)), path, unlock)?;
    check_locked(path, &keyring.file)?;
    keyring.unlock()?;
    let before = Before::of(path);
    keyring.change(KeyringFile::remove_lock)?;
    note(format_args!(
        "Unlocked {}. It now holds its keys in the clear.",
        path.display()
    ));
    before.report(false);
    Ok(())
}

/// Writes the plain keyring to `output`, or without one to standard output.
fn unlock_copy(path: &Path, unlock: &args::Unlock, output: Option<&Path>) -> Result<()> {
    let mut loader = Loader::new(None);
    let mut keyrings = Keyrings::new(&mut loader, unlock)?;
    let keyring = keyrings.add(&mut loader, Origin::File(path))?;
    check_locked(streams::or_stdin(Some(path)), keyrings.file(keyring))?;
    let target = match output {
        Some(output) => new::create(output)?,
        None => Target::stdout(&loader.protected())?,
    };
    keyrings.unlock()?;
    new::write(target, keyrings.file(keyring).plain_contents()?)
}

/// A script that pipes the result on must not be handed a plain keyring that someone swapped in.
fn check_locked(path: &Path, file: &KeyringFile) -> Result<()> {
    if file.is_locked() {
        return Ok(());
    }
    Err(Failure::usage(format_args!(
        "{} is not locked",
        path.display()
    )))
}
