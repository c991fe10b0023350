//! The lock of a keyring: a file of one chunk, whose text can be replaced under the same key.

use std::fmt;
use std::io::{self, Read};

use sealwright_core::flex::Config;
use zeroize::Zeroizing;

use super::chunk::Cipher;
use super::header::{Header, Prefix, TAG_LEN};
use super::input::Input;
use super::sink::{Appending, Sink};
use super::slot::{Binding, FileKey};
use super::{Decryptor, Encryptor, Format, Info, Slot};
use crate::buffer::zeros;
use crate::{Error, Result};

const CONTEXT: &[u8] = b"sealwright keyring";
/// Every version of the text has the same key and nonce, which only CIV survives. Several chunks
/// could be taken from different versions.
const PREFIX: Prefix = Prefix {
    config: Config::CIV,
    chunk_bits: 20,
    padded: false,
    signed: false,
};
const NOT_A_KEYRING: Error = Error::bad_key(
    "this is an encrypted file, but no locked keyring, which is CIV in one chunk of under 1 MiB with no padding or signature",
);

/// What locks one keyring: a new file key, and a slot for each of its readers.
///
/// A lock keeps the keys secret. It does not stop whoever can write the keyring's file from putting
/// an older version there, or another keyring with the same passphrase or outside key. They can put
/// one of their own making there if they have a public key that locks it, may encrypt with its
/// outside key, or could ever unlock it while a passphrase or outside key of today's stood beside theirs.
///
/// ```
/// use sealwright::file::{Decryptor, Encryptor, PassphraseCost};
/// use sealwright::{Keyring, Lock, Passphrase};
///
/// # let directory = tempfile::tempdir()?;
/// # let path = directory.path().join("app.keys");
/// let passphrase = Passphrase::new("correct horse battery staple")?;
/// let readers = Encryptor::new().passphrase(&passphrase);
/// # let readers = readers.passphrase_cost(PassphraseCost::with_memory(1 << 20)?);
/// let keyring = Keyring::generate()?;
/// keyring.save_locked(&path, Lock::new(&readers)?)?;
///
/// assert!(Keyring::load(&path).is_err());
/// assert_eq!(Keyring::load_locked(&path, &Decryptor::new().passphrase(&passphrase))?, keyring);
/// # Ok::<(), sealwright::Error>(())
/// ```
pub struct Lock {
    header: Vec<u8>,
    cipher: Box<Cipher>,
    slots: Vec<Slot>,
}

/// A locked keyring as it is stored.
pub(crate) struct Locked {
    header: Header,
    chunk: Vec<u8>,
    pub(crate) slots: Vec<Slot>,
}

impl Lock {
    /// Makes a lock that the passphrase, recipients and outside keys of `readers` open. Its other
    /// settings do not count. This is the step that stretches the passphrase and calls plugins.
    ///
    /// # Errors
    /// Those of [`Encryptor::writer`], and [`Error::Usage`] if `readers` has a key, which could be
    /// the very one that is locked in.
    pub fn new(readers: &Encryptor) -> Result<Self> {
        let readers = &readers.readers;
        if readers.count() == 0 {
            return Err(Error::Usage(
                "a lock needs a passphrase, a recipient or an outside key, and none was given",
            ));
        }
        if !readers.keys.is_empty() {
            return Err(Error::Usage(
                "a keyring is locked with a passphrase, recipients or outside keys, and not with a key",
            ));
        }
        readers.check()?;
        let (binding, file_key) = (Binding::new(PREFIX, CONTEXT), FileKey::fresh()?);
        let cipher = Cipher::new(binding, &file_key);
        Self::of(
            &cipher.seal_header(readers.slots(&[], &file_key, binding)?)?,
            cipher,
        )
    }

    fn of(header: &Header, cipher: Cipher) -> Result<Self> {
        let slots = Info::new(header, true)?.slots().to_vec();
        Ok(Self {
            header: header.to_bytes(),
            cipher: Box::new(cipher),
            slots,
        })
    }

    pub(crate) fn slots(&self) -> &[Slot] {
        &self.slots
    }

    /// The locked keyring that holds `text`.
    pub(crate) fn seal(&self, text: &[u8]) -> Result<String> {
        if text.len() >= PREFIX.piece_len() {
            return Err(Error::bad_key(
                "a locked keyring holds under 1 MiB; remove retired keys",
            ));
        }
        let mut chunk = zeros(text.len() + TAG_LEN).map_err(io::Error::from)?;
        self.cipher.seal(0, text.len() as u64, text, &mut chunk);
        let mut file = Vec::new();
        let out = &mut Appending(&mut file);
        let mut sink = Sink::start(Format::Sealwright, true, &self.header, out)?;
        sink.put(&chunk, out)?;
        sink.finish(out)?;
        Ok(String::from_utf8(file).expect("armor is ASCII"))
    }

    /// The text in `locked`, or `None` if that has another lock.
    pub(crate) fn open(&self, locked: &Locked) -> Result<Option<Zeroizing<Vec<u8>>>> {
        if locked.header.to_bytes() != self.header {
            return Ok(None);
        }
        let mut text = Zeroizing::new(zeros(locked.chunk.len()).map_err(io::Error::from)?);
        let piece = self.cipher.open(0, &locked.chunk, &mut text);
        text.truncate(piece.ok_or_else(|| locked.header.layout().damaged(0))?.len);
        Ok(Some(text))
    }
}

impl Locked {
    /// Takes an armored file, and refuses what no key is needed to refuse.
    pub(crate) fn parse(armored: &[u8]) -> Result<Self> {
        let (header, input) = Input::open(armored)?;
        if header.prefix != PREFIX {
            return Err(NOT_A_KEYRING);
        }
        let mut chunk = Vec::new();
        if input
            .take(PREFIX.chunk_len() as u64)
            .read_to_end(&mut chunk)?
            == PREFIX.chunk_len()
        {
            return Err(NOT_A_KEYRING);
        }
        let slots = Info::new(&header, true)?.slots().to_vec();
        Ok(Self {
            header,
            chunk,
            slots,
        })
    }

    pub(crate) fn unlock(&self, with: &Decryptor) -> Result<Lock> {
        Lock::of(
            &self.header,
            with.unlock_in(CONTEXT, &self.header, true)?.cipher,
        )
    }
}

impl fmt::Debug for Lock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lock")
            .field("slots", &self.slots)
            .finish_non_exhaustive()
    }
}
