"""Measures the installed package beside `AESSIV` and Fernet of `cryptography`, typed columns beside
columns of bytes, and two threads beside one.

The two sides of a row run in alternating batches, and each counts with its best. A row's ratio is
the lower of encryption and decryption.
"""

import argparse
import functools
import json
import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from cryptography.fernet import Fernet
from cryptography.hazmat.primitives.ciphers.aead import AESSIV

from sealwright import Key, Records, Tokens
from sealwright.schemes import Flex

AD = bytes(16)
RECORDS = Records.deterministic(Key.generate(), "benchmark")
SIV = AESSIV(AESSIV.generate_key(512))

TYPES = [
    "bool",
    "int",
    "float",
    "date",
    "timestamp",
    "decimal",
    "uuid",
    "text",
    "json",
    "list[int]",
]

Batch = Callable[[], object]


class Pair(NamedTuple):
    """Two batches that do the same work, on this many values."""

    ours: Batch
    peer: Batch
    values: int


def repeat(call: Callable[..., bytes], data: bytes, ad: object, count: int) -> Batch:
    def batch() -> None:
        for _ in range(count):
            call(data, ad)

    return batch


def record() -> Iterator[Pair]:
    """One deterministic record of 16 bytes a call."""
    value, count = os.urandom(16), 2000
    for ours, our_input, peer, peer_input in [
        (RECORDS.encrypt, value, SIV.encrypt, value),
        (RECORDS.decrypt, RECORDS.encrypt(value, AD), SIV.decrypt, SIV.encrypt(value, [AD])),
    ]:
        yield Pair(repeat(ours, our_input, AD, count), repeat(peer, peer_input, [AD], count), count)


def column() -> Iterator[Pair]:
    """A million values of 32 bytes. The peer gets them as a list, and gives one."""
    values, ad = [os.urandom(32) for _ in range(1_000_000)], [AD]
    encrypt, decrypt = SIV.encrypt, SIV.decrypt
    plain = pa.array(values)
    sealed, ciphertexts = RECORDS.encrypt_column(plain, AD), [encrypt(v, ad) for v in values]
    yield Pair(
        lambda: RECORDS.encrypt_column(plain, AD),
        lambda: [encrypt(value, ad) for value in values],
        len(values),
    )
    yield Pair(
        lambda: RECORDS.decrypt_column(sealed, AD),
        lambda: [decrypt(ciphertext, ad) for ciphertext in ciphertexts],
        len(values),
    )


