//! How a case tells a checker what is secret, and what it expects to become public.
//!
//! The bodies of the `leakage_` functions speak to valgrind. The interpreter has its own.
//!
//! The interpreter never computes a secret, so a case announces each value that the library is
//! about to publish. Valgrind does compute them, and checks the announcements.

use std::arch::{asm, naked_asm};
use std::collections::VecDeque;
use std::hint::black_box;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// `len` bytes that the checker treats as secret.
pub fn secret(len: usize) -> Vec<u8> {
    let mut bytes = vec![0x5a; len];
    make_secret(&mut bytes);
    bytes
}

/// As [`secret`].
pub fn secret_array<const N: usize>() -> [u8; N] {
    let mut bytes = [0xa5; N];
    make_secret(&mut bytes);
    bytes
}

pub fn make_secret(bytes: &mut [u8]) {
    leakage_make_secret(bytes.as_mut_ptr(), bytes.len());
}

/// Fails if the checker lost track of a secret on its way into `bytes`.
pub fn assert_secret(bytes: &[u8]) {
    assert!(
        bytes.iter().all(|byte| leakage_is_secret(byte)),
        "an output is not marked secret"
    );
}

/// Runs `call`, which must publish exactly `values`, in this order.
pub fn publishing<T>(values: &[u64], call: impl FnOnce() -> T) -> T {
    for &value in values {
        leakage_announce(value);
    }
    let result = call();
    assert!(leakage_pending() == 0, "less was published than announced");
    result
}

/// Announces that the crate that computes GCM will branch once, on its verdict about a tag.
pub fn expect_tag(accepted: bool) {
    leakage_announce_tag(accepted);
}

/// How often [`expect_tag`] was called.
pub fn tags_judged() -> usize {
    TAGS.load(Relaxed)
}

static ANNOUNCED: Mutex<VecDeque<u64>> = Mutex::new(VecDeque::new());
static TAGS: AtomicUsize = AtomicUsize::new(0);

// The numbers of memcheck's client requests.
const MAKE_UNDEFINED: usize = 0x4d43_0001;
const MAKE_DEFINED: usize = 0x4d43_0002;
const GET_VALIDITY: usize = 0x4d43_0008;

/// Four rotations that change nothing, and tell valgrind that the next exchange is meant for it.
macro_rules! for_valgrind {
    () => {
        "rol rdi, 3; rol rdi, 13; rol rdi, 61; rol rdi, 51"
    };
}

fn request(number: usize, [a, b, c]: [usize; 3]) {
    let words = [number, a, b, c, 0, 0];
    // SAFETY: on a real CPU these instructions change only the flags.
    unsafe { asm!(for_valgrind!(), "xchg rbx, rbx", in("rax") &words, inout("rdx") 0usize => _) };
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn leakage_make_secret(bytes: *mut u8, len: usize) {
    request(MAKE_UNDEFINED, [bytes as usize, len, 0]);
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn leakage_is_secret(byte: *const u8) -> bool {
    let mut undefined = 0u8;
    request(
        GET_VALIDITY,
        [byte as usize, &raw mut undefined as usize, 1],
    );
    undefined != 0
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn leakage_announce(value: u64) {
    ANNOUNCED.lock().unwrap().push_back(value);
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn leakage_announce_tag(accepted: bool) {
    black_box(accepted);
    TAGS.fetch_add(1, Relaxed);
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn leakage_pending() -> usize {
    ANNOUNCED.lock().unwrap().len()
}

extern "C" fn make_public(mut value: u64) -> u64 {
    request(MAKE_DEFINED, [&raw mut value as usize, 8, 0]);
    let announced = ANNOUNCED.lock().unwrap().pop_front();
    assert_eq!(Some(value), announced, "this value was not announced");
    value
}

/// Defines functions that valgrind runs around the library's, picked by a pattern in their names.
/// Each makes the first argument public, calls the original, and returns what that returned.
macro_rules! wrappers {
    ($($name:ident = $pattern:literal,)*) => {
        $(
            #[unsafe(naked)]
            #[unsafe(export_name = concat!("_vgw00000ZZ_NONE_Za", $pattern, "Za"))]
            extern "C" fn $name() {
                naked_asm!(
                    for_valgrind!(), "xchg rcx, rcx", // rax = the original
                    "push rax",
                    "call {make_public}",
                    "mov rdi, rax",
                    "mov rax, [rsp]",
                    for_valgrind!(), "xchg rdx, rdx", // call rax, not through this wrapper
                    "pop rcx",
                    "ret",
                    make_public = sym make_public,
                )
            }
        )*

        #[used]
        static WRAPPERS: &[extern "C" fn()] = &[$($name),*];
    };
}

wrappers! {
    around_declassify = "sealwrightZucore6secret10declassify",
    around_publish = "10sealwright8intermacZa7publish17h",
}
