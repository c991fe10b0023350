//! Whole chunks go straight from and to the caller's buffers, and others through a copy. How the
//! data is cut must not show.

use std::io::{self, BufRead, Cursor, Read, Seek, SeekFrom, Write};

use sealwright::Error;
use sealwright::flex::{Config, Flex, Mode};

use crate::common::*;
use crate::forged::wrapper;

/// Sizes of a write or a read: around one chunk, several, and more than a batch.
const SIZES: [usize; 9] = [1, 100, C - 1, C, C + 1, 2 * C - 1, 2 * C, 3 * C + 7, 70 * C];
const UNTOUCHED: u8 = 0xa5;

fn settings() -> impl Iterator<Item = (Mode, bool)> {
    [Mode::Och, Mode::Civ]
        .into_iter()
        .flat_map(|mode| [(mode, false), (mode, true)])
}

fn pairs() -> impl Iterator<Item = (usize, usize)> {
    SIZES.into_iter().flat_map(|a| SIZES.map(|b| (a, b)))
}

/// The chunks that belong after the header of `file`, each sealed in place. In a padded file,
/// `data` has a length that needs no padding.
fn expected_chunks(file: &[u8], data: &[u8], padded: bool) -> Vec<u8> {
    let (prefix, mut file_key) = (&file[..14], [0; 32]);
    wrapper()
        .open(b"", prefix, &file[25..89], &mut file_key)
        .unwrap();
    let config = Config::from_bytes(prefix[9..12].try_into().unwrap()).unwrap();
    let flex = Flex::new(config, &file_key, &[b"sealwright file\0", prefix].concat()).unwrap();
    let mut chunks = Vec::new();
    for index in 0..=data.len() / C {
        let end = data.len().min((index + 1) * C);
        let count = &(end as u64).to_le_bytes()[..if padded { 8 } else { 0 }];
        let mut chunk = [&data[index * C..end], count, &[0; 32]].concat();
        flex.seal_in_place(&(index as u64).to_le_bytes(), b"", &mut chunk)
            .unwrap();
        chunks.extend(chunk);
    }
    chunks
}

/// Enough data for the pair of sizes to repeat, in a length that needs no padding.
fn data_for(a: usize, b: usize) -> Vec<u8> {
    data(match a + b {
        ..1000 => 2 * C + C / 2,
        1000..30_000 => 16 * C,
        _ => 160 * C,
    })
}

#[test]
fn every_way_of_writing_gives_the_same_chunks() {
    for (mode, padded) in settings() {
        for (a, b) in pairs() {
            let data = data_for(a, b);
            let mut writer = encryptor()
                .mode(mode)
                .pad(padded)
                .writer(Vec::new())
                .unwrap();
            for (turn, both) in data.chunks(a + b).enumerate() {
                let (first, second) = both.split_at(a.min(both.len()));
                writer.write_all(first).unwrap();
                match turn % 3 {
                    1 => _ = writer.copy_from(second).unwrap(),
                    _ => writer.write_all(second).unwrap(),
                }
            }
            let file = writer.finish().unwrap();
            let expected = expected_chunks(&file, &data, padded);
            assert!(file[HEADER..] == expected, "{mode:?} {padded} {a} {b}");
        }
    }
}

/// Reads in the two sizes by turns, up to the end or an error. Checks that a read leaves nothing in
/// the buffer beyond what it counts, except zeros where `wipes` allows.
fn read_by_turns(
    reader: &mut impl Read,
    (a, b): (usize, usize),
    wipes: bool,
) -> (Vec<u8>, io::Result<()>) {
    let (mut data, mut buffers) = (Vec::new(), [vec![UNTOUCHED; a], vec![UNTOUCHED; b]]);
    let untouched = vec![UNTOUCHED; a.max(b)];
    loop {
        buffers.swap(0, 1);
        let buffer = &mut buffers[0];
        let read = reader.read(buffer);
        let (given, rest) = buffer.split_at(*read.as_ref().unwrap_or(&0));
        let wiped = || wipes && rest.iter().all(|byte| matches!(*byte, 0 | UNTOUCHED));
        assert!(*rest == untouched[..rest.len()] || wiped());
        data.extend_from_slice(given);
        if given.is_empty() {
            return (data, read.map(drop));
        }
        let len = buffer.len();
        buffer.copy_from_slice(&untouched[..len]);
    }
}

#[test]
fn every_way_of_reading_gives_the_data_and_touches_nothing_else() {
    for (mode, padded) in settings() {
        for (a, b) in pairs() {
            let data = &data_for(a, b)[a % 3..];
            let file = seal(&encryptor().mode(mode).pad(padded), data);
            let mut stream = decryptor().reader(trickle(&file, 40 * C)).unwrap();
            let mut seekable = decryptor().seekable(Cursor::new(&file)).unwrap();
            for mut reader in [&mut stream as &mut dyn Read, &mut seekable] {
                let (read, end) = read_by_turns(&mut reader, (a, b), false);
                assert!(end.is_ok() && read == data, "{mode:?} {padded} {a} {b}");
            }
        }
    }
}

