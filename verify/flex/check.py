"""Has Coq accept the proofs about Flex with nothing assumed, and refuse each planted fault."""

import json
import os
import re
import shutil
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from audit import COMPILED, Refused, audit, build, claims, modules, recheck, theorems
from faults import FAULTS, plant

ROOT = Path(__file__).resolve().parents[2]
# A compiler takes up to 1 GB.
JOBS = min(os.cpu_count() or 1, 4)


def compile_all() -> str:
    """Compiles from nothing, so that no earlier result stands in for a source."""
    if (ROOT / COMPILED).exists():
        shutil.rmtree(ROOT / COMPILED)
    # T0 takes the longest. With its imports ready, make starts it first.
    build(ROOT, f"--jobs={JOBS}", "vectors/Vectors.vo")
    build(ROOT, f"--jobs={JOBS}")
    return f"{len(list((ROOT / COMPILED).rglob('*.vo')))} files"


def count_vectors() -> str:
    """Each of the project's vectors must have its theorem."""
    total = len(json.loads((ROOT / "vectors/flex.json").read_text())["tests"])
    names = theorems(ROOT, "generated.T0")
    passed = sum(bool(re.fullmatch(r"vector_\d+_passes", name)) for name in names)
    if passed != total:
        raise Refused(f"only {passed} of {total} have a theorem")
    return f"{passed} of {total} pass"


def attempt(title: str, check: Callable[[], str]) -> tuple[bool, str]:
    """Whether a check passes, and what to print."""
    start = time.monotonic()
    try:
        passed, said = True, check()
    except Refused as refusal:
        passed, said = False, str(refusal)
    seconds = time.monotonic() - start
    return passed, f"{'ok    ' if passed else 'FAILED'} {title} ({seconds:.0f} s): {said}"


def main() -> int:
    """Runs every check and counts the results."""
    compiled, line = attempt("proofs", compile_all)
    print(line, flush=True)
    if not compiled:
        return 1
    checks: dict[str, Callable[[], str]] = {
        "vectors": count_vectors,
        "assumptions": lambda: audit(ROOT, claims(ROOT)),
        # On the generated T0 it would only repeat a computation in the same virtual machine.
        "coqchk": lambda: recheck(ROOT, modules(ROOT)),
    }
    checks |= {f"planted fault: {fault.name}": partial(plant, ROOT, fault) for fault in FAULTS}
    failed = 0
    with ThreadPoolExecutor(JOBS) as pool:
        for passed, line in pool.map(attempt, checks.keys(), checks.values()):
            print(line, flush=True)
            failed += not passed
    print(f"{1 + len(checks) - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
