//! ARM's DIT bit is set when a call first touches its input, and is afterwards as the caller had it.
//!
//! The input lies in a locked page. Touching it raises a signal, whose frame holds the bit.
//! `.ci/cross` runs this on a CPU that has the bit, and on one where its instructions are illegal.

#![cfg(all(target_arch = "aarch64", target_os = "linux", target_env = "gnu"))]
#![allow(unsafe_code, reason = "only a signal can look into a call")]

use std::arch::asm;
use std::cell::Cell;
use std::ffi::{c_int, c_ulong, c_void};
use std::hint::black_box;
use std::panic::catch_unwind;
use std::ptr::null_mut;

use sealwright::channel::Cipher;
use sealwright::channel::hazmat::{Receiver, Sender};
use sealwright_core::aead::AeadInOut;
use sealwright_core::copa::{Copa, hazmat::Cope};
use sealwright_core::flex::{Config, Flex, Message, Permutation, hazmat::permute};
use sealwright_core::intermac_padding::unpad;
use sealwright_core::mee_cbc::{Paper, Tls12};
use sealwright_core::riv::hazmat::{Domain, Generic, Nonceless, Prf, open_unverified};
use sealwright_core::riv::{self, Riv};
use sealwright_core::{_with_fixed_timing as with_fixed_timing, Backend};

const DIT: u64 = 1 << 24;
const LEN: usize = 320;
const KEY: [u8; 16] = [7; 16];
const NONCE: [u8; 16] = [9; 16];

thread_local! {
    static PAGE: Cell<*mut c_void> = const { Cell::new(null_mut()) };
    static SEEN: Cell<Option<bool>> = const { Cell::new(None) };
}

/// Asks the CPU's own ID register.
fn has_bit() -> bool {
    let features: u64;
    // SAFETY: Linux answers this for user programs.
    unsafe { asm!("mrs {}, id_aa64pfr0_el1", out(reg) features) };
    features >> 48 & 15 != 0
}

/// Takes the place of the C library's function. qemu 7.2 has the bit and does not announce it here,
/// as Linux does.
#[unsafe(no_mangle)]
extern "C" fn getauxval(kind: c_ulong) -> c_ulong {
    unsafe extern "C" {
        safe fn __getauxval(kind: c_ulong) -> c_ulong;
    }
    __getauxval(kind) | (libc::HWCAP_DIT * c_ulong::from(kind == libc::AT_HWCAP && has_bit()))
}

fn bit() -> bool {
    let mut register = 0;
    if has_bit() {
        // SAFETY: the CPU has this register.
        unsafe { asm!("mrs {}, s3_3_c4_c2_5", out(reg) register) };
    }
    register & DIT != 0
}

fn put_bit(value: bool) {
    if has_bit() {
        // SAFETY: the CPU has this register, and it changes only timing.
        unsafe { asm!("msr s3_3_c4_c2_5, {}", in(reg) DIT * u64::from(value)) };
    }
}

extern "C" fn on_fault(_: c_int, _: *mut libc::siginfo_t, context: *mut libc::ucontext_t) {
    // SAFETY: the kernel passes a context, and the page is this thread's. Any other fault comes
    // here again, finds no page and aborts.
    unsafe {
        SEEN.set(Some((*context).uc_mcontext.pstate & DIT != 0));
        let page = PAGE.replace(null_mut());
        if page.is_null() || libc::mprotect(page, LEN, libc::PROT_READ | libc::PROT_WRITE) != 0 {
            libc::abort();
        }
    }
}

/// The bit at the moment when `call` first touches the zeros that it is given.
fn bit_at_first_touch(call: impl FnOnce(&mut [u8])) -> bool {
    // SAFETY: the handler has the form that `SA_SIGINFO` asks for, and makes the page usable as
    // soon as it is touched. Nothing refers to the page after `call`.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (on_fault as *const () as usize, libc::SA_SIGINFO);
        assert_eq!(libc::sigaction(libc::SIGSEGV, &action, null_mut()), 0);

        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        let page = libc::mmap(null_mut(), LEN, libc::PROT_NONE, flags, -1, 0);
        assert_ne!(page, libc::MAP_FAILED);
        PAGE.set(page);
        call(black_box(std::slice::from_raw_parts_mut(page.cast(), LEN)));
        libc::munmap(page, LEN);
    }
    SEEN.take().expect("the call did not touch its input")
}

#[track_caller]
fn check(mut call: impl FnMut(&mut [u8])) {
    for callers in [false, has_bit()] {
        put_bit(callers);
        assert_eq!(bit_at_first_touch(&mut call), has_bit(), "inside the call");
        assert_eq!(bit(), callers, "after the call");
    }
    put_bit(false);
}

/// Checks each call, with `$page` as its locked input.
macro_rules! check {
    ($page:ident => $($call:expr,)+) => {
        $(check(|$page| _ = black_box(&$call));)+
    };
}

fn first<const N: usize>(page: &mut [u8]) -> &mut [u8; N] {
    page.first_chunk_mut().unwrap()
}

#[test]
fn the_cpu_is_the_one_asked_for() {
    match std::env::var("QEMU_CPU").as_deref() {
        Ok("max") => assert!(has_bit()),
        Ok("cortex-a72") => assert!(!has_bit()),
        _ => {}
    }
}

#[test]
fn other_code_runs_with_the_bit_clear() {
    Backend::best();
    assert!(!bit_at_first_touch(|page| _ = black_box(page[0])));
}

