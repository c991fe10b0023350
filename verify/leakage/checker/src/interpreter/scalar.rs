//! The integer instructions that do not jump.

use iced_x86::{ConditionCode, Instruction, Mnemonic as M, OpKind, Register, RflagsBits as F};

use super::state::{State, Step, size};
use super::word::{Word, ones, sign_extend};
use crate::finding::Problem;

impl State {
    /// Whether the instruction's condition holds, unless that is secret.
    pub fn condition(&self, instruction: &Instruction) -> Option<bool> {
        use ConditionCode as C;
        let flags = (self.flags & Word::public(instruction.rflags_read().into())).known()? as u32;
        let [carry, zero, sign, overflow, parity] =
            [F::CF, F::ZF, F::SF, F::OF, F::PF].map(|flag| flags & flag != 0);
        Some(match instruction.condition_code() {
            C::None => true,
            C::o => overflow,
            C::no => !overflow,
            C::b => carry,
            C::ae => !carry,
            C::e => zero,
            C::ne => !zero,
            C::be => carry || zero,
            C::a => !(carry || zero),
            C::s => sign,
            C::ns => !sign,
            C::p => parity,
            C::np => !parity,
            C::l => sign != overflow,
            C::ge => sign == overflow,
            C::le => zero || sign != overflow,
            C::g => !zero && sign == overflow,
        })
    }

    /// Gives the instruction's flags their values. One that is not in `known` becomes secret, as
    /// does one that the manual leaves undefined.
    pub fn set_flags(&mut self, instruction: &Instruction, known: &[(u32, bool)]) {
        let mut flags = self.flags;
        flags.secret |= u64::from(instruction.rflags_modified());
        let defined = instruction.rflags_modified() & !instruction.rflags_undefined();
        for &(flag, set) in known {
            let flag = u64::from(flag & defined);
            flags.secret &= !flag;
            flags.value = flags.value & !flag | if set { flag } else { 0 };
        }
        self.flags = Word::new(flags.value, flags.secret);
    }

    /// Sets the flags for `result`, given carry and overflow if all operands were public.
    fn judge(&mut self, instruction: &Instruction, result: Word, carries: Option<[bool; 2]>) {
        let size = size(instruction, 0);
        let Some((result, [carry, overflow])) = result.truncate(size).known().zip(carries) else {
            return self.set_flags(instruction, &[]);
        };
        let known = [
            (F::CF, carry),
            (F::OF, overflow),
            (F::ZF, result == 0),
            (F::SF, result >> (8 * size - 1) == 1),
            (F::PF, (result as u8).count_ones().is_multiple_of(2)),
        ];
        self.set_flags(instruction, &known);
    }

    pub fn scalar(&mut self, i: &Instruction) -> Step {
        let result = match i.mnemonic() {
            M::Nop | M::Endbr64 => return Ok(()),
            M::Mov | M::Movzx => self.read(i, 1)?,
            M::Movsx | M::Movsxd => self.read(i, 1)?.rearrange(|x| sign_extend(x, size(i, 1))),
            M::Lea => self.address(i),
            M::Push => return self.push(self.read(i, 0)?),
            M::Pop => self.pop()?,
            M::Xchg => {
                let (a, b) = (self.read(i, 0)?, self.read(i, 1)?);
                self.write(i, 0, b)?;
                return self.write(i, 1, a);
            }
            M::Prefetcht0 => return self.operand_range(i).map(drop),
            M::Cmpxchg if size(i, 0) == 8 => return self.compare_and_exchange(i),
            M::Add | M::Adc | M::Inc | M::Sub | M::Sbb | M::Dec | M::Neg => self.sum(i)?,
            M::Cmp => return self.sum(i).map(drop),
            M::And | M::Or | M::Xor => self.logic(i)?,
            M::Test => return self.logic(i).map(drop),
            M::Not => !self.read(i, 0)?,
            M::Bswap | M::Movbe => {
                let unused = 64 - 8 * size(i, 0);
                let source = self.read(i, i.op_count() - 1)?;
                source.rearrange(|x| x.swap_bytes() >> unused)
            }
            M::Shl | M::Shr | M::Sar | M::Rol | M::Ror | M::Shld | M::Shrd => self.shift(i)?,
            M::Imul if i.op_count() > 1 => {
                let last = i.op_count() - 1;
                self.set_flags(i, &[]);
                (self.read(i, last - 1)?).carrying(self.read(i, last)?, u64::wrapping_mul)
            }
            M::Mul | M::Div => return self.double_width(i),
            M::Idiv if self.read(i, 0)?.secret | self.get(Register::RAX).secret != 0 => {
                return Err(Problem::Division);
            }
            M::Bsf | M::Bsr | M::Tzcnt | M::Popcnt => return self.count_bits(i),
            M::Bt | M::Bts | M::Btr | M::Btc if i.op0_kind() == OpKind::Register => {
                return self.test_bit(i);
            }
            M::Cdqe => {
                let extended = self.get(Register::EAX).rearrange(|x| sign_extend(x, 4));
                self.set(Register::RAX, extended);
                return Ok(());
            }
            // SETcc, and then CMOVcc, which reads its source and writes its target either way.
            _ if i.condition_code() != ConditionCode::None && i.op_count() == 1 => {
                (self.condition(i)).map_or(Word::new(0, 1), |holds| Word::public(holds.into()))
            }
            _ if i.condition_code() != ConditionCode::None && i.op_count() == 2 => {
                let words = [self.read(i, 0)?, self.read(i, 1)?];
                (self.condition(i)).map_or(Word::SECRET, |holds| words[usize::from(holds)])
            }
            _ => return Err(Problem::UnknownInstruction),
        };
        self.write(i, 0, result)
    }

