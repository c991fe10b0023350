//! Hiding secret keys in any text. The characters 1 to 6 stand for secrets.

#![no_main]

use std::borrow::Cow;

use sealwright::redact;

/// The secret part of each. Nothing else in the text has a Z.
const BODY: &str = "Z3EZTCZESZWPZ0MZAVZ64ZUZZC9ZTTZ4QZAKZPZVZDJZM9ZVTZ6QZ46Z7Z";
const FORMS: [(&str, &str); 6] = [
    ("SEALWRIGHT-KEY-1", ""),
    ("sealwright-key-1", ""),
    ("AGE-SECRET-KEY-1", ""),
    ("AGE-SECRET-KEY-PQ-1", ""),
    ("AGE-PLUGIN-YUBIKEY-1", ""),
    (
        "-----BEGIN OPENSSH PRIVATE KEY-----\n",
        "\n-----END OPENSSH PRIVATE KEY-----",
    ),
];

libfuzzer_sys::fuzz_target!(|input: &str| {
    let mut text = String::new();
    for c in input.chars().filter(|&c| c != 'Z') {
        match FORMS.get((c as usize).wrapping_sub(1)) {
            Some(&(before, after)) => text.extend([before, BODY, after]),
            None => text.push(c),
        }
    }
    let shown = redact(&text);
    assert!(!shown.contains('Z'), "{shown:?}");
    let marks = [
        "SEALWRIGHT-KEY-",
        "AGE-SECRET-KEY-",
        "AGE-PLUGIN-",
        "PRIVATE KEY-----",
    ];
    let upper = text.to_ascii_uppercase();
    match (
        &shown,
        marks.iter().filter_map(|mark| upper.find(mark)).min(),
    ) {
        (Cow::Borrowed(same), _) => assert_eq!(*same, text),
        (Cow::Owned(shown), first) => {
            let first = first.expect("something was hidden in a text without a secret");
            assert!(shown.starts_with(&text[..first]) && shown.contains("[hidden]"));
        }
    }
});
