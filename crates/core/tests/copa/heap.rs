//! Threads share their masks through the heap, and must leave none there.

#![allow(unsafe_code, reason = "only an allocator sees memory as it is freed")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use aes::cipher::{BlockCipherEncrypt, KeyInit};
use sealwright_core::copa::Copa;

use crate::sample::NONCE;

/// No other test has this key.
const KEY: [u8; 16] = *b"watched heap key";

static WATCHED: OnceLock<Vec<u128>> = OnceLock::new();
static FOUND: AtomicUsize = AtomicUsize::new(0);

struct Watcher;

#[global_allocator]
static ALLOCATOR: Watcher = Watcher;

// SAFETY: `System` does the allocating.
unsafe impl GlobalAlloc for Watcher {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if let Some(watched) = WATCHED.get()
            && layout.align() >= align_of::<u128>()
        {
            for offset in (0..layout.size().saturating_sub(15)).step_by(align_of::<u128>()) {
                // SAFETY: the read is aligned, and within a block that started as zeros.
                let value = unsafe { block.add(offset).cast::<u128>().read_volatile() };
                FOUND.fetch_add(watched.contains(&value).into(), SeqCst);
            }
        }
        // SAFETY: the caller's promises are the same.
        unsafe { System.dealloc(block, layout) }
    }
}

#[test]
fn threads_leave_no_mask_in_freed_memory() {
    const LEN: usize = 2 << 20;
    let mut l = aes::Block::default();
    aes::Aes128::new(&KEY.into()).encrypt_block(&mut l);
    let l = u128::from_be_bytes(l.0);
    let masks = std::iter::successors(Some(l), |x| Some((x << 1) ^ ((x >> 127) * 0x87)));
    // Pieces start at multiples of 64 KiB.
    WATCHED.get_or_init(|| masks.take(LEN / 16 + 1).step_by(4096).collect());

    drop(black_box(Box::new(l)));
    assert_eq!(FOUND.swap(0, SeqCst), 1, "a planted mask must be found");

    let (mut buffer, threads) = (vec![0; Copa::sealed_len(LEN)], 3.try_into().unwrap());
    let sealed = Copa::new(&KEY).seal_in_parallel(&NONCE, b"", &mut buffer, LEN, threads);
    assert_eq!((sealed, FOUND.load(SeqCst)), (Ok(buffer.len()), 0));
}
