//! Runs every test of each vector file on every back end that this CPU has.

mod armor;
mod channels;
mod convert;
mod copa;
mod external;
mod flex;
mod formats;
mod intermac;
mod keyrings;
mod locked;
mod mee_cbc;
mod noise;
mod records;
mod riv;
mod signed;
mod test;
mod tokens;
mod typed;
mod verdict;

use std::process::ExitCode;

use sealwright_core::Backend;
use serde_json::Value;

use crate::test::{Outcome, Test};

const USAGE: &str = "usage: conformance [--filter TEXT]... [--require BACKEND]... FILE...

  --filter TEXT      run only tests whose JSON contains TEXT, such as '\"mode\":\"civ\"'
  --require BACKEND  fail unless this back end is among those that run";

/// How to check the tests of one vector file.
struct Suite {
    /// The file's `scheme`.
    scheme: &'static str,
    library: fn(&Test, Backend) -> Outcome,
    reference: Option<fn(&Test) -> Outcome>,
}

const SUITES: &[Suite] = &[
    Suite {
        scheme: "Permutations",
        library: flex::permutation,
        reference: Some(flex::reference_permutation),
    },
    Suite {
        scheme: "Flex",
        library: flex::flex,
        reference: Some(flex::reference_flex),
    },
    Suite {
        scheme: "MEE-CBC",
        library: mee_cbc::library,
        reference: Some(mee_cbc::reference),
    },
    Suite {
        scheme: "InterMAC",
        library: intermac::intermac,
        reference: Some(intermac::reference_intermac),
    },
    Suite {
        scheme: "Formats",
        library: formats::formats,
        reference: Some(formats::reference),
    },
    Suite {
        scheme: "Keyrings",
        library: keyrings::library,
        reference: Some(keyrings::reference),
    },
    Suite {
        scheme: "Armor",
        library: armor::library,
        reference: Some(armor::reference),
    },
    Suite {
        scheme: "Channels",
        library: channels::library,
        reference: Some(channels::reference),
    },
    Suite {
        scheme: "Noise channels",
        library: noise::library,
        reference: Some(noise::reference),
    },
    Suite {
        scheme: "External slots",
        library: external::library,
        reference: Some(external::reference),
    },
    Suite {
        scheme: "Locked keyrings",
        library: locked::library,
        reference: Some(locked::reference),
    },
    Suite {
        scheme: "Signed files",
        library: signed::library,
        reference: Some(signed::reference),
    },
    Suite {
        scheme: "Tokens",
        library: tokens::library,
        reference: Some(tokens::reference),
    },
    Suite {
        scheme: "Typed values",
        library: typed::library,
        reference: Some(typed::reference),
    },
    Suite {
        scheme: "RIV",
        library: riv::riv,
        reference: Some(riv::reference_riv),
    },
    Suite {
        scheme: "AES-COPA",
        library: copa::copa,
        reference: Some(copa::reference_copa),
    },
    Suite {
        scheme: "AES-COPE",
        library: copa::cope,
        reference: Some(copa::reference_cope),
    },
];

#[derive(Default)]
struct Tally {
    passed: usize,
    failed: usize,
}

impl Tally {
    fn record(&mut self, what: &str, outcome: Outcome) {
        match outcome {
            Ok(()) => self.passed += 1,
            Err(why) => {
                self.failed += 1;
                println!("FAILED {what}: {why}");
            }
        }
    }
}

/// The suite that the file names. If it names none, each test's `kind` does.
fn suite_of(test: &Test) -> Outcome<&'static Suite> {
    let scheme = match (test.file["scheme"].as_str(), test.fields["kind"].as_str()) {
        (Some(scheme), _) => scheme,
        (None, Some("short tag")) => "Flex",
        (None, Some("token")) => "Tokens",
        (None, Some("typed")) => "Typed values",
        (None, _) => return Err("no scheme, and an unknown kind of test".into()),
    };
    let suite = SUITES.iter().find(|suite| suite.scheme == scheme);
    Ok(suite.ok_or("unknown scheme")?)
}

fn run_file(path: &str, filters: &[String], tally: &mut Tally) -> Outcome {
    let file: Value = serde_json::from_str(&std::fs::read_to_string(path)?)?;
    let tests = file["tests"].as_array().ok_or("no list of tests")?;
    let mut count = 0;
    for (index, fields) in tests.iter().enumerate() {
        if !filters
            .iter()
            .all(|filter| fields.to_string().contains(filter))
        {
            continue;
        }
        count += 1;
        let test = Test {
            file: &file,
            fields,
        };
        let suite = suite_of(&test)?;
        for backend in Backend::available() {
            tally.record(
                &format!("{path} #{index} on {}", backend.name()),
                (suite.library)(&test, backend),
            );
        }
        if let Some(reference) = suite.reference {
            tally.record(
                &format!("{path} #{index} on the reference"),
                reference(&test),
            );
        }
    }
    println!("{path}: {count} of {} tests run", tests.len());
    Ok(())
}

fn main() -> ExitCode {
    let (mut filters, mut required, mut paths) = (Vec::new(), Vec::new(), Vec::new());
    let mut arguments = std::env::args().skip(1);
    while let Some(argument) = arguments.next() {
        let (list, value) = match argument.as_str() {
            "--filter" => (&mut filters, arguments.next()),
            "--require" => (&mut required, arguments.next()),
            _ => (
                &mut paths,
                Some(argument).filter(|path| !path.starts_with('-')),
            ),
        };
        let Some(value) = value else { return usage() };
        list.push(value);
    }
    if paths.is_empty() {
        return usage();
    }

    let ran: Vec<_> = Backend::available().map(Backend::name).collect();
    let skipped: Vec<_> = Backend::NAMES
        .iter()
        .filter(|name| !ran.contains(name))
        .collect();
    println!("back ends run: {ran:?}; skipped on this CPU: {skipped:?}");

    let mut tally = Tally::default();
    for name in required.iter().filter(|name| !ran.contains(&name.as_str())) {
        tally.record(
            name,
            Err("this back end is required and did not run".into()),
        );
    }
    for path in &paths {
        if let Err(why) = run_file(path, &filters, &mut tally) {
            tally.record(path, Err(why));
        }
    }
    println!("{} passed, {} failed", tally.passed, tally.failed);
    ExitCode::from(u8::from(tally.failed > 0 || tally.passed == 0))
}

fn usage() -> ExitCode {
    eprintln!("{USAGE}");
    ExitCode::from(2)
}
