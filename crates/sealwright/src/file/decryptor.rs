//! Finding the slot that opens, and checking the header.

use std::fmt;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use super::chunk::Cipher;
use super::header::{Header, Prefix};
use super::input::{Detected, Input};
use super::slot::{Binding, FileKey, Keys};
use super::{External, Info, Opener, RawSlot, Reader, SeekableReader, Unwrap};
use crate::keys::attempts::Attempts;
use crate::keys::interrupt::Interrupt;
use crate::keys::origin::Origin;
use crate::output::Options;
use crate::{Error, Key, Keyring, Result};

/// What may open files. One decryptor can open any number of them.
///
/// It tries keys first, then identities, then outside keys, and the passphrase last. If nothing
/// opens a file and a plugin or an outside key has failed, that failure is the error.
#[derive(Clone, Default)]
#[must_use]
pub struct Decryptor {
    pub(super) keys: Keys,
    #[cfg(feature = "age")]
    pub(super) identities: crate::keys::identity::Identities,
    others: Vec<Arc<dyn Unwrap>>,
    #[cfg(feature = "passphrase")]
    pub(super) passphrase: super::slot::Asking,
    #[cfg(feature = "signing")]
    pub(super) signers: Vec<crate::Signers>,
    pub(super) context: Vec<u8>,
    pub(super) interrupt: Interrupt,
    pub(super) threads: usize,
}

/// What a header gives to one of its readers.
pub(super) struct Unlocked {
    pub(super) file_key: FileKey,
    pub(super) cipher: Cipher,
    pub(super) info: Info,
}

// As for `Encryptor`.
impl UnwindSafe for Decryptor {}
impl RefUnwindSafe for Decryptor {}

impl Decryptor {
    /// A decryptor with no keys and an empty context.
    pub fn new() -> Self {
        Self::default()
    }

    /// Also tries `key`.
    pub fn key(mut self, key: &Key) -> Self {
        self.keys.add(key);
        self
    }

    /// Also tries every key of `keyring`.
    pub fn keyring(mut self, keyring: &Keyring) -> Self {
        self.keys.keyrings.push(keyring.clone());
        self
    }

    /// Also tries the keys of `identity`.
    #[cfg(feature = "age")]
    pub fn identity(mut self, identity: &crate::Identity) -> Self {
        self.identities.list.push(identity.clone());
        self
    }

    /// Sets who answers the identities' plugins. By default nobody does.
    #[cfg(feature = "age")]
    pub fn prompts(mut self, prompts: Arc<dyn crate::Prompts>) -> Self {
        self.identities.user.prompts = Some(prompts);
        self
    }

    /// Also tries an outside key, on the slots with its name.
    pub fn external(self, external: &External) -> Self {
        self.unwrap_with(Arc::new(external.clone()))
    }

    /// Also tries a kind of slot of your own.
    pub fn unwrap_with(mut self, unwrap: Arc<dyn Unwrap>) -> Self {
        self.others.push(unwrap);
        self
    }

    /// Also tries `passphrase`, in place of any earlier one.
    #[cfg(feature = "passphrase")]
    pub fn passphrase(mut self, passphrase: &crate::Passphrase) -> Self {
        let passphrase = passphrase.clone();
        self = self.ask_passphrase(move || Ok(passphrase.clone()));
        self.passphrase.is_fixed = true;
        self
    }

    /// Like [`passphrase`](Self::passphrase), but calls `ask` only when a file has a
    /// passphrase slot within the limits and nothing else opens it.
    #[cfg(feature = "passphrase")]
    pub fn ask_passphrase(
        mut self,
        ask: impl Fn() -> Result<crate::Passphrase> + Send + Sync + 'static,
    ) -> Self {
        self.passphrase.ask = Some(Arc::new(ask));
        self.passphrase.is_fixed = false;
        self
    }