#[test]
fn an_inner_call_leaves_the_bit_set() {
    let riv = Riv::new(&KEY);
    with_fixed_timing(|| {
        riv.seal_in_place(&NONCE, b"", &mut [0; 40]).unwrap();
        assert_eq!(bit(), has_bit());
    });
    assert!(!bit());
}

/// A caller's parts for RIV, which panic once they have touched the data.
struct Panics;

impl Prf for Panics {
    fn evaluate(&self, _: Domain, _: &[u8], _: &[u8], data: &[u8]) -> [u8; 16] {
        black_box(data[0]);
        std::panic::resume_unwind(Box::new(()))
    }
}

impl riv::hazmat::Cipher for Panics {
    fn encrypt(&self, _: &[u8; 16], _: &mut [u8]) {}
    fn decrypt(&self, _: &[u8; 16], _: &mut [u8]) {}
}

#[test]
fn a_panic_restores_the_bit() {
    fn panics<T>(call: impl FnOnce() -> T) {
        assert!(catch_unwind(std::panic::AssertUnwindSafe(call)).is_err());
    }
    let riv = Generic::new(Panics, Panics);
    check!(page =>
        panics(|| riv.seal(b"", b"", page)),
        panics(|| riv.open(b"", b"", page, &[0; 16])),
        panics(|| riv.open_unverified(b"", b"", page, &[0; 16])),
    );
}

/// These calls are one job each, of the three kinds.
#[test]
fn jobs() {
    for backend in Backend::available() {
        check!(page =>
            permute(backend, Permutation::Sparkle, page.as_chunks_mut().0),
            permute(backend, Permutation::Simpira, page[..64].as_chunks_mut().0),
            unpad(backend, page, 2),
        );
    }
}

#[test]
fn flex() {
    // A hidden nonce and a tag are copied before any job.
    let config = Config::OCH.with_hidden_nonce(16).unwrap();
    let (flex, mut out) = (Flex::new(config, &KEY, b"").unwrap(), [0; 2 * LEN]);
    check!(page =>
        Flex::new(config, &page[..16], b""),
        flex.seal(&page[..16], b"", b"", &mut out),
        flex.seal_in_place(&page[..16], b"", &mut out),
        flex.open(b"", b"", page, &mut out),
        flex.open_in_place(b"", b"", page).is_ok(),
        flex.seal_batch(&mut [Message::new(&page[..16], b"", &mut out)]),
        flex.open_batch(&mut [Message::new(b"", b"", page)]),
        flex.sealer(&page[..16], b""),
        flex.sealer(&NONCE, b"").unwrap().update(&page[..5], &mut out),
    );
}

#[test]
fn riv() {
    let (riv, mut out) = (Riv::new(&KEY), [0; 2 * LEN]);
    // Less than a block of associated data is copied before any job.
    check!(page =>
        Riv::new(first(page)),
        riv.seal(&NONCE, b"", page, &mut out),
        riv.open(&NONCE, b"", page, &mut out),
        riv.seal_in_place(&NONCE, &page[..5], &mut out),
        riv.open_in_place(&NONCE, &page[..5], &mut out),
        riv.seal_without_nonce(&page[..5], &mut out),
        riv.open_without_nonce(b"", &mut out, first(page)),
        open_unverified(&riv, &NONCE, b"", &mut out, first(page)),
        riv.encrypt_inout_detached(&NONCE.into(), &page[..5], out[..].as_mut().into()),
        riv.decrypt_inout_detached(&NONCE.into(), &page[..5], out[..].as_mut().into(), &[0; 16].into()),
    );
}

#[test]
fn cope_and_copa() {
    let (cope, copa, mut out) = (Cope::new(&KEY), Copa::new(&KEY), [0; 2 * LEN]);
    let started = || {
        let mut sealer = copa.sealer(&NONCE, b"");
        sealer.update(b"held", &mut []).unwrap();
        sealer
    };
    check!(page =>
        Copa::new(first(page)),
        copa.seal(&NONCE, b"", page, &mut out),
        copa.seal_in_place(first(page), b"", &mut out, LEN),
        copa.open(first(page), b"", &[0; 33], &mut out),
        copa.open_in_place(first(page), b"", &mut out[..33]),
        copa.sealer(first(page), b""),
        started().update(page, &mut out),
        started().finish(first(page)),
        cope.encrypt(&mut page[..17]),
        cope.decrypt(&mut page[..17]),
    );
}

#[test]
fn mee_cbc() {
    let (paper, tls) = (Paper::new(&KEY, &[1; 32]), Tls12::new(&KEY, &[1; 32]));
    let mut out = [0; 2 * LEN];
    check!(page =>
        Paper::new(first(page), &[1; 32]),
        Tls12::new(&KEY, first(page)),
        paper.seal(&NONCE, page, &mut out),
        tls.seal(0, Tls12::APPLICATION_DATA, &NONCE, page, &mut out),
        paper.open_in_place(page),
    );
}

#[test]
fn intermac() {
    for cipher in [Cipher::Aes128Gcm, Cipher::Aes256Gcm, Cipher::ChaChaPoly] {
        let (key, mut out) = (vec![7; cipher.key_len()], [0; 2 * LEN]);
        check!(page =>
            Sender::new(cipher, &page[..key.len()], 127),
            Receiver::new(cipher, &page[..key.len()], 127, LEN),
            Sender::new(cipher, &key, 127).unwrap().seal(page, &mut out),
            Receiver::new(cipher, &key, 127, LEN).unwrap().feed(&mut &*page),
        );
    }
}
