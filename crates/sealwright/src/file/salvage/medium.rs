//! Reading a file from a disk that may have bad sectors, and through armor that may be damaged.

use std::io::{self, Read, Seek, SeekFrom};

use super::armor::{Mender, find};
use crate::buffer::{copy_some, read_at_least, zeros};
use crate::file::header::{BASE64_MAGIC, MAX_SIGNER_LEN, MAX_SLOTS_LEN};
use crate::file::input::{self, Form};
use crate::file::plaintext::{extent, if_seekable};
use crate::keys::classify::ARMOR;
use crate::keys::interrupt::Interrupt;
use crate::{Error, Result};

/// The longest header, and three of the longest chunks to find its end by.
const START_LEN: usize = MAX_SLOTS_LEN + MAX_SIGNER_LEN + (3 << 20) + 1024;
const SECTOR: usize = 512;

/// A file's bytes without any armor, each at its own offset.
pub(super) struct Medium<'a, R> {
    /// The first bytes, or all if there are few.
    pub(super) start: Vec<u8>,
    /// How much of `start` has been passed on.
    taken: usize,
    disk: Disk<'a, R>,
    mender: Option<Mender>,
}

impl<'a, R: Read + Seek> Medium<'a, R> {
    pub(super) fn open(mut inner: R, interrupt: &'a Interrupt) -> Result<Self> {
        let base = if_seekable(inner.stream_position())?;
        let extent = extent(&mut inner, base)?;
        let mut disk = Disk {
            inner,
            interrupt,
            extent,
            position: 0,
            is_in_place: extent.is_none(),
            error: None,
        };
        let mut start = read_start(|room| disk.fill(room, false))?;
        let mut mender = None;
        if is_armored(&start)? {
            let mender = mender.insert(Mender::new(start));
            start = read_start(|room| mender.fill(room, |text| disk.fill(text, false)))?;
        }
        Ok(Self {
            start,
            taken: 0,
            disk,
            mender,
        })
    }

    /// Goes to the first chunk.
    pub(super) fn go_to(&mut self, offset: usize) {
        self.taken = self.start.len().min(offset);
        // What could not be read may end within a sector, just where a chunk starts.
        if self.mender.is_none() && self.disk.error.is_some() {
            self.taken = self.start.len();
            (self.disk.position, self.disk.is_in_place) = (offset as u64, false);
        }
    }

    /// Reads the next chunk, and returns its length, which is short only at the end.
    pub(super) fn read_chunk(&mut self, chunk: &mut [u8]) -> io::Result<usize> {
        self.disk.interrupt.check()?;
        let held = copy_some(&self.start[self.taken..], chunk);
        self.taken += held;
        let (disk, room) = (&mut self.disk, &mut chunk[held..]);
        Ok(held
            + match &mut self.mender {
                Some(mender) => mender.fill(room, |text| disk.fill(text, false))?,
                None => disk.fill(room, true)?,
            })
    }

    /// What to report when no header was found: it may only have been unreadable.
    pub(super) fn blame(&mut self, error: Error) -> Error {
        match error {
            Error::NotSealwright(_) | Error::BadHeader(_) => {
                self.disk.error.take().map_or(error, Error::Io)
            }
            _ => error,
        }
    }

    pub(super) fn interrupt(&self) -> &Interrupt {
        self.disk.interrupt
    }

    pub(super) fn armor_is_damaged(&self) -> bool {
        self.mender.as_ref().is_some_and(Mender::is_damaged)
    }

    pub(super) fn into_read_error(self) -> Option<String> {
        self.disk.error.map(|error| error.to_string())
    }
}

fn read_start(mut fill: impl FnMut(&mut [u8]) -> io::Result<usize>) -> io::Result<Vec<u8>> {
    const STEP: usize = 1 << 16;
    let (mut start, mut step) = (Vec::new(), zeros(STEP)?);
    while start.len() < START_LEN {
        let len = fill(&mut step)?;
        start.try_reserve(len)?;
        start.extend(&step[..len]);
        if len < STEP {
            break;
        }
    }
    Ok(start)
}

/// Goes by the bytes themselves, since the first ones may be damaged.
fn is_armored(start: &[u8]) -> Result<bool> {
    let start = &start[..start.len().min(input::MAX_START_LEN)];
    match input::sniff(start, true) {
        Ok(Some(Form::Binary)) => Ok(false),
        Ok(Some(Form::Age | Form::ArmoredAge)) => Err(Error::Usage(
            "an age file cannot be salvaged; decrypting it to a pipe gives what precedes the damage",
        )),
        Ok(_) if encoding_rs::Encoding::for_bom(start).is_some_and(|(_, len)| len == 2) => Err(
            Error::Usage("armor in UTF-16 cannot be salvaged; convert it to UTF-8 first"),
        ),
        Ok(_) => Ok(true),
        Err(_) => Ok(find(start, ARMOR).or(find(start, BASE64_MAGIC)).is_some()),
    }
}

/// The input, with zeros for what cannot be read.
struct Disk<'a, R> {
    inner: R,
    interrupt: &'a Interrupt,
    /// Where the file starts and ends in `inner`, if that can seek.
    extent: Option<(u64, u64)>,
    /// Counts from the file's start.
    position: u64,
    /// Whether `inner` is known to stand at `position`.
    is_in_place: bool,
    /// The first.
    error: Option<io::Error>,
}

impl<R: Read + Seek> Disk<'_, R> {
    /// Fills `room`, unless the file ends. A failing disk takes seconds over each bad sector, so if
    /// `room` is `all_or_nothing` the first of those ends the effort.
    fn fill(&mut self, room: &mut [u8], all_or_nothing: bool) -> io::Result<usize> {
        let Some((base, end)) = self.extent else {
            return read_at_least(&mut self.inner, room, room.len());
        };
        let start = base + self.position;
        let len = end.saturating_sub(start).min(room.len() as u64) as usize;
        let room = &mut room[..len];
        if !self.read_at(start, room)? && !all_or_nothing {
            let (first, rest) = room.split_at_mut(len.min(SECTOR - start as usize % SECTOR));
            let mut at = start;
            for sector in std::iter::once(first).chain(rest.chunks_mut(SECTOR)) {
                self.interrupt.check()?;
                self.read_at(at, sector)?;
                at += sector.len() as u64;
            }
        }
        self.position += len as u64;
        Ok(len)
    }

    /// Whether all of `room` could be read. If not, it is zeroed.
    fn read_at(&mut self, offset: u64, room: &mut [u8]) -> io::Result<bool> {
        if !std::mem::replace(&mut self.is_in_place, true) {
            self.inner.seek(SeekFrom::Start(offset))?;
        }
        let Err(error) = self.inner.read_exact(room) else {
            return Ok(true);
        };
        room.fill(0);
        self.is_in_place = false;
        self.error.get_or_insert(error);
        Ok(false)
    }
}
