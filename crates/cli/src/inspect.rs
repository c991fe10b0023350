//! `inspect`.

use std::path::Path;

use sealwright::file::{self, Summary};

use crate::failure::{Failure, Result};
use crate::source::Source;
use crate::streams;

pub fn run(input: Option<&Path>, as_json: bool) -> Result<()> {
    let mut source = Source::open(input)?;
    source.announce();
    let summary =
        file::summarize(&mut source).map_err(|error| Failure::about(&source.name, error))?;
    streams::print(if as_json {
        summary.to_json(source.len) + "\n"
    } else {
        to_text(&summary, source.len)
    })
}

fn to_text(summary: &Summary, file_len: Option<u64>) -> String {
    let yes_or_no = |flag| if flag { "yes" } else { "no" }.to_owned();
    let mut rows = match summary.info() {
        Some(info) => vec![
            ("version", info.version().to_string()),
            ("mode", info.mode().name().into()),
            ("permutation", info.permutation().name().into()),
            ("chunk size", format!("{} bytes", info.chunk_size())),
            ("padded", yes_or_no(info.is_padded())),
        ],
        None => vec![("format", summary.format().name().into())],
    };
    rows.push(("armored", yes_or_no(summary.is_armored())));
    let is_padded = summary.info().is_some_and(|info| info.is_padded());
    let file_len = file_len.filter(|_| !summary.is_armored());
    rows.extend(file_len.map(|len| match summary.payload_len(len) {
        Ok(len) if is_padded => ("data", format!("at most {len} bytes")),
        Ok(len) => ("data", format!("{len} bytes")),
        Err(error) => ("data", error.to_string()),
    }));
    rows.extend(
        summary
            .slots()
            .iter()
            .map(|slot| ("opens with", slot.to_string())),
    );
    rows.iter()
        .map(|(label, value)| format!("{label:<13}{value}\n"))
        .collect()
}
