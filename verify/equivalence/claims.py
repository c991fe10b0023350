"""What each routine must compute, written to be read beside docs/spec/.

A claim also holds samples, which check our reading of the calling convention and angr's reading
of the instructions. They are no part of the proof.
"""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import z3
from machine import Buffer, Call, Term

TAG_LEN = 32
MALFORMED = 2**64 - 1

Sample = list[tuple[Term, int]]


@dataclass(frozen=True)
class Hint:
    """A guess that the routine computes, from `inputs` alone, a byte of which `fact` holds."""

    inputs: list[Term]
    fact: Callable[[Term], Term]


@dataclass(frozen=True)
class Claim:
    """Wherever all of `domain` holds, `call` gives `outputs`.

    `cases` and `hints` only help the solver, which checks them before it uses them.
    """

    call: Call
    outputs: list[Term]
    samples: list[Sample]
    domain: list[Term] = field(default_factory=list)
    cases: list[Sample] = field(default_factory=lambda: [[]])
    hints: list[Hint] = field(default_factory=list)


def any_bytes(name: str, count: int) -> list[Term]:
    """Variables for `count` bytes."""
    return [z3.BitVec(f"{name}_{index}", 8) for index in range(count)]


def number(value: int, bits: int = 64) -> Term:
    """A constant."""
    return z3.BitVecVal(value, bits)


def filled(variables: Sequence[Term], ending: Sequence[int] = ()) -> Sample:
    """Seeded random values for `variables`, of which the last are `ending`."""
    values = [*random.Random(len(variables)).randbytes(len(variables)), *ending]
    return list(zip(variables, values[-len(variables) :], strict=True))


