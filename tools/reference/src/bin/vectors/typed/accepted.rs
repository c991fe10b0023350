//! Values that have a record.

use reference::formats::typed::{Typed, index};
use reference::formats::value::associated_data;
use serde_json::{Value as Json, json};

use super::{AD, Case, NONCE, PURPOSE, id, key, opening, start, typed, value};

const UUID: &str = "01234567-89ab-cdef-0123-456789abcdef";
const NINES: &str = "99999999999999999999999999999999999999";

/// A scenario, a type, `pad_to` and a value.
type Row = (&'static str, &'static str, usize, Json);

pub fn cases() -> Vec<Case> {
    let rows = [known(), scalars(), decimals(), lists(), padded()];
    let usual = rows.into_iter().flatten().map(|row| both_ways(row).valid());
    let wide = wide().into_iter();
    let wide = wide.map(|row| both_ways(row).with("wide", true).valid());
    usual.chain(wide).chain(opened()).chain(ids()).collect()
}

fn both_ways((scenario, name, pad_to, json): Row) -> Case {
    let typed = typed(name, pad_to);
    let value = value(typed.of, &json);
    let record = typed.seal(&key(), NONCE, AD, &typed.message(&value).unwrap());
    let index = index(&key(), PURPOSE.as_bytes(), typed.of, &value);
    start("typed", scenario, name, pad_to)
        .with("value", json)
        .hex("ad", AD)
        .hex("encoded", &typed.of.encode(&value).unwrap())
        .hex("record", &record)
        .hex("index", &index.unwrap())
}

/// Another model computed these answers too.
#[rustfmt::skip]
fn known() -> Vec<Row> {
    vec![
        ("not ASCII", "text", 0, json!("gr\u{f6}\u{df}e")),
        ("a byte short of the padding", "text", 16, json!("fifteen letters")),
        ("as long as the padding", "text", 16, json!("sixteen letters!")),
        ("true", "bool", 0, json!(true)),
        ("negative", "int", 0, json!("-2")),
        ("a fraction", "float", 0, json!("1.5")),
        ("NaN", "float", 0, json!("nan")),
        ("a leap day", "date", 0, json!("2024-02-29")),
        ("east of UTC", "timestamp", 0, json!("2024-05-01T12:00:00.250000+02:00")),
        ("noon", "local_timestamp", 0, json!("2024-05-01T12:00:00")),
        ("a trailing zero", "decimal", 0, json!("-12.50")),
        ("zero with a scale", "decimal", 0, json!("0.00")),
        ("the order of bytes", "uuid", 0, json!(UUID)),
        ("a null between", "list[int]", 0, json!(["1", null, "3"])),
        ("empty and padded", "list[text]", 8, json!([])),
    ]
}

