//! Telling what a piece of text is from how it starts, to parse it or to say what is wrong.

use std::borrow::Cow;

use crate::text;

/// The first line of an armored Sealwright file.
pub(crate) const ARMOR: &str = "-----BEGIN SEALWRIGHT FILE-----";
/// The first line of an armored age file.
pub(crate) const AGE_ARMOR: &str = "-----BEGIN AGE ENCRYPTED FILE-----";
/// How a binary age file starts.
pub(crate) const AGE_MAGIC: &str = "age-encryption.org/";
/// How the comment starts that we write above a key.
pub(crate) const KEY_COMMENT: &str = "# Sealwright key ";

/// What a text is meant to be. It may still be malformed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Key,
    AgeIdentity,
    PluginIdentity,
    AgeRecipient,
    SshPublicKey,
    PuttyKey,
    /// An armored Sealwright file, such as a locked keyring.
    Armored,
    AgeFile,
    ArmoredAgeFile,
    /// Any other block with a BEGIN line.
    Pem,
    Other,
}

/// The first that fits counts.
const STARTS: [(&str, Kind); 13] = [
    ("sealwright-key-", Kind::Key),
    ("age-secret-key-", Kind::AgeIdentity),
    ("age-plugin-", Kind::PluginIdentity),
    ("age1", Kind::AgeRecipient),
    ("ssh-", Kind::SshPublicKey),
    ("ecdsa-sha2-", Kind::SshPublicKey),
    ("sk-", Kind::SshPublicKey),
    ("putty-user-key-file", Kind::PuttyKey),
    (ARMOR, Kind::Armored),
    (AGE_MAGIC, Kind::AgeFile),
    (AGE_ARMOR, Kind::ArmoredAgeFile),
    ("-----begin", Kind::Pem),
    ("---- begin", Kind::Pem),
];

/// Goes by the start of `text`, after any blanks and in either letter case.
pub(crate) fn classify(text: &str) -> Kind {
    let text = text.trim_start_matches(text::is_blank);
    let known = STARTS
        .iter()
        .find(|(start, _)| text::starts_with(text, start));
    known.map_or(Kind::Other, |&(_, kind)| kind)
}

/// Whether a stanza of this kind is one that age adds at random, and that nobody opens.
pub(crate) fn is_decoy(kind: &[u8]) -> bool {
    kind.ends_with(b"-grease")
}

/// Whether `line` is what a key file starts with, and so no secret. It asks for more than
/// [`classify`] does, because a passphrase may well start with `ssh-`.
#[cfg(feature = "passphrase")]
pub(crate) fn is_public_line(line: &str) -> bool {
    let starts = [
        "-----BEGIN ",
        KEY_COMMENT,
        "# created: ",
        "ssh-ed25519 AAAA",
        "ssh-rsa AAAA",
    ];
    let is_recipient = line.starts_with("age1") && line.len() >= 62 && !line.contains(' ');
    is_recipient || starts.iter().any(|start| line.starts_with(start))
}

/// Hides the secret keys in a message or a path, so that one which was given where a file's name
/// belongs reaches no log. The result is borrowed exactly if there is none.
///
/// ```
/// let key = sealwright::Key::generate()?;
/// let message = format!("{}: no such file", &*key.to_text());
/// assert_eq!(sealwright::redact(&message), "SEALWRIGHT-KEY-1[hidden]: no such file");
/// assert_eq!(sealwright::redact("sealwright-key-1.txt"), "sealwright-key-1.txt");
/// # Ok::<(), sealwright::Error>(())
/// ```
pub fn redact(text: &str) -> Cow<'_, str> {
    let (mut shown, mut done, mut at) = (String::new(), 0, 0);
    while at < text.len() {
        match text.get(at..).and_then(secret_at) {
            Some(secret) => {
                shown.extend([&text[done..at + secret.start], "[hidden]"]);
                at += secret.end;
                done = at;
            }
            None => at += 1,
        }
    }
    match done {
        0 => Cow::Borrowed(text),
        _ => Cow::Owned(shown + &text[done..]),
    }
}

/// Where the secret lies, if `text` starts with a secret key.
fn secret_at(text: &str) -> Option<std::ops::Range<usize>> {
    /// Longer than a plausible file name such as `sealwright-key-1.txt` makes it.
    const SECRET_LEN: usize = 16;
    /// Bech32's limit on what precedes the separator, and the separator.
    const PREFIX_LEN: usize = 84;
    const PEM: &str = "PRIVATE KEY-----";

    if text::starts_with(text, PEM) {
        let body = &text[PEM.len()..];
        // The END line names the block too, and is passed over.
        let end = body.rfind("-----END").map_or(body.len(), |at| {
            body[at..]
                .find(PEM)
                .map_or(body.len(), |len| at + len + PEM.len())
        });
        return Some(PEM.len()..PEM.len() + end);
    }
    let is_secret = |kind| matches!(kind, Kind::Key | Kind::AgeIdentity | Kind::PluginIdentity);
    if !text.starts_with(|c: char| c.is_ascii_alphabetic()) || !is_secret(classify(text)) {
        return None;
    }
    let in_prefix = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_.+".contains(byte);
    let prefix_len = text.bytes().take(PREFIX_LEN).take_while(in_prefix).count();
    text[..prefix_len]
        .match_indices("-1")
        .find_map(|(at, separator)| {
            let start = at + separator.len();
            // Another key may follow at once.
            let is_data = |&at: &usize| {
                text.as_bytes()[at].is_ascii_alphanumeric() && !is_secret(classify(&text[at..]))
            };
            let len = (start..text.len()).take_while(is_data).count();
            (len >= SECRET_LEN).then_some(start..start + len)
        })
}
