//! Runs the subject's cases under valgrind and in an interpreter, and fails on any branch, address
//! or division that depends on a secret. `docs/verification.md` says what that shows.

mod binary;
mod cpu;
mod finding;
mod inlining;
mod interpreter;
mod valgrind;

use std::process::ExitCode;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use binary::Binary;
use cpu::{AESNI_AVX2, CPUS, Cpu, Evidence, VAES512, VAES512_IFMA};
use finding::{Finding, Problem};

type Outcome = Result<Evidence, Finding>;
type Tool = fn(&Binary, &str, &Cpu) -> Outcome;
const VALGRIND: (&str, Tool) = ("valgrind", valgrind::run);
const INTERPRETER: (&str, Tool) = ("interpreter", interpreter::run);

/// Whether the instructions that ran are those of the CPU's own code path.
type RanOn = fn(&Evidence, &Cpu) -> bool;
const AES: RanOn = |ran, cpu| ran.aes_bits == cpu.aes_bits;
const AES_AND_SHA: RanOn = |ran, cpu| AES(ran, cpu) && ran.sha == cpu.sha;
const VECTORS: RanOn = |ran, cpu| ran.vector_bits == cpu.vector_bits;
const UP_TO_AVX2: RanOn = |ran, cpu| ran.vector_bits == cpu.vector_bits.min(256);

const SCHEMES: &[(&str, RanOn)] = &[
    ("flex-simpira", AES),
    ("flex-sparkle", VECTORS),
    ("riv", AES),
    ("cope", AES),
    ("copa", AES),
    ("mee-cbc", AES_AND_SHA),
    ("intermac-padding", UP_TO_AVX2),
    ("intermac-gcm128", AES),
    ("intermac-gcm256", AES),
    ("intermac-chacha", UP_TO_AVX2),
];

/// Each planted fault, what it must be reported as, and whether valgrind can see it.
const FAULTS: &[(&str, Problem, bool)] = &[
    ("secret-branch", Problem::Branch, true),
    ("secret-index", Problem::Address, true),
    ("secret-division", Problem::Division, false),
    ("early-exit", Problem::Branch, true),
    ("slice-equality", Problem::Branch, true),
    ("s2n", Problem::Branch, true),
    ("unannounced-verdict", Problem::Unannounced, true),
    ("branch-after-vaes", Problem::Branch, false),
    ("secret-store-mask", Problem::Address, false),
    ("unknown-instruction", Problem::UnknownInstruction, false),
];

struct Check<'a> {
    name: String,
    run: Box<dyn Fn() -> Result<(), String> + Send + 'a>,
}

impl<'a> Check<'a> {
    fn new(name: String, run: impl Fn() -> Result<(), String> + Send + 'a) -> Self {
        let run = Box::new(run);
        Self { name, run }
    }

    /// Passes if `run` finds nothing, on the code path that `ran_on` expects.
    fn clean(
        name: String,
        cpu: &'a Cpu,
        ran_on: RanOn,
        run: impl Fn() -> Outcome + Send + 'a,
    ) -> Self {
        Self::new(name, move || match run() {
            Ok(ran) if ran_on(&ran, cpu) => Ok(()),
            Ok(ran) => Err(format!("another code path ran: {ran:?}")),
            Err(finding) => Err(finding.to_string()),
        })
    }

    /// Passes if `run` finds `problem`.
    fn catches(name: String, problem: Problem, run: impl Fn() -> Outcome + Send + 'a) -> Self {
        Self::new(name, move || match run() {
            Err(finding) if finding.problem == problem => Ok(()),
            Err(finding) => Err(format!("it found something else: {finding}")),
            Ok(_) => Err("it found nothing".into()),
        })
    }
}

/// The checks of one case on every CPU. `label` follows its name.
fn scheme_checks<'a>(
    binary: &'a Binary,
    case: &'a str,
    label: &str,
    ran_on: RanOn,
) -> Vec<Check<'a>> {
    let mut checks = Vec::new();
    for cpu in &CPUS {
        let tools = [Some(INTERPRETER), cpu.hidden.and(Some(VALGRIND))];
        for (tool, run) in tools.into_iter().flatten() {
            let name = format!("{tool} {case}{label} {}", cpu.backend);
            checks.push(Check::clean(name, cpu, ran_on, move || {
                run(binary, case, cpu)
            }));
        }
    }
    checks
}

fn ring_checks(binary: &Binary) -> Vec<Check<'_>> {
    let ran_on: RanOn = |ran, cpu| ran.ring && ran.aes_bits == cpu.aes_bits.min(256);
    let mut checks: Vec<_> = (["intermac-gcm128", "intermac-gcm256"].into_iter())
        .flat_map(|case| scheme_checks(binary, case, "-ring", ran_on))
        .collect();
    // `ring` detects the CPU in its own way, so only the interpreter can hide features from it.
    checks.retain(|check| !check.name.starts_with("valgrind") || check.name.ends_with("avx2"));
    checks
}

