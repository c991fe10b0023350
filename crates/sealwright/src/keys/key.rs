//! Secret keys, their ids and their text form.

use std::fmt;
use std::str::FromStr;

use bech32::primitives::decode::CheckedHrpstring;
use bech32::{Bech32m, Hrp};
use sealwright_core::flex::{Config, Flex};
use subtle::ConstantTimeEq;
use zeroize::Zeroizing;

use super::classify::{Kind, classify};
use super::origin::Origin;
use crate::derive::{derive, flex};
use crate::{Error, Result, SecretText, random, text};

const PREFIX: Hrp = Hrp::parse_unchecked("sealwright-key-");
/// The prefix, the separator, 52 characters of key and 6 of checksum.
const TEXT_LEN: usize = 74;
/// How the setup data of every format starts.
const RESERVED: &[u8] = b"sealwright ";

/// A secret key of 32 random bytes. It is wiped when dropped, and prints as its id only.
///
/// ```
/// use sealwright::Key;
///
/// let key = Key::generate()?;
/// assert!(key.to_text().starts_with("SEALWRIGHT-KEY-1"));
/// assert_eq!(key.to_text().parse::<Key>()?, key);
/// # Ok::<(), sealwright::Error>(())
/// ```
#[derive(Clone)]
pub struct Key {
    // On the heap, so that moving a key leaves no copy of it.
    bytes: Box<Zeroizing<[u8; Key::LEN]>>,
    id: KeyId,
    pub(crate) origin: Origin,
}

impl Key {
    /// The length of a key in bytes.
    pub const LEN: usize = 32;

    /// Draws a key from the operating system's random source. This is Flex's key generation.
    ///
    /// # Errors
    /// [`Error::Io`] if the system's random source fails.
    pub fn generate() -> Result<Self> {
        let mut bytes = Zeroizing::new([0; Self::LEN]);
        random::fill(&mut *bytes)?;
        Ok(Self::from_bytes(&bytes))
    }

    /// Takes a key that was made elsewhere, for example by a key management service.
    ///
    /// The bytes must be uniformly random. A passphrase, padded or hashed, is not a key.
    pub fn from_bytes(bytes: &[u8; Self::LEN]) -> Self {
        let mut copy = Box::new(Zeroizing::new([0; Self::LEN]));
        copy.copy_from_slice(bytes);
        Self {
            bytes: copy,
            id: KeyId::of(bytes),
            origin: Origin::default(),
        }
    }

    /// The secret itself.
    pub fn expose_bytes(&self) -> &[u8; Self::LEN] {
        &self.bytes
    }

    /// The secret as a line of a keyring: `SEALWRIGHT-KEY-1…`. [`str::parse`] reads it back.
    pub fn to_text(&self) -> SecretText {
        let mut text = Zeroizing::new(String::with_capacity(TEXT_LEN));
        bech32::encode_upper_to_fmt::<Bech32m, String>(&mut text, PREFIX, self.expose_bytes())
            .expect("a key is within Bech32's length limit");
        SecretText(text)
    }

    /// The public name of this key, which files and records carry.
    pub fn id(&self) -> KeyId {
        self.id
    }

    /// Starts Flex under this key, for protocols of your own.
    ///
    /// The instance is independent of this library's files, records and channels, so one key can
    /// serve both.
    ///
    /// ```
    /// use sealwright::{Key, flex::Config};
    ///
    /// let flex = Key::generate()?.flex(Config::CIV, b"my protocol v1")?;
    /// let mut sealed = [0; 5 + 32];
    /// flex.seal(b"nonce", b"", b"hello", &mut sealed)?;
    /// # Ok::<(), sealwright::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Usage`] if `setup` starts with `sealwright `, which is reserved for those formats.
    pub fn flex(&self, config: Config, setup: &[u8]) -> Result<Flex> {
        if setup.starts_with(RESERVED) {
            return Err(Error::Usage(
                "setup data that starts with \"sealwright \" is reserved for the library's formats",
            ));
        }
        Ok(flex(config, self.expose_bytes(), setup))
    }
}

impl FromStr for Key {
    type Err = Error;

    /// Reads a key's text form in either letter case, with any blanks around it.
    fn from_str(text: &str) -> Result<Self> {
        let text = text::trim(text);
        if !text::starts_with(text, "sealwright-key-1") {
            return Err(Error::bad_key(describe_stranger(text)));
        }
        if text.len() != TEXT_LEN {
            return Err(Error::bad_key(
                "the key has the wrong length; it is 74 characters, alone on its line",
            ));
        }
        let checked = CheckedHrpstring::new::<Bech32m>(text)
            .ok()
            .filter(|checked| checked.hrp() == PREFIX && checked.validate_segwit_padding().is_ok())
            .ok_or(Error::bad_key(
                "the key is mistyped: its checksum does not match",
            ))?;
        let mut bytes = Zeroizing::new([0; Self::LEN]);
        for (byte, decoded) in bytes.iter_mut().zip(checked.byte_iter()) {
            *byte = decoded;
        }
        Ok(Self::from_bytes(&bytes))
    }
}

/// Says what was given in place of a key, without quoting it.
fn describe_stranger(text: &str) -> &'static str {
    match classify(text) {
        Kind::AgeIdentity | Kind::PluginIdentity | Kind::PuttyKey | Kind::Pem => {
            "this is an age identity or an SSH key, not a Sealwright key"
        }
        Kind::Armored => {
            "an armored file starts here; a locked keyring has a file to itself, with no comments"
        }
        Kind::AgeFile | Kind::ArmoredAgeFile => "this is an age file, not a Sealwright key",
        Kind::AgeRecipient | Kind::SshPublicKey => {
            "this is a recipient (a public key), not a Sealwright key"
        }
        Kind::Key | Kind::Other => "not a Sealwright key, which starts with SEALWRIGHT-KEY-1",
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        self.expose_bytes().ct_eq(other.expose_bytes()).into()
    }
}

impl Eq for Key {}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Key")
            .field("id", &self.id)
            .finish_non_exhaustive()
    }
}

/// Four public bytes that name a [`Key`]. It prints as 8 hex digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct KeyId([u8; KeyId::LEN]);

impl KeyId {
    /// The length of an id in bytes.
    pub const LEN: usize = 4;

    fn of(key: &[u8; Key::LEN]) -> Self {
        let tag = derive(key, b"sealwright key id\0", b"");
        Self([tag[0], tag[1], tag[2], tag[3]])
    }

    /// The id with these bytes.
    pub const fn from_bytes(bytes: [u8; Self::LEN]) -> Self {
        Self(bytes)
    }

    /// The bytes as files and records store them.
    pub const fn to_bytes(self) -> [u8; Self::LEN] {
        self.0
    }
}

impl FromStr for KeyId {
    type Err = Error;

    /// Reads 8 hex digits in either letter case, with any blanks around them.
    fn from_str(text: &str) -> Result<Self> {
        let digits = text::trim(text);
        let is_hex =
            digits.len() == 2 * Self::LEN && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
        let number = u32::from_str_radix(digits, 16).ok().filter(|_| is_hex);
        (number.map(|number| Self(number.to_be_bytes())))
            .ok_or(Error::Usage("a key's id is 8 hex digits"))
    }
}

impl fmt::Display for KeyId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:08x}", u32::from_be_bytes(self.0))
    }
}

impl fmt::Debug for KeyId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
