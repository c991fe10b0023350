use std::io::{self, BufRead, Read, Write};
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use sealwright::file::{self, Decryptor, Encryptor, Reader, SeekableReader, Writer};
use sealwright::flex::{Mode, Permutation};
use sealwright::output::Output;
use sealwright::{Error, ErrorKind};

use crate::common::*;

/// Long enough for the batches to reach full size and for threads to start.
const LONG: usize = 400 * C + 17;

/// Takes `room` bytes, then fails once, then would take everything.
struct Hiccup {
    room: Option<usize>,
}

impl Write for Hiccup {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        match self.room.take() {
            Some(room) if room < data.len() => return Err(io::ErrorKind::StorageFull.into()),
            room => self.room = room.map(|room| room - data.len()),
        }
        Ok(data.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct OnRead<F>(F);

impl<F: FnMut() -> io::Result<usize>> Read for OnRead<F> {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0()
    }
}

#[test]
fn every_setting_round_trips_at_every_boundary() {
    for bits in 0..16 {
        let [civ, sparkle, padded, armored] = [1, 2, 4, 8].map(|bit| bits & bit != 0);
        let mode = if civ { Mode::Civ } else { Mode::Och };
        let permutation = if sparkle {
            Permutation::Sparkle
        } else {
            Permutation::Simpira
        };
        let encryptor = encryptor()
            .mode(mode)
            .permutation(permutation)
            .pad(padded)
            .armor(armored);
        for len in BOUNDARIES {
            let file = seal(&encryptor, &data(len));
            assert!(
                open(&decryptor(), &file[..]).unwrap() == data(len),
                "{bits} {len}"
            );
            let info = file::inspect(&file[..]).unwrap();
            assert_eq!((info.mode(), info.permutation()), (mode, permutation));
            assert_eq!(
                (info.is_padded(), info.is_armored(), info.chunk_size()),
                (padded, armored, C)
            );
        }
    }
}

#[test]
fn neither_threads_nor_the_size_of_reads_change_the_result() {
    let mut rng = fastrand::Rng::with_seed(2);
    for round in 0..40 {
        let data = data(rng.usize(..3 << 20) & !(rng.usize(..2) * (C - 1)));
        let limit = [700, C, 70_000, usize::MAX][round % 4];
        let (threads, chunk_size) = (rng.usize(0..=6), 1 << rng.u32(12..=20));
        let encryptor = encryptor()
            .threads(threads)
            .chunk_size(chunk_size)
            .pad(rng.bool());
        let mut file = Vec::new();
        encryptor.encrypt(trickle(&data, limit), &mut file).unwrap();
        let opened = open(&decryptor().threads(threads), trickle(&file, limit)).unwrap();
        assert!(opened == data, "round {round}");
    }
}

#[test]
fn piecewise_and_whole_stream_calls_can_be_mixed() {
    let mut rng = fastrand::Rng::with_seed(3);
    let data = data(LONG);
    for round in 0..12 {
        let mut writer = encryptor().pad(round % 2 == 0).writer(Vec::new()).unwrap();
        let mut rest = &data[..];
        while !rest.is_empty() {
            let len = rng.usize(..1 << rng.clone().u32(1..20)).min(rest.len());
            let part = rest.split_off(..len).unwrap();
            match rng.u8(..3) {
                0 => assert_eq!(writer.copy_from(part).unwrap(), len as u64),
                1 => writer.write_all(part).unwrap(),
                _ => writer
                    .write_all(part)
                    .and_then(|()| writer.flush())
                    .unwrap(),
            }
        }
        let file = writer.finish().unwrap();

        let mut reader = decryptor().reader(&file[..]).unwrap();
        let mut opened = vec![0; rng.usize(..=LONG)];
        reader.read_exact(&mut opened).unwrap();
        reader.copy_to(&mut opened).unwrap();
        assert!(opened == data, "round {round}");
        assert!(reader.fill_buf().unwrap().is_empty());
    }
}

#[test]
fn two_files_of_the_same_data_share_no_chunk() {
    let [a, b] = [(); 2].map(|()| seal(&encryptor().mode(Mode::Civ), &[0; 64]));
    assert_ne!(a[HEADER..][..32], b[HEADER..][..32]);
}

#[test]
fn only_finish_completes_a_file() {
    for len in BOUNDARIES {
        for armored in [false, true] {
            let mut file = Vec::new();
            let mut writer = encryptor().armor(armored).writer(&mut file).unwrap();
            writer
                .write_all(&data(len))
                .and_then(|()| writer.flush())
                .unwrap();
            drop(writer);
            assert!(refusal(&decryptor(), &file).contains("cut"));
        }
    }
}

#[test]
fn a_writer_that_failed_stays_failed() {
    let mut writer = encryptor().writer(Hiccup { room: Some(HEADER) }).unwrap();
    assert_eq!(
        writer.write_all(&data(C)).unwrap_err().kind(),
        io::ErrorKind::StorageFull
    );
    assert!(writer.write(b"x").is_err() && writer.copy_from(&b""[..]).is_err());
    assert!(writer.finish().is_err());

    let mut writer = encryptor().writer(io::sink()).unwrap();
    let dying = OnRead(|| Err(io::ErrorKind::ConnectionReset.into()));
    assert!(writer.copy_from(data(LONG).chain(dying)).is_err());
    assert!(writer.finish().is_err());
}

#[test]
fn an_output_error_on_any_thread_is_the_result() {
    let (data, file) = (data(LONG), seal(&encryptor(), &data(LONG)));
    for room in (0..LONG).step_by(LONG / 7) {
        let full = || Hiccup { room: Some(room) };
        for error in [
            encryptor()
                .threads(4)
                .encrypt(&data[..], full())
                .unwrap_err(),
            decryptor()
                .threads(4)
                .decrypt(&file[..], full())
                .unwrap_err(),
        ] {
            assert!(matches!(error, Error::Io(e) if e.kind() == io::ErrorKind::StorageFull));
        }
    }
}

#[test]
fn a_panic_in_the_callers_reader_reaches_the_caller_and_seals_nothing() {
    let mut writer = encryptor().threads(4).writer(io::sink()).unwrap();
    let data = data(LONG);
    let input = data.chain(OnRead(|| panic!("the producer broke")));
    assert!(panic::catch_unwind(AssertUnwindSafe(|| writer.copy_from(input))).is_err());
    assert!(writer.finish().is_err());
}

#[test]
fn a_stalled_input_holds_back_no_whole_chunk() {
    for chunks in [1, 3, 127, 400] {
        let data = data(chunks * C + 5);
        let (mut pipe_out, pipe_in) = io::pipe().unwrap();
        let (resume, stall) = mpsc::channel();
        let stalled = OnRead(move || {
            stall
                .recv_timeout(Duration::from_secs(60))
                .map(|()| 0)
                .map_err(io::Error::other)
        });
        thread::scope(|scope| {
            let done = scope.spawn(|| encryptor().threads(3).encrypt(data.chain(stalled), pipe_in));
            pipe_out
                .read_exact(&mut vec![0; HEADER + chunks * (C + 32)])
                .unwrap();
            // The input is asked for its end again after it gave a short batch.
            (0..2).for_each(|_| _ = resume.send(()));
            assert_eq!(done.join().unwrap().unwrap(), data.len() as u64);
        });
    }
}

#[test]
fn impossible_settings_are_refused_before_anything_is_written() {
    let crowd = (0..1025u16).fold(Encryptor::new(), |encryptor, number| {
        let bytes = number.to_le_bytes().repeat(16);
        encryptor.key(&sealwright::Key::from_bytes(&bytes.try_into().unwrap()))
    });
    let sizes = [0, 2048, 5000, 2 << 20].map(|size| encryptor().chunk_size(size));
    for encryptor in [Encryptor::new(), encryptor().mode(Mode::Robust), crowd]
        .iter()
        .chain(&sizes)
    {
        let mut file = Vec::new();
        assert_eq!(
            encryptor.encrypt(&b""[..], &mut file).unwrap_err().kind(),
            ErrorKind::Usage
        );
        assert!(file.is_empty());
    }
}

/// The bindings move these between threads and keep them without a lifetime.
const _: () = {
    const fn shareable<T: Send + Sync + 'static>() {}
    shareable::<(Encryptor, Decryptor, Writer<Output>, Error)>();
    shareable::<(Reader<std::fs::File>, SeekableReader<std::fs::File>)>();
};
