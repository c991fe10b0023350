//! Writes the vectors of keyrings, armor, channels, external slots, locked keyrings, signed files,
//! tokens, typed values and `im-aes256-gcm`.
//!
//! Each case states its own result. No reader is asked, so the vectors test the reference's too.

mod armor;
mod case;
mod channel_options;
mod channels;
mod external;
mod intermac;
mod keyrings;
mod locked;
mod noise;
mod signed;
mod tokens;
mod typed;

use std::path::Path;
use std::process::ExitCode;

use crate::case::Suite;

const SUITES: &[Suite] = &[
    keyrings::SUITE,
    armor::SUITE,
    channels::SUITE,
    channel_options::SUITE,
    noise::SUITE,
    intermac::SUITE,
    external::SUITE,
    locked::SUITE,
    signed::SUITE,
    tokens::SUITE,
    typed::SUITE,
];

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let folder = match &arguments[..] {
        [folder] if Path::new(folder).is_dir() => Path::new(folder),
        _ => {
            eprintln!("usage: vectors FOLDER\n\nThe folder must exist.");
            return ExitCode::from(2);
        }
    };
    for suite in SUITES {
        let path = folder.join(suite.file);
        if let Err(error) = std::fs::write(&path, suite.to_json()) {
            eprintln!("cannot write {path:?}: {error}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
