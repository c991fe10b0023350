//! Passphrases, and the keys that Argon2id stretches them into.

use std::fmt;
use std::io::{self, Read};

use argon2::{Algorithm, Argon2, Block, Params, Version};
use rayon::prelude::*;
use subtle::ConstantTimeEq;
use unicode_normalization::UnicodeNormalization;
use zeroize::{Zeroize, Zeroizing};

use super::classify::is_public_line;
use super::cost::PassphraseCost;
use crate::{Error, Key, Result, text, threads};

const MAX_LEN: usize = 1 << 16;
const LINE_ENDS: [char; 2] = ['\r', '\n'];
const EMPTY: &str = "the passphrase is empty";
const TOO_LONG: &str = "the passphrase is longer than 64 KiB";

/// A passphrase for a file. It is wiped when dropped and never printed.
///
/// It is used in Unicode form NFC, so an accented letter is the same on every system. For an age file
/// it is used as it is, as age does.
#[derive(Clone)]
pub struct Passphrase {
    /// The first is the passphrase. The others only open files. None is normalised yet.
    readings: Vec<Zeroizing<String>>,
    /// Why no new file may have it.
    unfit: Option<&'static str>,
    had_more_lines: bool,
}

impl Passphrase {
    /// Takes `text` as it is, blanks included.
    ///
    /// A single line loses its line end and any byte order mark, as it does in
    /// [`read`](Self::read), so that a secret gives the same passphrase from a variable as from a
    /// file. A file that was made with those characters opens too. Text of several lines counts
    /// whole, and also opens a file that was made from its first line.
    ///
    /// # Errors
    /// [`Error::BadKey`] if it is empty or longer than 64 KiB.
    pub fn new(text: &str) -> Result<Self> {
        if text.is_empty() {
            return Err(Error::bad_key(EMPTY));
        }
        if text.len() > MAX_LEN {
            return Err(Error::bad_key(TOO_LONG));
        }
        let line = (text.trim_start_matches(text::BOM)).trim_end_matches(LINE_ENDS);
        let copy = |text: &str| Zeroizing::new(text.to_owned());
        let mut readings = vec![copy(text)];
        match line.split_once(LINE_ENDS) {
            None if line != text && !line.is_empty() => readings.insert(0, copy(line)),
            Some((first, _)) if !first.is_empty() => readings.push(copy(first)),
            _ => {}
        }
        Ok(Self {
            readings,
            unfit: line.is_empty().then_some(EMPTY),
            had_more_lines: false,
        })
    }

    /// This passphrase, with `other` to try when it does not open a file. New files never get
    /// `other`. Each try costs a run of Argon2id.
    #[must_use]
    pub fn or(mut self, other: &Self) -> Self {
        for reading in &other.readings {
            if !self.readings.iter().any(|known| is_same(known, reading)) {
                self.readings.push(reading.clone());
            }
        }
        self
    }

    /// Takes the first line of a file or pipe, blanks included, without waiting for its end.
    ///
    /// The text is UTF-8, or UTF-16 with a byte order mark. Any other is refused, because a guess
    /// would silently give another passphrase. What follows the line may be consumed, and
    /// the whole of that is tried too on a file that the line does not open.
    ///
    /// If what follows shows that the line is a few bytes of a binary file, a comment or an opening
    /// bracket, it opens files but an [`Encryptor`](crate::file::Encryptor) refuses it.
    ///
    /// # Errors
    /// [`Error::Io`], and [`Error::BadKey`] for another encoding or a line that [`new`](Self::new)
    /// refuses.
    pub fn read(input: impl Read) -> Result<Self> {
        let has_line =
            |bytes: &[u8]| text::decode(bytes, false).is_ok_and(|text| text.contains(LINE_ENDS));
        let bytes = text::read_until(input, MAX_LEN, has_line)?;
        if bytes.len() > MAX_LEN && !has_line(&bytes) {
            return Err(Error::bad_key(TOO_LONG));
        }
        let text = text::decode(&bytes, true)?;
        let (line, rest) = text.split_once(LINE_ENDS).unwrap_or((&text, ""));
        // A zero byte betrays UTF-16 without its mark.
        if line.contains(char::REPLACEMENT_CHARACTER) || line.contains('\0') {
            return Err(Error::bad_key(
                "the passphrase is neither UTF-8 nor UTF-16 with a byte order mark",
            )
            .on_line(1));
        }
        let mut passphrase = Self::new(line).map_err(|error| error.on_line(1))?;
        let rest = rest.trim_matches(|c| text::is_blank(c) || c == '\x1a');
        // Some programs end a string with a zero byte.
        if rest.is_empty() || rest == "\0" {
            return Ok(passphrase);
        }
        passphrase.had_more_lines = true;
        if is_binary(line, rest) {
            passphrase.unfit = Some(
                "the passphrase file is not text, and only its first line would count; \
                 turn it into one line with `base64 -w0`, or use a keyring",
            );
            return Ok(passphrase);
        }
        if line.starts_with("# ") || ["{", "[", "---"].contains(&text::trim(line)) {
            passphrase.unfit = Some(
                "only the first line of the passphrase file would count, and that is a comment \
                 or the start of a document",
            );
        }
        // A variable keeps all its lines, with or without the last line end.
        for whole in [text.trim_end_matches(LINE_ENDS), &text] {
            passphrase = Self::new(whole).iter().fold(passphrase, Self::or);
        }
        Ok(passphrase)
    }