#[rustfmt::skip]
fn scalars() -> Vec<Row> {
    vec![
        ("empty", "bytes", 0, json!("")),
        ("not UTF-8", "bytes", 0, json!("00ff80")),
        ("the same record as text", "bytes", 0, json!("6772c3b6c39f65")),
        ("empty", "text", 0, json!("")),
        ("composed", "text", 0, json!("caf\u{e9}")),
        ("decomposed", "text", 0, json!("cafe\u{301}")),
        ("a BOM, a NUL and the last character", "text", 0, json!("\u{feff}\0\u{10ffff}")),
        ("false", "bool", 0, json!(false)),
        ("zero", "int", 0, json!("0")),
        ("above 2^53", "int", 0, json!("9007199254740993")),
        ("the least", "int", 0, json!("-9223372036854775808")),
        ("the greatest", "int", 0, json!("9223372036854775807")),
        ("zero", "float", 0, json!("0.0")),
        ("negative zero", "float", 0, json!("-0.0")),
        ("a negative NaN", "float", 0, json!("-nan")),
        ("infinity", "float", 0, json!("inf")),
        ("negative infinity", "float", 0, json!("-inf")),
        ("the least subnormal", "float", 0, json!("-5e-324")),
        ("the greatest", "float", 0, json!("1.7976931348623157e308")),
        ("0.1 of binary32, widened", "float", 0, json!("0.10000000149011612")),
        ("the epoch", "date", 0, json!("1970-01-01")),
        ("before the epoch", "date", 0, json!("1969-12-31")),
        ("in the Gregorian gap", "date", 0, json!("1582-10-10")),
        ("a century without a leap day", "date", 0, json!("1900-03-01")),
        ("year 1", "date", 0, json!("0001-01-01")),
        ("year 9999", "date", 0, json!("9999-12-31")),
        ("the epoch", "timestamp", 0, json!("1970-01-01T00:00:00+00:00")),
        ("the same instant in UTC", "timestamp", 0, json!("2024-05-01T10:00:00.250000+00:00")),
        ("the same instant in the west", "timestamp", 0, json!("2024-05-01T06:30:00.250000-03:30")),
        ("rounded down before the epoch", "timestamp", 0, json!("1969-12-31T23:59:59.999999+00:00")),
        ("year 1", "timestamp", 0, json!("0001-01-01T00:00:00+00:00")),
        ("year 9999", "timestamp", 0, json!("9999-12-31T23:59:59.999999+00:00")),
        ("the epoch", "local_timestamp", 0, json!("1970-01-01T00:00:00")),
        ("rounded down before the epoch", "local_timestamp", 0, json!("1969-12-31T23:59:58.500000")),
        ("year 1", "local_timestamp", 0, json!("0001-01-01T00:00:00")),
        ("year 9999", "local_timestamp", 0, json!("9999-12-31T23:59:59.999999")),
        ("nil", "uuid", 0, json!("00000000-0000-0000-0000-000000000000")),
        ("max", "uuid", 0, json!("ffffffff-ffff-ffff-ffff-ffffffffffff")),
    ]
}

#[rustfmt::skip]
fn decimals() -> Vec<Row> {
    vec![
        ("no trailing zero", "decimal", 0, json!("-12.5")),
        ("negative zero", "decimal", 0, json!("-0")),
        ("zero with an exponent out of range", "decimal", 0, json!("0E+40000")),
        ("zeros before the point", "decimal", 0, json!("1200")),
        ("the same with an exponent", "decimal", 0, json!("1.2E+3")),
        ("leading zeros", "decimal", 0, json!("0.000000000000000000000000000000000000000007")),
        ("38 digits", "decimal", 0, json!(NINES)),
        ("38 digits, negative", "decimal", 0, json!(format!("-0.{NINES}"))),
        ("38 digits and zeros", "decimal", 0, json!(format!("{NINES}000.000"))),
        ("the greatest exponent", "decimal", 0, json!("1E+32767")),
        ("the least exponent", "decimal", 0, json!("1E-32768")),
        ("in range once its zero is gone", "decimal", 0, json!("10E-32769")),
    ]
}

#[rustfmt::skip]
fn lists() -> Vec<Row> {
    vec![
        ("empty", "list[int]", 0, json!([])),
        ("only a null", "list[int]", 0, json!([null])),
        ("an element like a null", "list[bytes]", 0, json!(["ffffffff", null, ""])),
        ("one empty element", "list[text]", 0, json!([""])),
        ("two elements", "list[text]", 0, json!(["a", "bc"])),
        ("the same letters, cut elsewhere", "list[text]", 0, json!(["ab", "c"])),
        ("a length of two bytes", "list[text]", 0, json!(["x".repeat(256)])),
        ("each value", "list[bool]", 0, json!([true, false, null])),
        ("elements take their one form", "list[float]", 0, json!(["-0.0", "-nan", "2.5"])),
        ("two elements", "list[date]", 0, json!(["1969-12-31", "2000-02-29"])),
        ("a null first", "list[timestamp]", 0, json!([null, "2024-05-01T12:00:00+02:00"])),
        ("a null last", "list[local_timestamp]", 0, json!(["2024-05-01T12:00:00", null])),
        ("elements take their one form", "list[decimal]", 0, json!(["1.10", "-0.0"])),
        ("one element", "list[uuid]", 0, json!([UUID])),
    ]
}

