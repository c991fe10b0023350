//! Files whose bytes are pushed.

use js_sys::Uint8Array;
use sealwright::{Error, file};
use wasm_bindgen::prelude::*;

use crate::access::{Decryptor, Encryptor, signer_of};
use crate::failure::Result;

const ENDED: Error = Error::Usage("the file has ended");

/// Copies `out` to JavaScript, and keeps its room for the next call.
fn hand_over(out: &mut Vec<u8>) -> Uint8Array {
    let copy = Uint8Array::new_from_slice(out);
    out.clear();
    copy
}

#[wasm_bindgen]
pub struct Sealer {
    inner: Option<file::Sealer>,
    out: Vec<u8>,
}

#[wasm_bindgen]
impl Sealer {
    #[wasm_bindgen(constructor)]
    pub fn new(encryptor: &Encryptor) -> Result<Self> {
        let mut out = Vec::new();
        let inner = Some(encryptor.0.sealer(&mut out)?);
        Ok(Self { inner, out })
    }

    pub fn push(&mut self, data: &[u8]) -> Result<Uint8Array> {
        (self.inner.as_mut().ok_or(ENDED)?).push(data, &mut self.out)?;
        Ok(hand_over(&mut self.out))
    }

    /// Ends the data, and gives the next part of the rest, until there is none.
    pub fn finish(&mut self) -> Result<Option<Uint8Array>> {
        let Some(mut sealer) = self.inner.take() else {
            return Ok(None);
        };
        match sealer.pad_some(&mut self.out)? {
            true => self.inner = Some(sealer),
            false => sealer.finish(&mut self.out)?,
        }
        Ok(Some(hand_over(&mut self.out)))
    }
}

#[wasm_bindgen]
pub struct Opener {
    inner: Option<file::Opener>,
    out: Vec<u8>,
}

#[wasm_bindgen]
impl Opener {
    #[wasm_bindgen(constructor)]
    pub fn new(decryptor: &Decryptor) -> Self {
        Self {
            inner: Some(decryptor.0.opener()),
            out: Vec::new(),
        }
    }

    pub fn push(&mut self, bytes: &[u8]) -> Result<Uint8Array> {
        (self.inner.as_mut().ok_or(ENDED)?).push(bytes, &mut self.out)?;
        Ok(hand_over(&mut self.out))
    }

    /// Ends the file, and gives the last of its data, once.
    pub fn finish(&mut self) -> Result<Option<Uint8Array>> {
        let Some(opener) = self.inner.take() else {
            return Ok(None);
        };
        opener.finish(&mut self.out)?;
        Ok(Some(hand_over(&mut self.out)))
    }

    pub fn signer(&self) -> Vec<String> {
        signer_of(self.inner.as_ref().and_then(file::Opener::info))
    }
}
