//! A lack of memory as an error, where Rust would abort.
//!
//! The library asks for its large buffers in a way that can fail. Stable Rust has no such way for a
//! `Box`, a message, or what other crates allocate. So small requests that `malloc` refuses are
//! served from a static reserve, and [`require`] refuses work that would need more than that or
//! would keep it.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::UnsafeCell;
use std::hint::black_box;
use std::ptr;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::status::{Failure, Result};

const BLOCK: usize = 512;
/// A shelf has a block for each bit of a word, and a request takes a run of blocks on one shelf.
const SHELF: usize = u64::BITS as usize * BLOCK;
const SHELVES: usize = 32;
/// What `malloc` may want beyond a request, when it grows its heap.
const SLACK: usize = 256 << 10;

#[repr(C, align(512))]
struct Allocator {
    reserve: UnsafeCell<[u8; SHELVES * SHELF]>,
    /// The blocks in use. There is no lock, for a fork could leave one held.
    taken: [AtomicU64; SHELVES],
}

const _: () = assert!(align_of::<Allocator>() == BLOCK);

// SAFETY: a block is used only by whoever set its bit in `taken`.
unsafe impl Sync for Allocator {}

#[global_allocator]
static ALLOCATOR: Allocator = Allocator::new();

/// The bits of the blocks that `len` bytes take at the start of a shelf.
fn run_of(len: usize) -> u64 {
    u64::MAX >> (SHELF / BLOCK - len.div_ceil(BLOCK))
}

impl Allocator {
    const fn new() -> Self {
        Self {
            reserve: UnsafeCell::new([0; SHELVES * SHELF]),
            taken: [const { AtomicU64::new(0) }; SHELVES],
        }
    }

    /// Room in the reserve, or null.
    #[cold]
    fn take(&self, layout: Layout) -> *mut u8 {
        if layout.size() > SHELF || layout.align() > BLOCK {
            return ptr::null_mut();
        }
        let run = run_of(layout.size());
        for (shelf, taken) in self.taken.iter().enumerate() {
            for block in 0..=run.leading_zeros() as usize {
                let claim = |bits| (bits & run << block == 0).then_some(bits | run << block);
                if taken.fetch_update(Acquire, Relaxed, claim).is_ok() {
                    let start = self.reserve.get().cast::<u8>();
                    return start.wrapping_add(shelf * SHELF + block * BLOCK);
                }
            }
        }
        ptr::null_mut()
    }

    /// Where `memory` lies in the reserve, if it does.
    fn offset(&self, memory: *mut u8) -> Option<usize> {
        let offset = memory.addr().wrapping_sub(self.reserve.get().addr());
        (offset < SHELVES * SHELF).then_some(offset)
    }

    fn is_drawn_on(&self) -> bool {
        self.taken.iter().any(|taken| taken.load(Relaxed) != 0)
    }
}

// SAFETY: memory is either the system's, or a run of blocks that `take` gave to one caller and that
// is aligned and long enough. `offset` tells which, so each goes back where it came from.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the contract is the same.
        let memory = unsafe { System.alloc(layout) };
        if memory.is_null() {
            return self.take(layout);
        }
        memory
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the contract is the same.
        let mut memory = unsafe { System.alloc_zeroed(layout) };
        if memory.is_null() {
            memory = self.take(layout);
            if !memory.is_null() {
                // SAFETY: `take` gave this many bytes.
                unsafe { memory.write_bytes(0, layout.size()) };
            }
        }
        memory
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        if let Some(offset) = self.offset(memory) {
            let run = run_of(layout.size()) << (offset % SHELF / BLOCK);
            self.taken[offset / SHELF].fetch_and(!run, Release);
        } else {
            // SAFETY: what is not in the reserve came from the system, with this layout.
            unsafe { System.dealloc(memory, layout) };
        }
    }

    unsafe fn realloc(&self, old: *mut u8, layout: Layout, len: usize) -> *mut u8 {
        if self.offset(old).is_none() {
            // SAFETY: as in `dealloc`. A failure leaves `old` as it was.
            let new = unsafe { System.realloc(old, layout, len) };
            if !new.is_null() {
                return new;
            }
        }
        // SAFETY: the caller promises that `len` makes a layout with this alignment. The two
        // allocations are live and apart, and each holds the bytes that are copied.
        unsafe {
            let new = self.alloc(Layout::from_size_align_unchecked(len, layout.align()));
            if !new.is_null() {
                new.copy_from_nonoverlapping(old, len.min(layout.size()));
                self.dealloc(old, layout);
            }
            new
        }
    }
}

/// Fails unless `len` bytes can be had and kept. Call it before code that would abort without them.
pub(crate) fn require(len: usize) -> Result {
    if len <= SHELF && !ALLOCATOR.is_drawn_on() {
        return Ok(());
    }
    require_heap(len)
}

/// As [`require`], for code that also allocates behind our back: libc and `std` do so for threads
/// and their local variables.
pub(crate) fn require_heap(len: usize) -> Result {
    let mut probe = Vec::<u8>::new();
    let granted = probe.try_reserve_exact(len.saturating_add(SLACK));
    black_box(&probe);
    granted.map_err(|_| Failure::memory())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bytes(len: usize) -> Layout {
        Layout::array::<u8>(len).unwrap()
    }

    #[test]
    fn the_reserve_gives_each_byte_once_and_takes_all_back() {
        static POOL: Allocator = Allocator::new();
        assert!(POOL.take(bytes(SHELF + 1)).is_null());
        let mut given = Vec::new();
        for len in [SHELF, 1, BLOCK + 1, SHELF - BLOCK, 5000, BLOCK] {
            given.extend((0..3).map(|_| (POOL.take(bytes(len)), len)));
        }
        let rest = std::iter::repeat_with(|| (POOL.take(bytes(1)), 1));
        given.extend(rest.take_while(|(memory, _)| !memory.is_null()));
        given.sort();
        let mut next = 0;
        for (memory, len) in given {
            assert_eq!(POOL.offset(memory), Some(next));
            next += len.next_multiple_of(BLOCK);
            // SAFETY: it came from this allocator, with this layout.
            unsafe { POOL.dealloc(memory, bytes(len)) };
        }
        assert!(next == SHELVES * SHELF && !POOL.is_drawn_on());
    }

    #[test]
    fn what_grows_moves_from_the_reserve_to_the_heap() {
        static POOL: Allocator = Allocator::new();
        let small = POOL.take(bytes(3));
        // SAFETY: each pointer is used within the layout that it has at the time.
        unsafe {
            small.write_bytes(7, 3);
            let large = POOL.realloc(small, bytes(3), 4000);
            assert_eq!(std::slice::from_raw_parts(large, 3), [7; 3]);
            assert!(POOL.offset(large).is_none() && !POOL.is_drawn_on());
            POOL.dealloc(large, bytes(4000));
        }
    }
}
