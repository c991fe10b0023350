//! Links the library's own object code into a shared library that the proofs can load, beside
//! copies of its source with faults planted in them. `harness.py` builds it; Cargo never does.

use sealwright_core::intermac_padding::unpad;
use sealwright_core::mee_cbc::Paper;

include!(env!("PLANTED_FAULTS"));

/// Calls the library, so that the linker keeps the routines under proof.
#[unsafe(no_mangle)]
pub fn keep(key: &Paper, backend: sealwright_core::Backend, buffer: &mut [u8]) -> bool {
    key.open_in_place(buffer).is_ok() && unpad(backend, buffer, 2) == 1
}

/// Writes the name of this CPU's back end number `index`, and returns the byte that stands for it
/// in a register. Returns -1 past the last.
#[unsafe(no_mangle)]
pub extern "C" fn describe_backend(index: usize, name: &mut [u8; 32]) -> i32 {
    let Some(backend) = sealwright_core::Backend::available().nth(index) else {
        return -1;
    };
    name[..backend.name().len()].copy_from_slice(backend.name().as_bytes());
    // SAFETY: a `Backend` is an enum of zero-sized tokens, so its one byte is its discriminant.
    unsafe { core::mem::transmute::<sealwright_core::Backend, u8>(backend) }.into()
}

/// Stands in for the library's back ends in a faulty copy, which has only the baseline form.
#[derive(Clone, Copy)]
pub struct Backend(pub u8);

mod backend {
    pub trait Token {}
    impl Token for () {}

    pub trait Job {
        type Output;
        fn run<T: Token>(self, token: T) -> Self::Output;
    }

    impl crate::Backend {
        pub fn run_plain<J: Job>(self, job: J) -> J::Output {
            job.run(())
        }
    }
}