#[rustfmt::skip]
fn padded() -> Vec<Row> {
    vec![
        ("empty and padded to 1", "bytes", 1, json!("")),
        ("it ends like padding", "bytes", 8, json!("618000")),
        ("it ends in 0x80", "bytes", 4, json!("808080")),
        ("zeros", "bytes", 3, json!("000000")),
        ("padded to 300", "text", 300, json!("a")),
        ("padded", "bool", 2, json!(false)),
        ("padded", "int", 8, json!("128")),
        ("padded", "decimal", 32, json!("0")),
        ("padded", "list[int]", 64, json!(["0", null])),
    ]
}

#[rustfmt::skip]
fn wide() -> Vec<Row> {
    let time = |seconds: i64, nanos: u32| json!({"seconds": seconds.to_string(), "nanos": nanos});
    let date = |days: i64| json!({"days": days.to_string()});
    vec![
        ("before year 1", "date", 0, date(-719_163)),
        ("after year 9999", "date", 0, date(2_932_897)),
        ("the least", "date", 0, date(i64::MIN)),
        ("the greatest", "date", 0, date(i64::MAX)),
        ("a nanosecond", "timestamp", 0, time(0, 1)),
        ("after year 9999", "timestamp", 0, time(253_402_300_800, 0)),
        ("the least", "timestamp", 0, time(i64::MIN, 0)),
        ("the greatest", "timestamp", 0, time(i64::MAX, 999_999_999)),
        ("a nanosecond before the epoch", "local_timestamp", 0, time(-1, 999_999_999)),
        ("the least", "local_timestamp", 0, time(i64::MIN, 0)),
    ]
}

/// Randomized records, and paddings that differ from the reader's.
fn opened() -> Vec<Case> {
    // The third is whether it is randomized. Then come the reader's padding and the writer's.
    #[rustfmt::skip]
    let rows = [
        ("randomized", "text", true, 0, 0, json!("ada")),
        ("randomized and padded", "text", true, 16, 16, json!("ada")),
        ("randomized", "int", true, 0, 0, json!("-2")),
        ("more padding than the reader's", "text", false, 4, 64, json!("ada")),
        ("less padding than the reader's", "int", false, 65_536, 1, json!("-2")),
        ("an object", "json", true, 0, 0, json!("{\"a\":[1,true,null],\"b\":\"\u{e9}\"}")),
        ("another spelling", "json", true, 0, 0, json!(" {\"b\" : \"\\u00e9\",\n\"a\": 1.0E+2}\t")),
        ("null", "json", true, 0, 0, json!("null")),
        ("a padded string", "json", true, 16, 16, json!("\"\"")),
        ("a null, and JSON's", "list[json]", true, 0, 0, json!([null, "null", "[]"])),
    ];
    let case = |(scenario, name, randomized, pad_to, written, json)| {
        let reader = Typed {
            randomized,
            ..typed(name, pad_to)
        };
        let writer = Typed {
            pad_to: written,
            ..reader
        };
        let value = value(reader.of, &json);
        opening(scenario, reader, writer, &writer.message(&value).unwrap())
            .with("value", json)
            .hex("encoded", &reader.of.encode(&value).unwrap())
            .valid()
    };
    rows.map(case).into()
}

fn ids() -> Vec<Case> {
    let rows = [
        ("bytes", "bytes", "00ff"),
        ("text", "text", "007"),
        ("zero", "int", "0"),
        ("negative", "int", "-7"),
        ("trailing zeros", "int", "1000"),
        ("the least of 64 bits", "int", "-9223372036854775808"),
        ("the greatest of 64 bits", "int", "9223372036854775807"),
        ("the greatest without a sign", "int", "18446744073709551615"),
        ("a UUID", "uuid", UUID),
        (
            "a UUID in upper case",
            "uuid",
            "000000AB-00CD-00EF-000A-00000000000B",
        ),
    ];
    let case = |(scenario, name, text)| {
        let json = json!(text);
        let ad = associated_data(&value(typed(name, 0).of, &json));
        id(scenario, name, &json).hex("ad", &ad.unwrap()).valid()
    };
    rows.map(case).into()
}
