//! Values as the vectors write them.

use serde_json::Value as Json;

use super::value::{Type, Value};

/// The value of type `of` that `json` stands for. It may be out of the type's range.
pub fn value(of: Type, json: &Json) -> Option<Value> {
    if of.list {
        let element = |json: &Json| match json {
            Json::Null => Some(None),
            _ => value(of.element(), json).map(Some),
        };
        let elements: Option<_> = json.as_array()?.iter().map(element).collect();
        return elements.map(Value::List);
    }
    let unhex = |text: &str| base16ct::mixed::decode_vec(text).ok();
    let wide = |name: &str| json[name].as_str()?.parse().ok();
    let time = |zoned| match json.as_str() {
        Some(text) => time(text, zoned),
        None => Some((wide("seconds")?, json["nanos"].as_u64()?.try_into().ok()?)),
    };
    Some(match (of.scalar, json.as_str()) {
        ("bytes", Some(text)) => Value::Bytes(unhex(text)?),
        ("text", Some(text)) => Value::Text(text.into()),
        ("bool", _) => Value::Bool(json.as_bool()?),
        ("int", Some(text)) => Value::Int(text.parse().ok()?),
        ("float", Some(text)) => Value::Float(text.parse().ok()?),
        ("date", Some(text)) => Value::Date(days(text)?),
        ("date", None) => Value::Date(wide("days")?),
        ("timestamp", _) => time(true).map(|(s, n)| Value::Timestamp(s, n))?,
        ("local_timestamp", _) => time(false).map(|(s, n)| Value::LocalTimestamp(s, n))?,
        ("decimal", Some(text)) => decimal(text)?,
        ("uuid", Some(text)) => Value::Uuid(unhex(&text.replace('-', ""))?.try_into().ok()?),
        ("json", Some(text)) => Value::Json(text.into()),
        _ => return None,
    })
}

/// A sign, digits with at most one point, and an exponent. Only the digits are needed.
pub fn decimal(text: &str) -> Option<Value> {
    let (number, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let is_integer = |text: &str| {
        let digits = text.strip_prefix(['+', '-']).unwrap_or(text);
        !digits.is_empty() && is_digits(digits)
    };
    let coefficient = format!("{whole}{fraction}");
    if !is_integer(&coefficient) || !is_digits(fraction) || !is_integer(exponent) {
        return None;
    }
    // One that does not fit is as far out of range as the largest that does.
    let exponent = i128::from(exponent.parse().unwrap_or(i64::MAX));
    Some(Value::Decimal(
        coefficient,
        exponent - fraction.len() as i128,
    ))
}

fn numbers<const N: usize>(text: &str, separator: char) -> Option<[i64; N]> {
    let numbers: Option<Vec<_>> = text.split(separator).map(|n| n.parse().ok()).collect();
    numbers?.try_into().ok()
}

/// Days from 1970-01-01 to `YYYY-MM-DD`, by counting.
fn days(text: &str) -> Option<i64> {
    let [year, month, day] = numbers(text, '-')?;
    let leap = |year: i64| i64::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
    let before = |year| (1..year).map(|year| 365 + leap(year)).sum::<i64>();
    let months = [31, 28 + leap(year), 31, 30, 31, 30, 31, 31, 30, 31, 30];
    let months: i64 = months.get(..usize::try_from(month - 1).ok()?)?.iter().sum();
    Some(before(year) - before(1970) + months + day - 1)
}

/// `YYYY-MM-DDThh:mm:ss`, any fraction, and `±hh:mm` if it is `zoned`.
fn time(text: &str, zoned: bool) -> Option<(i64, u32)> {
    let (date, mut clock) = text.split_once('T')?;
    let mut offset = 0;
    if zoned {
        let (rest, zone) = clock.split_at(clock.find(['+', '-'])?);
        let [hours, minutes] = numbers(&zone[1..], ':')?;
        let sign = if zone.starts_with('-') { -1 } else { 1 };
        (clock, offset) = (rest, sign * (hours * 3600 + minutes * 60));
    }
    let (clock, fraction) = clock.split_once('.').unwrap_or((clock, ""));
    let [hours, minutes, seconds] = numbers(clock, ':')?;
    let seconds = days(date)? * 86_400 + hours * 3600 + minutes * 60 + seconds - offset;
    Some((seconds, format!("{fraction:0<9}").parse().ok()?))
}