    /// Whether [`read`](Self::read) saw text after the line that it took. Tell the user before
    /// encrypting, since that text protects nothing.
    pub fn had_more_lines(&self) -> bool {
        self.had_more_lines
    }

    /// Refuses what is unfit for a new file. That includes what a key file gives when it is mistaken
    /// for a passphrase file: its first line, which is no secret.
    pub(crate) fn check_new(&self) -> Result<()> {
        if is_public_line(&self.readings[0]) {
            return Err(Error::bad_key(
                "the passphrase is the first line of a key file, which is no secret; give that file as a keyring or a recipient",
            ));
        }
        self.unfit
            .map_or(Ok(()), |reason| Err(Error::bad_key(reason)))
    }

    /// The key for a new slot.
    pub(crate) fn stretch(&self, salt: &[u8], cost: PassphraseCost) -> Result<Key> {
        stretch(&normalize(&self.readings[0]), salt, cost)
    }

    /// The keys to try on a slot, each made only when it is asked for.
    pub(crate) fn stretch_each(
        &self,
        salt: &[u8],
        cost: PassphraseCost,
    ) -> impl Iterator<Item = Result<Key>> {
        let mut normal: Vec<Zeroizing<String>> = Vec::new();
        for text in self.readings.iter().map(|text| normalize(text)) {
            if !normal.iter().any(|known| is_same(known, &text)) {
                normal.push(text);
            }
        }
        normal
            .into_iter()
            .map(move |text| stretch(&text, salt, cost))
    }

    /// The passphrase as it was given, and then the other readings of its source.
    #[cfg(feature = "age")]
    pub(crate) fn readings(&self) -> &[Zeroizing<String>] {
        &self.readings
    }
}

fn normalize(text: &str) -> Zeroizing<String> {
    // NFC at most triples a text, so the string never moves and leaves no copy.
    let mut normal = Zeroizing::new(String::with_capacity(3 * text.len()));
    normal.extend(text.nfc());
    normal
}

fn is_same(a: &str, b: &str) -> bool {
    a.as_bytes().ct_eq(b.as_bytes()).into()
}

/// Whether a first line and what was read after it are random bytes that happen to hold a line end.
fn is_binary(line: &str, rest: &str) -> bool {
    /// Random bytes are seldom printable for so long. After such a line, malformed text is a note
    /// in some other encoding.
    const CONVINCING_LEN: usize = 8;
    let is_control = |c: char| c.is_ascii_control() && !c.is_ascii_whitespace() && c != '\x1a';
    let is_malformed = rest.contains(char::REPLACEMENT_CHARACTER);
    line.contains(is_control)
        || rest.contains(is_control)
        || is_malformed && line.len() < CONVINCING_LEN
}

/// Runs Argon2id, with the lanes spread over threads that end with the call.
fn stretch(text: &str, salt: &[u8], cost: PassphraseCost) -> Result<Key> {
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
            .hash_password_into_with_memory(text.as_bytes(), salt, &mut *key, &mut memory);
        memory.par_iter_mut().for_each(Zeroize::zeroize);
        result
    })?
    .map_err(refused)?;
    Ok(Key::from_bytes(&key))
}

impl PartialEq for Passphrase {
    fn eq(&self, other: &Self) -> bool {
        is_same(
            &normalize(&self.readings[0]),
            &normalize(&other.readings[0]),
        )
    }
}

impl Eq for Passphrase {}

impl fmt::Debug for Passphrase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Passphrase").finish_non_exhaustive()
    }
}
