//! Runs a case under memcheck, which treats a secret as undefined memory.

use std::collections::BTreeSet;
use std::process::Command;

use iced_x86::FlowControl;

use crate::binary::Binary;
use crate::cpu::{Cpu, Evidence};
use crate::finding::{Finding, Problem, judges_tags};

const OPTIONS: &[&str] = &[
    "--error-limit=no",
    "--leak-check=no",
    "--read-inline-info=no",
    "--num-callers=6",
    // A line for each block of code when it first runs, and no block that goes past a jump.
    "--trace-flags=10000000",
    "--trace-notbelow=999999999",
    "--vex-guest-chase=no",
];

/// The most instructions that valgrind puts in one block.
const BLOCK_LEN: usize = 50;

pub fn run(binary: &Binary, case: &str, cpu: &Cpu) -> Result<Evidence, Finding> {
    let broken = |reason, place| Finding {
        problem: Problem::Broken(reason),
        place,
    };
    let output = Command::new("valgrind")
        .args(OPTIONS)
        .arg(format!("--vex-guest-max-insns={BLOCK_LEN}"))
        .arg(&binary.path)
        .args(["case", case, cpu.backend])
        .args(feature_caches(binary, cpu))
        .env_remove("VALGRIND_OPTS")
        .output()
        .map_err(|error| broken("valgrind did not start", error.to_string()))?;
    let log = String::from_utf8_lossy(&output.stderr);
    let (blocks, messages): (Vec<_>, Vec<_>) = log.lines().partition(|l| l.starts_with("==== SB"));
    let whole_log = || messages.join("\n");

    if log.contains("not announced") {
        return Err(Finding {
            problem: Problem::Unannounced,
            place: whole_log(),
        });
    }
    let tags = String::from_utf8_lossy(&output.stdout).trim().parse().ok();
    let mut tag_branch = None;
    for (problem, stack) in reports(&messages) {
        let site = stack[0];
        let function = site.split_once(": ").and_then(|(_, s)| s.rsplit_once(" ("));
        let on_tag = problem == Problem::Branch
            && tags != Some(0)
            && function.is_some_and(|(function, _)| judges_tags(function))
            && *tag_branch.get_or_insert(site) == site;
        if !on_tag {
            let place = stack.join("\n");
            return Err(Finding { problem, place });
        }
    }
    let (true, Some(tags)) = (output.status.success(), tags) else {
        return Err(broken("the case failed", whole_log()));
    };
    if error_count(&log) != Some::<usize>(tags) {
        return Err(broken("the reports are not one for each tag", whole_log()));
    }

    let starts = block_starts(binary, &blocks);
    Ok(Evidence::of(
        binary,
        starts.into_iter().flat_map(|start| {
            let block = binary.decode(start).take(BLOCK_LEN);
            block.take_while(|instruction| instruction.flow_control() == FlowControl::Next)
        }),
    ))
}

/// The statics in which `cpufeatures` remembers what `cpu` lacks, as distances from the entry.
fn feature_caches(binary: &Binary, cpu: &Cpu) -> impl Iterator<Item = String> {
    let hidden = cpu.hidden.expect("valgrind cannot be this CPU");
    (binary.symbols.iter())
        .filter(|symbol| symbol.size == 1 && symbol.name.contains("::STORAGE"))
        .filter(|symbol| hidden.iter().any(|part| symbol.name.contains(part)))
        .map(|symbol| (symbol.address as i64 - binary.entry() as i64).to_string())
}

/// Each error with its stack.
fn reports<'a>(messages: &[&'a str]) -> Vec<(Problem, Vec<&'a str>)> {
    let lines: Vec<_> = (messages.iter())
        .filter_map(|line| Some(line.split_once("== ")?.1.trim()))
        .collect();
    let in_stack = |line: &&str| line.starts_with("at 0x") || line.starts_with("by 0x");
    (1..lines.len())
        .filter(|&i| lines[i].starts_with("at 0x"))
        .map(|i| {
            let problem = match lines[i - 1] {
                title if title.starts_with("Conditional jump") => Problem::Branch,
                title if title.starts_with("Use of uninitialised") => Problem::Address,
                _ => Problem::Broken("valgrind found another kind of error"),
            };
            let stack = lines[i..].iter().copied().take_while(in_stack).collect();
            (problem, stack)
        })
        .collect()
}

fn error_count(log: &str) -> Option<usize> {
    let (_, summary) = log.split_once("ERROR SUMMARY: ")?;
    summary.split(' ').next()?.parse().ok()
}

/// Where in `binary` the blocks start. A line ends with the file and the address within it.
fn block_starts(binary: &Binary, lines: &[&str]) -> BTreeSet<u64> {
    let name = binary.path.file_name().unwrap_or_default().display();
    let marker = format!("/{name}+0x");
    (lines.iter())
        .filter_map(|line| u64::from_str_radix(line.rsplit_once(&marker)?.1, 16).ok())
        .collect()
}
