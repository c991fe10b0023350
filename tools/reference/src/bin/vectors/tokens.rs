//! `tokens.json`.

use reference::formats::Refusal::{self, Expired, NotYetValid, Record, Text};
use reference::formats::key::Key;
use reference::formats::record::{Kind, Records};
use reference::formats::token::{RECORD, TOKEN, Tokens, from_text, plaintext, to_text};

use crate::case::{Case, Suite, fixed, unhex};

pub const SUITE: Suite = Suite {
    file: "tokens.json",
    scheme: "Tokens",
    notes: "See docs/spec/values.md. Kind 'token': open 'token' with 'key', 'purpose', 'ad' and \
        any 'max_age', at the time 'now'. Without 'now', any time from 1800000000 to 6999999999 \
        will do, so the real clock does. A valid one gives 'msg', and a writer makes it from \
        'nonce', 'issued' and 'expires'. Kind 'record text': a valid 'text' is the text form of \
        'record', in both directions, and an invalid one is refused.",
    cases: || {
        let parts = [
            known(),
            lengths(),
            times(),
            forgeries(),
            spellings(),
            texts(),
        ];
        parts.into_iter().flatten().collect()
    },
};

const ISSUED: u64 = 1_700_000_000;
const EXPIRES: u64 = 7_000_000_000;

/// The key, nonce, associated data and message of answers that another model computed too.
const KNOWN: [[&str; 4]; 4] = [
    [
        "be75534297afe72e3572a68aaecc3435d698ac4e3dd0ff328ed6123f7b57475c",
        "4e95d4141804ead18ba3e14780e3e316",
        "",
        "",
    ],
    [
        "8193befb6065d7c0a4b8a97212402a178129eaa6870209936131baa46916c156",
        "5cfad3f0099b383ae066f663eaf872f7",
        "4e",
        "0a",
    ],
    [
        "eb17c65392f7d22fe58d1551b078f0caefd2ddd846c73994826ebce498b0ddeb",
        "90e9844d34e7ef3ededf965503b4d719",
        "528b",
        "849c",
    ],
    [
        "a5633894bac1bcce52009198da3090173ebebe3e331b5c38763b37050b59eace",
        "6c02673e65a3da66a10e84129bd49f44",
        "8d",
        "472718de2f93271251d6aabac2b43b1355f28105b466a8a206eb8902fa47734a2ac22fc0c89eccca4df7f35b195b467e0578",
    ],
];

#[derive(Clone, Copy)]
struct Token<'a> {
    key: Key,
    purpose: &'a str,
    nonce: [u8; 16],
    ad: &'a [u8],
    issued: u64,
    expires: u64,
    message: &'a [u8],
}

fn usual() -> Token<'static> {
    Token {
        key: fixed("token key"),
        purpose: "reset",
        nonce: *b"sixteen bytes...",
        ad: b"7",
        issued: ISSUED,
        expires: EXPIRES,
        message: b"ada",
    }
}

impl Token<'_> {
    fn seal(&self, plaintext: &[u8]) -> String {
        let purpose = self.purpose.as_bytes();
        Tokens { purpose }.seal(&self.key, &self.nonce, self.ad, plaintext)
    }

    fn text(&self) -> String {
        self.seal(&plaintext(self.issued, self.expires, self.message))
    }

    fn reader(&self, scenario: &str) -> Case {
        Case::new(scenario)
            .with("kind", "token")
            .hex("key", &self.key)
            .with("purpose", self.purpose)
            .hex("ad", self.ad)
    }

    fn case(&self, scenario: &str) -> Case {
        self.reader(scenario)
            .hex("nonce", &self.nonce)
            .with("issued", self.issued)
            .with("expires", self.expires)
            .hex("msg", self.message)
            .with("token", self.text())
    }
}

fn refused(scenario: &str, token: &str, refusal: Refusal) -> Case {
    let case = usual().reader(scenario);
    case.with("token", token).invalid(refusal)
}

fn known() -> Vec<Case> {
    let case = |[key, nonce, ad, message]: [&str; 4]| {
        let [ad, message] = [ad, message].map(|hex| base16ct::lower::decode_vec(hex).unwrap());
        let token = Token {
            key: unhex(key),
            nonce: unhex(nonce),
            ad: &ad,
            message: &message,
            ..usual()
        };
        token
            .case(&format!("a message of {} bytes", message.len()))
            .valid()
    };
    KNOWN.map(case).into()
}

