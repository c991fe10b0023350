//! Telling what `decrypt --salvage` got.

use sealwright::ErrorKind;
use sealwright::file::Salvaged;

use crate::failure::{Failure, Result, note};
use crate::keys::warn_if_unchecked;
use crate::progress;

/// Lists the lost ranges, and fails if anything was damaged.
pub fn report(name: &str, salvaged: &Salvaged) -> Result<()> {
    progress::clear();
    warn_if_unchecked(name, salvaged.is_signed(), salvaged.signer().is_some());
    if salvaged.is_intact() {
        return Ok(());
    }
    if let Some(error) = salvaged.read_error() {
        let error = error.trim_start_matches("sealwright: ");
        note(format_args!(
            "A read failed, so another try may get more: {error}."
        ));
    }
    let (written, mut missing) = (salvaged.written(), 0);
    for range in salvaged.lost() {
        missing += range.end - range.start;
        note(format_args!("lost {range:?} (now zeros)"));
    }
    if salvaged.end_is_lost() {
        note(format_args!(
            "lost {written}.. (the end, of unknown length)"
        ));
    }
    let outcome = match missing > 0 || salvaged.end_is_lost() {
        true => format!("{} authentic bytes were salvaged", written - missing),
        false => format!("all of its {written} bytes of data were salvaged"),
    };
    let message = format!("{name}: the file is damaged; {outcome}");
    Err(Failure::new(ErrorKind::Rejected, message))
}