#[test]
fn chunks_that_a_read_had_no_room_for_reach_the_next_call() {
    let data = data(20 * C + 5);
    let file = seal(&encryptor(), &data);
    for (chunks, peek) in (1..=20).flat_map(|chunks| [(chunks, false), (chunks, true)]) {
        let mut reader = decryptor().reader(&file[..]).unwrap();
        let mut read = vec![0; chunks * C];
        reader.read_exact(&mut read).unwrap();
        if peek {
            assert_eq!(reader.fill_buf().unwrap()[..5], data[chunks * C..][..5]);
        }
        reader.copy_to(&mut read).unwrap();
        assert!(read == data, "{chunks}");
    }
}

#[test]
fn a_damaged_chunk_leaves_nothing_in_the_buffer_and_fails_until_a_seek_leaves_it() {
    let data = data(9 * C + 5);
    for (mode, bad) in [Mode::Och, Mode::Civ]
        .into_iter()
        .flat_map(|mode| (0..9).map(move |bad| (mode, bad)))
    {
        let mut file = seal(&encryptor().mode(mode), &data);
        // In OCH, a change at the end of a chunk spares nearly all of its plaintext.
        let start = HEADER + bad * (C + 32);
        file[start + C - 1] ^= 1;
        let at_fault = |error: io::Error| matches!(error.into(), Error::Damaged { offset, .. } if offset == start as u64);
        for sizes in [(C, C), (C, 100), (2 * C, 3 * C + 7), (70 * C, 70 * C)] {
            let mut stream = decryptor().reader(&file[..]).unwrap();
            let mut seekable = decryptor().seekable(Cursor::new(&file)).unwrap();
            for mut reader in [&mut stream as &mut dyn Read, &mut seekable] {
                let (read, end) = read_by_turns(&mut reader, sizes, true);
                assert!(read == data[..bad * C] && at_fault(end.unwrap_err()));
                assert!(at_fault(reader.read(&mut [0; C]).unwrap_err()));
            }
            assert!(stream.copy_to(io::sink()).is_err());
            let (next, mut piece) = ((bad + 1) % 9 * C, [0; C]);
            seekable.seek(SeekFrom::Start(next as u64)).unwrap();
            seekable.read_exact(&mut piece).unwrap();
            assert!(piece == data[next..next + C]);
            seekable.seek(SeekFrom::Start((bad * C) as u64)).unwrap();
            assert!(at_fault(seekable.read(&mut [0; C]).unwrap_err()));
        }
    }
}

#[test]
fn a_chunk_read_whole_does_not_pass_for_the_one_before_it_in_the_cache() {
    let data = data(3 * C);
    let mut reader = decryptor()
        .seekable(Cursor::new(seal(&encryptor(), &data)))
        .unwrap();
    for (offset, len) in [
        (5, 10),
        (C, C),
        (5, 10),
        (0, C),
        (2 * C, C),
        (2 * C + 5, 10),
    ] {
        let mut buffer = vec![0; len];
        assert_eq!(reader.read_at(&mut buffer, offset as u64).unwrap(), len);
        assert!(buffer == data[offset..][..len], "{offset}");
    }
}

/// Takes little at a time and is often interrupted. Once it holds `limit` bytes it fails, once.
struct Unsteady {
    file: Vec<u8>,
    limit: usize,
    rng: fastrand::Rng,
}

impl Write for Unsteady {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        if self.rng.bool() {
            return Err(io::ErrorKind::Interrupted.into());
        }
        if self.file.len() >= self.limit {
            self.limit = usize::MAX;
            return Err(io::ErrorKind::WouldBlock.into());
        }
        self.file
            .write(&data[..data.len().min(self.rng.usize(1..C))])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn an_interrupted_write_goes_on_and_a_failed_one_seals_nothing_more() {
    let data = data(8 * C);
    for limit in (1..7).map(|chunks| chunks * C).chain([usize::MAX]) {
        let (file, rng) = (Vec::new(), fastrand::Rng::with_seed(limit as u64));
        let mut sink = Unsteady { file, limit, rng };
        let mut writer = encryptor().writer(&mut sink).unwrap();
        let written = data
            .chunks(2 * C + 9)
            .try_for_each(|part| writer.write_all(part));
        assert_eq!(written.is_ok(), limit == usize::MAX);
        assert!(written.is_ok() || writer.write(&[0; 2 * C]).is_err());
        assert_eq!(writer.finish().is_ok(), written.is_ok());

        let (expected, chunks) = (
            expected_chunks(&sink.file, &data, false),
            &sink.file[HEADER..],
        );
        assert!(expected.starts_with(chunks));
        assert_eq!(chunks.len() == expected.len(), written.is_ok());
    }
}
