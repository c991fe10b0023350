//! Carries out the instructions on vector and mask registers.

use std::cmp::Ordering::{Equal, Greater, Less};

use iced_x86::{EncodingKind, Instruction, OpKind, Register};

use super::operation::{Operation, Place, Source};
use super::state::{State, Step, Vector, size};
use super::word::{Word, sign_extend};
use crate::finding::Problem;

/// A vector of `len` bytes, from a function of each element's index.
fn build(len: usize, size: usize, mut element: impl FnMut(usize) -> Word) -> Vector {
    let mut out = Vector::ZERO;
    for n in 0..len / size {
        out.set(n * size, size, element(n));
    }
    out
}

/// An integer, from a function of each bit's index.
fn build_bits(count: usize, bit: impl Fn(usize) -> Word) -> Vector {
    let placed = (0..count).map(|n| bit(n).rearrange(|x| (x & 1) << n));
    let word = placed.fold(Word::public(0), |all, bit| all | bit);
    build(8, 8, |_| word)
}

impl Vector {
    fn at(&self, n: usize, size: usize) -> Word {
        self.get(n * size, size)
    }

    /// All ones if an element's top bit is set.
    fn sign(&self, n: usize, size: usize) -> Word {
        self.at(n, size).spread(8 * size - 1)
    }

    fn repeat(&self, size: usize) -> Self {
        let mut out = Self::ZERO;
        for at in (0..64).step_by(size) {
            out.copy(at, self, 0..size);
        }
        out
    }
}

impl State {
    pub fn vector(&mut self, i: &Instruction, operation: Operation) -> Step {
        let mask = match i.op_mask() {
            Register::None => Word::public(u64::MAX),
            mask => self.get(mask),
        };
        // In memory a mask picks addresses.
        if i.op_kinds().any(|kind| kind == OpKind::Memory) {
            self.operand_range(i)?;
            mask.known().ok_or(Problem::Address)?;
        }

        let mut out = match operation {
            Operation::ZeroUpper => {
                for vector in &mut self.vectors[..16] {
                    vector.fill(16..64, Word::public(0));
                }
                return Ok(());
            }
            Operation::OpaqueFlags => {
                self.set_flags(i, &[]);
                return Ok(());
            }
            Operation::Opaque => Vector::SECRET,
            _ => self.follow(i, operation)?,
        };

        if let (true, Some(element)) = (i.op_mask() != Register::None, operation.masked_size()) {
            let old = match operation {
                _ if i.zeroing_masking() || i.op0_register().is_k() => Vector::ZERO,
                Operation::BlendByMask(_) => self.load(i, 1)?,
                _ => self.load(i, 0)?,
            };
            out = match operation {
                Operation::Compare { .. } => build(8, 8, |_| out.at(0, 8) & mask),
                _ => build(size(i, 0), element, |n| {
                    (mask.spread(n)).select(out.at(n, element), old.at(n, element))
                }),
            };
        }
        self.store(i, &out)
    }

