//! The settings of a new file, its file key and its slots.

use std::io::{Read, Write};

use sealwright_core::flex::{Config, Mode, Permutation};

use super::Writer;
use super::chunk::Cipher;
use super::header::{CHUNK_BITS, Prefix};
use super::sink::Sink;
use super::slot::{self, Binding, Body, FileKey};
use crate::{Error, Key, Keyring, Result, random};

/// Who may open new files, and how they are laid out. One encryptor can make any number of files.
///
/// Give it at least one key, passphrase or recipient; each gets a slot, and any one of them opens
/// the file. The settings are checked when a file is started.
#[derive(Clone, Debug)]
#[must_use]
pub struct Encryptor {
    keys: Vec<Key>,
    #[cfg(feature = "passphrase")]
    passphrase: Option<crate::Passphrase>,
    #[cfg(feature = "passphrase")]
    cost: super::PassphraseCost,
    #[cfg(feature = "age")]
    recipients: Vec<crate::Recipient>,
    context: Vec<u8>,
    mode: Mode,
    permutation: Permutation,
    chunk_size: usize,
    padded: bool,
    armored: bool,
    threads: usize,
}

impl Default for Encryptor {
    fn default() -> Self {
        Self {
            keys: Vec::new(),
            #[cfg(feature = "passphrase")]
            passphrase: None,
            #[cfg(feature = "passphrase")]
            cost: super::PassphraseCost::default(),
            #[cfg(feature = "age")]
            recipients: Vec::new(),
            context: Vec::new(),
            mode: Mode::Och,
            permutation: Permutation::Simpira,
            chunk_size: 1 << 16,
            padded: false,
            armored: false,
            threads: 0,
        }
    }
}

impl Encryptor {
    /// OCH over Simpira in chunks of 64 KiB, with no context, padding or armor, for nobody yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets `key` open the file.
    pub fn key(mut self, key: &Key) -> Self {
        // Past the limit the file is refused anyway, so the search stays short.
        if self.keys.len() <= slot::MAX_SLOTS && !self.keys.contains(key) {
            self.keys.push(key.clone());
        }
        self
    }

    /// Lets the primary key of `keyring` open the file.
    pub fn keyring(self, keyring: &Keyring) -> Self {
        self.key(keyring.primary())
    }

    /// Lets `passphrase` open the file. A file has at most one, so this replaces any earlier one.
    #[cfg(feature = "passphrase")]
    pub fn passphrase(mut self, passphrase: &crate::Passphrase) -> Self {
        self.passphrase = Some(passphrase.clone());
        self
    }

    /// Sets the work that each guess at the passphrase takes, and that each file takes to start.
    #[cfg(feature = "passphrase")]
    pub fn passphrase_cost(mut self, cost: super::PassphraseCost) -> Self {
        self.cost = cost;
        self
    }

    /// Lets the identity behind `recipient` open the file.
    #[cfg(feature = "age")]
    pub fn recipient(mut self, recipient: &crate::Recipient) -> Self {
        if self.recipients.len() <= slot::MAX_SLOTS && !self.recipients.contains(recipient) {
            self.recipients.push(recipient.clone());
        }
        self
    }

    /// Binds the file to `context`, such as its name, so that it cannot pass for another file.
    /// The context is not stored: a reader must give the same bytes.
    pub fn context(mut self, context: impl AsRef<[u8]>) -> Self {
        self.context = context.as_ref().to_vec();
        self
    }

    /// Chooses OCH, or CIV, which is slower but stays safe even if a file key repeats.
    pub fn mode(mut self, mode: Mode) -> Self {
        self.mode = mode;
        self
    }

    /// Chooses the permutation. Sparkle is for processors without AES instructions.
    pub fn permutation(mut self, permutation: Permutation) -> Self {
        self.permutation = permutation;
        self
    }

    /// Sets the plaintext bytes in a chunk: a power of two from 4 KiB to 1 MiB.
    pub fn chunk_size(mut self, bytes: usize) -> Self {
        self.chunk_size = bytes;
        self
    }

    /// Hides the exact length: pads to at least 256 bytes, and above that by less than 7%.
    pub fn pad(mut self, padded: bool) -> Self {
        self.padded = padded;
        self
    }

    /// Writes the file as text.
    pub fn armor(mut self, armored: bool) -> Self {
        self.armored = armored;
        self
    }

