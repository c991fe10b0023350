"""Has ProofFrog accept every proof, and refuse each one once a fault is planted in it."""

import re
import shutil
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from click.testing import CliRunner
from proof_frog.proof_frog import cli

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Fault:
    """Edits (file, old, new) that must make `proof` fail at `step`, or for 0 in its bound."""

    name: str
    proof: str
    step: int
    edits: list[tuple[str, str, str]]


MEE, SIV = "schemes/Mee.scheme", "schemes/Siv.scheme"
NO_TAG_CHECK = (MEE, "return P.IsPadded(body) && genuine;", "return P.IsPadded(body);")
FAULTS = [
    Fault("MEE without its tag check", "mee-integrity", 1, [NO_TAG_CHECK]),
    Fault(
        "MEE without its tag check, and a reduction to match",
        "mee-integrity",
        3,
        [
            NO_TAG_CHECK,
            ("proofs/mee-integrity.proof", " && genuine && P.IsPadded(body)", ""),
        ],
    ),
    Fault(
        "MEE with a fixed IV",
        "mee-privacy",
        1,
        [(MEE, "iv <- BitString<n>;", "iv = 0^n;")],
    ),
    Fault(
        "SIV without its tag check",
        "siv-integrity",
        1,
        [(SIV, "return computed == iv;", "return true;")],
    ),
    Fault(
        "SIV with a fixed IV",
        "siv-privacy",
        1,
        [(SIV, "iv = M.Tag(key[0], header, message);", "iv = 0^n;")],
    ),
    Fault(
        "a bound that leaves out lucky guesses",
        "prf-unforgeable",
        0,
        [("proofs/prf-unforgeable.proof", " + count_Verify / 2 ^ n;", ";")],
    ),
]


def prove(proof: Path) -> tuple[str | None, str]:
    """The advantage bound if `proof` holds, and what ProofFrog said.

    ProofFrog lets a claimed bound pass when it cannot decide it. We do not.
    """
    done = CliRunner().invoke(cli, ["prove", "--sequential", str(proof)], catch_exceptions=False)
    verdict = r"Advantage bound: (.*)\nClaimed bound verified.*\nProof Succeeded!"
    bound = re.search(verdict, done.output)
    return bound[1] if bound and done.exit_code == 0 else None, done.output


def check_proof(proof: Path) -> tuple[bool, str]:
    """A proof passes if every hop and its claimed bound do."""
    bound, said = prove(proof)
    return bound is not None, f"{proof.stem}: {bound or said}"


def check_fault(fault: Fault) -> tuple[bool, str]:
    """A fault is caught by a refusal in the right place. A syntax or type error is not one."""
    title = f"planted fault: {fault.name}"
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copytree(HERE, Path(folder, "copy"))
        for file, old, new in fault.edits:
            text = (copy / file).read_text()
            if text.count(old) != 1:
                return False, f"{title}: {file} must hold {old!r} exactly once"
            (copy / file).write_text(text.replace(old, new))
        bound, said = prove(copy / "proofs" / f"{fault.proof}.proof")
    if fault.step:
        refused = re.search(r"Step (\d+)/\d+ [^/]*? \.\.\. FAILED", said)
        caught = refused is not None and int(refused[1]) == fault.step
    else:
        caught = "Claimed bound" in said
    if caught and bound is None:
        return True, f"{title}: refused"
    return False, f"{title}: not refused where it should be\n{said}"


def main() -> int:
    """Runs every check and counts the results."""
    with ProcessPoolExecutor(2) as pool:
        jobs = [pool.submit(check_proof, p) for p in sorted(HERE.glob("proofs/*.proof"))]
        jobs += [pool.submit(check_fault, fault) for fault in FAULTS]
        failed = 0
        for job in jobs:
            passed, line = job.result()
            print("ok    " if passed else "FAILED", line, flush=True)
            failed += not passed
    print(f"{len(jobs) - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
