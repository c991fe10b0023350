//! `external-slots.json`.

use reference::formats::external::{self, Toy};
use reference::formats::file::Writer;
use reference::formats::header::{PADDED, Prefix};
use reference::formats::slot::{self, EXTERNAL, Slot};
use reference::formats::{CIV, Refusal};
use serde_json::json;

use crate::case::{Case, Suite, fixed};

pub const SUITE: Suite = Suite {
    file: "external-slots.json",
    scheme: "External slots",
    notes: "Read the contents as a file, with 'context', 'wrappers' and any 'key'. A valid one \
        holds 'data'. 'wrappers' gives each name a byte k. That wrapper encrypts to k followed \
        by each byte of the plaintext XOR k, and fails to decrypt a blob that does not start \
        with k. 'calls' counts the blobs that a reader who tries the slots in order hands to \
        its wrappers.",
    cases: || {
        let groups = [names(), plaintexts(), malformed(), failures(), limits()];
        groups.into_iter().flatten().collect()
    },
};

const NAME: &str = "kms://example/key";
const TOY: Toy = Toy(0x5a);
const DATA: &[u8] = b"attack at dawn";

fn writer() -> Writer<'static> {
    Writer {
        prefix: Prefix::DEFAULT,
        context: b"",
        file_key: fixed("file key for external slots"),
    }
}

fn good() -> Slot {
    writer().toy_slot(NAME, TOY)
}

/// A slot on which the wrapper fails.
fn failing() -> Slot {
    writer().toy_slot(NAME, Toy(1))
}

/// A slot that the wrapper opens, to the wrong plaintext.
fn foreign() -> Slot {
    external::slot(NAME.as_bytes(), &TOY.encrypt(b"something else"))
}

fn read_as(scenario: &str, context: &str, name: &str, file: &[u8]) -> Case {
    let case = Case::new(scenario).with("context", context);
    case.with("wrappers", json!({name: TOY.0})).contents(file)
}

fn case(scenario: &str, slots: &[Slot]) -> Case {
    read_as(scenario, "", NAME, &writer().seal(slots, DATA))
}

fn opens(case: Case, calls: usize) -> Case {
    case.with("calls", calls).hex("data", DATA).valid()
}

fn fails(case: Case, calls: usize, refusal: Refusal) -> Case {
    case.with("calls", calls).invalid(refusal)
}

fn names() -> Vec<Case> {
    let named = |scenario, written: &str, given: &str| {
        let slot = writer().toy_slot(written, TOY);
        read_as(scenario, "", given, &writer().seal(&[slot], DATA))
    };
    let (long, other) = ("n".repeat(255), writer().toy_slot("other", TOY));
    let unknown =
        |scenario, written, given| fails(named(scenario, written, given), 0, Refusal::NoSlot);
    let private = [128, 255].map(|kind| Slot { kind, ..good() });
    vec![
        opens(case("one slot", &[good()]), 1),
        opens(named("a name of 1 byte", "k", "k"), 1),
        opens(named("a name of 255 bytes", &long, &long), 1),
        opens(named("a name that is not ASCII", "cl\u{e9}", "cl\u{e9}"), 1),
        opens(case("another name first", &[other, good()]), 1),
        unknown("a name in another case", "KEY", "key"),
        unknown("a name in another normal form", "cle\u{301}", "cl\u{e9}"),
        unknown("a name that starts with the reader's", "key2", "key"),
        unknown("a name that the reader's starts with", "key", "key2"),
        fails(
            case("the same body under types 128 and 255", &private),
            0,
            Refusal::NoSlot,
        ),
    ]
}