def check_padding(longest: int, bias: int) -> Claim:
    """The last n bytes hold n - bias, for n in 1..=longest: (n, 1) if so, and otherwise (1, 0)."""
    window = any_bytes("window", longest)
    n = z3.ZeroExt(56, window[-1]) + bias
    repeats = [z3.Implies(n > i, byte == window[-1]) for i, byte in enumerate(reversed(window))]
    valid = z3.And(n >= 1, n <= longest, *repeats)
    outputs = [z3.If(valid, n, 1), z3.If(valid, number(1, 8), 0)]

    endings = [[1 - bias], [longest - bias] * longest, [0, 3 - bias, 3 - bias], [0], [255]]
    samples = [filled(window, ending) for ending in endings]
    return Claim(Call([Buffer(window), longest // 16, bias], [64, 8]), outputs, samples)


def extract_tag(longest: int) -> Claim:
    """The 32 bytes before the last n, for n in 1..=longest."""
    window, tag = any_bytes("window", TAG_LEN + longest), any_bytes("tag", TAG_LEN)
    n = z3.BitVec("n", 64)
    expected = z3.Concat(window[-1 - TAG_LEN : -1])
    for length in range(2, longest + 1):
        expected = z3.If(n == length, z3.Concat(window[-length - TAG_LEN : -length]), expected)

    return Claim(
        Call([Buffer(tag, writable=True), Buffer(window), len(window), n], []),
        split(expected),
        [[*filled(window), (n, length)] for length in (1, 7, longest)],
        domain=[n >= 1, n <= longest],
        cases=[[(n, length)] for length in range(1, longest + 1)],
    )


def split(string: Term) -> list[Term]:
    """A number's bytes, big-endian."""
    return [z3.Extract(top, top - 7, string) for top in range(string.size() - 1, 0, -8)]


def mask_block() -> Claim:
    """The 64 bytes at `start` of data[..length] with SHA-256's padding (FIPS 180-4, 5.1.1).

    Blocks after the end are zeros. The result is all ones for the final block, and otherwise zero.
    """
    block = any_bytes("block", 64)
    start, length = z3.BitVecs("start length", 64)
    # The marker and the 8 bytes of the bit count follow the data, in as few blocks as hold them.
    padded_len = (length + 9 + 63) & ~63
    final = start + 64 == padded_len
    trailer = [number(0, 8)] * 56 + [z3.If(final, byte, 0) for byte in split(8 * length)]
    left = length - start
    expected = [z3.If(left > i, block[i], z3.If(left == i, 0x80, trailer[i])) for i in range(64)]

    domain = [z3.ULT(start, 2**60), z3.ULT(length, 2**60), start & 63 == 0]
    domain += [left >= -32_000, left <= 32_000]
    return Claim(
        Call([Buffer(block, writable=True), start, length], [32]),
        [z3.If(final, number(2**32 - 1, 32), 0), *expected],
        [[*filled(block), (start, 640), (length, 640 + n)] for n in (-99, -3, 0, 55, 56, 99)],
        domain=domain,
    )


def equal(length: int) -> Claim:
    """1 if two tags are the same, and otherwise 0."""
    a, b = any_bytes("a", length), any_bytes("b", length)
    outputs = [z3.If(z3.Concat(a) == z3.Concat(b), number(1, 8), 0)]
    samples = [filled(a, [1]) + filled(b, [last]) for last in (1, 2)]
    return Claim(Call([Buffer(a), Buffer(b)], [8]), outputs, samples)


def unpad(backend: int, chunk_len: int) -> Claim:
    """InterMAC's delimiter: 0 continues, 1 keeps the whole chunk, 2 removes the trailing run.

    After 2 a byte must be left, and the run must be of 01 if that byte is 00, otherwise of 00.
    """
    data, delimiter = any_bytes("data", chunk_len), z3.BitVec("delimiter", 8)
    fill = data[-1]
    # `kept` bytes come before the run, and end with `last`. Every chunk has such a pair, so this
    # domain leaves no chunk out.
    kept, last = z3.BitVec("kept", 16), z3.BitVec("last", 8)
    domain = [z3.ULT(kept, chunk_len), z3.Implies(kept != 0, last != fill)]
    domain += [z3.Implies(z3.ULE(kept, i), byte == fill) for i, byte in enumerate(data)]
    domain += [z3.Implies(kept == i + 1, byte == last) for i, byte in enumerate(data)]

    proper = z3.And(kept != 0, fill == z3.If(last == 0, number(1, 8), 0))
    removed = z3.If(proper, z3.ZeroExt(48, kept), MALFORMED)
    expected = number(MALFORMED)
    for value, result in enumerate([number(0), number(chunk_len), removed]):
        expected = z3.If(delimiter == value, result, expected)

    half = chunk_len // 2
    # Each is `kept`, `last`, the fill and the delimiter.
    shapes = [(half, 9, 0, 2), (1, 0, 1, 2), (chunk_len - 1, 9, 1, 2), (0, 0, 0, 2)]
    shapes += [(half, 9, 0, value) for value in (0, 1, 3)]
    samples = [
        [*filled(data, [end] + [run] * (chunk_len - n)), (kept, n), (last, end), (delimiter, value)]
        for n, end, run, value in shapes
    ]

    rows, rest = divmod(chunk_len, 32)
    facts = [partial(is_age, rows, lane, kept, last ^ fill) for lane in range(32)]
    hints = [Hint([*data[lane::32], fill], fact) for lane, fact in enumerate(facts)]
    call = Call([backend, Buffer(data), chunk_len, delimiter], [64])
    return Claim(call, [expected], samples, domain, hints=hints if rows > 1 and not rest else [])


def is_age(rows: int, lane: int, kept: Term, difference: Term, age: Term) -> Term:
    """What the scan knows of each of its 32 lanes: see `window_mark` in intermac_padding.rs."""
    rows_back = z3.ZeroExt(8, z3.LShR(age, 1))
    position = 32 * (rows - 1 - rows_back) + lane + 1
    found = z3.And(z3.ULT(rows_back, rows), z3.ULE(position, kept))
    is_last = z3.And(found, position == kept, (age & 1 == 0) == (difference == 1))
    return z3.If(z3.And(kept != 0, (kept - 1) & 31 == lane), is_last, z3.Or(found, age == 255))
