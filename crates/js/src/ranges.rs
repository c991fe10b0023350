//! Reading parts of a file that JavaScript fetches. The library's reader cannot wait for it, so
//! JavaScript first asks which bytes a call will need, and then gives them with the call.

use std::cell::RefCell;
use std::io::{self, Read, Seek, SeekFrom};
use std::rc::Rc;

use sealwright::Error;
use sealwright::file::{self, SeekableReader};
use wasm_bindgen::prelude::*;

use crate::access::{Decryptor, signer_of};
use crate::failure::Result;

/// The parts of a file that are at hand, each after its offset.
type Held = Rc<RefCell<Vec<(u64, Vec<u8>)>>>;

/// A file of which a read fails with `WouldBlock` where nothing is held.
struct Parts {
    held: Held,
    len: u64,
    position: u64,
}

impl Parts {
    fn new(held: Vec<(u64, Vec<u8>)>, len: u64) -> Self {
        Self {
            held: Rc::new(held.into()),
            len,
            position: 0,
        }
    }
}

impl Read for Parts {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.position >= self.len {
            return Ok(0);
        }
        let held = self.held.borrow();
        let rest = held.iter().find_map(|(start, bytes)| {
            let at = usize::try_from(self.position.checked_sub(*start)?).ok()?;
            bytes.get(at..).filter(|rest| !rest.is_empty())
        });
        let count = rest.ok_or(io::ErrorKind::WouldBlock)?.read(buffer)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Parts {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(offset) => self.len.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

/// `None` if that failed only for want of more bytes.
fn if_enough<T>(result: sealwright::Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::Io(error)) if error.kind() == io::ErrorKind::WouldBlock => Ok(None),
        result => Ok(Some(result?)),
    }
}

/// What `inspect --json` says of a file of `len` bytes, if its `start` is long enough.
#[wasm_bindgen]
pub fn describe(start: Vec<u8>, len: u64) -> Result<Option<String>> {
    let summary = if_enough(file::summarize(Parts::new(vec![(0, start)], len)))?;
    Ok(summary.map(|summary| summary.to_json(Some(len))))
}

/// Where the last chunk starts in a file of `len` bytes, if its `start` is long enough.
#[wasm_bindgen]
pub fn last_chunk(start: Vec<u8>, len: u64) -> Result<Option<u64>> {
    let Some(info) = if_enough(file::inspect(Parts::new(vec![(0, start)], len)))? else {
        return Ok(None);
    };
    let ranges = info.ciphertext_ranges(0..0, len)?;
    Ok(ranges.last().map(|it| it.start.max(info.header_len())))
}

#[wasm_bindgen]
pub struct Seekable {
    reader: SeekableReader<Parts>,
    held: Held,
    last_chunk: u64,
    len: u64,
}

#[wasm_bindgen]
impl Seekable {
    /// `start` holds the header, and `end` is the rest of the file from `last_chunk` on.
    #[wasm_bindgen(constructor)]
    pub fn new(with: &Decryptor, start: Vec<u8>, last_chunk: u64, end: Vec<u8>) -> Result<Self> {
        let len = last_chunk + end.len() as u64;
        let parts = Parts::new(vec![(last_chunk, end), (0, start)], len);
        let held = parts.held.clone();
        let reader = with.0.seekable(parts)?;
        held.borrow_mut().truncate(1);
        Ok(Self {
            reader,
            held,
            last_chunk,
            len,
        })
    }

    pub fn size(&self) -> u64 {
        self.reader.len()
    }

    pub fn signer(&self) -> Vec<String> {
        signer_of(Some(self.reader.info()))
    }

    /// The start and the end of what `read` must be given for this part of the data.
    pub fn needs(&self, start: u64, end: u64) -> Result<Vec<u64>> {
        let info = self.reader.info();
        let mut between = (info.ciphertext_ranges(start..end, self.len)?.into_iter())
            .map(|it| it.start.max(info.header_len())..it.end.min(self.last_chunk));
        let range = between.find(|it| !it.is_empty()).unwrap_or_default();
        Ok(vec![range.start, range.end])
    }

    /// The data from `start` on, where `chunks` are the file's bytes at `offset`.
    pub fn read(
        &mut self,
        start: u64,
        len: usize,
        offset: u64,
        chunks: Vec<u8>,
    ) -> Result<Vec<u8>> {
        let mut data = vec![0; len];
        self.held.borrow_mut().push((offset, chunks));
        let count = self.reader.read_at(&mut data, start);
        self.held.borrow_mut().pop();
        data.truncate(count?);
        Ok(data)
    }
}
