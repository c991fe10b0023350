//! What a reader or a writer must refuse.

use reference::formats::Refusal::{Record, Unusable, Value};
use reference::formats::typed::Typed;
use serde_json::json;

use super::{Case, id, opening, start, typed};

pub fn cases() -> Vec<Case> {
    let forms = [scalars(), lengths(), lists(), paddings()];
    let forms = forms.into_iter().flatten();
    let forms = forms.map(|(scenario, name, pad_to, message)| {
        let typed = typed(name, pad_to);
        opening(scenario, typed, typed, &message).invalid(Value)
    });
    let rest = [mismatches(), unwritable(), setups(), ids()];
    forms.chain(rest.into_iter().flatten()).collect()
}

/// A scenario, a type, `pad_to` and the plaintext of an authentic record.
type Row = (&'static str, &'static str, usize, Vec<u8>);

fn float(bits: u64) -> Vec<u8> {
    bits.to_le_bytes().into()
}

fn time(nanos: u32) -> Vec<u8> {
    [&[0; 8][..], &nanos.to_le_bytes()].concat()
}

fn decimal(coefficient: i128, exponent: i16) -> Vec<u8> {
    [&coefficient.to_le_bytes()[..], &exponent.to_le_bytes()].concat()
}

fn element(len: u32, bytes: &[u8]) -> Vec<u8> {
    [&len.to_le_bytes(), bytes].concat()
}

#[rustfmt::skip]
fn scalars() -> Vec<Row> {
    let too_long = 10_i128.pow(38) + 1;
    vec![
        ("not UTF-8", "text", 0, vec![0xff]),
        ("an overlong NUL", "text", 0, vec![0xc0, 0x80]),
        ("a surrogate", "text", 0, vec![0xed, 0xa0, 0x80]),
        ("half a character", "text", 0, vec![b'a', 0xc3]),
        ("2", "bool", 0, vec![2]),
        ("255", "bool", 0, vec![255]),
        ("a stored negative zero", "float", 0, float(1 << 63)),
        ("a stored negative NaN", "float", 0, float(0xfff8 << 48)),
        ("a NaN with a payload", "float", 0, float(0x7ff8 << 48 | 1)),
        ("a signalling NaN", "float", 0, float(0x7ff0 << 48 | 1)),
        ("10^9 nanoseconds", "timestamp", 0, time(1_000_000_000)),
        ("2^32 - 1 nanoseconds", "timestamp", 0, time(u32::MAX)),
        ("10^9 nanoseconds", "local_timestamp", 0, time(1_000_000_000)),
        ("a stored trailing zero", "decimal", 0, decimal(10, 0)),
        ("a stored trailing zero, negative", "decimal", 0, decimal(-1250, -2)),
        ("a trailing zero at the greatest exponent", "decimal", 0, decimal(10, i16::MAX)),
        ("zero with the exponent 1", "decimal", 0, decimal(0, 1)),
        ("zero with the exponent -2", "decimal", 0, decimal(0, -2)),
        ("39 stored digits", "decimal", 0, decimal(too_long, 0)),
        ("39 stored digits, negative", "decimal", 0, decimal(-too_long, 0)),
        ("the least of 128 bits", "decimal", 0, decimal(i128::MIN, 0)),
        ("not UTF-8", "json", 0, vec![b'"', 0xff, b'"']),
        ("nothing", "json", 0, vec![]),
        ("not closed", "json", 0, b"{\"a\":1".into()),
        ("two values", "json", 0, b"1 2".into()),
        ("NaN", "json", 0, b"NaN".into()),
        ("a trailing comma", "json", 0, b"[1,]".into()),
        ("a BOM", "json", 0, "\u{feff}1".into()),
    ]
}

fn lengths() -> Vec<Row> {
    let widths = [
        ("bool", 1),
        ("int", 8),
        ("float", 8),
        ("date", 8),
        ("timestamp", 12),
        ("local_timestamp", 12),
        ("decimal", 18),
        ("uuid", 16),
    ];
    let both = |(name, width): (&'static str, usize)| {
        [
            ("a byte short", name, 0, vec![0; width - 1]),
            ("a byte long", name, 0, vec![0; width + 1]),
        ]
    };
    widths.into_iter().flat_map(both).collect()
}

#[rustfmt::skip]
fn lists() -> Vec<Row> {
    vec![
        ("a length that is cut", "list[bytes]", 0, vec![0; 3]),
        ("a null that is cut", "list[bytes]", 0, vec![0xff; 7]),
        ("an element that is cut", "list[bytes]", 0, element(3, b"ab")),
        ("a byte after the last element", "list[bytes]", 0, element(1, b"ab")),
        ("the greatest length", "list[bytes]", 0, element(u32::MAX - 1, b"")),
        ("a character in two elements", "list[text]", 0, [element(1, &[0xc3]), element(1, &[0xa9])].concat()),
        ("an empty element", "list[int]", 0, element(0, b"")),
        ("an element of 4 bytes", "list[int]", 0, element(4, &[0; 4])),
        ("a bad element after a good one", "list[bool]", 0, [element(1, &[1]), element(1, &[2])].concat()),
        ("a stored negative zero", "list[float]", 0, element(8, &float(1 << 63))),
        ("10^9 nanoseconds", "list[timestamp]", 0, element(12, &time(1_000_000_000))),
        ("a stored trailing zero", "list[decimal]", 0, element(18, &decimal(10, 0))),
        ("an element that is not JSON", "list[json]", 0, element(1, b"{")),
    ]
}

