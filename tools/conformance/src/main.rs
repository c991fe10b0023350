//! The vector runner's command.

use std::process::ExitCode;

use conformance::Tally;
use sealwright_core::Backend;

const USAGE: &str = "usage: conformance [--filter TEXT]... [--require BACKEND]... FILE...

  --filter TEXT      run only tests whose JSON contains TEXT, such as '\"mode\":\"civ\"'
  --require BACKEND  fail unless this back end is among those that run";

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
        let failure = format!("{name}: this back end is required and did not run");
        tally.failures.push(failure);
    }
    for path in &paths {
        let json = std::fs::read_to_string(path).map_err(Into::into);
        match json.and_then(|json| tally.run(path, &json, &filters)) {
            Ok((run, all)) => println!("{path}: {run} of {all} tests run"),
            Err(why) => tally.failures.push(format!("{path}: {why}")),
        }
    }
    for failure in &tally.failures {
        println!("FAILED {failure}");
    }
    println!("{} passed, {} failed", tally.passed, tally.failures.len());
    ExitCode::from(u8::from(!tally.failures.is_empty() || tally.passed == 0))
}

fn usage() -> ExitCode {
    eprintln!("{USAGE}");
    ExitCode::from(2)
}
