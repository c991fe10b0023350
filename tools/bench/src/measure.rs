//! Timing contenders against each other.

use std::hint::black_box;
use std::time::{Duration, Instant};

use crate::shape::Shape;

/// Something to time. Each batch is a call of `seal` and then one of `open`, so a contender can
/// work in place and pays for no copy.
pub trait Contender {
    fn seal(&mut self);
    fn open(&mut self);
    /// The bytes of plaintext in one batch.
    fn bytes(&self) -> usize;
}

/// Throughput in GB/s.
#[derive(Clone, Copy, Default)]
pub struct Speed {
    pub seal: f64,
    pub open: f64,
}

impl Speed {
    /// The better of the two in each direction.
    pub fn max(self, other: Self) -> Self {
        Self {
            seal: self.seal.max(other.seal),
            open: self.open.max(other.open),
        }
    }
}

/// Ways to do one job, of which the fastest counts. It is empty if this machine has none.
pub type Entry = Vec<Box<dyn Contender>>;

/// Runs batches of each contender in turn for `time`, and gives the speed of each entry's best.
pub fn race(time: Duration, entries: &mut [Entry]) -> Vec<Option<Speed>> {
    let mut best = vec![None::<Speed>; entries.len()];
    let start = Instant::now();
    loop {
        for (entry, best) in entries.iter_mut().zip(&mut best) {
            for contender in entry {
                // Several in a row, so that all but the first find their data in the cache.
                for _ in 0..4 {
                    let bytes = contender.bytes() as f64;
                    let seal = bytes / nanoseconds(|| contender.seal());
                    let open = bytes / nanoseconds(|| contender.open());
                    *best = Some(best.unwrap_or_default().max(Speed { seal, open }));
                }
            }
        }
        if start.elapsed() >= time {
            return best;
        }
    }
}

fn nanoseconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_nanos() as f64
}

/// Buffers for one batch of messages of one length. Each starts `offset` bytes into a cache line.
pub struct Pool {
    storage: Vec<u8>,
    len: usize,
    overhead: usize,
    offset: usize,
    count: usize,
}

impl Pool {
    /// One batch of input, in 4 to 1,024 messages, each with `overhead` bytes behind it.
    pub fn new(shape: Shape, overhead: usize) -> Self {
        let Shape { len, offset, .. } = shape;
        let count = (shape.batch / len.max(shape.ad.len())).clamp(4, 1024);
        let size = count * (len + overhead).next_multiple_of(64) + 64 + offset;
        Self {
            storage: (0..size).map(|i| (i % 251) as u8).collect(),
            len,
            overhead,
            offset,
            count,
        }
    }

    pub fn buffers(&mut self) -> impl Iterator<Item = &mut [u8]> {
        let size = self.len + self.overhead;
        let start = self.storage.as_ptr().align_offset(64) + self.offset;
        let slots = self.storage[start..].chunks_exact_mut(size.next_multiple_of(64));
        slots.take(self.count).map(move |slot| &mut slot[..size])
    }

    pub fn bytes(&self) -> usize {
        self.count * self.len
    }
}

/// A contender that takes one message a call. `open` must panic if it rejects.
pub fn one_by_one(
    shape: Shape,
    overhead: usize,
    seal: impl FnMut(&mut [u8]) + 'static,
    open: impl FnMut(&mut [u8]) + 'static,
) -> Box<dyn Contender> {
    struct OneByOne<S, O>(Pool, S, O);

    impl<S: FnMut(&mut [u8]), O: FnMut(&mut [u8])> Contender for OneByOne<S, O> {
        fn seal(&mut self) {
            self.0
                .buffers()
                .for_each(|buffer| self.1(black_box(buffer)));
        }

        fn open(&mut self) {
            self.0
                .buffers()
                .for_each(|buffer| self.2(black_box(buffer)));
        }

        fn bytes(&self) -> usize {
            self.0.bytes()
        }
    }

    Box::new(OneByOne(Pool::new(shape, overhead), seal, open))
}

/// A contender that sets up a key and drops it, once for each message and in both directions.
pub fn key_setup<K>(shape: Shape, new: impl Fn() -> K + Copy + 'static) -> Box<dyn Contender> {
    let once = move |_: &mut [u8]| _ = black_box(&new());
    one_by_one(shape, 0, once, once)
}
