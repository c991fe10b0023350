//! Sizes and ranges as people type them.

use std::ops::Range;

/// A number of bytes, with an optional unit: K, M, G and T (or KiB and so on) are powers of 1024,
/// and KB, MB, GB and TB powers of 1000, as in `dd` and `head`.
pub fn parse(text: &str) -> Result<u64, String> {
    let text = text.trim().to_ascii_lowercase();
    let (digits, unit) = text.split_at(
        text.find(|c: char| !c.is_ascii_digit())
            .unwrap_or(text.len()),
    );
    let power = |letter: &u8| {
        b"kmgt"
            .iter()
            .position(|known| known == letter)
            .map(|i| i as u32 + 1)
    };
    let factor = match unit.trim_start().as_bytes() {
        [] | [b'b'] => Some(1),
        [letter] | [letter, b'i', b'b'] => power(letter).map(|power| 1024u64.pow(power)),
        [letter, b'b'] => power(letter).map(|power| 1000u64.pow(power)),
        _ => None,
    };
    let factor = factor
        .filter(|_| !digits.is_empty())
        .ok_or("a size is a whole number of bytes, optionally followed by K, M, G or T")?;
    let size = digits
        .parse::<u64>()
        .ok()
        .and_then(|number| number.checked_mul(factor));
    size.ok_or_else(|| "the size is too large".into())
}

/// `START:LENGTH`, or `START:` for all the rest.
pub fn parse_range(text: &str) -> Result<Range<u64>, String> {
    let (start, len) = text
        .split_once(':')
        .ok_or("a range is START:LENGTH, such as 1M:4096")?;
    let start = parse(start)?;
    let len = if len.is_empty() {
        u64::MAX
    } else {
        parse(len)?
    };
    Ok(start..start.saturating_add(len))
}
