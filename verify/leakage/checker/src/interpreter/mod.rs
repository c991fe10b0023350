//! Runs x86-64 code on public values alone, for any CPU and on any CPU.
//!
//! A secret bit has a mark and no value. So a case that runs to its end has the same branches and
//! addresses for every value of its secrets, given what it published.

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
pub mod hardware;
mod hooks;
mod operation;
mod scalar;
mod state;
mod vector;
mod word;

use iced_x86::{FlowControl, Instruction, Mnemonic, OpKind, Register};

use self::hooks::{Announcement, Hook, Library};
use self::operation::Operation;
use self::state::{State, Step};
use self::word::Word;
use crate::binary::Binary;
use crate::cpu::{Cpu, Evidence};
use crate::finding::{Finding, Problem, judges_tags};

/// The return address of the case.
const EXIT: u64 = u64::MAX;
/// Many times what the longest case takes.
const MAX_STEPS: u64 = 10_000_000_000;

pub fn run(binary: &Binary, case: &str, cpu: &Cpu) -> Result<Evidence, Finding> {
    // Whether the branch on a tag jumps to accept or to reject is the compiler's choice. A case
    // takes it both ways, and with the wrong guess it fails at the first.
    let mut first = Machine::new(binary, cpu, true);
    first.run(case).or_else(|finding| match first.tag_branch {
        Some((_, 1)) => Machine::new(binary, cpu, false).run(case),
        _ => Err(finding),
    })
}

#[derive(Clone, Copy)]
struct Decoded {
    instruction: Instruction,
    hook: Option<Hook>,
    operation: Option<Operation>,
}

struct Machine<'a> {
    binary: &'a Binary,
    cpu: &'a Cpu,
    state: State,
    library: Library,
    /// Every instruction that has run, and for each address its place here, counted from 1.
    decoded: Vec<Decoded>,
    places: Vec<u32>,
    /// The calls that have not returned.
    calls: Vec<u64>,
    /// The address of the branch on a tag, and how often it has run.
    tag_branch: Option<(u64, usize)>,
    jumps_to_accept: bool,
}

impl<'a> Machine<'a> {
    fn new(binary: &'a Binary, cpu: &'a Cpu, jumps_to_accept: bool) -> Self {
        let mut state = State::new(&binary.image);
        // The wide back ends' known answers would be secret here, so they are noted as given.
        let self_test = "sealwright_core::backend::Backend::available::VERDICTS";
        for symbol in binary
            .symbols
            .iter()
            .filter(|s| s.name.starts_with(self_test))
        {
            let range = symbol.address as usize..(symbol.address + symbol.size) as usize;
            state.memory.fill(range, Word::public(1));
        }
        Self {
            binary,
            cpu,
            state,
            library: Library::default(),
            decoded: Vec::new(),
            places: vec![0; binary.image.len()],
            calls: Vec::new(),
            tag_branch: None,
            jumps_to_accept,
        }
    }

    fn run(&mut self, case: &str) -> Result<Evidence, Finding> {
        let mut end = self.binary.image.len();
        for (register, text) in [(Register::RDI, case), (Register::RSI, self.cpu.backend)] {
            self.state.memory.value[end..][..text.len()].copy_from_slice(text.as_bytes());
            self.state.set(register, Word::public(end as u64));
            end += text.len() + 1;
        }
        self.state.ip = self.binary.entry();
        self.run_to_exit().map_err(|problem| self.report(problem))?;
        Ok(Evidence::of(
            self.binary,
            self.decoded.iter().map(|d| d.instruction),
        ))
    }

    fn run_to_exit(&mut self) -> Step {
        self.state.push(Word::public(EXIT))?;
        for _ in 0..MAX_STEPS {
            self.state.ip = self.step()?;
            if self.state.ip == EXIT {
                return Ok(());
            }
        }
        Err(Problem::Broken("the case does not end"))
    }

    fn report(&self, problem: Problem) -> Finding {
        let ip = self.state.ip;
        let mut place = format!("at {}", self.binary.describe(ip));
        if let Some(last) = self.decoded.iter().find(|d| d.instruction.ip() == ip) {
            place += &format!(" ({:?})", last.instruction.code());
        }
        for &call in self.calls.iter().rev() {
            place += &format!("\nby {}", self.binary.describe(call));
        }
        Finding { problem, place }
    }