    /// Asks up to `tries` times for the passphrase of a file or of a deferred identity, while the
    /// answer is wrong. The default is 1. If asking again fails, the error is that of the wrong answer.
    #[cfg(any(feature = "age", feature = "passphrase"))]
    pub fn passphrase_tries(mut self, tries: u32) -> Self {
        #[cfg(feature = "age")]
        {
            self.identities.tries = tries;
        }
        #[cfg(feature = "passphrase")]
        {
            self.passphrase.tries = tries;
        }
        self
    }

    /// Sets the most memory, in bytes, that a file may ask for to try its passphrase. The
    /// default is 2 GiB.
    #[cfg(feature = "passphrase")]
    pub fn max_passphrase_memory(mut self, bytes: u64) -> Self {
        self.passphrase.max_memory = bytes;
        self
    }

    /// Sets the most passes and lanes that a file may ask for. The defaults are 16 and 64.
    #[cfg(feature = "passphrase")]
    pub fn max_passphrase_work(mut self, passes: u32, lanes: u32) -> Self {
        (self.passphrase.max_passes, self.passphrase.max_lanes) = (passes, lanes);
        self
    }

    /// Also trusts the keys of `signers`. From the first such call on, a file that none of the trusted
    /// keys has signed is refused, however it is read. Until then a signature proves nothing.
    #[cfg(feature = "signing")]
    pub fn signers(mut self, signers: &crate::Signers) -> Self {
        self.signers.push(signers.clone());
        self
    }

    /// Lets the caller end a long call, by an error of kind `Interrupted` from `check`. That runs on
    /// the caller's thread: before each wait for a plugin, after a signal has broken into a wait, and
    /// now and then in [`salvage`](Self::salvage), [`rewrap_file`](Self::rewrap_file) and
    /// [`rekey_file`](Self::rekey_file), in those two last just before the file is replaced.
    pub fn interrupt(mut self, check: impl Fn() -> io::Result<()> + Send + Sync + 'static) -> Self {
        self.interrupt = Interrupt::new(check);
        #[cfg(feature = "age")]
        {
            self.identities.user.interrupt = self.interrupt.clone();
        }
        self
    }

    /// Options for an output that protect every file which the keys and identities were loaded from
    /// or saved to.
    pub fn output_options(&self) -> Options {
        let origins = self.keys.iter().map(|key| &key.origin);
        #[cfg(feature = "age")]
        let origins = origins.chain(self.identities.list.iter().map(|identity| &identity.origin));
        #[cfg(feature = "signing")]
        let origins = origins.chain(self.signers.iter().map(|signers| &signers.origin));
        Origin::protect(origins)
    }

    /// Sets the context that the file was made with.
    pub fn context(mut self, context: impl AsRef<[u8]>) -> Self {
        self.context = context.as_ref().to_vec();
        self
    }