    /// The first two operands, or zeros if the instruction cancels a register with itself.
    fn operands(&self, i: &Instruction) -> Step<[Word; 2]> {
        let cancels = matches!(i.mnemonic(), M::Xor | M::Sub | M::Sbb)
            && [i.op0_kind(), i.op1_kind()] == [OpKind::Register; 2]
            && i.op0_register() == i.op1_register();
        Ok(match i.mnemonic() {
            _ if cancels => [Word::public(0); 2],
            M::Inc | M::Dec => [self.read(i, 0)?, Word::public(1)],
            M::Neg => [Word::public(0), self.read(i, 0)?],
            _ => [self.read(i, 0)?, self.read(i, 1)?.truncate(size(i, 0))],
        })
    }

    fn sum(&mut self, i: &Instruction) -> Step<Word> {
        let ([a, b], size) = (self.operands(i)?, size(i, 0));
        let carry = match i.mnemonic() {
            M::Adc | M::Sbb => (self.flags).rearrange(|x| (x & u64::from(F::CF) != 0).into()),
            _ => Word::public(0),
        };
        let adds = matches!(i.mnemonic(), M::Add | M::Adc | M::Inc);
        let sign: i128 = if adds { 1 } else { -1 };
        let step = |x: u64, y: u64| x.wrapping_add(y.wrapping_mul(sign as u64));
        let result = a.carrying(b, step).carrying(carry, step).truncate(size);

        let wraps = |widen: &dyn Fn(u64) -> i128| {
            widen(a.value) + sign * (widen(b.value) + i128::from(carry.value))
                != widen(result.value)
        };
        let carries = (result.known()).map(|_| {
            [
                wraps(&|x| x.into()),
                wraps(&|x| (sign_extend(x, size) as i64).into()),
            ]
        });
        self.judge(i, result, carries);
        Ok(result)
    }

    fn logic(&mut self, i: &Instruction) -> Step<Word> {
        let [a, b] = self.operands(i)?;
        let result = match i.mnemonic() {
            M::Or => a | b,
            M::Xor => a ^ b,
            _ => a & b,
        };
        self.judge(i, result, Some([false; 2]));
        Ok(result)
    }

