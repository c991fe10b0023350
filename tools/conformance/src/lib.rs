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

use sealwright_core::Backend;
use serde_json::Value;

use crate::test::{Outcome, Test};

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

/// The verdicts so far.
#[derive(Default)]
pub struct Tally {
    /// How many checks have passed.
    pub passed: usize,
    /// What each of the others was, and why it failed.
    pub failures: Vec<String>,
}

impl Tally {
    fn record(&mut self, what: &str, outcome: Outcome) {
        match outcome {
            Ok(()) => self.passed += 1,
            Err(why) => self.failures.push(format!("{what}: {why}")),
        }
    }

    /// Runs those tests of the file `name` whose JSON contains every one of `filters`. Returns how
    /// many they were, and how many the file has. An error is for a file that is no list of tests.
    pub fn run(&mut self, name: &str, json: &str, filters: &[String]) -> Outcome<(usize, usize)> {
        let file: Value = serde_json::from_str(json)?;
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
                self.record(
                    &format!("{name} #{index} on {}", backend.name()),
                    (suite.library)(&test, backend),
                );
            }
            // The reference checks the vectors, which need not be done again in WebAssembly.
            if let Some(reference) = suite.reference.filter(|_| !cfg!(target_family = "wasm")) {
                self.record(
                    &format!("{name} #{index} on the reference"),
                    reference(&test),
                );
            }
        }
        Ok((count, tests.len()))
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