    /// Sets the threads for whole-file work, as [`Encryptor::threads`](super::Encryptor::threads)
    /// does.
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = threads;
        self
    }

    /// Reads and checks the header of a Sealwright file, armored or not, and returns a reader of its
    /// data. [`open`](Self::open) also takes an age file.
    ///
    /// # Errors
    /// [`Error::NoKeyFits`], [`Error::WrongContext`] or another of [kind](Error::kind) `Rejected`
    /// if the input is no file that this decryptor opens, and [`Error::Io`].
    pub fn reader<R: Read>(&self, input: R) -> Result<Reader<R>> {
        self.reader_of(Detected::new(input)?)
    }

    /// Starts to open a Sealwright file with no I/O.
    pub fn opener(&self) -> Opener {
        Opener::new(self.clone())
    }

    pub(super) fn reader_of<R: Read>(&self, detected: Detected<R>) -> Result<Reader<R>> {
        let (header, input) = detected.ours()?;
        let Unlocked { cipher, info, .. } = self.unlock(&header, input.is_armored())?;
        Ok(Reader::new(cipher, input, info, self.threads))
    }

    /// Reads and checks the header and the last chunk of the file that runs from the position of
    /// `input` to its end.
    ///
    /// # Errors
    /// Those of [`reader`](Self::reader), [`Error::Damaged`] if the file is cut, and
    /// [`Error::NotSeekable`], before any key is tried, if it is armored.
    pub fn seekable<R: Read + Seek>(&self, mut input: R) -> Result<SeekableReader<R>> {
        let base = input.stream_position()?;
        let (header, Input::Binary(mut input)) = Input::open(input)? else {
            return Err(Error::NotSeekable);
        };
        let Unlocked { cipher, info, .. } = self.unlock(&header, false)?;
        let end = input.seek(SeekFrom::End(0))?;
        SeekableReader::new(cipher, input, info, base, end)
    }

    /// Decrypts a whole Sealwright file or age file into `output`, and returns the plaintext's length.
    /// To only verify a file, give [`std::io::sink`].
    ///
    /// # Errors
    /// Those of [`reader`](Self::reader) and [`Reader::copy_to`]. `output` has then received the
    /// authentic chunks before the fault. [`Error::Usage`] for an age file if a context is set, since
    /// that could not be checked.
    pub fn decrypt(&self, input: impl Read + Send, output: impl Write + Send) -> Result<u64> {
        let detected = Detected::new(input)?;
        #[cfg(feature = "age")]
        if detected.is_age() {
            return super::plaintext::pour(self.age_reader(detected)?, output);
        }
        self.reader_of(detected)?.copy_to(output)
    }

    pub(super) fn binding(&self, prefix: Prefix) -> Binding<'_> {
        Binding::new(prefix, &self.context)
    }

    /// Whether only signed files will do.
    pub(super) fn needs_signer(&self) -> bool {
        #[cfg(feature = "signing")]
        return !self.signers.is_empty();
        #[cfg(not(feature = "signing"))]
        false
    }

    /// Refuses a file for being signed, or for not being so.
    pub(super) fn check_signed(&self, is_signed: bool) -> Result<()> {
        match is_signed {
            false if self.needs_signer() => Err(Error::Unsigned),
            true if cfg!(not(feature = "signing")) => Err(Error::BadHeader(
                "it is marked as signed, and this build lacks the feature `signing`",
            )),
            _ => Ok(()),
        }
    }

    /// Opens a slot, and checks the header tag and any signer under its file key.
    pub(super) fn unlock(&self, header: &Header, armored: bool) -> Result<Unlocked> {
        self.unlock_in(&self.context, header, armored)
    }

    pub(super) fn unlock_in(
        &self,
        context: &[u8],
        header: &Header,
        armored: bool,
    ) -> Result<Unlocked> {
        self.check_signed(header.prefix.signed)?;
        let binding = Binding::new(header.prefix, context);
        let info = Info::new(header, armored)?;
        let file_key = (self.file_key(&header.raw_slots()?, binding)?)
            .ok_or_else(|| Error::NoKeyFits(info.slots().to_vec()))?;
        let cipher = Cipher::new(binding, &file_key);
        cipher.check_header(header)?;
        #[cfg_attr(not(feature = "signing"), allow(unused_mut))]
        let mut unlocked = Unlocked {
            file_key,
            cipher,
            info,
        };
        #[cfg(feature = "signing")]
        if header.prefix.signed {
            let (cipher, file_key) = (&mut unlocked.cipher, &unlocked.file_key);
            unlocked.info.signer =
                cipher.check_signer(&header.signer, binding, file_key, &self.signers)?;
        }
        Ok(unlocked)
    }

    /// What the first of `slots` that opens holds. `None` if none is for this decryptor.
    pub(super) fn file_key(
        &self,
        slots: &[RawSlot<'_>],
        binding: Binding<'_>,
    ) -> Result<Option<FileKey>> {
        let mut ways: Vec<&dyn Unwrap> = vec![&self.keys];
        #[cfg(feature = "age")]
        ways.push(&self.identities);
        ways.extend(self.others.iter().map(|other| &**other));
        #[cfg(feature = "passphrase")]
        ways.push(&self.passphrase);
        Attempts::first(ways.iter().map(|way| way.unwrap_key(slots, binding)))
    }
}

impl fmt::Debug for Decryptor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let keys: Vec<_> = self.keys.iter().collect();
        f.debug_struct("Decryptor")
            .field("keys", &keys)
            .finish_non_exhaustive()
    }
}