    fn shift(&mut self, i: &Instruction) -> Step<Word> {
        let (word, size) = (self.read(i, 0)?, size(i, 0));
        let bits = 8 * size as u64;
        let count = self.read(i, i.op_count() - 1)? & Word::public(bits.max(32) - 1);
        let n = match count.known() {
            Some(0) => return Ok(word),
            Some(n) if n < bits => n,
            _ => {
                self.set_flags(i, &[]);
                return Ok(Word::SECRET);
            }
        };
        // What comes in from the side.
        let other = match i.mnemonic() {
            M::Shl | M::Shr => Word::public(0),
            M::Sar => word.rearrange(|x| (x >> (bits - 1)) * ones(size)),
            M::Rol | M::Ror => word,
            _ => self.read(i, 1)?,
        };
        let (result, last_out) = if matches!(i.mnemonic(), M::Shl | M::Rol | M::Shld) {
            let result = word.rearrange(|x| x << n) | other.rearrange(|x| x >> (bits - n));
            (result, bits - n)
        } else {
            let result = word.rearrange(|x| x >> n) | other.rearrange(|x| x << (bits - n));
            (result, n - 1)
        };
        let overflow = (word.value ^ result.value) >> (bits - 1) & 1 == 1;
        let carries = word.known().map(|x| [x >> last_out & 1 == 1, overflow]);
        self.judge(i, result, carries);
        Ok(result)
    }

    /// MUL and DIV, which work on a pair of registers.
    fn double_width(&mut self, i: &Instruction) -> Step {
        let (operand, size) = (self.read(i, 0)?, size(i, 0));
        let [low, high] = match size {
            1 => [Register::AL, Register::AH],
            2 => [Register::AX, Register::DX],
            4 => [Register::EAX, Register::EDX],
            _ => [Register::RAX, Register::RDX],
        };
        let halves = if i.mnemonic() == M::Mul {
            [0, 8 * size].map(|shift| {
                let half = |a, b| ((u128::from(a) * u128::from(b)) >> shift) as u64;
                self.get(low).compute(operand, half)
            })
        } else {
            let known = |word: Word| word.known().map(u128::from).ok_or(Problem::Division);
            let dividend = known(self.get(high))? << (8 * size) | known(self.get(low))?;
            let divisor = known(operand)?;
            let quotient = dividend.checked_div(divisor);
            let quotient = quotient.ok_or(Problem::Broken("a division by zero"))?;
            [quotient, dividend % divisor].map(|half| Word::public(half as u64))
        };
        self.set(low, halves[0]);
        self.set(high, halves[1]);
        let overflow = halves[1].known().map(|high| (F::CF | F::OF, high != 0));
        self.set_flags(i, overflow.as_slice());
        Ok(())
    }

    fn compare_and_exchange(&mut self, i: &Instruction) -> Step {
        let old = self.read(i, 0)?;
        let difference = (old ^ self.get(Register::RAX)).known();
        let equal = difference.ok_or(Problem::Branch)? == 0;
        self.set_flags(i, &[(F::ZF, equal)]);
        self.set(Register::RAX, old);
        self.write(i, 0, if equal { self.read(i, 1)? } else { old })
    }

    fn count_bits(&mut self, i: &Instruction) -> Step {
        let Some(x) = self.read(i, 1)?.known() else {
            self.set_flags(i, &[]);
            // Not through `write`: a zero would leave even the upper half as it was.
            self.set(i.op0_register().full_register(), Word::SECRET);
            return Ok(());
        };
        let count = match i.mnemonic() {
            M::Tzcnt => {
                self.set_flags(i, &[(F::CF, x == 0), (F::ZF, x & 1 == 1)]);
                x.trailing_zeros().min(8 * size(i, 0) as u32)
            }
            mnemonic => {
                self.set_flags(i, &[(F::ZF, x == 0)]);
                match mnemonic {
                    M::Popcnt => x.count_ones(),
                    _ if x == 0 => return Ok(()),
                    M::Bsf => x.trailing_zeros(),
                    _ => x.ilog2(),
                }
            }
        };
        self.write(i, 0, Word::public(count.into()))
    }

    fn test_bit(&mut self, i: &Instruction) -> Step {
        let (word, bits) = (self.read(i, 0)?, 8 * size(i, 0) as u64);
        let bit = (self.read(i, 1)?).compute(Word::public(bits), |n, bits| 1 << (n % bits));
        let carry = (word & bit).known().map(|x| (F::CF, x != 0));
        self.set_flags(i, carry.as_slice());
        match i.mnemonic() {
            M::Bts => self.write(i, 0, word | bit),
            M::Btr => self.write(i, 0, word & !bit),
            M::Btc => self.write(i, 0, word ^ bit),
            _ => Ok(()),
        }
    }
}