fn plaintexts() -> Vec<Case> {
    let plaintext = external::plaintext(writer().binding(), &writer().file_key);
    let holding = |scenario, plaintext: &[u8]| {
        case(
            scenario,
            &[external::slot(NAME.as_bytes(), &TOY.encrypt(plaintext))],
        )
    };
    let flipped = |scenario, at: usize| {
        let mut plaintext = plaintext.clone();
        plaintext[at] ^= 1;
        holding(scenario, &plaintext)
    };
    let file = |writer: Writer| writer.seal(&[writer.toy_slot(NAME, TOY)], DATA);
    let bound = file(Writer {
        context: b"tenant 7",
        ..writer()
    });
    let prefix = Prefix {
        config: CIV,
        c: 12,
        flags: PADDED,
        ..Prefix::DEFAULT
    };
    let unusual = file(Writer { prefix, ..writer() });
    let wrong = [
        read_as("the wrong context", "tenant 8", NAME, &bound),
        flipped("another label", 0),
        flipped("another prefix", 32),
        flipped("another hash of the context", 65),
        holding("a plaintext a byte too short", &plaintext[..97]),
        holding(
            "a plaintext a byte too long",
            &[&plaintext[..], &[0]].concat(),
        ),
        holding("only the file key", &writer().file_key),
        holding("an empty plaintext", b""),
    ];
    let mut cases = vec![
        opens(read_as("a context", "tenant 7", NAME, &bound), 1),
        opens(
            read_as("CIV, small chunks and padding", "", NAME, &unusual),
            1,
        ),
        opens(case("a wrong plaintext first", &[foreign(), good()]), 2),
        fails(flipped("another file key", 97), 1, Refusal::HeaderTag),
    ];
    cases.extend(wrong.map(|case| fails(case, 1, Refusal::NoSlot)));
    cases
}

/// A slot whose name starts as the reader's does, and runs a byte past the body.
fn overrun() -> Slot {
    let mut slot = external::slot(NAME.as_bytes(), b"");
    slot.body[0] += 1;
    slot
}

fn malformed() -> Vec<Case> {
    let blob = &good().body[1 + NAME.len()..];
    let empty = Slot {
        kind: EXTERNAL,
        body: Vec::new(),
    };
    let mut cases = Vec::new();
    for (fault, slot) in [
        ("an empty body", empty),
        ("an empty name", external::slot(b"", blob)),
        ("a name past the body", overrun()),
        ("a name that is not UTF-8", external::slot(b"key\xff", blob)),
    ] {
        let passed_over = case(&format!("{fault} first"), &[slot.clone(), good()]);
        cases.push(opens(passed_over, 1));
        cases.push(fails(
            case(&format!("{fault} alone"), &[slot]),
            0,
            Refusal::NoSlot,
        ));
    }
    let lossy = writer().seal(&[external::slot(b"key\xff", blob)], DATA);
    let lossy = read_as("a bad byte is not U+FFFD", "", "key\u{fffd}", &lossy);
    cases.push(fails(lossy, 0, Refusal::NoSlot));
    cases
}

fn failures() -> Vec<Case> {
    let (key, empty) = (fixed("first key"), external::slot(NAME.as_bytes(), b""));
    let with_key = case(
        "a failure beside a key's slot",
        &[failing(), writer().key_slot(&key)],
    );
    let mut changed = writer().seal(&[good(), foreign()], DATA);
    changed[18 + slot::to_bytes(&[good(), foreign()]).len() - 1] ^= 1;
    vec![
        fails(case("the wrapper fails", &[failing()]), 1, Refusal::Wrapper),
        fails(
            case("an empty blob reaches the wrapper", &[empty]),
            1,
            Refusal::Wrapper,
        ),
        opens(case("a failure first", &[failing(), good()]), 2),
        fails(
            case("a failure, then a wrong plaintext", &[failing(), foreign()]),
            2,
            Refusal::Wrapper,
        ),
        fails(
            case("a wrong plaintext, then a failure", &[foreign(), failing()]),
            2,
            Refusal::Wrapper,
        ),
        with_key.hex("key", &key).hex("data", DATA).valid(),
        fails(
            read_as("a later slot changed", "", NAME, &changed),
            1,
            Refusal::HeaderTag,
        ),
    ]
}

fn limits() -> Vec<Case> {
    let behind =
        |scenario, count, slot| case(scenario, &[vec![slot; count], vec![good()]].concat());
    let empty = external::slot(NAME.as_bytes(), b"");
    vec![
        opens(behind("the fourth slot of a name", 3, foreign()), 4),
        fails(
            behind("the fifth slot of a name", 4, foreign()),
            4,
            Refusal::NoSlot,
        ),
        fails(
            behind("four empty blobs count", 4, empty),
            4,
            Refusal::Wrapper,
        ),
        opens(behind("four malformed slots do not count", 4, overrun()), 1),
        opens(
            behind(
                "four of another name do not count",
                4,
                external::slot(b"other", b"x"),
            ),
            1,
        ),
    ]
}
