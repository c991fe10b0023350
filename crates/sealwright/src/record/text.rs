//! Records and tokens as text that is safe in a URL and a cookie.

use base64_simd::URL_SAFE_NO_PAD;

use crate::{Error, Result};

const MAX_LEN: usize = 1 << 20;
const PREFIX_LEN: usize = 5;

#[derive(Clone, Copy)]
pub(super) enum Form {
    Record,
    Token,
}

impl Form {
    fn prefix(self) -> &'static str {
        match self {
            Self::Record => "swr1.",
            Self::Token => "swt1.",
        }
    }

    /// The length of the text of `len` bytes, if a reader would take that.
    pub(super) fn text_len(len: usize) -> Result<usize> {
        match base64::encoded_len(len, false) {
            Some(len) if len <= MAX_LEN - PREFIX_LEN => Ok(PREFIX_LEN + len),
            _ => Err(Error::Usage(
                "the text of a record or a token is at most 1 MiB; put larger data in a file",
            )),
        }
    }

    pub(super) fn encode(self, bytes: &[u8]) -> Result<String> {
        let mut text = String::with_capacity(Self::text_len(bytes.len())?);
        text.push_str(self.prefix());
        URL_SAFE_NO_PAD.encode_append(bytes, &mut text);
        Ok(text)
    }

    pub(super) fn decode(self, text: &[u8]) -> Result<Vec<u8>> {
        if text.len() > MAX_LEN {
            return Err(Error::BadText("it is longer than 1 MiB"));
        }
        let digits = text.strip_prefix(self.prefix().as_bytes());
        (digits.and_then(|digits| URL_SAFE_NO_PAD.decode_to_vec(digits).ok()))
            .ok_or_else(|| Error::BadText(self.fault(text)))
    }

    /// Says why `text` was refused. A text has one spelling, so nothing is trimmed.
    #[cold]
    fn fault(self, text: &[u8]) -> &'static str {
        let starts_as = |form: Self| text.starts_with(form.prefix().as_bytes());
        match self {
            _ if text.iter().any(u8::is_ascii_whitespace) => "it holds a blank or a line end",
            _ if starts_as(self) && text.ends_with(b"=") => "it ends in =, and takes no padding",
            _ if starts_as(self) => "it was cut short or changed",
            Self::Record if starts_as(Self::Token) => "it is a token, not a record",
            Self::Token if starts_as(Self::Record) => "it is a record, not a token",
            Self::Record => "a record's text starts with swr1.",
            Self::Token => "a token starts with swt1.",
        }
    }
}

/// The text form of a record: `swr1.` and then only letters, digits, `-` and `_`.
///
/// Equal records have equal texts, so a text column can be searched like a binary one.
///
/// # Errors
/// [`Error::Usage`] if the text would be longer than 1 MiB.
pub fn to_text(record: &[u8]) -> Result<String> {
    Form::Record.encode(record)
}

/// The record of a text that [`to_text`] made. This does not authenticate it.
///
/// # Errors
/// [`Error::BadText`] for any other text.
pub fn from_text(text: impl AsRef<[u8]>) -> Result<Vec<u8>> {
    Form::Record.decode(text.as_ref())
}
