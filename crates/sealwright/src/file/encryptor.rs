//! The settings of a new file, its file key and its slots.

use std::io::{Read, Write};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use sealwright_core::flex::{Config, Mode, Permutation};

use super::chunk::Cipher;
use super::header::{CHUNK_BITS, Prefix};
use super::readers::Readers;
use super::sink::Appending;
use super::slot::{self, Binding, FileKey};
use super::{External, Format, Sealer, Slot, Wrap, Writer};
use crate::output::Options;
use crate::{Error, Key, Keyring, Result};

const CHUNK_SIZE: usize = 1 << 16;
/// Each chunk costs a signature, so there are fewer.
const SIGNED_CHUNK_SIZE: usize = 1 << 18;

/// Who may open new files, and how they are laid out. One encryptor can make any number of files.
///
/// Give it at least one key, passphrase, recipient or outside key; each gets a slot, and any one of them opens
/// the file. The settings are checked when a file is started.
#[derive(Clone, Debug)]
#[must_use]
pub struct Encryptor {
    pub(super) readers: Readers,
    pub(super) format: Format,
    context: Vec<u8>,
    mode: Mode,
    permutation: Permutation,
    chunk_size: Option<usize>,
    #[cfg(feature = "signing")]
    signing_key: Option<crate::SigningKey>,
    pub(super) drops_signature: bool,
    padded: bool,
    armored: bool,
    threads: usize,
}

// It never changes once built, so a panic in one of the caller's functions leaves nothing of ours half done.
impl UnwindSafe for Encryptor {}
impl RefUnwindSafe for Encryptor {}

