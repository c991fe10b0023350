//! What each instruction on vector and mask registers does.
//!
//! The compiler copies pointers and counts lengths in vectors too, so moves, shuffles and simple
//! arithmetic are followed bit by bit. The rest of what is listed gives a wholly secret result.

use iced_x86::{Instruction, OpKind, Register};

use super::word::{Word, sign_extend};

/// The first number is the size of an element in bytes. Of two sources, A comes before B; a single
/// source is B.
#[derive(Clone, Copy)]
pub enum Operation {
    ZeroUpper,
    Move(usize),
    /// One element, with the rest of a vector cleared.
    MoveOne(usize),
    Broadcast(usize),
    Insert(usize),
    Extract(usize),
    Resize {
        to: usize,
        from: usize,
        signed: bool,
    },
    /// Halves signed elements of this size, saturating at the two bounds.
    Pack(usize, i64, i64),
    /// Each element comes from a place that only the instruction decides.
    Shuffle(usize, fn(Place) -> Source),
    /// PSHUFB.
    LookUpBytes,
    /// The operand that holds the indices, and those that hold the table.
    LookUp(usize, u32, &'static [u32]),
    BlendBySign(usize),
    BlendByMask(usize),
    /// A function of an element of A, one of B or the immediate, and their size.
    Lanes(usize, fn(Word, Word, usize) -> Word),
    Xor(usize),
    Ternary(usize),
    /// The relation is numbered as in VPCMP, whose own is its immediate.
    Compare {
        size: usize,
        signed: bool,
        relation: u8,
    },
    Signs(usize),
    OpaqueFlags,
    Opaque,
}

/// Where an element of a shuffle's result is.
#[derive(Clone, Copy)]
pub struct Place {
    /// Its index, and the number of elements.
    pub n: usize,
    pub count: usize,
    /// The index of the first element of its 16 bytes, its own among those, and their number.
    pub lane: usize,
    pub k: usize,
    pub per_lane: usize,
    pub immediate: usize,
}

pub enum Source {
    A(usize),
    B(usize),
    Zero,
}

/// The starts of the mnemonics, less any `v`, that are taken to have no timing or address that
/// depends on the data. Gathers, scatters, compressing stores and floating point are not here.
const OPAQUE: &[&str] = &[
    "aesdec",
    "aesenc",
    "aesimc",
    "aeskeygen",
    "insertps",
    "kand",
    "knot",
    "kor",
    "kshift",
    "kunpck",
    "kxnor",
    "kxor",
    "movhp",
    "movs",
    "pabs",
    "padd",
    "pavg",
    "pclmul",
    "perm",
    "phminpos",
    "pmadd",
    "pmov",
    "pmul",
    "prol",
    "pror",
    "psadbw",
    "psll",
    "psra",
    "psrl",
    "psub",
    "ptestm",
    "ptestnm",
    "sha256",
];

impl Operation {
    /// `None` for an instruction that is not known, or not one on vectors.
    pub fn of(i: &Instruction) -> Option<Self> {
        let name = format!("{:?}", i.mnemonic()).to_lowercase();
        let name = name.strip_prefix('v').unwrap_or(&name);
        if name == "zeroupper" {
            return Some(Self::ZeroUpper);
        }
        (0..i.op_count())
            .filter(|&operand| i.op_kind(operand) == OpKind::Register)
            .map(|operand| i.op_register(operand))
            .find(|register| register.is_vector_register() || register.is_k())?;

        let listed = OPAQUE.iter().any(|start| name.starts_with(start));
        let operation = (movement(i, name).or_else(|| shuffle(i, name)))
            .or_else(|| arithmetic(i, name))
            .or(listed.then_some(Self::Opaque))?;
        let followed = i.op_mask() == Register::None || operation.masked_size().is_some();
        Some(if followed { operation } else { Self::Opaque })
    }

