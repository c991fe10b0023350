//! Measures each row of `docs/performance.md`, and prints a table or JSON.

mod copa;
mod flex;
mod intermac;
mod measure;
mod mee_cbc;
mod peers;
mod riv;
mod row;

use std::process::ExitCode;
use std::time::Duration;

use sealwright_core::Backend;

use crate::row::Row;

const USAGE: &str = "usage: bench [--json] [--backend NAME] [--seconds S] [ID_PREFIX]...
       bench --intermac-by-n";

const GROUPS: &[&[Row]] = &[
    flex::ROWS,
    riv::ROWS,
    copa::ROWS,
    mee_cbc::ROWS,
    intermac::ROWS,
];

struct Options {
    json: bool,
    backend: Backend,
    time: Duration,
    rows: Vec<&'static Row>,
}

fn options() -> Option<Options> {
    let (mut json, mut backend, mut time) = (false, Backend::best(), Duration::from_secs(2));
    let mut prefixes = Vec::new();
    let mut arguments = std::env::args().skip(1);
    while let Some(argument) = arguments.next() {
        match argument.as_str() {
            "--json" => json = true,
            "--backend" => {
                let name = arguments.next()?;
                backend = Backend::available().find(|backend| backend.name() == name)?;
            }
            "--seconds" => {
                time = Duration::try_from_secs_f64(arguments.next()?.parse().ok()?).ok()?
            }
            _ => prefixes.push(argument),
        }
    }
    let wanted = |row: &&Row| {
        prefixes.is_empty() || prefixes.iter().any(|prefix| row.id.starts_with(prefix))
    };
    let rows: Vec<_> = GROUPS.iter().copied().flatten().filter(wanted).collect();
    (!rows.is_empty()).then_some(Options {
        json,
        backend,
        time,
        rows,
    })
}

fn main() -> ExitCode {
    if std::env::args().skip(1).eq(["--intermac-by-n"]) {
        intermac::print_by_chunk_len(Duration::from_secs(1));
        return ExitCode::SUCCESS;
    }
    let Some(Options {
        json,
        backend,
        time,
        rows,
    }) = options()
    else {
        eprintln!(
            "{USAGE}\nback ends here: {:?}",
            Backend::available().collect::<Vec<_>>()
        );
        return ExitCode::from(2);
    };
    let results = rows.iter().map(|row| (row, row.measure(backend, time)));
    if json {
        let ratios = results.map(|(row, result)| (row.id.to_owned(), result.ratio.into()));
        println!("{}", serde_json::Value::Object(ratios.collect()));
        return ExitCode::SUCCESS;
    }

    println!(
        "Back end `{}`; speeds in GB/s, sealing / opening.\n",
        backend.name()
    );
    println!("| id | ours | peer | ratio | target |\n|---|---|---|---|---|");
    for (row, row::Result { ours, peer, ratio }) in results {
        let target = row.target.map_or(String::new(), |target| {
            format!(
                "{target}{}",
                if ratio < target { ", **missed**" } else { "" }
            )
        });
        println!(
            "| `{}` | {:.2} / {:.2} | {:.2} / {:.2} | {ratio:.2} | {target} |",
            row.id, ours.seal, ours.open, peer.seal, peer.open
        );
    }
    ExitCode::SUCCESS
}
