//! Registers and memory, with a mark on each secret bit.

use std::ops::Range;

use iced_x86::{Instruction, OpKind, Register};

use super::word::{Word, ones};
use crate::finding::Problem;

pub type Step<T = ()> = Result<T, Problem>;

/// The image is at the bottom, the heap above it and the stack at the top.
pub const MEMORY_LEN: usize = 64 << 20;

/// Bytes and their marks.
#[derive(Clone, Copy)]
pub struct Bytes<T> {
    pub value: T,
    pub secret: T,
}

impl<T: AsRef<[u8]> + AsMut<[u8]>> Bytes<T> {
    /// The integer of 1, 2, 4 or 8 bytes at `start`.
    pub fn get(&self, start: usize, size: usize) -> Word {
        let read = |bytes: &T| match bytes.as_ref()[start..].first_chunk() {
            Some(chunk) => u64::from_le_bytes(*chunk) & ones(size),
            None => (bytes.as_ref()[start..start + size].iter())
                .rfold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        Word::new(read(&self.value), read(&self.secret))
    }

    pub fn set(&mut self, start: usize, size: usize, word: Word) {
        for (bytes, bits) in [
            (&mut self.value, word.value),
            (&mut self.secret, word.secret),
        ] {
            match size {
                8 => bytes.as_mut()[start..start + 8].copy_from_slice(&bits.to_le_bytes()),
                _ => {
                    bytes.as_mut()[start..start + size].copy_from_slice(&bits.to_le_bytes()[..size])
                }
            }
        }
    }

    pub fn copy<U: AsRef<[u8]>>(&mut self, start: usize, source: &Bytes<U>, range: Range<usize>) {
        let target = start..start + range.len();
        self.value.as_mut()[target.clone()].copy_from_slice(&source.value.as_ref()[range.clone()]);
        self.secret.as_mut()[target].copy_from_slice(&source.secret.as_ref()[range]);
    }

    pub fn fill(&mut self, range: Range<usize>, byte: Word) {
        self.value.as_mut()[range.clone()].fill(byte.value as u8);
        self.secret.as_mut()[range].fill(byte.secret as u8);
    }
}

pub type Vector = Bytes<[u8; 64]>;

impl Vector {
    pub const ZERO: Self = Self {
        value: [0; 64],
        secret: [0; 64],
    };
    pub const SECRET: Self = Self {
        value: [0; 64],
        secret: [0xff; 64],
    };
}

pub struct State {
    pub ip: u64,
    pub integers: [Word; 16],
    pub vectors: [Vector; 32],
    pub masks: [Word; 8],
    /// In the layout of [`iced_x86::RflagsBits`].
    pub flags: Word,
    pub memory: Bytes<Vec<u8>>,
}

impl State {
    pub fn new(image: &[u8]) -> Self {
        let mut memory = Bytes {
            value: vec![0; MEMORY_LEN],
            secret: vec![0; MEMORY_LEN],
        };
        memory.value[..image.len()].copy_from_slice(image);
        let mut state = Self {
            ip: 0,
            integers: [Word::SECRET; 16],
            vectors: [Vector::SECRET; 32],
            masks: [Word::SECRET; 8],
            flags: Word::SECRET,
            memory,
        };
        state.set(Register::RSP, Word::public(MEMORY_LEN as u64 - 64));
        state
    }

    /// An integer or mask register.
    pub fn get(&self, register: Register) -> Word {
        if register.is_k() {
            return self.masks[register.number()];
        }
        let whole = self.integers[register.full_register().number()];
        whole.rearrange(|bits| bits >> offset(register) & ones(register.size()))
    }

    pub fn set(&mut self, register: Register, word: Word) {
        let word = word.truncate(register.size());
        if register.is_k() {
            self.masks[register.number()] = word;
            return;
        }
        let whole = &mut self.integers[register.full_register().number()];
        *whole = match register.size() {
            4 | 8 => word,
            size => {
                let kept = whole.rearrange(|bits| bits & !(ones(size) << offset(register)));
                kept | word.rearrange(|bits| bits << offset(register))
            }
        };
    }

    /// The one way to memory: neither the address nor the length may be secret.
    pub fn range(&self, address: Word, len: Word) -> Step<Range<usize>> {
        let (start, len) = address.known().zip(len.known()).ok_or(Problem::Address)?;
        match start.checked_add(len) {
            _ if len == 0 => Ok(0..0),
            Some(end) if end <= MEMORY_LEN as u64 => Ok(start as usize..end as usize),
            _ => Err(Problem::Broken("an access is outside memory")),
        }
    }

    /// The address that the memory operand names.
    pub fn address(&self, instruction: &Instruction) -> Word {
        let mut address = Word::public(instruction.memory_displacement64());
        let scale = instruction.memory_index_scale().trailing_zeros();
        for (register, shift) in [
            (instruction.memory_base(), 0),
            (instruction.memory_index(), scale),
        ] {
            if register.is_gpr() {
                let term = self.get(register).rearrange(|bits| bits << shift);
                address = address.carrying(term, u64::wrapping_add);
            }
        }
        address
    }

    /// The bytes of the memory operand.
    pub fn operand_range(&self, instruction: &Instruction) -> Step<Range<usize>> {
        let len = instruction.memory_size().size() as u64;
        self.range(self.address(instruction), Word::public(len))
    }

    /// An operand of at most 8 bytes.
    pub fn read(&self, instruction: &Instruction, operand: u32) -> Step<Word> {
        Ok(match instruction.op_kind(operand) {
            OpKind::Register => self.get(instruction.op_register(operand)),
            OpKind::Memory => {
                let range = self.operand_range(instruction)?;
                self.memory.get(range.start, range.len())
            }
            OpKind::NearBranch64 => Word::public(instruction.near_branch_target()),
            _ => Word::public(instruction.immediate(operand)),
        })
    }

    pub fn write(&mut self, instruction: &Instruction, operand: u32, word: Word) -> Step {
        if instruction.op_kind(operand) == OpKind::Register {
            self.set(instruction.op_register(operand), word);
        } else {
            let range = self.operand_range(instruction)?;
            self.memory.set(range.start, range.len(), word);
        }
        Ok(())
    }

    pub fn push(&mut self, word: Word) -> Step {
        let top = self
            .get(Register::RSP)
            .carrying(Word::public(8), u64::wrapping_sub);
        let slot = self.range(top, Word::public(8))?;
        self.memory.set(slot.start, 8, word);
        self.set(Register::RSP, top);
        Ok(())
    }

    pub fn pop(&mut self) -> Step<Word> {
        let slot = self.range(self.get(Register::RSP), Word::public(8))?;
        self.set(Register::RSP, Word::public(slot.end as u64));
        Ok(self.memory.get(slot.start, 8))
    }
}

/// The bytes in an operand that is a register or memory.
pub fn size(instruction: &Instruction, operand: u32) -> usize {
    match instruction.op_kind(operand) {
        OpKind::Register => instruction.op_register(operand).size(),
        OpKind::Memory => instruction.memory_size().size(),
        _ => 8,
    }
}

fn offset(register: Register) -> u32 {
    8 * u32::from((Register::AH..=Register::BH).contains(&register))
}