/// `dryoc`'s Poly1305 in each of its forms: plain, AVX2, AVX-512, and AVX-512 with IFMA.
fn dryoc_checks(binary: &Binary) -> Vec<Check<'_>> {
    let ran_on: RanOn = |ran, cpu| {
        let bits = if cpu.vector_bits > 128 {
            cpu.vector_bits
        } else {
            64
        };
        ran.dryoc_bits == bits && ran.ifma == cpu.ifma
    };
    // It asks the standard library about the CPU, so only the interpreter can hide features from it.
    let runs = (CPUS.iter().chain([VAES512_IFMA])).map(|cpu| (INTERPRETER, cpu));
    let mut checks = Vec::new();
    for ((tool, run), cpu) in runs.chain([(VALGRIND, AESNI_AVX2)]) {
        let label = format!(
            "dryoc {}{}",
            cpu.backend,
            if cpu.ifma { "-ifma" } else { "" }
        );
        let (case, fault) = ("intermac-chacha", "branch-on-poly1305");
        checks.extend([
            Check::clean(format!("{tool} {case}-{label}"), cpu, ran_on, move || {
                run(binary, case, cpu)
            }),
            Check::catches(
                format!("{tool} catches {fault}-{label}"),
                Problem::Branch,
                move || run(binary, fault, cpu),
            ),
        ]);
    }
    checks
}

fn fault_checks(binary: &Binary) -> Vec<Check<'_>> {
    let mut checks = Vec::new();
    for &(case, problem, for_valgrind) in FAULTS {
        let tools = [(INTERPRETER, VAES512), (VALGRIND, AESNI_AVX2)];
        for &((tool, run), cpu) in &tools[..1 + usize::from(for_valgrind)] {
            let name = format!("{tool} catches {case}");
            checks.push(Check::catches(name, problem, move || {
                run(binary, case, cpu)
            }));
        }
    }
    checks
}

fn inlining_checks(binary: &Binary) -> [Check<'_>; 2] {
    let calls = |planted: bool| -> Vec<String> {
        (inlining::callers(binary).into_iter())
            // RustCrypto's Poly1305 has such calls of its own.
            .filter(|(caller, _)| !caller.contains("poly1305::backend::"))
            .filter(|(caller, _)| caller.ends_with("planted_lost_inlining") == planted)
            .map(|(caller, intrinsic)| format!("{caller} calls {intrinsic}"))
            .collect()
    };
    [
        Check::new("inlining of every intrinsic".into(), move || {
            let calls = calls(false);
            calls.is_empty().then_some(()).ok_or(calls.join("\n"))
        }),
        Check::new("inlining catches lost-inlining".into(), move || {
            let missed = calls(true).is_empty();
            (!missed).then_some(()).ok_or("it found nothing".into())
        }),
    ]
}

/// Runs the checks on every core, and returns how many failed.
fn run_all(checks: Vec<Check>) -> usize {
    let (queue, failed) = (Mutex::new(checks.into_iter()), AtomicUsize::new(0));
    let next = || queue.lock().expect("taking a check cannot panic").next();
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while let Some(Check { name, run }) = next() {
                    if let Err(report) = run() {
                        failed.fetch_add(1, Relaxed);
                        println!("FAIL {name}: {}", report.replace('\n', "\n       "));
                    } else {
                        println!("ok   {name}");
                    }
                }
            });
        }
    });
    failed.into_inner()
}

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let Some((paths, words)) = args.split_first_chunk::<2>() else {
        eprintln!("usage: leakage-checker SUBJECT SUBJECT_AS_BINDINGS [WORD]...");
        return ExitCode::from(2);
    };
    let [binary, as_bindings] = paths.each_ref().map(|path| {
        Binary::load(path.as_ref()).unwrap_or_else(|error| {
            eprintln!("cannot load {path}: {error}");
            std::process::exit(2)
        })
    });

    let mut checks: Vec<_> = (SCHEMES.iter())
        .flat_map(|&(case, ran_on)| scheme_checks(&binary, case, "", ran_on))
        .collect();
    checks.extend(ring_checks(&as_bindings));
    checks.extend(dryoc_checks(&as_bindings));
    checks.extend(fault_checks(&binary));
    checks.extend(inlining_checks(&binary));
    #[cfg(target_arch = "x86_64")]
    checks.push(Check::new(
        "interpreter agrees with this CPU".into(),
        || {
            [&binary, &as_bindings]
                .into_iter()
                .try_for_each(interpreter::hardware::agrees)
        },
    ));
    checks.retain(|check| words.iter().all(|word| check.name.contains(word)));
    let count = checks.len();
    if count == 0 {
        eprintln!("no check has all of these in its name: {}", words.join(" "));
        return ExitCode::from(2);
    }

    let failed = run_all(checks);
    println!("{} passed, {failed} failed", count - failed);
    ExitCode::from(u8::from(failed > 0))
}