fn lengths() -> Vec<Case> {
    let long = [0xff; 300];
    [
        (
            "no purpose",
            Token {
                purpose: "",
                ..usual()
            },
        ),
        (
            "a purpose that is not ASCII",
            Token {
                purpose: "cafe\u{301}",
                ..usual()
            },
        ),
        (
            "long associated data",
            Token {
                ad: &long,
                ..usual()
            },
        ),
        (
            "a long message",
            Token {
                message: &long,
                ..usual()
            },
        ),
        (
            "a message of NULs",
            Token {
                message: &[0; 48],
                ..usual()
            },
        ),
    ]
    .map(|(scenario, token)| token.case(scenario).valid())
    .into()
}

fn times() -> Vec<Case> {
    const T: u64 = ISSUED;
    const MAX: u64 = u64::MAX;
    const FUTURE: u64 = EXPIRES + 100;
    // Issued, expires, now, the greatest age, and the failure.
    #[rustfmt::skip]
    let rows = [
        ("long expired", T, T + 1, None, None, Some(Expired)),
        ("long past the greatest age", T, EXPIRES, None, Some(3600), Some(Expired)),
        ("well within the greatest age", T, EXPIRES, None, Some(EXPIRES), None),
        ("from the far future", FUTURE, FUTURE + 1, None, None, Some(NotYetValid)),
        ("the widest times", 0, MAX, None, None, None),
        ("expires at 2^63", T, 1 << 63, None, None, None),
        ("issued at 2^63", 1 << 63, MAX, None, None, Some(NotYetValid)),
        ("issued at the last second", MAX, MAX, None, None, Some(NotYetValid)),
        ("expires at 0", T, 0, None, None, Some(Expired)),
        ("both expired and from the future", FUTURE, T, None, None, Some(Expired)),
        ("as it is issued", T, T + 10, Some(T), None, None),
        ("a second before it expires", T, T + 10, Some(T + 9), None, None),
        ("as it expires", T, T + 10, Some(T + 10), None, Some(Expired)),
        ("a second after it expires", T, T + 10, Some(T + 11), None, Some(Expired)),
        ("expires as it is issued", T, T, Some(T), None, Some(Expired)),
        ("at the greatest age", T, T + 10, Some(T + 5), Some(5), None),
        ("a second past the greatest age", T, T + 10, Some(T + 6), Some(5), Some(Expired)),
        ("a greatest age does not extend it", T, T + 10, Some(T + 10), Some(99), Some(Expired)),
        ("age 0 of at most 0", T, T + 10, Some(T), Some(0), None),
        ("age 1 of at most 0", T, T + 10, Some(T + 1), Some(0), Some(Expired)),
        ("a negative age of at most 0", T, T + 10, Some(T - 1), Some(0), None),
        ("the largest greatest age", T, T + 10, Some(T + 1), Some(MAX), None),
        ("issued 60 seconds ahead", T, T + 10, Some(T - 60), None, None),
        ("issued 61 seconds ahead", T, T + 10, Some(T - 61), None, Some(NotYetValid)),
        ("a clock at 0", 60, 61, Some(0), Some(0), None),
        ("now + 60 passes 2^64", MAX, MAX, Some(MAX - 1), None, None),
        ("a clock at the last second", 0, MAX, Some(MAX), None, Some(Expired)),
    ];
    let mut cases = Vec::new();
    for (scenario, issued, expires, now, max_age, failure) in rows {
        let mut case = Token {
            issued,
            expires,
            ..usual()
        }
        .case(scenario);
        for (name, value) in [("now", now), ("max_age", max_age)] {
            if let Some(value) = value {
                case = case.with(name, value);
            }
        }
        cases.push(match failure {
            Some(failure) => case.invalid(failure),
            None => case.valid(),
        });
    }
    cases
}