impl Default for Encryptor {
    fn default() -> Self {
        Self {
            readers: Readers::default(),
            format: Format::default(),
            context: Vec::new(),
            mode: Mode::Och,
            permutation: Permutation::Simpira,
            chunk_size: None,
            #[cfg(feature = "signing")]
            signing_key: None,
            drops_signature: false,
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
        self.readers.origins.push(key.origin.clone());
        // Past the limit the file is refused anyway, so the search stays short.
        if self.readers.keys.len() <= slot::MAX_SLOTS && !self.readers.keys.contains(key) {
            self.readers.keys.push(key.clone());
        }
        self
    }

    /// Lets the primary key of `keyring` open the file.
    pub fn keyring(mut self, keyring: &Keyring) -> Self {
        self.readers.keyrings.push(keyring.clone());
        self.key(keyring.primary())
    }

    /// Lets `passphrase` open the file. A file has at most one, so this replaces any earlier one.
    #[cfg(feature = "passphrase")]
    pub fn passphrase(mut self, passphrase: &crate::Passphrase) -> Self {
        self.readers.passphrase = Some(passphrase.clone());
        self
    }

    /// Sets the work that each guess at the passphrase takes, and that each file takes to start.
    /// For an age file it is the memory of scrypt, a power of two.
    #[cfg(feature = "passphrase")]
    pub fn passphrase_cost(mut self, cost: super::PassphraseCost) -> Self {
        self.readers.cost = cost;
        self
    }

    /// Lets the identity behind `recipient` open the file.
    #[cfg(feature = "age")]
    pub fn recipient(mut self, recipient: &crate::Recipient) -> Self {
        self.readers.origins.push(recipient.origin.clone());
        if self.readers.recipients.len() <= slot::MAX_SLOTS
            && !self.readers.recipients.contains(recipient)
        {
            self.readers.recipients.push(recipient.clone());
        }
        self
    }

    /// Lets an outside key open the file, in place of any earlier one with its name.
    pub fn external(mut self, external: &External) -> Self {
        let externals = &mut self.readers.externals;
        if externals.len() <= slot::MAX_SLOTS {
            externals.retain(|earlier| earlier.name() != external.name());
            externals.push(external.clone());
        }
        self
    }

    /// Gives the file a slot of your own kind.
    pub fn wrap_with(mut self, wrap: Arc<dyn Wrap>) -> Self {
        self.readers.others.push(wrap);
        self
    }

    /// Lets [`rewrap`](super::Decryptor::rewrap) keep a file's slots, but for those with these indexes
    /// in [`Info::slots`](super::Info::slots). Their readers' keys are not needed. This encryptor's own
    /// readers, if it has any, come after them.
    ///
    /// Removing a slot does not shut out someone who kept a copy of the file, or of its header.
    pub fn keep_slots_except(mut self, removed: &[usize]) -> Self {
        self.readers.keeps_all_but = Some(removed.to_vec());
        self
    }

    /// Signs the file with `key`, in place of any earlier one. Readers who name it among their
    /// [`signers`](super::Decryptor::signers) then know that no other reader made or changed the file.
    ///
    /// Chunks are then of 256 KiB by default.
    #[cfg(feature = "signing")]
    pub fn sign(mut self, key: &crate::SigningKey) -> Self {
        self.readers.origins.push(key.origin.clone());
        self.signing_key = Some(key.clone());
        self
    }

    /// Lets [`rekey`](super::Decryptor::rekey) turn a signed file into one that is not signed.
    #[cfg(feature = "signing")]
    pub fn drop_signature(mut self, drops: bool) -> Self {
        self.drops_signature = drops;
        self
    }

    /// Sets who answers the recipients' plugins. By default nobody does.
    #[cfg(feature = "age")]
    pub fn prompts(mut self, prompts: Arc<dyn crate::Prompts>) -> Self {
        self.readers.user.prompts = Some(prompts);
        self
    }

    /// Lets the caller end the wait for a plugin or an agent, as [`Decryptor::interrupt`](super::Decryptor::interrupt) does.
    #[cfg(feature = "age")]
    pub fn interrupt(
        mut self,
        check: impl Fn() -> std::io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        self.readers.user.interrupt = crate::keys::interrupt::Interrupt::new(check);
        self
    }

    /// Chooses the format. An age file is for recipients or for one passphrase, and may have armor.
    /// Any other setting that is not the default is refused.
    #[cfg(feature = "age")]
    pub fn format(mut self, format: Format) -> Self {
        self.format = format;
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
        self.chunk_size = Some(bytes);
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
        self.mixes_post_quantum_with(&[])
    }

    /// The same, counting those of a file's `slots` that this encryptor [keeps](Self::keep_slots_except).
    #[cfg(feature = "age")]
    pub fn mixes_post_quantum_with(&self, slots: &[Slot]) -> bool {
        let kept = (0..).zip(slots).filter_map(|(index, slot)| match slot {
            Slot::Age(kind) if self.readers.keeps(index) => Some(kind.starts_with("mlkem")),
            _ => None,
        });
        let recipients = self.readers.recipients.iter();
        let kinds: Vec<_> = kept
            .chain(recipients.map(crate::Recipient::is_post_quantum))
            .collect();
        kinds.contains(&true) && kinds.contains(&false)
    }

    /// Options for an output that protect every file which the keys and recipients were loaded from
    /// or saved to.
    pub fn output_options(&self) -> Options {
        self.readers.output_options()
    }

    /// Those of a file's `slots` whose readers may lose it if it gets this encryptor's instead. A
    /// header does not say whose a passphrase's or a recipient's slot is, so those always count.
    pub fn drops(&self, slots: &[Slot]) -> Vec<Slot> {
        let stays = |index, slot| self.readers.keeps(index) || self.readers.include(slot);
        let dropped = (0..)
            .zip(slots)
            .filter(|&(index, slot)| !stays(index, slot));
        dropped.map(|(_, slot)| slot.clone()).collect()
    }

    /// Checks the settings as [`writer`](Self::writer) does, with no work, plugin or outside call.
    ///
    /// # Errors
    /// The [`Error::Usage`] and [`Error::BadKey`] of that.
    pub fn check(&self) -> Result<()> {
        self.prefix()?;
        self.readers.check()?;
        #[cfg(feature = "age")]
        if self.format == Format::Age {
            super::age::check(&self.readers)?;
            let usual = Self::default();
            let refusals = [
                (
                    !self.context.is_empty(),
                    "an age file cannot be bound to a context",
                ),
                (self.signs(), "an age file cannot be signed"),
                (self.padded, "an age file cannot be padded"),
                (self.mode != usual.mode, "an age file has no mode to choose"),
                (
                    self.permutation != usual.permutation,
                    "an age file has no permutation to choose",
                ),
                (
                    self.chunk_size.is_some_and(|size| size != CHUNK_SIZE),
                    "an age file's chunks are of 64 KiB",
                ),
            ];
            if let Some((_, reason)) = refusals.iter().find(|(is_asked, _)| *is_asked) {
                return Err(Error::Usage(reason));
            }
        }
        Ok(())
    }

    /// Starts a file: draws its key and writes its header to `output`.
    ///
    /// # Errors
    /// [`Error::Usage`] if nobody or more than 1,024 could open the file, or for a mode or chunk
    /// size that files cannot have, or a setting that its [`format`](Self::format) cannot.
    /// [`Error::BadKey`] if the passphrase is the first line of a key
    /// file or of a binary one. [`Error::Io`], also if a plugin, an agent or an outside key fails.
    /// Those of `SigningKey::check`.
    pub fn writer<W: Write>(&self, mut output: W) -> Result<Writer<W>> {
        Ok(Writer::new(self.start(&mut output)?, output, self.threads))
    }

    /// Starts a file that is made with no I/O, and appends its header to `out`.
    ///
    /// # Errors
    /// Those of [`writer`](Self::writer).
    pub fn sealer(&self, out: &mut Vec<u8>) -> Result<Sealer> {
        self.start(&mut Appending(out))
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

    pub(super) fn check_keeps_nothing(&self) -> Result<()> {
        match self.readers.keeps_all_but {
            Some(_) => Err(Error::Usage(
                "only rewrap can keep slots: a new file key needs all of its readers named",
            )),
            None => Ok(()),
        }
    }

    pub(super) fn signs(&self) -> bool {
        #[cfg(feature = "signing")]
        return self.signing_key.is_some();
        #[cfg(not(feature = "signing"))]
        false
    }

    fn prefix(&self) -> Result<Prefix> {
        let config = match self.mode {
            Mode::Och => Config::OCH,
            Mode::Civ => Config::CIV,
            _ => return Err(Error::Usage("a file's mode is OCH or CIV")),
        };
        let usual = if self.signs() {
            SIGNED_CHUNK_SIZE
        } else {
            CHUNK_SIZE
        };
        let chunk_size = self.chunk_size.unwrap_or(usual);
        let chunk_bits = chunk_size.trailing_zeros();
        if !chunk_size.is_power_of_two() || !CHUNK_BITS.contains(&chunk_bits) {
            return Err(Error::Usage(
                "the chunk size is a power of two from 4 KiB to 1 MiB",
            ));
        }
        let config = config.with_permutation(self.permutation);
        Ok(Prefix {
            config,
            chunk_bits: chunk_bits as u8,
            padded: self.padded,
            signed: self.signs(),
        })
    }

    fn start(&self, out: &mut impl Write) -> Result<Sealer> {
        self.check()?;
        self.check_keeps_nothing()?;
        #[cfg(feature = "age")]
        if self.format == Format::Age {
            let (sealer, header) = super::age::AgeSealer::new(&self.readers)?;
            return Sealer::start(
                super::sealer::Payload::Age(sealer),
                self.armored,
                &header,
                out,
            );
        }
        self.start_chunks(
            Binding::new(self.prefix()?, &self.context),
            self.armored,
            out,
        )
    }

    /// Starts a Sealwright file under a new file key. The prefix is signed exactly if this signs.
    pub(super) fn start_chunks(
        &self,
        binding: Binding<'_>,
        armored: bool,
        out: &mut impl Write,
    ) -> Result<Sealer> {
        let file_key = FileKey::fresh()?;
        let cipher = Cipher::new(binding, &file_key);
        let header = cipher.seal_header(self.readers.slots(&[], &file_key, binding)?)?;
        #[cfg(feature = "signing")]
        if let Some(key) = &self.signing_key {
            let (mut cipher, interrupt) = (cipher, &self.readers.user.interrupt);
            let signer = cipher.seal_signer(key, binding, &file_key, interrupt)?;
            let header = super::header::Header { signer, ..header };
            return Sealer::start(cipher.into(), armored, &header.to_bytes(), out);
        }
        Sealer::start(cipher.into(), armored, &header.to_bytes(), out)
    }
}