def on_one_core(pairs: Callable[[], Iterator[Pair]]) -> Iterator[Pair]:
    """The same pairs, where a long column cannot be spread over threads. Linux only."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    yield from pairs()
    os.sched_setaffinity(0, cores)


def token() -> Iterator[Pair]:
    """One token for 32 bytes a call. Both sides check its age."""
    tokens, fernet = Tokens(Key.generate(), "benchmark"), Fernet(Fernet.generate_key())
    data, ttl, count = os.urandom(32), 3600, range(500)
    ours, peer = tokens.issue(data, ttl), fernet.encrypt(data)
    yield Pair(
        lambda: [tokens.issue(data, ttl) for _ in count],
        lambda: [fernet.encrypt(data) for _ in count],
        len(count),
    )
    yield Pair(
        lambda: [tokens.open(ours) for _ in count],
        lambda: [fernet.decrypt(peer, ttl) for _ in count],
        len(count),
    )


def typed_values(name: str, rows: int) -> pa.Array:
    draw = np.random.default_rng(1)
    numbers = pa.array(draw.integers(10**9, size=rows))
    match name:
        case "bool":
            return pa.array(draw.random(rows) < 0.5)
        case "float":
            return pa.array(draw.random(rows))
        case "date":
            return pa.array(draw.integers(30_000, size=rows, dtype=np.int32)).view(pa.date32())
        case "timestamp":
            return pa.array(draw.integers(2 * 10**15, size=rows)).view(pa.timestamp("us", "UTC"))
        case "decimal":
            return numbers.cast(pa.decimal128(19, 0)).view(pa.decimal128(19, 2))
        case "uuid":
            return pa.Array.from_buffers(
                pa.uuid(), rows, [None, pa.py_buffer(draw.bytes(16 * rows))]
            )
        case "text":
            return pa.array([f"user-{number:015}@example.com" for number in numbers.to_pylist()])
        case "json":
            return pa.array(
                [f'{{"id":{number:9},"kind":"member"}}' for number in numbers.to_pylist()]
            )
        case "list[int]":
            offsets = pa.array(np.arange(0, 3 * rows + 1, 3, dtype=np.int32))
            return pa.ListArray.from_arrays(offsets, typed_values("int", 3 * rows))
    return numbers


def typed_column(name: str, pad_to: int | None) -> Iterator[Pair]:
    """A million typed values. The peer is a column of bytes whose records are as long."""
    rows, typed = 1_000_000, Records.randomized if name == "json" else Records.deterministic
    ours, peer = (
        typed(Key.generate(), "benchmark", name, pad_to),
        typed(Key.generate(), "benchmark"),
    )
    values = typed_values(name, rows)
    sealed = ours.encrypt_column(values, AD)
    width = len(sealed[0].as_py()) - ours.overhead
    fixed = pa.Array.from_buffers(
        pa.binary(width), rows, [None, pa.py_buffer(os.urandom(width * rows))]
    )
    plain = fixed.cast(pa.binary())
    sealed_plain = peer.encrypt_column(plain, AD)
    yield Pair(
        lambda: ours.encrypt_column(values, AD), lambda: peer.encrypt_column(plain, AD), rows
    )
    yield Pair(
        lambda: ours.decrypt_column(
            sealed, AD, arrow_type=values.type if name == "decimal" else None
        ),
        lambda: peer.decrypt_column(sealed_plain, AD),
        rows,
    )


def threads() -> Iterator[Pair]:
    """OCH on 64 buffers of 1 MiB: shared between two threads, and on one."""
    flex, data = Flex.och(Key.generate()), os.urandom(1 << 20)
    # The results are thrown away, so one nonce serves.
    ciphertext = flex.encrypt(bytes(32), data, AD)
    with ThreadPoolExecutor(2) as pool:

        def spread(call: Callable[..., bytes], data: bytes, threads: int) -> Batch:
            def share(count: int) -> None:
                for _ in range(count):
                    call(bytes(32), data, AD)

            return lambda: list(pool.map(share, [64 // threads] * threads))

        for call, given in (flex.encrypt, data), (flex.decrypt, ciphertext):
            yield Pair(spread(call, given, 2), spread(call, given, 1), 64)


# Each row's pairs, and its number of rounds.
ROWS: dict[str, tuple[Callable[[], Iterator[Pair]], int]] = {
    "python-record": (record, 200),
    "python-column": (column, 5),
    "python-column-one-core": (functools.partial(on_one_core, column), 5),
    "python-threads": (threads, 100),
    "python-token": (token, 100),
}
for kind, unit in [(kind, None) for kind in TYPES] + [("text", 48)]:
    ROWS[f"python-typed-{kind}" + ("-padded" if unit else "")] = (
        functools.partial(on_one_core, functools.partial(typed_column, kind, unit)),
        15,
    )


def seconds(batch: Batch) -> float:
    start = time.perf_counter()
    batch()
    return time.perf_counter() - start


def best(pair: Pair, rounds: int) -> tuple[float, float]:
    """Return our and the peer's nanoseconds for one value."""
    ours, peer = zip(
        *((seconds(pair.ours), seconds(pair.peer)) for _ in range(rounds)), strict=True
    )
    return min(ours) / pair.values * 1e9, min(peer) / pair.values * 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="print one object: row to ratio")
    parser.add_argument("--details", action="store_true", help="print every figure as JSON")
    parser.add_argument("--only", choices=ROWS, help="measure one row")
    arguments = parser.parse_args()
    ratios, details = {}, {}
    for name in [arguments.only] if arguments.only else ROWS:
        pairs, rounds = ROWS[name]
        times = [best(pair, rounds) for pair in pairs()]
        ratios[name] = round(min(peer / ours for ours, peer in times), 2)
        details[name] = {"nanoseconds": times, "ratio": ratios[name]}
        if not (arguments.json or arguments.details):
            print(f"{name}: {ratios[name]}")
            for step, (ours, peer) in zip(("encrypt", "decrypt"), times, strict=True):
                print(f"  {step}: {ours:,.0f} ns against {peer:,.0f} ns")
    if arguments.json or arguments.details:
        print(json.dumps(details if arguments.details else ratios))


if __name__ == "__main__":
    main()
