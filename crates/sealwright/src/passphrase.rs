//! Passphrases, and the keys that Argon2id stretches them into.

use std::fmt;
use std::io::{self, Read};

use argon2::{Algorithm, Argon2, Block, Params, Version};
use rayon::prelude::*;
use subtle::ConstantTimeEq;
use unicode_normalization::UnicodeNormalization;
use zeroize::{Zeroize, Zeroizing};

use crate::file::PassphraseCost;
use crate::{Error, Key, Result, text, threads};

const MAX_LEN: usize = 1 << 16;
const TOO_LONG: &str = "the passphrase is longer than 64 KiB";

/// A passphrase for a file. It is wiped when dropped and never printed.
///
/// It is kept in Unicode form NFC, so an accented letter is the same on every system.
#[derive(Clone)]
pub struct Passphrase(Zeroizing<String>);

impl Passphrase {
    /// Takes `text` as it is, blanks included.
    ///
    /// # Errors
    /// [`Error::BadKey`] if it is empty or longer than 64 KiB.
    pub fn new(text: &str) -> Result<Self> {
        if text.is_empty() {
            return Err(Error::bad_key("the passphrase is empty"));
        }
        if text.len() > MAX_LEN {
            return Err(Error::bad_key(TOO_LONG));
        }
        // NFC at most triples a text, so the string never moves and leaves no copy.
        let mut normal = Zeroizing::new(String::with_capacity(3 * text.len()));
        normal.extend(text.nfc());
        Ok(Self(normal))
    }

    /// Takes the first line of a file or pipe, blanks included, without waiting for its end.
    ///
    /// The text is UTF-8, or UTF-16 with a byte order mark. Any other is refused, because a guess
    /// would silently give another passphrase. What follows the line may be consumed.
    ///
    /// # Errors
    /// [`Error::Io`], and [`Error::BadKey`] for another encoding or a line that [`new`](Self::new)
    /// refuses.
    pub fn read(input: impl Read) -> Result<Self> {
        let has_line = |bytes: &[u8]| text::decode(bytes).contains(['\r', '\n']);
        let bytes = text::read_until(input, MAX_LEN, has_line)?;
        if bytes.len() > MAX_LEN && !has_line(&bytes) {
            return Err(Error::bad_key(TOO_LONG));
        }
        let text = text::decode(&bytes);
        let line = text.split(['\r', '\n']).next().unwrap_or_default();
        // A zero byte betrays UTF-16 without its mark.
        if line.contains(char::REPLACEMENT_CHARACTER) || line.contains('\0') {
            return Err(Error::bad_key(
                "the passphrase is neither UTF-8 nor UTF-16 with a byte order mark",
            )
            .on_line(1));
        }
        Self::new(line).map_err(|error| error.on_line(1))
    }

    /// Refuses what a key file gives when it is mistaken for a passphrase file: its first line,
    /// which is no secret.
    pub(crate) fn check_new(&self) -> Result<()> {
        const PUBLIC: [&str; 5] = [
            "-----BEGIN ",
            "# Sealwright key ",
            "# created: ",
            "ssh-ed25519 AAAA",
            "ssh-rsa AAAA",
        ];
        let is_recipient =
            self.0.starts_with("age1") && self.0.len() >= 62 && !self.0.contains(' ');
        if is_recipient || PUBLIC.iter().any(|start| self.0.starts_with(start)) {
            return Err(Error::bad_key(
                "the passphrase is the first line of a key file, which is no secret; give that file as a keyring or a recipient",
            ));
        }
        Ok(())
    }

    /// Runs Argon2id, with the lanes spread over threads that end with the call.
    pub(crate) fn stretch(&self, salt: &[u8], cost: PassphraseCost) -> Result<Key> {
        let refused = |_| Error::BadHeader("Argon2id does not take the passphrase's cost");
        let params = Params::new(
            cost.memory_kib(),
            cost.passes(),
            cost.lanes(),
            Some(Key::LEN),
        )
        .map_err(refused)?;
        let blocks = params.block_count();
        let mut memory = Vec::new();
        memory.try_reserve_exact(blocks).map_err(|_| {
            let mib = cost.memory_kib().div_ceil(1 << 10);
            let reason =
                format!("out of memory: stretching the passphrase with Argon2id needs {mib} MiB");
            io::Error::new(io::ErrorKind::OutOfMemory, reason)
        })?;

        let mut key = Zeroizing::new([0; Key::LEN]);
        threads::in_pool(threads::cores().min(cost.lanes() as usize), || {
            memory.par_extend(rayon::iter::repeat_n(Block::new(), blocks));
            let result = Argon2::new(Algorithm::Argon2id, Version::V0x13, params)
                .hash_password_into_with_memory(self.0.as_bytes(), salt, &mut *key, &mut memory);
            memory.par_iter_mut().for_each(Zeroize::zeroize);
            result
        })?
        .map_err(refused)?;
        Ok(Key::from_bytes(&key))
    }
}

impl PartialEq for Passphrase {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_bytes().ct_eq(other.0.as_bytes()).into()
    }
}

impl Eq for Passphrase {}

impl fmt::Debug for Passphrase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Passphrase").finish_non_exhaustive()
    }
}