    /// The bytes that one bit of a mask stands for, where that is followed.
    pub fn masked_size(self) -> Option<usize> {
        match self {
            Self::Move(size)
            | Self::Resize { to: size, .. }
            | Self::LookUp(size, ..)
            | Self::BlendByMask(size)
            | Self::Lanes(size, _)
            | Self::Xor(size)
            | Self::Ternary(size)
            | Self::Compare { size, .. } => Some(size),
            _ => None,
        }
    }
}

/// The size of the element that a mnemonic's last letters name, and the letters before those.
fn split(name: &str) -> Option<(&str, usize)> {
    let endings = [
        ("128", 16),
        ("32x2", 8),
        ("32x4", 16),
        ("64x2", 16),
        ("32x8", 32),
        ("64x4", 32),
        ("ps", 4),
        ("pd", 8),
        ("b", 1),
        ("w", 2),
        ("d", 4),
        ("q", 8),
    ];
    let endings = &endings[if name.starts_with("pcmp") { 8 } else { 0 }..];
    (endings.iter()).find_map(|&(ending, size)| Some((name.strip_suffix(ending)?, size)))
}

fn movement(i: &Instruction, name: &str) -> Option<Operation> {
    use Operation::*;
    let in_memory = i.op_kinds().any(|kind| kind == OpKind::Memory);
    Some(match name {
        "movdqa" | "movdqu" | "movdqu8" | "lddqu" => Move(1),
        "movdqu16" => Move(2),
        "movaps" | "movups" | "movdqa32" | "movdqu32" => Move(4),
        "movapd" | "movupd" | "movdqa64" | "movdqu64" => Move(8),
        "movss" if in_memory => MoveOne(4),
        "movsd" if in_memory => MoveOne(8),
        "movlps" | "movlpd" if i.op0_kind() == OpKind::Memory => MoveOne(8),
        "broadcastss" => Broadcast(4),
        "broadcastsd" => Broadcast(8),
        "pmovmskb" => Signs(1),
        _ => match split(name)? {
            ("mov" | "kmov", size) => MoveOne(size),
            ("pbroadcast" | "broadcasti" | "broadcastf", size) => Broadcast(size),
            ("pinsr" | "inserti" | "insertf", size) => Insert(size),
            ("pextr" | "extract" | "extracti" | "extractf", size) => Extract(size),
            ("movmsk", size) => Signs(size),
            (stem, to) => {
                let (stem, from) = split(stem)?;
                let signed = stem == "pmovsx";
                (signed || stem == "pmovzx" || stem == "pmov").then_some(Resize {
                    to,
                    from,
                    signed,
                })?
            }
        },
    })
}

fn shuffle(i: &Instruction, name: &str) -> Option<Operation> {
    use Operation::*;
    use Source::{A, B, Zero};
    fn either(second: bool, index: usize) -> Source {
        if second { B(index) } else { A(index) }
    }
    /// The `n`th pair of bits in the immediate.
    fn pair(p: Place, n: usize) -> usize {
        p.immediate >> (2 * n) & 3
    }
    let low: fn(Place) -> Source = |p| either(p.k % 2 == 1, p.lane + p.k / 2);
    let high: fn(Place) -> Source = |p| either(p.k % 2 == 1, p.lane + (p.per_lane + p.k) / 2);
    let fixed = i.op_kind(i.op_count() - 1) == OpKind::Immediate8;

    Some(match name {
        "pshufb" => LookUpBytes,
        "movlhps" => Shuffle(8, low),
        "movhps" | "movhpd" if i.op0_kind() == OpKind::Register => Shuffle(8, low),
        "movhlps" => Shuffle(8, |p| either(p.n == 0, 1)),
        "movss" => Shuffle(4, |p| either(p.n == 0, p.n)),
        "movsd" | "movlps" | "movlpd" => Shuffle(8, |p| either(p.n == 0, p.n)),
        "movddup" => Shuffle(8, |p| B(p.lane)),
        "pshufd" | "permilps" if fixed => Shuffle(4, |p| B(p.lane + pair(p, p.k))),
        "pshuflw" => Shuffle(2, |p| B(if p.k < 4 { p.lane + pair(p, p.k) } else { p.n })),
        "pshufhw" => Shuffle(2, |p| {
            B(if p.k < 4 {
                p.n
            } else {
                p.lane + 4 + pair(p, p.k - 4)
            })
        }),
        "shufps" => Shuffle(4, |p| either(p.k >= 2, p.lane + pair(p, p.k))),
        "shufpd" => Shuffle(8, |p| either(p.k == 1, p.lane + (p.immediate >> p.n & 1))),
        "permilpd" if fixed => Shuffle(8, |p| B(p.lane + (p.immediate >> p.n & 1))),
        "permq" | "permpd" if fixed => Shuffle(8, |p| B(p.n / 4 * 4 + pair(p, p.n % 4))),
        "pslldq" => Shuffle(1, |p| {
            if p.k < p.immediate {
                Zero
            } else {
                B(p.n - p.immediate)
            }
        }),
        "psrldq" => Shuffle(1, |p| {
            if p.k + p.immediate < 16 {
                B(p.n + p.immediate)
            } else {
                Zero
            }
        }),
        "palignr" => Shuffle(1, |p| match p.k + p.immediate {
            k @ ..32 => either(k < 16, p.lane + k % 16),
            _ => Zero,
        }),
        _ if name.starts_with("punpck") => Shuffle(
            split(&name[..8])?.1,
            if &name[6..7] == "h" { high } else { low },
        ),
        _ => match split(name)? {
            ("unpckl", size) => Shuffle(size, low),
            ("unpckh", size) => Shuffle(size, high),
            ("blend" | "pblend", size) => {
                Shuffle(size, |p| either(p.immediate >> (p.n % 8) & 1 == 1, p.n))
            }
            ("blendv" | "pblendv", size) => BlendBySign(size),
            ("blendm" | "pblendm", size) => BlendByMask(size),
            ("align", size) => Shuffle(size, |p| {
                let n = p.n + p.immediate % p.count;
                either(n < p.count, n % p.count)
            }),
            ("perm2i" | "perm2f", size) => Shuffle(size, |p| match p.immediate >> (4 * p.n) {
                choice if choice & 8 != 0 => Zero,
                choice => either(choice & 2 != 0, choice & 1),
            }),
            ("shufi" | "shuff", size) => Shuffle(size, |p| {
                either(
                    2 * p.n >= p.count,
                    (p.immediate >> (p.count / 2 * p.n)) % p.count,
                )
            }),
            ("perm", size) => LookUp(size, 1, &[2]),
            ("permi2", size) => LookUp(size, 0, &[1, 2]),
            ("permt2", size) => LookUp(size, 1, &[0, 2]),
            _ => return None,
        },
    })
}

fn arithmetic(i: &Instruction, name: &str) -> Option<Operation> {
    use Operation::*;
    let fixed = i.op_kind(i.op_count() - 1) == OpKind::Immediate8;
    let (stem, size) = match name {
        "pand" | "pandn" | "por" | "pxor" | "ptest" => (name, 8),
        "packsswb" => return Some(Pack(2, i8::MIN.into(), i8::MAX.into())),
        "packuswb" => return Some(Pack(2, 0, u8::MAX.into())),
        "packssdw" => return Some(Pack(4, i16::MIN.into(), i16::MAX.into())),
        "packusdw" => return Some(Pack(4, 0, u16::MAX.into())),
        _ => split(name)?,
    };
    let compare = |signed, relation| Compare {
        size,
        signed,
        relation,
    };
    fn shift(a: Word, count: Word, f: impl Fn(u64, u32) -> Option<u64>) -> Word {
        let count = count.known().map(|count| count.min(64) as u32);
        count.map_or(Word::SECRET, |n| a.rearrange(|x| f(x, n).unwrap_or(0)))
    }
    fn signed(x: u64, size: usize) -> i64 {
        sign_extend(x, size) as i64
    }

    Some(match stem {
        "pxor" | "xor" => Xor(size),
        "pand" | "and" => Lanes(size, |a, b, _| a & b),
        "pandn" | "andn" => Lanes(size, |a, b, _| !a & b),
        "por" | "or" => Lanes(size, |a, b, _| a | b),
        "pternlog" => Ternary(size),
        "padd" => Lanes(size, |a, b, _| a.carrying(b, u64::wrapping_add)),
        "psub" => Lanes(size, |a, b, _| a.carrying(b, u64::wrapping_sub)),
        "psubus" => Lanes(size, |a, b, _| a.compute(b, u64::saturating_sub)),
        "pmull" => Lanes(size, |a, b, _| a.carrying(b, u64::wrapping_mul)),
        "pmulud" => Lanes(size, |a, b, _| {
            a.truncate(4).carrying(b.truncate(4), u64::wrapping_mul)
        }),
        "pminu" => Lanes(size, |a, b, _| a.compute(b, u64::min)),
        "pmaxu" => Lanes(size, |a, b, _| a.compute(b, u64::max)),
        "pmins" => Lanes(size, |a, b, n| {
            a.compute(b, |a, b| signed(a, n).min(signed(b, n)) as u64)
        }),
        "pmaxs" => Lanes(size, |a, b, n| {
            a.compute(b, |a, b| signed(a, n).max(signed(b, n)) as u64)
        }),
        "psll" | "psllv" if fixed || stem.ends_with('v') => {
            Lanes(size, |a, b, _| shift(a, b, u64::checked_shl))
        }
        "psrl" | "psrlv" if fixed || stem.ends_with('v') => {
            Lanes(size, |a, b, _| shift(a, b, u64::checked_shr))
        }
        "psra" if fixed => Lanes(size, |a, b, size| {
            shift(a, b, |x, n| Some((signed(x, size) >> n.min(63)) as u64))
        }),
        "pcmpeq" => compare(false, 0),
        "pcmpgt" => compare(true, 6),
        "pcmp" | "pcmpu" => compare(stem == "pcmp", i.immediate8() % 8),
        "ptest" | "test" | "kortest" | "ktest" => OpaqueFlags,
        _ => return None,
    })
}
