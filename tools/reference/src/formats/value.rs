//! Types, and the one form of each value.

use super::json::is_json;
use super::{Refusal, Verdict, integer, require};

/// The name and the number of each type that is not a list.
pub const SCALARS: [(&str, u8); 11] = [
    ("bytes", 0),
    ("text", 0),
    ("bool", 1),
    ("int", 2),
    ("float", 3),
    ("date", 4),
    ("timestamp", 5),
    ("local_timestamp", 6),
    ("decimal", 7),
    ("uuid", 8),
    ("json", 9),
];

const NULL: [u8; 4] = [0xff; 4];
const NAN: [u8; 8] = [0, 0, 0, 0, 0, 0, 0xf8, 0x7f];

/// A type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    /// Its name in [`SCALARS`], or that of its elements.
    pub scalar: &'static str,
    /// Whether it is a list.
    pub list: bool,
}

/// A value. Numbers are wider than their encodings, so that a writer has something to refuse.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "each is the type of its name")]
pub enum Value {
    Bytes(Vec<u8>),
    Text(String),
    Bool(bool),
    Int(i128),
    Float(f64),
    Date(i64),
    /// Seconds and nanoseconds.
    Timestamp(i64, u32),
    LocalTimestamp(i64, u32),
    /// The coefficient's digits, with any sign, and the exponent.
    Decimal(String, i128),
    Uuid([u8; 16]),
    Json(String),
    List(Vec<Option<Value>>),
}

impl Type {
    /// The type named `int`, `list[int]` and so on.
    pub fn parse(name: &str) -> Verdict<Self> {
        let named = Self::all().find(|kind| kind.name() == name);
        named.ok_or(Refusal::Unusable)
    }

