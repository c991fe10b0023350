//! `keygen`, `rotate` and the `key` commands.

mod in_place;
mod keys;
mod locks;
mod new;

pub use self::keys::rotate;
pub use self::new::{NewKeyring, generate};
use crate::args::Key;
use crate::failure::Result;

pub fn run(command: &Key) -> Result<()> {
    match command {
        Key::List(args) => keys::list(args),
        Key::Add(args) => keys::add(args),
        Key::Promote { change, id } => keys::promote(change, id),
        Key::Retire { change, id } => keys::retire(change, id),
        Key::Lock {
            new_lock,
            unlock,
            keyring,
        } => locks::lock(keyring, unlock, new_lock),
        Key::Unlock {
            output,
            unlock,
            keyring,
        } => locks::unlock(keyring, unlock, output.as_deref()),
    }
}
