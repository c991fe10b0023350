//! `keyrings.json`.

use bech32::{Bech32, Bech32m, ByteIterExt, Fe32, Fe32IterExt, Hrp};
use reference::formats::key::{self, Key};
use reference::formats::text::Encoding;
use reference::formats::{Refusal, keyring};

use crate::case::{Case, Suite, fixed};

pub const SUITE: Suite = Suite {
    file: "keyrings.json",
    scheme: "Keyrings",
    notes: "Read the contents as a keyring. A valid one has 'keys' with 'ids', the primary first.",
    cases: || accepted().into_iter().chain(refused()).collect(),
};

/// Two keys with one id, which a search through these labels found.
fn twins() -> [Key; 2] {
    let twins = [21_487, 58_536].map(|n| fixed(&format!("twin {n}")));
    assert_eq!(key::id(&twins[0]), key::id(&twins[1]));
    twins
}

fn accepted() -> Vec<Case> {
    let keys = ["first key", "second key", "third key"].map(fixed);
    let [a, b, c] = keys.each_ref().map(key::to_text);
    let holds = |case: Case, count: usize| {
        let ids: Vec<_> = keys[..count].iter().map(key::id).collect();
        let case = case.hex_list("keys", &keys[..count]);
        case.hex_list("ids", &ids).valid()
    };
    let mut cases = Vec::new();
    for (scenario, text, count) in [
        ("one key", format!("{a}\n"), 1),
        ("three keys", format!("{a}\n{b}\n{c}\n"), 3),
        ("no line end after the last key", format!("{a}\n{b}"), 2),
        ("lower case", format!("{a}\n").to_lowercase(), 1),
        (
            "a line of each case",
            format!("{a}\n{}\n", b.to_lowercase()),
            2,
        ),
        ("CRLF", format!("{a}\r\n{b}\r\n"), 2),
        ("CR", format!("{a}\r{b}\r"), 2),
        ("mixed line ends", format!("{a}\r{b}\n{c}\r\n"), 3),
        ("blank lines", format!("\n \t\n{a}\n\n{b}\n\n"), 2),
        ("blanks around a line", format!(" \t{a}\t \n  {b} \n"), 2),
        (
            "blanks that are not ASCII",
            format!("\u{a0}{a}\u{3000}\n\u{feff}{b}\u{200b}\n"),
            2,
        ),
        (
            "U+2028 ends no comment",
            format!("# one\u{2028}{c}\n{a}\n"),
            1,
        ),
        ("comments", format!("# one\n{a}\n#\n{b}\n# the end"), 2),
        ("a comment after blanks", format!(" \t# one\n{a}\n"), 1),
        ("a comment that CR ends", format!("# one\r{a}\n{b}\n"), 2),
        (
            "a comment that is not ASCII",
            format!("# März 🔑\n{a}\n"),
            1,
        ),
        ("a key in a comment", format!("#{c}\n{a}\n"), 1),
        ("the same key twice", format!("{a}\n{b}\n{a}\n"), 2),
        (
            "the same key in both cases",
            format!("{a}\n{}\n", a.to_lowercase()),
            1,
        ),
    ] {
        cases.push(holds(Case::new(scenario).contents(text), count));
    }
    for (scenario, encoding) in [
        ("UTF-8 with a BOM", Encoding::Utf8Bom),
        ("UTF-16LE with a BOM", Encoding::Utf16Le),
        ("UTF-16BE with a BOM", Encoding::Utf16Be),
    ] {
        let contents = encoding.encode(&format!("{a}\r\n# 🔑\r\n{b}\r\n"));
        cases.push(holds(Case::new(scenario).contents(contents), 2));
    }
    let latin1 = [b"# M\xe4rz\n", a.as_bytes()].concat();
    cases.push(holds(Case::new("a comment in Latin-1").contents(latin1), 1));
    let largest = Case::new("exactly 1 MiB").contents(format!("{a}\n"));
    cases.push(holds(largest.with("fill_to", keyring::MAX_LEN), 1));
    cases
}

fn refused() -> Vec<Case> {
    let key = fixed("first key");
    let (a, b) = (key::to_text(&key), key::to_text(&fixed("second key")));
    let hrp = Hrp::parse_unchecked(key::PREFIX);
    let bech32m = |hrp, bytes: &[u8]| bech32::encode_upper::<Bech32m>(hrp, bytes).unwrap();
    let mut digits: Vec<Fe32> = key.into_iter().bytes_to_fes().collect();
    digits[51] += Fe32::P;
    let stray_bit = digits.into_iter().with_checksum::<Bech32m>(&hrp);
    let mistyped = format!("{}Q{}", &b[..30], &b[31..]);

    let texts = [
        ("empty", String::new()),
        ("only blank lines", "\n \n".into()),
        ("only comments", format!("# {a}\n")),
        ("a line that is no key", format!("{a}\nhello\n")),
        ("a comment behind a key", format!("{a} # old\n")),
        ("two keys on a line", format!("{a} {b}\n")),
        (
            "a blank inside a key",
            format!("{} {}\n", &a[..30], &a[30..]),
        ),
        (
            "a key over two lines",
            format!("{}\n{}\n", &a[..30], &a[30..]),
        ),
        ("a mistyped second key", format!("{a}\n{mistyped}\n")),
        ("a key cut short", a[..a.len() - 1].into()),
        ("mixed case in a key", a[..16].to_lowercase() + &a[16..]),
        (
            "a plain Bech32 checksum",
            bech32::encode_upper::<Bech32>(hrp, &key).unwrap(),
        ),
        (
            "a padding bit that is not zero",
            stray_bit.chars().collect(),
        ),
        (
            "another prefix",
            bech32m(Hrp::parse_unchecked("sealwright-kex-"), &key),
        ),
        ("a key of 31 bytes", bech32m(hrp, &key[..31])),
        (
            "a key of 33 bytes",
            bech32m(hrp, &[&key[..], &[0]].concat()),
        ),
        ("two keys with one id", keyring::to_text(&twins())),
        ("a NUL in a comment", format!("# \0\n{a}\n")),
        ("a NUL behind a key", format!("{a}\0\n")),
    ];
    let utf16 = Encoding::Utf16Le.encode(&format!("{a}\n"));
    let encodings = [
        ("UTF-16 without a BOM", utf16[2..].to_vec()),
        (
            "UTF-16 under the wrong BOM",
            [&[0xfe, 0xff], &utf16[2..]].concat(),
        ),
        ("UTF-16 with an odd length", [&utf16[..], b"\n"].concat()),
        (
            "a byte that is not UTF-8 behind a key",
            [a.as_bytes(), b"\xff\n"].concat(),
        ),
    ];
    let too_long = Case::new("a byte over 1 MiB").contents(format!("{a}\n"));
    let all = texts.map(|(scenario, text)| (scenario, text.into_bytes()));
    (all.into_iter().chain(encodings))
        .map(|(scenario, contents)| Case::new(scenario).contents(contents))
        .chain([too_long.with("fill_to", keyring::MAX_LEN + 1)])
        .map(|case| case.invalid(Refusal::Key))
        .collect()
}
