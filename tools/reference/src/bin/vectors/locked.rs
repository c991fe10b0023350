//! `locked-keyrings.json`.

use reference::formats::external::Toy;
use reference::formats::file::Writer;
use reference::formats::header::PADDED;
use reference::formats::key::Key;
use reference::formats::slot::{self, Cost, Slot};
use reference::formats::text::Encoding;
use reference::formats::{OCH, Refusal, SPARKLE, armor, keyring, locked};
use serde_json::json;

use crate::case::{Case, Suite, fixed, hex};

pub const SUITE: Suite = Suite {
    file: "locked-keyrings.json",
    scheme: "Locked keyrings",
    notes: "Read the contents as a keyring, unlocking with any 'passphrase' and 'wrappers'. The \
        wrappers are those of external-slots.json. A valid one has 'keys', the primary first. \
        Contents too long to list are given as 'recipe': the armor, as a writer lays it out, of \
        the file with the prefix and context of a locked keyring, 'file_key', 'slots', and the \
        data 'text' followed by # up to 'fill_to' bytes. 'blake3' is the hash of that armor.",
    cases: || {
        let groups = [accepted(), secrets(), shapes(), insides()];
        groups.into_iter().flatten().collect()
    },
};

const PASSPHRASE: &str = "correct horse";
const NAME: &str = "kms://example/key";
const TOY: Toy = Toy(0x5a);

fn keys() -> [Key; 2] {
    ["first key", "second key"].map(fixed)
}

fn text() -> String {
    keyring::to_text(&keys())
}

fn writer() -> Writer<'static> {
    locked::writer(fixed("file key for locked keyrings"))
}

fn passphrase_slot(writer: &Writer) -> Slot {
    writer.passphrase_slot(PASSPHRASE, Cost::LEAST, &[7; 16])
}

fn lock(writer: &Writer, text: impl AsRef<[u8]>) -> String {
    locked::lock(writer, &[passphrase_slot(writer)], text.as_ref())
}

fn case(scenario: &str, contents: impl AsRef<[u8]>) -> Case {
    let case = Case::new(scenario).with("passphrase", PASSPHRASE);
    case.contents(contents)
}

fn wrapped(scenario: &str, toy: Toy, contents: &str) -> Case {
    let case = Case::new(scenario).with("wrappers", json!({NAME: toy.0}));
    case.contents(contents)
}

fn under_both() -> String {
    let slots = [passphrase_slot(&writer()), writer().toy_slot(NAME, TOY)];
    locked::lock(&writer(), &slots, text().as_bytes())
}

fn accepted() -> Vec<Case> {
    let (plain, locked) = (text(), lock(&writer(), text()));
    let outside = locked::lock(&writer(), &[writer().toy_slot(NAME, TOY)], plain.as_bytes());
    let commented = format!("# keys\r\n\r\n{}", plain.to_lowercase());
    let cases = [
        case("a passphrase", &locked),
        wrapped("an outside key", TOY, &outside),
        case("two slots, opened by the first", under_both()),
        wrapped("two slots, opened by the second", TOY, &under_both()),
        case("comments and lower case inside", lock(&writer(), commented)),
        case(
            "UTF-16 inside",
            lock(&writer(), Encoding::Utf16Le.encode(&plain)),
        ),
        case(
            "blanks and CRLF outside",
            format!("\n {}", locked.replace('\n', "\r\n")),
        ),
        case("a BOM outside", Encoding::Utf8Bom.encode(&locked)),
        case("UTF-16 outside", Encoding::Utf16Be.encode(&locked)),
    ];
    let holds = |case: Case| case.hex_list("keys", &keys()).valid();
    let mut cases = Vec::from(cases.map(holds));
    // The same slots and file key serve after a change of keys.
    let keys = ["third key", "first key", "second key"].map(fixed);
    let later = case("a later version", lock(&writer(), keyring::to_text(&keys)));
    cases.push(later.hex_list("keys", &keys).valid());
    cases
}

fn secrets() -> Vec<Case> {
    let locked = lock(&writer(), text());
    let bound_to = |context| {
        lock(
            &Writer {
                context,
                ..writer()
            },
            text(),
        )
    };
    let mistyped = Case::new("the wrong passphrase").with("passphrase", "incorrect horse");
    vec![
        Case::new("nothing to unlock with")
            .contents(&locked)
            .invalid(Refusal::Locked),
        case("a plain keyring", text()).invalid(Refusal::NotLocked),
        mistyped.contents(&locked).invalid(Refusal::NoSlot),
        wrapped("no slot for the outside key", TOY, &locked).invalid(Refusal::NoSlot),
        wrapped("the wrapper fails", Toy(1), &under_both()).invalid(Refusal::Wrapper),
        case("an empty context", bound_to(b"")).invalid(Refusal::NoSlot),
        case("another context", bound_to(b"sealwright keyring\0")).invalid(Refusal::NoSlot),
    ]
}

/// Files that are sound, and would open but for a locked keyring's own rules.
fn shapes() -> Vec<Case> {
    let changed = |scenario, change: fn(&mut Writer)| {
        let mut writer = writer();
        change(&mut writer);
        case(scenario, lock(&writer, text())).invalid(Refusal::Lock)
    };
    let slots = [passphrase_slot(&writer())];
    let mut long = text().into_bytes();
    long.resize(keyring::MAX_LEN, b'#');
    let recipe = json!({
        "file_key": hex(writer().file_key),
        "slots": hex(slot::to_bytes(&slots)),
        "text": text(),
        "fill_to": long.len(),
        "blake3": hex(blake3::hash(lock(&writer(), &long).as_bytes()).as_bytes()),
    });
    let two_chunks = Case::new("two chunks").with("passphrase", PASSPHRASE);
    vec![
        changed("OCH", |writer| writer.prefix.config = OCH),
        changed("Sparkle", |writer| writer.prefix.config[0] += SPARKLE),
        changed("c = 16", |writer| writer.prefix.c = 16),
        changed("c = 19", |writer| writer.prefix.c = 19),
        changed("padded", |writer| writer.prefix.flags = PADDED),
        two_chunks.with("recipe", recipe).invalid(Refusal::Lock),
        case("nested", lock(&writer(), lock(&writer(), text()))).invalid(Refusal::Lock),
        case("binary", writer().seal(&slots, text().as_bytes())).invalid(Refusal::NotLocked),
    ]
}

fn insides() -> Vec<Case> {
    let file = writer().seal(&[passphrase_slot(&writer())], text().as_bytes());
    let header_len = file.len() - text().len() - 32;
    let flipped = |at: usize| {
        let mut file = file.clone();
        file[at] ^= 1;
        armor::encode(&file)
    };
    let appended = armor::encode(&file) + &keyring::to_text(&[fixed("third key")]);
    vec![
        case("no key inside", lock(&writer(), "")).invalid(Refusal::Key),
        case("no keyring inside", lock(&writer(), "hello\n")).invalid(Refusal::Key),
        case("the header tag changed", flipped(header_len - 1)).invalid(Refusal::HeaderTag),
        case("the chunk changed", flipped(header_len)).invalid(Refusal::Payload),
        case("no chunk", armor::encode(&file[..header_len])).invalid(Refusal::Payload),
        case("a plain key after the armor", appended).invalid(Refusal::Armor),
    ]
}
