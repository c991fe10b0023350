//! Questions on the terminal: our own for passphrases, and those of plugins.

mod passphrases;
mod plugins;
mod terminal;

pub use self::passphrases::{Question, TRIES, new_passphrase};
pub use self::plugins::for_plugins;
pub use self::terminal::{forbid, has_terminal};
