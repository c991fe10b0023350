//! Records, indexes and tokens.

use std::time::Duration;

use js_sys::Uint8Array;
use sealwright::Error;
use sealwright::record::{self, Encoding, Type, TypedRecords, Value};
use wasm_bindgen::prelude::*;

use crate::failure::{Failure, Result};
use crate::keys::Keyring;
use crate::value::{from_js, to_js};

#[wasm_bindgen]
pub struct Records(TypedRecords);

#[wasm_bindgen]
impl Records {
    #[wasm_bindgen(constructor)]
    pub fn new(
        keyring: &Keyring,
        purpose: &[u8],
        is_deterministic: bool,
        value_type: &str,
        pad_to: Option<usize>,
    ) -> Result<Self> {
        let value_type: Type = value_type.parse()?;
        let encoding =
            pad_to.map_or(Ok(value_type.into()), |it| Encoding::padded(value_type, it))?;
        Ok(Self(match is_deterministic {
            true => TypedRecords::deterministic(&keyring.0, purpose, encoding)?,
            false => TypedRecords::randomized(&keyring.0, purpose, encoding),
        }))
    }

    pub fn seal(&self, ad: &[u8], value: JsValue) -> Result<Vec<u8>> {
        Ok(self.0.seal(ad, &self.value(value)?)?)
    }

    pub fn open(&self, ad: &[u8], record: &[u8]) -> Result<JsValue> {
        let value = self.0.open(ad, record);
        Ok(to_js(value.map_err(|it| self.explain(it, record))?)?)
    }

    pub fn reseal(&self, ad: &[u8], record: &[u8]) -> Result<Vec<u8>> {
        (self.0.reseal(ad, record)).map_err(|it| self.explain(it, record))
    }

    pub fn lookup_values(&self, ad: &[u8], value: JsValue) -> Result<Vec<Uint8Array>> {
        let records = self.0.lookup_values(ad, &self.value(value)?)?;
        Ok((records.iter().map(|it| Uint8Array::new_from_slice(it))).collect())
    }

    pub fn key_id(&self, record: &[u8]) -> Option<String> {
        self.0.records().key_id(record).map(|id| id.to_string())
    }

    pub fn needs_rotation(&self, record: &[u8]) -> bool {
        self.0.records().needs_rotation(record)
    }
}

impl Records {
    fn value(&self, value: JsValue) -> sealwright::Result<Value<'static>> {
        from_js(self.0.encoding().value_type(), value)
    }

    fn explain(&self, error: Error, record: &[u8]) -> Failure {
        Failure::of_sealed(error, "record", self.0.records().missing_key(record))
    }
}

#[wasm_bindgen]
pub fn record_to_text(record: &[u8]) -> Result<String> {
    Ok(record::to_text(record)?)
}

#[wasm_bindgen]
pub fn record_from_text(text: &str) -> Result<Vec<u8>> {
    Ok(record::from_text(text)?)
}

#[wasm_bindgen]
pub struct Index(record::Index);

#[wasm_bindgen]
impl Index {
    #[wasm_bindgen(constructor)]
    pub fn new(key: &Keyring, purpose: &[u8], value_type: &str) -> Result<Self> {
        let index = record::Index::new(key.0.primary(), purpose, value_type.parse()?)?;
        Ok(Self(index))
    }

    pub fn of(&self, value: JsValue) -> Result<Vec<u8>> {
        Ok(self.0.of(&from_js(self.0.value_type(), value)?)?.into())
    }
}

#[wasm_bindgen]
pub struct Tokens(record::Tokens);

fn duration(seconds: f64) -> sealwright::Result<Duration> {
    Duration::try_from_secs_f64(seconds)
        .map_err(|_| Error::Usage("a ttl or a greatest age is from 0 to 2^64 seconds"))
}

#[wasm_bindgen]
impl Tokens {
    #[wasm_bindgen(constructor)]
    pub fn new(keyring: &Keyring, purpose: &[u8]) -> Self {
        Self(record::Tokens::new(&keyring.0, purpose))
    }

    pub fn issue(&self, ad: &[u8], data: &[u8], ttl: f64) -> Result<String> {
        Ok(self.0.issue(ad, data, duration(ttl)?)?)
    }

    pub fn open(&self, ad: &[u8], token: &str, max_age: Option<f64>) -> Result<Vec<u8>> {
        (self.0.open(ad, token, max_age.map(duration).transpose()?))
            .map_err(|error| Failure::of_sealed(error, "token", self.0.missing_key(token)))
    }
}
