//! `armor.json`.

use reference::formats::Refusal;
use reference::formats::armor::{self, BEGIN, END};
use reference::formats::file::Writer;
use reference::formats::header::Prefix;
use reference::formats::text::Encoding;

use crate::case::{Case, Suite, fixed};

pub const SUITE: Suite = Suite {
    file: "armor.json",
    scheme: "Armor",
    notes: "Read the contents as a file, with 'key' and an empty context. A valid one holds \
        'data'. Where 'as_written' is true, a writer lays out the same file in just this way.",
    cases: || accepted().into_iter().chain(refused()).collect(),
};

fn data(len: u8) -> Vec<u8> {
    (0..len).collect()
}

/// A file of 153 + `len` bytes.
fn file(len: u8) -> Vec<u8> {
    let writer = Writer {
        prefix: Prefix::DEFAULT,
        context: b"",
        file_key: fixed(&format!("file key for {len} bytes")),
    };
    writer.seal(&[writer.key_slot(&fixed("first key"))], &data(len))
}

fn case(scenario: &str, contents: impl AsRef<[u8]>) -> Case {
    let case = Case::new(scenario).hex("key", &fixed("first key"));
    case.contents(contents)
}

fn accepted() -> Vec<Case> {
    let mut cases = Vec::new();
    for (scenario, len) in [
        ("no padding", 0),
        ("two padding characters", 1),
        ("one padding character", 2),
        ("a full last line that ends in padding", 38),
        ("a full last line", 39),
        ("one byte on the last line", 40),
    ] {
        let case = case(scenario, armor::encode(&file(len))).with("as_written", true);
        cases.push(case.hex("data", &data(len)).valid());
    }
    let (file, text) = (file(1), armor::encode(&file(1)));
    let texts = [
        ("one column", armor::with_columns(&file, 1)),
        ("76 columns", armor::with_columns(&file, 76)),
        ("one long line", armor::with_columns(&file, 1000)),
        ("CRLF", text.replace('\n', "\r\n")),
        ("CR", text.replace('\n', "\r")),
        ("no line end after the last marker", text.trim_end().into()),
        (
            "blank lines before and after",
            format!("\n \t\r\n{text}\n \n"),
        ),
        ("blank lines inside", text.replace('\n', "\n\n")),
        (
            "blanks around each line",
            format!("  {}", text.replace('\n', " \n\t")),
        ),
        (
            "blanks inside a line",
            format!("{} \t{}", &text[..42], &text[42..]),
        ),
        ("a line end inside the padding", text.replace("==", "=\n=")),
        (
            "blanks that are not ASCII",
            format!("\u{a0}{}", text.replace('\n', "\u{200b}\u{3000}\u{feff}")),
        ),
        ("spaces for line ends", text.replace('\n', " ")),
        ("no line ends at all", text.replace('\n', "")),
    ];
    let encodings = [
        ("UTF-8 with a BOM", Encoding::Utf8Bom),
        ("UTF-16LE with a BOM", Encoding::Utf16Le),
        ("UTF-16BE with a BOM", Encoding::Utf16Be),
    ];
    let texts = texts.map(|(scenario, text)| case(scenario, text));
    let encodings = encodings.map(|(scenario, encoding)| case(scenario, encoding.encode(&text)));
    let all = texts.into_iter().chain(encodings);
    cases.extend(all.map(|case| case.hex("data", &data(1)).valid()));
    cases
}

fn refused() -> Vec<Case> {
    let (whole, padded) = (armor::encode(&file(0)), armor::encode(&file(1)));
    let insert = |text: &str| format!("{}{text}{}", &whole[..97], &whole[97..]);
    // Before "==", only A, Q, g and w leave the unused bits zero.
    let mut stray_bit = padded.clone().into_bytes();
    stray_bit[padded.find("==").unwrap() - 1] += 1;
    let body = |file: &[u8]| armor::encode(file).replace(BEGIN, "").replace(END, "");
    let halves = body(&file(0)[..100]) + &body(&file(0)[100..]);
    let utf16 = Encoding::Utf16Le.encode(&whole);

    let not_files = [
        case("text before", format!("Dear Ada,\n{whole}")),
        case("a comment before", format!("# backup\n{whole}")),
        case("no first marker", whole.replace(BEGIN, "")),
        case("another first marker", whole.replacen("FILE", "DATA", 1)),
        case(
            "a first marker in lower case",
            whole.replace(BEGIN, &BEGIN.to_lowercase()),
        ),
        case("UTF-16 without a BOM", &utf16[2..]),
        case("something else inside", armor::encode(&[b'x'; 200])),
        case("armor inside armor", armor::encode(whole.as_bytes())),
    ];
    let malformed = [
        case("text after", format!("{whole}Yours, Ada\n")),
        case("a comment after", format!("{whole}# backup\n")),
        case("a second file after", whole.repeat(2)),
        case("no last marker", whole.replace(END, "")),
        case("a last marker cut short", &whole[..whole.len() - 2]),
        case(
            "another last marker",
            whole.replace(END, "-----END SEALWRIGHT DATA-----"),
        ),
        case("a comment inside", insert("# backup\n")),
        case("a NUL inside", insert("\0")),
        case(
            "the URL alphabet",
            whole.replace('/', "_").replace('+', "-"),
        ),
        case("no padding where it is due", padded.replace("==", "")),
        case("half of the padding", padded.replace("==", "=")),
        case("too much padding", padded.replace("==", "===")),
        case(
            "padding where none is due",
            whole.replace(END, &format!("====\n{END}")),
        ),
        case("padding in the middle", format!("{BEGIN}{halves}{END}\n")),
        case("an unused bit that is not zero", stray_bit),
    ];
    let cut = case(
        "sound armor around a cut file",
        armor::encode(&file(1)[..153]),
    );
    (not_files
        .map(|case| case.invalid(Refusal::NotAFile))
        .into_iter())
    .chain(malformed.map(|case| case.invalid(Refusal::Armor)))
    .chain([cut.invalid(Refusal::Payload)])
    .collect()
}