    /// The place in `decoded` of the next instruction.
    fn fetch(&mut self) -> Step<usize> {
        let ip = self.state.ip;
        let place = self.places.get_mut(ip as usize);
        let place = place.ok_or(Problem::Broken("a jump leaves the program"))?;
        if *place == 0 {
            let function = self.binary.function_at(ip).filter(|f| f.address == ip);
            let hook = function.and_then(|function| Hook::of(&function.name));
            let instruction = self.binary.decode(ip).next().unwrap_or_default();
            let imported = function.is_some_and(|function| function.size == 0);
            let odd_address = instruction.is_vsib()
                || instruction.memory_base().is_gpr32() && instruction.mnemonic() != Mnemonic::Lea
                || matches!(instruction.segment_prefix(), Register::FS | Register::GS);
            if hook.is_none() && (imported || odd_address) {
                return Err(Problem::UnknownInstruction);
            }
            self.decoded.push(Decoded {
                instruction,
                hook,
                operation: Operation::of(&instruction),
            });
            *place = self.decoded.len() as u32;
        }
        Ok(*place as usize - 1)
    }

    /// Runs one instruction or one modelled function, and returns the address of the next.
    fn step(&mut self) -> Step<u64> {
        let place = self.fetch()?;
        let Decoded {
            instruction: i,
            hook,
            operation,
        } = &self.decoded[place];
        let (state, next) = (&mut self.state, i.next_ip());
        let destination = |word: Word| word.known().ok_or(Problem::Branch);

        if let Some(hook) = *hook {
            let result = self.library.call(hook, state)?;
            if hook != Hook::Publish {
                state.set(Register::RAX, result);
                self.calls.pop();
                return destination(state.pop()?);
            }
        }
        match i.flow_control() {
            FlowControl::Next => match (operation, i.mnemonic()) {
                (Some(operation), _) => state.vector(i, *operation)?,
                (_, Mnemonic::Cpuid | Mnemonic::Xgetbv) => identify(state, self.cpu, i.mnemonic()),
                _ => state.scalar(i)?,
            },
            FlowControl::ConditionalBranch if i.is_jcc_short_or_near() => {
                let target = i.near_branch_target();
                let jumps = match state.condition(i) {
                    Some(holds) => holds,
                    None => self.branch_on_tag()?,
                };
                return Ok(if jumps { target } else { next });
            }
            FlowControl::UnconditionalBranch | FlowControl::IndirectBranch => {
                return destination(state.read(i, 0)?);
            }
            FlowControl::Call | FlowControl::IndirectCall if i.mnemonic() == Mnemonic::Call => {
                let target = destination(state.read(i, 0)?)?;
                state.push(Word::public(next))?;
                self.calls.push(i.ip());
                return Ok(target);
            }
            FlowControl::Return if i.op_kinds().all(|kind| kind != OpKind::Immediate16) => {
                self.calls.pop();
                return destination(state.pop()?);
            }
            _ => return Err(Problem::UnknownInstruction),
        }
        Ok(next)
    }

    /// Decides a secret branch, if it is the one that a case announced for a chunk's tag.
    fn branch_on_tag(&mut self) -> Step<bool> {
        let ip = self.state.ip;
        let in_cipher = (self.binary.function_at(ip)).is_some_and(|f| judges_tags(&f.name));
        let (true, Some(Announcement::Tag { accepted })) =
            (in_cipher, self.library.announced.pop_front())
        else {
            return Err(Problem::Branch);
        };
        let (site, count) = self.tag_branch.get_or_insert((ip, 0));
        *count += 1;
        (*site == ip)
            .then_some(accepted == self.jumps_to_accept)
            .ok_or(Problem::Branch)
    }
}

/// CPUID, and XGETBV with every register file enabled.
fn identify(state: &mut State, cpu: &Cpu, mnemonic: Mnemonic) {
    use Register::{EAX, EBX, ECX, EDX};
    if mnemonic == Mnemonic::Xgetbv {
        state.set(EAX, Word::public(0xe7));
        state.set(EDX, Word::public(0));
        return;
    }
    let answers = cpu.cpuid(state.get(EAX).value, state.get(ECX).value);
    for (register, answer) in [EAX, EBX, ECX, EDX].into_iter().zip(answers) {
        state.set(register, Word::public(answer));
    }
}
