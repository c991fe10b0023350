"""Asks Coq whether each statement has its theorem, and what the theorems assume."""

import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

SOURCES = Path("verify/flex")
COMPILED = Path("target/verify-flex")
CLOSED = "Closed under the global context"
# The statements that the docs call machine-checked.
PROMISED = [*(f"T{n}" for n in range(1, 13)), "T8_and_T9", "usage_limits"]


class Refused(Exception):
    """A check failed. The text says why."""


@dataclass(frozen=True)
class Claim:
    """A theorem of a module of Flex, and the full name of the statement that it must have."""

    module: str
    name: str
    statement: str | None = None


def call(*command: str | Path, folder: Path) -> str:
    """The output of a command that must succeed."""
    done = subprocess.run(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    if done.returncode:
        raise Refused(f"{command[0]} ended with status {done.returncode}\n{done.stdout}")
    return done.stdout


def explain(root: Path, said: str) -> str:
    """Puts before an error of the compiler the file and the lemma that it is in."""
    error = re.search(r'^File "\./(.*)", line (\d+),.*\nError', said, re.MULTILINE)
    if error is None:
        return said
    before = (root / COMPILED / error[1]).read_text().split("\n")[: int(error[2])]
    names = re.findall(r"^(?:Definition|Fact|Lemma|Theorem) (\w+)", "\n".join(before), re.MULTILINE)
    return f"{error[1]} fails in {names[-1]}\n{said}" if names else said


def build(root: Path, *arguments: str) -> None:
    """Runs make on the tree at `root`. A proof that diverges fails after ten minutes."""
    try:
        call(SOURCES / "build", "TIMECMD=timeout --foreground 600", *arguments, folder=root)
    except Refused as refusal:
        raise Refused(explain(root, str(refusal))) from None


def declared(root: Path, module: str, kinds: str) -> list[str]:
    """The names that a module declares, from the index that coqc wrote for it."""
    index = root / COMPILED / f"{module.replace('.', '/')}.glob"
    if not index.exists():
        raise Refused(f"there is no module {module}")
    found = re.findall(rf"^(?:{kinds}) \d+:\d+ (\S+) (\S+)$", index.read_text(), re.MULTILINE)
    return [name if inside == "<>" else f"{inside}.{name}" for inside, name in found]


def theorems(root: Path, module: str) -> list[str]:
    """The theorems and lemmas of a module, which must have some."""
    names = declared(root, module, "prf|thm")
    if not names:
        raise Refused(f"{module} has no theorem")
    return names


def claims(root: Path) -> list[Claim]:
    """T0, X_holds for each statement X of Security*.v, and all of Theorems.v and Broken.v."""
    stated = [
        Claim("Theorems", f"{name}_holds", f"Flex.{file.stem}.{name}")
        for file in sorted((root / SOURCES).glob("Security*.v"))
        for name in declared(root, file.stem, "def")
        if re.match(r"T\d|usage_limits$", name)
    ]
    covered = {(claim.module, claim.name) for claim in stated}
    if missing := [name for name in PROMISED if ("Theorems", f"{name}_holds") not in covered]:
        raise Refused(f"Security*.v does not state {', '.join(missing)}")
    others = [
        Claim(module, name)
        for module in ("Theorems", "Broken")
        for name in theorems(root, module)
        if (module, name) not in covered
    ]
    return [
        Claim("generated.T0", "T0"),
        Claim("generated.T0", "T0_permutations"),
        Claim("vectors.Vectors", "real_lawful"),
        *stated,
        *others,
    ]


def audit(root: Path, wanted: list[Claim]) -> str:
    """Refuses any assumption behind the claims. Their proofs share much, so Coq walks them at once.

    Coq counts as one a definition made with its guard, positivity or universe check turned off.
    """
    lines = [f"Require Flex.{module}." for module in sorted({claim.module for claim in wanted})]
    for index, claim in enumerate(wanted):
        typed = ""
        if claim.statement:
            lines.append(f"Require {claim.statement.rpartition('.')[0]}.")
            typed = f" : {claim.statement}"
        lines.append(f"Definition claim{index}{typed} := @Flex.{claim.module}.{claim.name}.")
    each = "".join(f"let _ := claim{index} in " for index in range(len(wanted)))
    lines += [f"Definition together := {each}tt.", "Print Assumptions together."]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "Audit.v").write_text("\n".join(lines))
        said = call("coqc", "-w", "none", "-Q", root / COMPILED, "Flex", "Audit.v", folder=folder)
    if said.strip() != CLOSED:
        raise Refused(f"something is assumed\n{said}")
    listed = "".join(f"\n       {claim.module}.{claim.name}: {CLOSED}" for claim in wanted)
    return f"none in {len(wanted)} theorems{listed}"


def modules(root: Path) -> list[str]:
    """Every module with a source in the tree."""
    files = sorted((root / SOURCES).rglob("*.v"))
    return [".".join(file.relative_to(root / SOURCES).with_suffix("").parts) for file in files]


def recheck(root: Path, names: list[str]) -> str:
    """Runs Coq's separate checker, and refuses even an assumption that no theorem uses.

    It does not look into Coq's and MathComp's libraries, so it lists their sealed definitions as
    axioms. `audit` does look into them.
    """
    command = ["coqchk", "-silent", "--output-context", "-bytecode-compiler", "yes"]
    for name in names:
        command += ["-norec", f"Flex.{name}"]
    context = call(*command, "-Q", ".", "Flex", folder=root / COMPILED)
    if assumed := re.findall(r"\bFlex\.\S+", context):
        raise Refused(f"something is assumed: {' '.join(assumed)}")
    return f"{len(names)} files"