fn forgeries() -> Vec<Case> {
    let token = usual();
    let bytes = from_text(TOKEN, token.text().as_bytes()).unwrap();
    let flipped = |at: usize| {
        let mut bytes = bytes.clone();
        bytes[at] ^= 1;
        to_text(TOKEN, &bytes)
    };
    let whole = plaintext(ISSUED, EXPIRES, b"");
    let records = Records {
        kind: Kind::Randomized,
        purpose: token.purpose.as_bytes(),
    };
    let record = records.seal(&token.key, &token.nonce, token.ad, &whole);
    [
        (
            "another key",
            Token {
                key: fixed("another key"),
                ..token
            }
            .text(),
        ),
        (
            "another purpose",
            Token {
                purpose: "login",
                ..token
            }
            .text(),
        ),
        ("other associated data", Token { ad: b"8", ..token }.text()),
        (
            "expired, with other associated data",
            Token {
                ad: b"8",
                expires: 0,
                ..token
            }
            .text(),
        ),
        ("a changed id", flipped(0)),
        ("a changed first byte", flipped(4)),
        ("a changed middle", flipped(bytes.len() / 2)),
        ("a changed last byte", flipped(bytes.len() - 1)),
        ("a byte less", to_text(TOKEN, &bytes[..bytes.len() - 1])),
        ("a byte more", to_text(TOKEN, &[&bytes[..], &[0]].concat())),
        ("only the id", to_text(TOKEN, &bytes[..4])),
        ("only the prefix", TOKEN.into()),
        ("a record of the same purpose", to_text(TOKEN, &record)),
        ("a plaintext of 0 bytes", token.seal(b"")),
        ("a plaintext of 8 bytes", token.seal(&whole[..8])),
        ("a plaintext of 15 bytes", token.seal(&whole[..15])),
    ]
    .map(|(scenario, token)| refused(scenario, &token, Record))
    .into()
}

/// Texts that a lax reader would take for `to_text(prefix, …)` of one of three `samples`, which
/// are 0, 1 and 2 bytes longer than a multiple of 3.
fn misspellings(prefix: &str, other: &str, samples: [String; 3]) -> Vec<(&'static str, String)> {
    let [even, one, two] = samples;
    let raised = |text: &str| {
        let (rest, last) = text.split_at(text.len() - 1);
        format!("{rest}{}", char::from(last.as_bytes()[0] + 1))
    };
    let (body, (head, tail)) = (&even[prefix.len()..], even.split_at(9));
    assert!(even.contains('-') && even.contains('_'));
    vec![
        ("nothing", String::new()),
        ("no prefix", body.into()),
        ("the other prefix", format!("{other}{body}")),
        ("a prefix in upper case", prefix.to_uppercase() + body),
        ("version 2", prefix.replace('1', "2") + body),
        ("the prefix twice", format!("{prefix}{even}")),
        ("two padding characters", format!("{one}==")),
        ("one padding character", format!("{two}=")),
        ("4 spare bits that are not zero", raised(&one)),
        ("2 spare bits that are not zero", raised(&two)),
        ("a spare character", format!("{even}A")),
        ("a plus for a hyphen", even.replace('-', "+")),
        ("a slash for an underscore", even.replace('_', "/")),
        ("a space before", format!(" {even}")),
        ("a line feed after", format!("{even}\n")),
        ("a line break inside", format!("{head}\r\n{tail}")),
        ("a NUL after", format!("{even}\0")),
        ("a letter that is not ASCII", format!("{head}\u{e9}{tail}")),
    ]
}

fn spellings() -> Vec<Case> {
    // A token has 68 bytes more than its message.
    let samples = [100, 101, 102].map(|len| {
        Token {
            message: &[7; 102][..len],
            ..usual()
        }
        .text()
    });
    let texts = misspellings(TOKEN, RECORD, samples).into_iter();
    texts
        .map(|(scenario, text)| refused(scenario, &text, Text))
        .collect()
}

fn texts() -> Vec<Case> {
    let case =
        |scenario: &str| Case::new(&format!("record: {scenario}")).with("kind", "record text");
    let bytes: Vec<u8> = (0..=255).rev().collect();
    let text = |len: usize| to_text(RECORD, &bytes[..len]);
    let valid = [0, 1, 2, 3, 36, 256].map(|len| {
        let case = case(&format!("{len} bytes")).hex("record", &bytes[..len]);
        case.with("text", text(len)).valid()
    });
    let invalid = misspellings(RECORD, TOKEN, [36, 37, 38].map(text)).into_iter();
    let invalid = invalid.map(|(scenario, text)| case(scenario).with("text", text).invalid(Text));
    valid.into_iter().chain(invalid).collect()
}
