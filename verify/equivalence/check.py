"""Proves each shipped routine equal to its specification, and refutes each faulty copy.

The arguments select what Cargo builds. Give those of a release build that exists, to reuse it.
"""

import multiprocessing
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import claims
from claims import Claim
from harness import ROOT, Fault, build
from machine import Failure, Library, Routine
from prove import Proof

MASKED = "sealwright_core::mee_cbc::masked"
UNPAD = Routine("sealwright_core::intermac_padding::unpad")

# Every window that the two profiles can pass: the longest legal padding, and its bias.
WINDOWS = [(16, 0)] + [(longest, 1) for longest in range(16, 257, 16)]
TAG_LENS = [16, 32]
# The scan reads rows of 32 bytes: no whole row, then whole rows with and without a rest.
# The last is the default.
CHUNK_LENS = [3, 31, 32, 33, 64, 97, 1024]
# Whether each back end's scan uses AVX2. Two are tried at every length, and the rest at one.
USES_AVX2 = {
    "vaes512": True,
    "vaes256": True,
    "aesni-avx2": True,
    "aesni": False,
    "portable": False,
}
FORMS = ["portable", "aesni-avx2"]

MASKED_RS, UNPAD_RS = "mee_cbc/masked.rs", "intermac_padding.rs"
FAULTS: list[tuple[Fault, Callable[[], Claim]]] = [
    (
        Fault(
            "first_padding_byte_unchecked",
            MASKED_RS,
            "check_padding",
            "longest.wrapping_sub(len);",
            "longest.wrapping_sub(len).wrapping_add(1);",
        ),
        partial(claims.check_padding, 32, 1),
    ),
    (
        Fault("tag_offset_skipped", MASKED_RS, "extract_tag", "TAG_LEN + 15]", "TAG_LEN + 14]"),
        partial(claims.extract_tag, 32),
    ),
    # s2n left 8 bytes of room for SHA-256's padding, which needs 9.
    (
        Fault("s2n_bug", MASKED_RS, "mask_block", "left.wrapping_add(8)", "left.wrapping_add(7)"),
        claims.mask_block,
    ),
    (
        Fault("differences_cancel", "secret.rs", "equal::<32>", "difference |=", "difference ^="),
        partial(claims.equal, 32),
    ),
    # Figure 10 of the InterMAC paper has this one.
    (
        Fault("one_fill_byte_kept", UNPAD_RS, "unpad", "(padded & kept)", "(padded & (kept + 1))"),
        partial(claims.unpad, 0, 64),
    ),
]

# The workers inherit these when they fork: neither a library nor a formula can be sent to them.
CHECKS: list[tuple[str, Callable[[], str]]] = []


def holds(
    library: Library, routine: Routine, claim: Callable[[], Claim], avx2: bool = False
) -> str:
    """Passes if the routine meets the claim for all inputs."""
    proof = Proof(library, routine, claim())
    if proof.trace.wide != avx2:
        raise Failure(f"expected code {'with' if avx2 else 'without'} AVX2")
    rehearsal = proof.rehearse()
    if (inputs := proof.counterexample()) is not None:
        raise Failure(f"wrong on {inputs}")
    if not all(rehearsal):
        raise Failure("the solver missed a wrong sample")
    return "equal for all inputs"


def refuted(library: Library, fault: Fault, claim: Callable[[], Claim]) -> str:
    """Passes if the solver finds an input on which the faulty routine is really wrong."""
    proof = Proof(library, Routine(fault.symbol), claim())
    if not any(proof.rehearse()):
        raise Failure("wrong on every sample, as if its calling convention were misread")
    if proof.counterexample() is None:
        raise Failure("not caught")
    return "refuted, and the CPU confirms it"


def plan(library: Library) -> None:
    """Fills `CHECKS`."""

    def add(title: str, routine: Routine, claim: Callable[[], Claim], avx2: bool = False) -> None:
        CHECKS.append((title, partial(holds, library, routine, claim, avx2)))

    backends = library.backends()
    if not backends.keys() >= set(FORMS):
        raise SystemExit("these proofs need an x86-64 CPU with AVX2 and AES-NI")
    for name, byte in backends.items():
        for length in CHUNK_LENS if name in FORMS else [33]:
            claim = partial(claims.unpad, byte, length)
            add(f"unpad, {name}, {length} bytes", UNPAD, claim, USES_AVX2[name] and length >= 32)
    for longest, bias in WINDOWS:
        title = f"check_padding, up to {longest} bytes, bias {bias}"
        add(
            title, Routine(f"{MASKED}::check_padding"), partial(claims.check_padding, longest, bias)
        )
    for longest in sorted({longest for longest, _ in WINDOWS}):
        title = f"extract_tag, up to {longest} bytes of padding"
        add(title, Routine(f"{MASKED}::extract_tag"), partial(claims.extract_tag, longest))
    add("mask_block", Routine(f"{MASKED}::mask_block"), claims.mask_block)
    for index, length in enumerate(TAG_LENS):
        equal = Routine("sealwright_core::secret::equal", index, len(TAG_LENS))
        add(f"equal, {length} bytes", equal, partial(claims.equal, length))
    for fault, faulty in FAULTS:
        CHECKS.append((f"planted fault: {fault.name}", partial(refuted, library, fault, faulty)))


def attempt(index: int) -> tuple[bool, str]:
    """Runs one check."""
    title, check = CHECKS[index]
    start = time.process_time()
    try:
        return True, f"{title}: {check()} ({time.process_time() - start:.1f} s)"
    except Failure as failure:
        return False, f"{title}: {failure}"


def main() -> int:
    """Runs every check and counts the results."""
    subprocess.run(["rustc", "--version"], cwd=ROOT, check=True)
    selection = sys.argv[1:] or ["--package", "sealwright-core"]
    failed = 0
    with tempfile.TemporaryDirectory(dir=ROOT / "target") as folder:
        plan(Library(build(selection, [fault for fault, _ in FAULTS], Path(folder))))
        with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool:
            for passed, line in pool.map(attempt, range(len(CHECKS))):
                print("ok    " if passed else "FAILED", line, flush=True)
                failed += not passed
    print(f"{len(CHECKS) - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
