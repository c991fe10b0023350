//! The program that the leakage checks watch. It links the release build of the library, and calls
//! it through its public interface with the secrets marked.

#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
#[allow(unsafe_code)]
mod cases;
mod clear;
#[path = "../../../../crates/core/tests/mee_cbc/s2n.rs"]
mod s2n;
mod timing;

use std::process::ExitCode;

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match &args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        #[cfg(all(target_arch = "x86_64", target_os = "linux"))]
        ["case", name, backend, hidden @ ..] => cases::run_under_valgrind(name, backend, hidden),
        ["timing"] => timing::run(),
        _ => {
            eprintln!("This program is started by verify/leakage/run and verify/leakage/timing.");
            ExitCode::from(2)
        }
    }
}
