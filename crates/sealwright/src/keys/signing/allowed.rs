//! One line of OpenSSH's allowed_signers format, or of a `.pub` file.

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use ssh_key::PublicKey;
use ssh_key::public::KeyData;
use wildmatch::WildMatch;

use super::signature::{self, NAMESPACE};
use crate::keys::classify::{Kind, classify};
use crate::keys::ssh::DAMAGED;
use crate::{Error, Result, text};

/// Each is compared with all the others.
const MAX_NAMES_LEN: usize = 1024;
const NO_KEY: Error = Error::bad_key(
    "not an SSH public key, by itself or after names and options as in allowed_signers",
);
const OPTIONS: Error = Error::bad_key(
    "the options are namespaces, valid-after and valid-before, each once and with a value in double quotes",
);

/// What a line says of a key.
pub(super) struct Line {
    pub(super) key: KeyData,
    pub(super) name: String,
    pub(super) terms: Terms,
}

/// The options. Times are seconds since 1970.
#[derive(Default)]
pub(super) struct Terms {
    in_namespace: Option<bool>,
    is_authority: bool,
    after: Option<i64>,
    before: Option<i64>,
}

impl Terms {
    /// Why they do not let the key sign a file at the time `now`, if so.
    pub(super) fn refusal(&self, now: i64) -> Option<&'static str> {
        if self.is_authority {
            Some("is trusted only as a certificate authority")
        } else if self.in_namespace == Some(false) {
            Some("is not trusted for the namespace sealwright-file")
        } else if self.after.is_some_and(|after| now < after) {
            Some("is not trusted yet (valid-after)")
        } else if self.before.is_some_and(|before| now > before) {
            Some("is no longer trusted (valid-before)")
        } else {
            None
        }
    }

    fn parse(mut options: &str) -> Result<Self> {
        let mut terms = Self::default();
        while !options.is_empty() {
            let option = field(&mut options, |c| c == ',')?;
            if option.eq_ignore_ascii_case("cert-authority") {
                terms.is_authority = true;
                continue;
            }
            let (name, value) = option.split_once('=').ok_or(OPTIONS)?;
            let value = unquote(value).ok_or(OPTIONS)?;
            let is_repeat = match &name.to_ascii_lowercase()[..] {
                "namespaces" => terms.in_namespace.replace(has_namespace(value)).is_some(),
                "valid-after" => terms.after.replace(time(value)?).is_some(),
                "valid-before" => terms.before.replace(time(value)?).is_some(),
                _ => return Err(OPTIONS),
            };
            if is_repeat {
                return Err(OPTIONS);
            }
        }
        Ok(terms)
    }
}

impl Line {
    /// Takes `key [comment]`, or `principals [options] key [comment]`.
    pub(super) fn parse(mut line: &str) -> Result<Self> {
        if starts_with_key(line) {
            let (key, comment) = public_key(line)?;
            return Ok(Self::new(key, comment, Terms::default()));
        }
        let kind = classify(line);
        let principals = field(&mut line, text::is_blank)?;
        let options = match starts_with_key(line) {
            true => "",
            false => field(&mut line, text::is_blank)?,
        };
        if !starts_with_key(line) {
            return Err(match kind {
                Kind::SshPublicKey => Error::bad_key(DAMAGED),
                Kind::Pem | Kind::PuttyKey => {
                    Error::bad_key("a list of signers holds public keys, each on one line")
                }
                Kind::AgeRecipient => Error::bad_key("an age key cannot sign; only an SSH key can"),
                _ => NO_KEY,
            });
        }
        let (key, _) = public_key(line)?;
        Ok(Self::new(key, &names(principals)?, Terms::parse(options)?))
    }

    fn new(key: KeyData, name: &str, terms: Terms) -> Self {
        let name = text::printable(name);
        Self { key, name, terms }
    }
}

/// Whether a key's type and its Base64 come first. A name may start with `ssh-` too.
fn starts_with_key(line: &str) -> bool {
    let mut words = line.split(text::is_blank).filter(|word| !word.is_empty());
    classify(line) == Kind::SshPublicKey && words.nth(1).is_some_and(|it| it.starts_with("AAAA"))
}