    /// Sets the threads that [`encrypt`](Self::encrypt) and [`Writer::copy_from`] may use, of
    /// which 64 at most start. The default, 0, means one for each core, up to 8. They end with the
    /// call.
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = threads;
        self
    }

    /// Whether there is both a post-quantum recipient and a classical one. A quantum computer would
    /// then open the file through the classical one, so tell the user.
    #[cfg(feature = "age")]
    pub fn mixes_post_quantum(&self) -> bool {
        let kinds = || {
            self.recipients
                .iter()
                .map(crate::Recipient::is_post_quantum)
        };
        kinds().any(|it| it) && kinds().any(|it| !it)
    }

    /// Starts a file: draws its key and writes its header to `output`.
    ///
    /// # Errors
    /// [`Error::Usage`] if nobody or more than 1,024 could open the file, or for a mode or chunk
    /// size that files cannot have. [`Error::BadKey`] if the passphrase is the first line of a key
    /// file or of a binary one. [`Error::Io`].
    pub fn writer<W: Write>(&self, output: W) -> Result<Writer<W>> {
        let binding = Binding {
            prefix: self.prefix()?,
            context: &self.context,
        };
        let (cipher, sink) = self.start(binding, &random::fresh()?, self.armored, output)?;
        Ok(Writer::new(cipher, sink, self.threads))
    }

    /// Encrypts all of `input` into a complete file in `output`, and returns the input's length.
    ///
    /// # Errors
    /// Those of [`writer`](Self::writer) and [`Writer::copy_from`]. Readers refuse what `output`
    /// then holds.
    pub fn encrypt(&self, input: impl Read + Send, output: impl Write + Send) -> Result<u64> {
        let mut writer = self.writer(output)?;
        let len = writer.copy_from(input)?;
        writer.finish()?;
        Ok(len)
    }

    fn prefix(&self) -> Result<Prefix> {
        let config = match self.mode {
            Mode::Och => Config::OCH,
            Mode::Civ => Config::CIV,
            _ => return Err(Error::Usage("a file's mode is OCH or CIV")),
        };
        let chunk_bits = self.chunk_size.trailing_zeros();
        if !self.chunk_size.is_power_of_two() || !CHUNK_BITS.contains(&chunk_bits) {
            return Err(Error::Usage(
                "the chunk size is a power of two from 4 KiB to 1 MiB",
            ));
        }
        let config = config.with_permutation(self.permutation);
        Ok(Prefix {
            config,
            chunk_bits: chunk_bits as u8,
            padded: self.padded,
        })
    }

    /// Writes a header that gives `file_key` to this encryptor's keys, passphrase and recipients.
    pub(super) fn start<W: Write>(
        &self,
        binding: Binding<'_>,
        file_key: &FileKey,
        armored: bool,
        output: W,
    ) -> Result<(Cipher, Sink<W>)> {
        let cipher = Cipher::new(binding, file_key);
        let header = cipher.seal_header(self.slots(binding, file_key)?)?;
        Ok((cipher, Sink::start(output, armored, &header.to_bytes())?))
    }

    pub(super) fn check_slot_count(&self) -> Result<()> {
        let count = self.keys.len();
        #[cfg(feature = "passphrase")]
        let count = count + usize::from(self.passphrase.is_some());
        #[cfg(feature = "age")]
        let count = count + self.recipients.len();
        slot::check_count(count)
    }

    fn slots(&self, binding: Binding<'_>, file_key: &FileKey) -> Result<Vec<u8>> {
        self.check_slot_count()?;
        let mut slots = Vec::new();
        for key in &self.keys {
            Body::Key {
                id: key.id(),
                wrapped: binding.wrap(key, file_key)?,
            }
            .write(&mut slots)?;
        }
        #[cfg(feature = "passphrase")]
        if let Some(passphrase) = &self.passphrase {
            passphrase.check_new()?;
            let mut salt = [0; slot::SALT_LEN];
            random::fill(&mut salt)?;
            let wrapped = binding.wrap(&passphrase.stretch(&salt, self.cost)?, file_key)?;
            Body::Passphrase {
                cost: self.cost,
                salt,
                wrapped,
            }
            .write(&mut slots)?;
        }
        #[cfg(feature = "age")]
        for recipient in &self.recipients {
            let plaintext =
                zeroize::Zeroizing::new([&binding.age_preamble()[..], &**file_key].concat());
            Body::Age(&recipient.encrypt(&plaintext)?).write(&mut slots)?;
        }
        Ok(slots)
    }
}