    /// Every type.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        let both = |(scalar, _)| [false, true].map(|list| Self { scalar, list });
        SCALARS.into_iter().flat_map(both)
    }

    /// Its name.
    pub fn name(self) -> String {
        match self.list {
            true => format!("list[{}]", self.scalar),
            false => self.scalar.into(),
        }
    }

    /// Its byte.
    pub fn byte(self) -> u8 {
        let row = SCALARS.iter().find(|(name, _)| *name == self.scalar);
        row.expect("it is a type").1 + if self.list { 128 } else { 0 }
    }

    /// Whether it has deterministic records and an index.
    pub fn is_searchable(self) -> bool {
        self.scalar != "json"
    }

    /// The type of its elements.
    pub fn element(self) -> Self {
        Self {
            list: false,
            ..self
        }
    }

    /// The encoding of `value`, if it is of this type and in range.
    pub fn encode(self, value: &Value) -> Verdict<Vec<u8>> {
        let usable = |condition| require(condition, Refusal::Unusable);
        if let (true, Value::List(elements)) = (self.list, value) {
            let element = |element: &Option<Value>| match element {
                None => Ok(NULL.to_vec()),
                Some(value) => {
                    let bytes = self.element().encode(value)?;
                    usable(bytes.len() < 0xffff_ffff)?;
                    Ok([&(bytes.len() as u32).to_le_bytes(), &bytes[..]].concat())
                }
            };
            let parts: Verdict<Vec<_>> = elements.iter().map(element).collect();
            return Ok(parts?.concat());
        }
        usable(!self.list)?;
        Ok(match (self.scalar, value) {
            ("bytes", Value::Bytes(bytes)) => bytes.clone(),
            ("text", Value::Text(text)) => text.clone().into(),
            ("bool", &Value::Bool(value)) => vec![value.into()],
            ("int", &Value::Int(value)) => {
                let value = i64::try_from(value).map_err(|_| Refusal::Unusable)?;
                value.to_le_bytes().into()
            }
            ("float", Value::Float(value)) if value.is_nan() => NAN.into(),
            ("float", &Value::Float(0.0)) => vec![0; 8],
            ("float", Value::Float(value)) => value.to_le_bytes().into(),
            ("date", Value::Date(days)) => days.to_le_bytes().into(),
            ("timestamp", Value::Timestamp(seconds, nanos))
            | ("local_timestamp", Value::LocalTimestamp(seconds, nanos)) => {
                usable(*nanos < 1_000_000_000)?;
                [&seconds.to_le_bytes()[..], &nanos.to_le_bytes()].concat()
            }
            ("decimal", Value::Decimal(digits, exponent)) => decimal(digits, *exponent)?,
            ("uuid", Value::Uuid(bytes)) => bytes.into(),
            ("json", Value::Json(text)) => {
                usable(is_json(text))?;
                text.clone().into()
            }
            _ => return Err(Refusal::Unusable),
        })
    }

    /// The value whose one form is `bytes`.
    pub fn decode(self, bytes: &[u8]) -> Verdict<Value> {
        let value = self.read(bytes).ok_or(Refusal::Value)?;
        require(self.encode(&value).as_deref() == Ok(bytes), Refusal::Value)?;
        Ok(value)
    }

    /// What `bytes` would mean, whether or not they are its one form.
    fn read(self, mut bytes: &[u8]) -> Option<Value> {
        if self.list {
            let mut elements = Vec::new();
            while !bytes.is_empty() {
                elements.push(match bytes.split_off(..4)? {
                    len if len == NULL => None,
                    len => {
                        let element = bytes.split_off(..integer(len) as usize)?;
                        Some(self.element().read(element)?)
                    }
                });
            }
            return Some(Value::List(elements));
        }
        let int = |at: usize| Some(integer(bytes.get(at..at + 8)?) as i64);
        let nanos = || Some(integer(bytes.get(8..12)?) as u32);
        Some(match self.scalar {
            "bytes" => Value::Bytes(bytes.into()),
            "text" => Value::Text(str::from_utf8(bytes).ok()?.into()),
            "bool" => Value::Bool(*bytes.first()? != 0),
            "int" => Value::Int(int(0)?.into()),
            "float" => Value::Float(f64::from_bits(int(0)? as u64)),
            "date" => Value::Date(int(0)?),
            "timestamp" => Value::Timestamp(int(0)?, nanos()?),
            "local_timestamp" => Value::LocalTimestamp(int(0)?, nanos()?),
            "decimal" => Value::Decimal(
                i128::from_le_bytes(*bytes.first_chunk()?).to_string(),
                (integer(bytes.get(16..18)?) as i16).into(),
            ),
            "uuid" => Value::Uuid(*bytes.first_chunk()?),
            "json" => Value::Json(str::from_utf8(bytes).ok()?.into()),
            _ => unreachable!("it is a type"),
        })
    }
}

fn decimal(coefficient: &str, exponent: i128) -> Verdict<Vec<u8>> {
    let digits = coefficient.trim_start_matches(['+', '-', '0']);
    let kept = digits.trim_end_matches('0');
    if kept.is_empty() {
        return Ok(vec![0; 18]);
    }
    require(kept.len() <= 38, Refusal::Unusable)?;
    let exponent = exponent + (digits.len() - kept.len()) as i128;
    let exponent = i16::try_from(exponent).map_err(|_| Refusal::Unusable)?;
    let sign = if coefficient.starts_with('-') { -1 } else { 1 };
    let coefficient = sign * kept.parse::<i128>().expect("they are digits");
    Ok([&coefficient.to_le_bytes()[..], &exponent.to_le_bytes()].concat())
}

/// `value` as associated data.
pub fn associated_data(value: &Value) -> Verdict<Vec<u8>> {
    match value {
        Value::Bytes(bytes) => Ok(bytes.clone()),
        Value::Text(text) => Ok(text.clone().into()),
        Value::Int(value) => Ok(value.to_string().into()),
        Value::Uuid(bytes) => {
            let groups = [0..4, 4..6, 6..8, 8..10, 10..16];
            let groups = groups.map(|group| base16ct::lower::encode_string(&bytes[group]));
            Ok(groups.join("-").into())
        }
        _ => Err(Refusal::Unusable),
    }
}
