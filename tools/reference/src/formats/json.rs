//! The grammar of RFC 8259. The library asks `serde_json`, so this must not.

/// Whether `text` is one JSON value. Nesting takes stack.
pub fn is_json(text: &str) -> bool {
    value(text) == Some("")
}

// Each function takes its rule from the front of `text`, and gives what is left.

fn blanks(text: &str) -> &str {
    text.trim_start_matches([' ', '\t', '\n', '\r'])
}

fn value(text: &str) -> Option<&str> {
    let text = blanks(text);
    let word = |word| text.strip_prefix(word);
    let rest = match text.chars().next()? {
        '[' => sequence(&text[1..], value, ']'),
        '{' => sequence(&text[1..], member, '}'),
        '"' => string(text),
        _ => word("true")
            .or(word("false"))
            .or(word("null"))
            .or(number(text)),
    };
    rest.map(blanks)
}

fn member(text: &str) -> Option<&str> {
    value(blanks(string(blanks(text))?).strip_prefix(':')?)
}

fn sequence(text: &str, item: fn(&str) -> Option<&str>, end: char) -> Option<&str> {
    if let Some(rest) = blanks(text).strip_prefix(end) {
        return Some(rest);
    }
    let mut text = item(text)?;
    while let Some(rest) = text.strip_prefix(',') {
        text = item(rest)?;
    }
    text.strip_prefix(end)
}

fn string(text: &str) -> Option<&str> {
    let mut chars = text.strip_prefix('"')?.chars();
    loop {
        let allowed = match chars.next()? {
            '"' => return Some(chars.as_str()),
            '\\' => match chars.next()? {
                'u' => (0..4).all(|_| chars.next().is_some_and(|c| c.is_ascii_hexdigit())),
                escaped => "\"\\/bfnrt".contains(escaped),
            },
            plain => plain >= ' ',
        };
        allowed.then_some(())?;
    }
}

fn digits(text: &str) -> Option<&str> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    (rest.len() < text.len()).then_some(rest)
}

fn number(text: &str) -> Option<&str> {
    let text = text.strip_prefix('-').unwrap_or(text);
    let mut text = text.strip_prefix('0').or(digits(text))?;
    if let Some(fraction) = text.strip_prefix('.') {
        text = digits(fraction)?;
    }
    if let Some(exponent) = text.strip_prefix(['e', 'E']) {
        text = digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent))?;
    }
    Some(text)
}
