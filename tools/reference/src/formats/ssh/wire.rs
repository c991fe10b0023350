//! SSH's strings and numbers (RFC 4251, section 5). Unlike ours, its integers are big-endian.

/// Each part behind its length.
pub fn strings(parts: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let frame = |part: &[u8]| [&(part.len() as u32).to_be_bytes(), part].concat();
    parts.iter().flat_map(|part| frame(part.as_ref())).collect()
}

/// Takes one string off the front.
pub fn take_string<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let len = u32::from_be_bytes(bytes.split_off(..4)?.try_into().ok()?);
    bytes.split_off(..len as usize)
}

/// The strings that fill `bytes` exactly.
pub fn split(mut bytes: &[u8]) -> Option<Vec<&[u8]>> {
    let mut parts = Vec::new();
    while !bytes.is_empty() {
        parts.push(take_string(&mut bytes)?);
    }
    Some(parts)
}

/// The contents of the string for the number with these digits. A first bit of 1 would make it
/// negative, so only then is there a leading zero.
pub fn number(digits: &[u8]) -> Vec<u8> {
    match digits {
        [0, rest @ ..] => number(rest),
        [0x80..=0xff, ..] => [&[0], digits].concat(),
        _ => digits.to_vec(),
    }
}

/// The digits of a number that is not negative and has no needless zero. The first is not zero.
pub fn digits(contents: &[u8]) -> Option<&[u8]> {
    (number(contents) == contents).then(|| contents.strip_prefix(&[0]).unwrap_or(contents))
}