/// The key that `line` starts with, and its comment.
pub(super) fn public_key(mut line: &str) -> Result<(KeyData, &str)> {
    let kind = field(&mut line, text::is_blank)?;
    let base64 = field(&mut line, text::is_blank)?;
    if kind == "ssh-dss" || kind.contains("-cert-") {
        return Err(Error::bad_key(signature::TYPES));
    }
    let key = PublicKey::from_openssh(&format!("{kind} {base64}"));
    let key = KeyData::from(key.map_err(|_| Error::bad_key(DAMAGED))?);
    signature::check_key(&key)?;
    Ok((key, line))
}

/// Takes what comes before the first separator outside double quotes.
fn field<'a>(text: &mut &'a str, is_separator: fn(char) -> bool) -> Result<&'a str> {
    let mut is_quoted = false;
    let end = text.find(|c| {
        is_quoted ^= c == '"';
        !is_quoted && is_separator(c)
    });
    if is_quoted {
        return Err(Error::bad_key("a double quote is not closed"));
    }
    let (field, rest) = text.split_at(end.unwrap_or(text.len()));
    *text = rest.trim_start_matches(is_separator);
    Ok(field)
}

fn unquote(text: &str) -> Option<&str> {
    let inner = text.strip_prefix('"')?.strip_suffix('"')?;
    (!inner.contains('"')).then_some(inner)
}

/// The principals that are not negated.
fn names(principals: &str) -> Result<String> {
    // Taken for a name, a restriction would be lost.
    let is_option = |name: &str| {
        let options = [
            "cert-authority",
            "namespaces=",
            "valid-",
            "@revoked",
            "@cert-",
        ];
        options.iter().any(|option| text::starts_with(name, option))
    };
    let principals = unquote(principals).unwrap_or(principals);
    if principals.len() > MAX_NAMES_LEN {
        return Err(Error::bad_key("a line's names take at most 1 KiB"));
    }
    let names: Vec<_> = (principals.split(','))
        .filter(|name| !name.is_empty() && !name.starts_with('!') && !negates(principals, name))
        .collect();
    if names.is_empty() || names.iter().any(|name| is_option(name)) {
        return Err(Error::bad_key(
            "a name that is not negated must come first, before any options",
        ));
    }
    if principals.contains('"') {
        return Err(Error::bad_key(
            "double quotes go around all of the names, and a blank before any options",
        ));
    }
    Ok(names.join(","))
}

/// Whether a negated pattern of the list matches `text`.
fn negates(patterns: &str, text: &str) -> bool {
    let mut negated = patterns.split(',').filter_map(|it| it.strip_prefix('!'));
    negated.any(|pattern| WildMatch::new(pattern).matches(text))
}

fn has_namespace(patterns: &str) -> bool {
    let matches = |pattern| WildMatch::new(pattern).matches(NAMESPACE);
    patterns.split(',').any(matches) && !negates(patterns, NAMESPACE)
}

/// Reads `YYYYMMDD[HHMM[SS]][Z]`, which without `Z` is in the system's time zone.
fn time(text: &str) -> Result<i64> {
    let text = text.to_ascii_uppercase();
    let (digits, zone) = match text.strip_suffix('Z').or(text.strip_suffix("UTC")) {
        Some(digits) => (digits, TimeZone::UTC),
        None if crate::platform::IS_WEB => {
            return Err(Error::bad_key(
                "WebAssembly knows no time zone, so a time must be in UTC and end in Z",
            ));
        }
        None => (&text[..], TimeZone::system()),
    };
    let is_sound =
        matches!(digits.len(), 8 | 12 | 14) && digits.bytes().all(|it| it.is_ascii_digit());
    let local = DateTime::strptime("%Y%m%d%H%M%S", format!("{digits:0<14}"));
    let local = (local.ok().filter(|_| is_sound)).ok_or(Error::bad_key(
        "a time is YYYYMMDD, YYYYMMDDHHMM or YYYYMMDDHHMMSS, and Z after it means UTC",
    ))?;
    // Only the last hours of the year 9999 are out of range.
    Ok((zone.to_timestamp(local)).map_or(i64::MAX, |time| time.as_second()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ends_of_the_validity_are_inside_it() {
        let terms = Terms::parse(r#"valid-after="20200101Z",VALID-BEFORE="20200101000130z""#);
        let (terms, start) = (terms.unwrap(), 1_577_836_800);
        let is_valid = [-1, 0, 90, 91].map(|seconds| terms.refusal(start + seconds).is_none());
        assert_eq!(is_valid, [false, true, true, false]);
    }
}
