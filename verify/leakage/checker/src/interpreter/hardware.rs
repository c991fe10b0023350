//! Checks the interpreter against this CPU, on the instructions that the subject is made of.
//!
//! Each runs on random registers, natively and with random bits marked secret. Whatever the
//! interpreter then calls public must be what the CPU computed.

use std::arch::{asm, is_x86_feature_detected as has};
use std::collections::HashMap;

use iced_x86::{
    CpuidFeature as F, FlowControl, Instruction, Mnemonic, OpKind, Register, RflagsBits,
};
use memmap2::MmapMut;

use super::operation::Operation;
use super::state::State;
use super::word::Word;
use crate::binary::Binary;
use crate::finding::Problem;

/// How many instructions of each encoding are taken, and how often each is run.
const VARIANTS: usize = 40;
const TRIALS: usize = 60;

/// The bit of each flag in RFLAGS.
const FLAGS: [(u32, u32); 5] = [
    (RflagsBits::CF, 0),
    (RflagsBits::PF, 2),
    (RflagsBits::ZF, 6),
    (RflagsBits::SF, 7),
    (RflagsBits::OF, 11),
];

/// The integer registers that [`execute`] sets.
const INTEGERS: [Register; 6] = {
    use Register::*;
    [RAX, RCX, RDX, RSI, RDI, R8]
};

#[repr(C)]
struct Registers {
    vectors: [[u8; 64]; 32],
    masks: [u64; 8],
    integers: [u64; 6],
    flags: u64,
}

/// Fails on the first disagreement. Instructions that this CPU lacks are left out.
pub fn agrees(binary: &Binary) -> Result<(), String> {
    let mut taken = HashMap::<_, Vec<&[u8]>>::new();
    let (mut state, mut random) = (State::new(&[]), fastrand::Rng::with_seed(1));
    for i in binary.functions().flat_map(|f| binary.instructions(f)) {
        let bytes = &binary.image[i.ip() as usize..][..i.len()];
        let variants = taken
            .entry((i.code(), i.op_mask() == Register::None))
            .or_default();
        if variants.len() < VARIANTS && can_run(&i) && !variants.contains(&bytes) {
            variants.push(bytes);
            let mut page = MmapMut::map_anon(bytes.len() + 1).map_err(|e| e.to_string())?;
            page.copy_from_slice(&[bytes, &[0xc3]].concat()); // RET
            let page = page.make_exec().map_err(|e| e.to_string())?;
            if !(0..TRIALS).all(|_| trial(&i, &page, &mut state, &mut random)) {
                let place = binary.describe(i.ip());
                return Err(format!("they differ on {:?} at {place}", i.code()));
            }
        }
    }
    let count: usize = taken.values().map(Vec::len).sum();
    (count > 1000)
        .then_some(())
        .ok_or(format!("only {count} instructions ran"))
}

fn has_avx512() -> bool {
    has!("avx512f") && has!("avx512bw") && has!("avx512vl") && has!("avx512dq")
}

/// Whether the instruction touches only registers that are set here, and cannot fault.
fn can_run(i: &Instruction) -> bool {
    let supported = i.cpuid_features().iter().all(|feature| match feature {
        F::INTEL8086 | F::INTEL186 | F::INTEL386 | F::INTEL486 | F::X64 | F::CMOV => true,
        F::SSE | F::SSE2 | F::SSE3 | F::SSSE3 | F::SSE4_1 | F::SSE4_2 | F::AVX | F::AVX2 => true,
        F::BMI1 => has!("bmi1"),
        F::AVX512F | F::AVX512BW | F::AVX512VL | F::AVX512DQ => has_avx512(),
        _ => false,
    });
    let in_registers = (0..i.op_count()).all(|operand| match i.op_kind(operand) {
        OpKind::Register => {
            let register = i.op_register(operand).full_register();
            register.is_zmm() || register.is_k() || INTEGERS.contains(&register)
        }
        kind => (OpKind::Immediate8..=OpKind::Immediate32to64).contains(&kind),
    });
    let divides = matches!(i.mnemonic(), Mnemonic::Div | Mnemonic::Idiv);
    let plain = i.flow_control() == FlowControl::Next && !i.is_stack_instruction() && !divides;
    has!("avx2") && supported && in_registers && plain
}