#[rustfmt::skip]
fn paddings() -> Vec<Row> {
    vec![
        ("no padding in nothing", "bytes", 4, vec![]),
        ("padding of only zeros", "bytes", 4, vec![0; 4]),
        ("no 0x80", "bytes", 4, b"ab\0\0".into()),
        ("0x81 for 0x80", "bytes", 4, b"ab\x81\0".into()),
        ("a last byte that is not zero", "bytes", 4, b"a\x80\0\x01".into()),
        ("the 0x80 is part of a character", "text", 4, b"a\xc2\x80\0".into()),
        ("no padding after the value", "int", 8, vec![1; 8]),
        ("the 0x80 is the value's", "int", 8, float(1 << 63)),
        ("padded twice", "bool", 4, vec![1, 0x80, 0x80, 0]),
        ("padding that was not asked for", "bool", 0, vec![1, 0x80]),
    ]
}

/// Sound plaintexts for the reader, which were sealed as something else.
fn mismatches() -> Vec<Case> {
    let (int, padded) = (typed("int", 0), b"a\x80".to_vec());
    let randomized = Typed {
        randomized: true,
        ..int
    };
    let random_text = Typed {
        randomized: true,
        ..typed("text", 0)
    };
    #[rustfmt::skip]
    let rows = [
        ("a record of bytes", int, typed("bytes", 0), float(1)),
        ("a record of int", typed("bytes", 0), int, float(1)),
        ("a record of int", typed("date", 0), int, float(1)),
        ("a record of int", typed("float", 0), int, float(1)),
        ("a record of local_timestamp", typed("timestamp", 0), typed("local_timestamp", 0), time(0)),
        ("a record of timestamp", typed("local_timestamp", 0), typed("timestamp", 0), time(0)),
        ("a record of text", typed("json", 0), random_text, b"1".into()),
        ("a record of text", typed("list[text]", 0), typed("text", 0), vec![]),
        ("a record of list[date]", typed("list[int]", 0), typed("list[date]", 0), vec![]),
        ("a padded record", typed("bytes", 0), typed("bytes", 2), padded.clone()),
        ("a record without padding", typed("bytes", 2), typed("bytes", 0), padded),
        ("a randomized record", int, randomized, float(1)),
        ("a deterministic record", randomized, int, float(1)),
        ("another purpose", int, Typed { purpose: b"t.d", ..int }, float(1)),
    ];
    let case = |(scenario, reader, writer, message): (_, _, _, Vec<u8>)| {
        opening(scenario, reader, writer, &message).invalid(Record)
    };
    rows.map(case).into()
}

fn unwritable() -> Vec<Case> {
    #[rustfmt::skip]
    let rows = [
        ("2^63", "int", json!("9223372036854775808")),
        ("below the least", "int", json!("-9223372036854775809")),
        ("an element of 2^63", "list[int]", json!(["1", "9223372036854775808"])),
        ("39 digits", "decimal", json!("100000000000000000000000000000000000001")),
        ("39 digits around the point", "decimal", json!("-1.00000000000000000000000000000000000001")),
        ("more digits than 128 bits hold", "decimal", json!("7".repeat(50))),
        ("above the greatest exponent", "decimal", json!("1E+32768")),
        ("below the least exponent", "decimal", json!("1E-32769")),
        ("out of range once its zero is gone", "decimal", json!("10E+32767")),
    ];
    let case = |(scenario, name, json)| {
        start("unwritable", scenario, name, 0)
            .with("value", json)
            .invalid(Unusable)
    };
    rows.map(case).into()
}

fn setups() -> Vec<Case> {
    let rows = [
        ("no deterministic record", "json", 0),
        ("no deterministic record", "list[json]", 0),
        ("a list of lists", "list[list[int]]", 0),
        ("no element type", "list", 0),
        ("an unknown type", "integer", 0),
        ("too much padding", "text", 65_537),
    ];
    let case = |(scenario, name, pad_to)| start("setup", scenario, name, pad_to).invalid(Unusable);
    rows.map(case).into()
}

fn ids() -> Vec<Case> {
    let rows = [
        ("a bool", "bool", json!(true)),
        ("a float", "float", json!("7.0")),
        ("a decimal", "decimal", json!("7")),
        ("a date", "date", json!("2024-02-29")),
        ("a list", "list[int]", json!(["7"])),
    ];
    let case = |(scenario, name, json)| id(scenario, name, &json).invalid(Unusable);
    rows.map(case).into()
}