    /// The result before any mask.
    fn follow(&self, i: &Instruction, operation: Operation) -> Step<Vector> {
        // In every encoding the sources are the last operands, before any immediate.
        let has_immediate = i.op_kind(i.op_count() - 1) == OpKind::Immediate8;
        let last = i.op_count() - 1 - u32::from(has_immediate);
        let (len, immediate) = (size(i, 0), usize::from(i.immediate8()));
        let b = self.load(i, last)?;
        let a = || self.load(i, last.saturating_sub(1));
        // XOR and comparison give a constant when both sources are one register.
        let cancelling = || {
            let same = i.op_kind(last) == OpKind::Register
                && i.op_register(last) == i.op_register(last - 1);
            Ok(if same { [Vector::ZERO; 2] } else { [a()?, b] })
        };

        let mut out = Vector::ZERO;
        match operation {
            Operation::Move(_) | Operation::BlendByMask(_) => out = b,
            Operation::MoveOne(size) => out.copy(0, &b, 0..size),
            Operation::Broadcast(size) => out = b.repeat(size),
            Operation::Insert(size) => {
                out = a()?;
                out.copy(immediate * size % len, &b, 0..size);
            }
            Operation::Extract(part) => {
                let start = immediate * part % size(i, 1);
                out.copy(0, &b, start..start + part);
            }
            Operation::Resize { to, from, signed } => {
                let count = (len / to).min(size(i, 1) / from);
                let extend = |x| if signed { sign_extend(x, from) } else { x };
                out = build(count * to, to, |n| b.at(n, from).rearrange(extend));
            }
            Operation::Pack(size, least, most) => {
                let (sources, per_lane) = ([a()?, b], 16 / size);
                let saturate = |x, _| (sign_extend(x, size) as i64).clamp(least, most) as u64;
                out = build(len, size / 2, |n| {
                    let (half, k) = (n / per_lane, n % per_lane);
                    let element = sources[half % 2].at(half / 2 * per_lane + k, size);
                    element.compute(element, saturate)
                });
            }
            Operation::Shuffle(size, source) => {
                let (a, count, per_lane) = (a()?, len / size, 16 / size);
                for n in 0..count {
                    let (lane, k) = (n / per_lane * per_lane, n % per_lane);
                    let (from, index) = match source(Place {
                        n,
                        count,
                        lane,
                        k,
                        per_lane,
                        immediate,
                    }) {
                        Source::A(index) => (&a, index),
                        Source::B(index) => (&b, index),
                        Source::Zero => continue,
                    };
                    out.copy(n * size, from, index * size..(index + 1) * size);
                }
            }
            Operation::LookUpBytes => {
                let a = a()?;
                out = build(len, 1, |n| match b.at(n, 1).known() {
                    None => Word::SECRET,
                    Some(0x80..) => Word::public(0),
                    Some(index) => a.at(n / 16 * 16 + index as usize % 16, 1),
                });
            }
            Operation::LookUp(size, indices, tables) => {
                let (indices, count) = (self.load(i, indices)?, len / size);
                let tables = [
                    self.load(i, tables[0])?,
                    self.load(i, tables[tables.len() - 1])?,
                ];
                out = build(len, size, |n| {
                    let index = indices.at(n, size).known().map(|index| index as usize);
                    index.map_or(Word::SECRET, |x| tables[x / count % 2].at(x % count, size))
                });
            }
            Operation::BlendBySign(size) => {
                let [a, b, signs] = match i.encoding() {
                    EncodingKind::Legacy => [a()?, b, self.vectors[0]],
                    _ => [self.load(i, 1)?, a()?, b],
                };
                out = build(len, size, |n| {
                    signs.sign(n, size).select(b.at(n, size), a.at(n, size))
                });
            }
            Operation::Lanes(size, f) if has_immediate => {
                out = build(len, size, |n| {
                    f(b.at(n, size), Word::public(immediate as u64), size)
                });
            }
            Operation::Lanes(size, f) => {
                let a = a()?;
                out = build(len, size, |n| f(a.at(n, size), b.at(n, size), size));
            }
            Operation::Xor(_) => {
                let [a, b] = cancelling()?;
                out = build(len, 8, |n| a.at(n, 8) ^ b.at(n, 8));
            }
            Operation::Ternary(_) => {
                let (first, a) = (self.load(i, 0)?, a()?);
                let row = |row| Word::public(immediate as u64).spread(row);
                out = build(len, 8, |n| {
                    let two_rows = |at| b.at(n, 8).select(row(at + 1), row(at));
                    let four_rows = |at| a.at(n, 8).select(two_rows(at + 2), two_rows(at));
                    first.at(n, 8).select(four_rows(4), four_rows(0))
                });
            }
            Operation::Compare {
                size: element,
                signed,
                relation,
            } => {
                let [a, b] = cancelling()?;
                let key = |x| {
                    if signed {
                        sign_extend(x, element) ^ 1 << 63
                    } else {
                        x
                    }
                };
                let holds = |x, y| match (relation % 4, key(x).cmp(&key(y))) {
                    (0 | 2, Equal) | (1 | 2, Less) => relation < 4,
                    (_, Less | Equal | Greater) => relation >= 4,
                };
                let result = |n| {
                    let ones = |x, y| u64::from(holds(x, y)).wrapping_neg();
                    a.at(n, element).compute(b.at(n, element), ones)
                };
                out = match i.op0_register().is_k() {
                    true => build_bits(size(i, 1) / element, result),
                    false => build(len, element, result),
                };
            }
            Operation::Signs(element) => {
                out = build_bits(size(i, 1) / element, |n| b.sign(n, element))
            }
            Operation::ZeroUpper | Operation::OpaqueFlags | Operation::Opaque => {
                out = Vector::SECRET
            }
        }
        Ok(out)
    }

    /// Any operand, from the start of a vector.
    fn load(&self, i: &Instruction, operand: u32) -> Step<Vector> {
        let (mut out, register) = (Vector::ZERO, i.op_register(operand));
        if i.op_kind(operand) == OpKind::Memory {
            let range = self.operand_range(i)?;
            out.copy(0, &self.memory, range.clone());
            if i.is_broadcast() {
                out = out.repeat(range.len());
            }
        } else if register.is_vector_register() {
            out = self.vectors[register.number()];
        } else {
            out.set(0, 8, self.get(register));
        }
        Ok(out)
    }

    /// Writes the first operand.
    fn store(&mut self, i: &Instruction, out: &Vector) -> Step {
        let register = i.op0_register();
        if i.op0_kind() == OpKind::Memory {
            let range = self.operand_range(i)?;
            self.memory.copy(range.start, out, 0..range.len());
        } else if register.is_vector_register() {
            let target = &mut self.vectors[register.number()];
            if i.encoding() != EncodingKind::Legacy {
                *target = Vector::ZERO;
            }
            target.copy(0, out, 0..register.size());
        } else {
            self.set(register, out.get(0, 8));
        }
        Ok(())
    }
}
