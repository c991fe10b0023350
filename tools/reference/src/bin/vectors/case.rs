//! Vector files and their cases, as JSON with one case a line.

use reference::formats::Refusal;
use reference::formats::key::Key;
use serde_json::Value;

const SOURCE: &str = "Computed by tools/reference. The section Vectors of docs/spec/formats.md \
    explains the failure classes and the fields that several files share.";

/// One vector file.
pub struct Suite {
    pub file: &'static str,
    pub scheme: &'static str,
    /// How to run its cases.
    pub notes: &'static str,
    pub cases: fn() -> Vec<Case>,
}

impl Suite {
    pub fn to_json(&self) -> String {
        let cases: Vec<_> = (self.cases)().iter().map(Case::to_json).collect();
        let [scheme, source, notes] = [self.scheme, SOURCE, self.notes].map(Value::from);
        let head = format!("\"scheme\":{scheme},\n\"source\":{source},\n\"notes\":{notes}");
        format!("{{{head},\n\"tests\":[\n{}\n]}}\n", cases.join(",\n"))
    }
}

/// One scenario. Its fields keep the order in which they were given.
pub struct Case(Vec<(&'static str, Value)>);

impl Case {
    pub fn new(scenario: &str) -> Self {
        Self(Vec::new()).with("case", scenario)
    }

    pub fn with(mut self, name: &'static str, value: impl Into<Value>) -> Self {
        self.0.push((name, value.into()));
        self
    }

    pub fn hex(self, name: &'static str, bytes: &[u8]) -> Self {
        self.with(name, hex(bytes))
    }

    pub fn hex_list(self, name: &'static str, list: &[impl AsRef<[u8]>]) -> Self {
        self.with(name, Value::from_iter(list.iter().map(hex)))
    }

    /// The bytes to be read: legible if they are ASCII.
    pub fn contents(self, contents: impl AsRef<[u8]>) -> Self {
        match str::from_utf8(contents.as_ref()) {
            Ok(text) if text.is_ascii() => self.with("contents", text),
            _ => self.hex("contents_hex", contents.as_ref()),
        }
    }

    pub fn valid(self) -> Self {
        self.with("result", "valid")
    }

    pub fn invalid(self, refusal: Refusal) -> Self {
        self.with("result", "invalid")
            .with("failure", refusal.name())
    }

    fn to_json(&self) -> String {
        let field = |(name, value): &(&str, Value)| format!("\"{name}\":{value}");
        let fields: Vec<_> = self.0.iter().map(field).collect();
        format!("{{{}}}", fields.join(","))
    }
}

pub fn hex(bytes: impl AsRef<[u8]>) -> String {
    base16ct::lower::encode_string(bytes.as_ref())
}

pub fn unhex<const N: usize>(text: &str) -> [u8; N] {
    let bytes = base16ct::lower::decode_vec(text).expect("it is hex");
    bytes.try_into().expect("it has that length")
}

/// Bytes that look random, and depend on `label` alone.
pub fn fixed(label: &str) -> Key {
    blake3::hash(label.as_bytes()).into()
}
