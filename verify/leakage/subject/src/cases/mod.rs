//! The cases. Each runs unchanged under valgrind and in the checker's interpreter.

mod copa;
mod faults;
mod flex;
mod intermac;
mod marks;
mod mee_cbc;
mod riv;

use std::ffi::{CStr, CString, c_char};
use std::process::ExitCode;

use sealwright_core::Backend;
use sealwright_core::flex::Permutation;

/// Lengths of associated data. A case takes them in turn.
const AD_LENS: [usize; 7] = [0, 1, 16, 31, 33, 300, 2700];

/// Each message length with a length of associated data.
fn with_ad_lens(lens: &[usize]) -> impl Iterator<Item = (usize, usize)> {
    lens.iter().copied().zip(AD_LENS.into_iter().cycle())
}

/// Runs one case, which must find `backend` to be the best. The interpreter starts here.
///
/// # Safety
///
/// Both arguments are C strings.
#[unsafe(no_mangle)]
#[inline(never)]
unsafe extern "C" fn leakage_case(name: *const c_char, backend: *const c_char) {
    // SAFETY: as the caller promises.
    let [name, backend] = [name, backend].map(|text| unsafe { CStr::from_ptr(text) }.to_bytes());
    assert!(
        Backend::best().name().as_bytes() == backend,
        "the library chose another back end"
    );
    match name {
        b"flex-simpira" => flex::run(Permutation::Simpira),
        b"flex-sparkle" => flex::run(Permutation::Sparkle),
        b"riv" => riv::run(),
        b"cope" => copa::cope(),
        b"copa" => copa::copa(),
        b"mee-cbc" => mee_cbc::run(),
        b"intermac-padding" => intermac::padding(),
        b"intermac-gcm128" => intermac::cipher(sealwright::channel::Cipher::Aes128Gcm),
        b"intermac-gcm256" => intermac::cipher(sealwright::channel::Cipher::Aes256Gcm),
        b"intermac-chacha" => intermac::cipher(sealwright::channel::Cipher::ChaChaPoly),
        _ => faults::run(name),
    }
}

/// Runs one case, and prints how many tags another crate judged.
///
/// `hidden` are the distances from [`leakage_case`] to bytes in which `cpufeatures` remembers a CPU
/// feature. Zeroing them makes this very build run what it would on an older CPU.
pub fn run_under_valgrind(name: &str, backend: &str, hidden: &[&str]) -> ExitCode {
    for distance in hidden {
        let distance = distance.parse().expect("a distance is a number");
        let address = (leakage_case as *const () as usize).wrapping_add_signed(distance);
        // SAFETY: the checker found an `AtomicU8` there in the symbol table; there is one thread.
        unsafe { std::ptr::with_exposed_provenance_mut::<u8>(address).write_volatile(0) };
    }
    let [name, backend] = [name, backend].map(|text| CString::new(text).expect("it was one"));
    // SAFETY: both are C strings.
    unsafe { leakage_case(name.as_ptr(), backend.as_ptr()) };
    println!("{}", marks::tags_judged());
    ExitCode::SUCCESS
}