fn trial(i: &Instruction, code: &[u8], state: &mut State, random: &mut fastrand::Rng) -> bool {
    // Few distinct values, so that carries and equalities are common.
    let (secrecy, plain) = (random.u8(..3), random.bool());
    let mut word = || {
        let choices = [
            0,
            1,
            1 << 63,
            1 << 31,
            u64::MAX,
            0x8080_0303,
            random.u64(..),
            random.u64(..),
        ];
        let value = choices[random.usize(if plain { 7 } else { 0 }..8)];
        let secret = [0, 1 << random.u8(..64), random.u64(..)][usize::from(secrecy)];
        (
            value,
            Word::new(value, if random.bool() { secret } else { 0 }),
        )
    };
    let mut real = Registers {
        vectors: [[0; 64]; 32],
        masks: [0; 8],
        integers: [0; 6],
        flags: 0,
    };
    for (real, model) in real.vectors.iter_mut().zip(&mut state.vectors) {
        for at in (0..64).step_by(8) {
            let (value, marked) = word();
            real[at..at + 8].copy_from_slice(&value.to_le_bytes());
            model.set(at, 8, marked);
        }
    }
    for (real, model) in real.masks.iter_mut().zip(&mut state.masks) {
        (*real, *model) = word();
    }
    for (real, register) in real.integers.iter_mut().zip(INTEGERS) {
        (*real, state.integers[register.number()]) = word();
    }
    let flags;
    (flags, state.flags) = word();
    real.flags = FLAGS
        .iter()
        .map(|&(flag, bit)| u64::from(flags as u32 & flag != 0) << bit)
        .sum();

    let result = match Operation::of(i) {
        Some(operation) => state.vector(i, operation),
        None => state.scalar(i),
    };
    if result == Err(Problem::UnknownInstruction) {
        return true;
    }
    // SAFETY: `can_run` chose the instruction, and a return follows it.
    unsafe { execute(code, &mut real) };

    let fits = |model: Word, real: u64| model.value == real & !model.secret;
    let (count, len) = if has_avx512() { (32, 64) } else { (16, 32) };
    let vectors = (0..count).all(|n| {
        let words = real.vectors[n][..len]
            .as_chunks()
            .0
            .iter()
            .zip((0..).step_by(8));
        words
            .into_iter()
            .all(|(real, at)| fits(state.vectors[n].get(at, 8), u64::from_le_bytes(*real)))
    });
    let flags = FLAGS.iter().all(|&(flag, bit)| {
        fits(
            state.flags.spread(flag.ilog2() as usize),
            (real.flags >> bit & 1).wrapping_neg(),
        )
    });
    result.is_ok()
        && vectors
        && flags
        && (0..8).all(|n| fits(state.masks[n], real.masks[n]))
        && (0..6).all(|n| fits(state.get(INTEGERS[n]), real.integers[n]))
}

/// Calls `code` with `registers` loaded, and stores them again.
///
/// # Safety
///
/// The CPU has AVX2. `code` is executable, touches only those registers, and returns.
unsafe fn execute(code: &[u8], registers: &mut Registers) {
    macro_rules! call {
        ($load:expr, $store:expr) => {{
            let Registers { integers: [a, b, c, d, e, f], flags, vectors, masks } = registers;
            // SAFETY: as the caller promises. Only arithmetic flags are set, and every register
            // that changes is an operand or one that a C function may change.
            unsafe {
                asm!(
                    $load, "push r12", "popfq", "call r13", "pushfq", "pop r12", $store,
                    inout("rax") *a, inout("rcx") *b, inout("rdx") *c,
                    inout("rsi") *d, inout("rdi") *e, inout("r8") *f,
                    inout("r12") *flags, in("r13") code.as_ptr(),
                    in("r14") vectors.as_mut_ptr(), in("r15") masks.as_mut_ptr(),
                    clobber_abi("C"),
                )
            }
        }};
    }
    macro_rules! each {
        ($count:tt, $line:literal) => {
            concat!(".irp n,", each!($count), "\n", $line, "\n.endr\n")
        };
        (8) => {
            "0,1,2,3,4,5,6,7"
        };
        (16) => {
            "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15"
        };
        (32) => {
            concat!(
                each!(16),
                ",16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31"
            )
        };
    }
    if has_avx512() {
        call!(
            concat!(
                each!(32, r"vmovdqu64 zmm\n, [r14 + 64 * \n]"),
                each!(8, r"kmovq k\n, [r15 + 8 * \n]")
            ),
            concat!(
                each!(32, r"vmovdqu64 [r14 + 64 * \n], zmm\n"),
                each!(8, r"kmovq [r15 + 8 * \n], k\n")
            )
        );
    } else {
        call!(
            each!(16, r"vmovdqu ymm\n, [r14 + 64 * \n]"),
            each!(16, r"vmovdqu [r14 + 64 * \n], ymm\n")
        );
    }
}
