//! Armor.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::{Refusal, Verdict, text};

/// The first marker.
pub const BEGIN: &str = "-----BEGIN SEALWRIGHT FILE-----";
/// The last marker.
pub const END: &str = "-----END SEALWRIGHT FILE-----";

/// The armor that a writer makes.
pub fn encode(file: &[u8]) -> String {
    with_columns(file, 64)
}

/// Armor with lines of another length.
pub fn with_columns(file: &[u8], columns: usize) -> String {
    format!("{BEGIN}\n{}{END}\n", lines(file, columns))
}

/// `bytes` as lines of Base64.
pub(super) fn lines(bytes: &[u8], columns: usize) -> String {
    let base64 = STANDARD.encode(bytes);
    let lines = base64.as_bytes().chunks(columns);
    lines
        .map(|line| String::from_utf8_lossy(line) + "\n")
        .collect()
}

/// Whether `contents` is text that starts with the first marker.
pub fn is_armored(contents: &[u8]) -> bool {
    let text = text::decode(contents);
    text.trim_start_matches(text::is_blank).starts_with(BEGIN)
}

/// The file inside.
pub fn decode(contents: &[u8]) -> Verdict<Vec<u8>> {
    let text = text::decode(contents);
    let text = text.trim_matches(text::is_blank);
    let rest = text.strip_prefix(BEGIN).ok_or(Refusal::NotAFile)?;
    let body = rest.strip_suffix(END).ok_or(Refusal::Armor)?;
    // This engine insists on the padding, and on unused bits that are zero.
    let file = STANDARD.decode(body.replace(text::is_blank, ""));
    file.map_err(|_| Refusal::Armor)
}
