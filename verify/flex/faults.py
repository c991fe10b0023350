"""Faults that the checks must refuse, each planted in a copy of the tree."""

import json
import re
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from audit import COMPILED, SOURCES, Refused, audit, build, claims, recheck

Edit = tuple[Path, Callable[[str], str]]


@dataclass(frozen=True)
class Fault:
    """Edits, the files to compile after them, and a pattern that the refusal must match.

    If the files compile, `then` checks the copy.
    """

    name: str
    edits: list[Edit]
    targets: list[str]
    reason: str
    then: Callable[[Path], str] | None = None


def swap(file: str, old: str, new: str) -> Edit:
    """Replaces each `old` in a Coq file."""
    return SOURCES / file, lambda text: text.replace(old, new)


def append(file: str, more: str) -> Edit:
    """Adds to the end of a Coq file, which may be new."""
    return SOURCES / file, lambda text: f"{text}\n{more}\n"


def flip(text: str) -> str:
    """Flips a byte of the first ciphertext in a file of vectors."""
    vectors = json.loads(text)
    test = vectors["tests"][0]
    test["ct"] = f"{int(test['ct'][:2], 16) ^ 0xFF:02x}{test['ct'][2:]}"
    return json.dumps(vectors)


def audit_of(name: str) -> Callable[[Path], str]:
    """The audit, cut down to a sound theorem and the one named."""
    names = ("T0", name)
    return lambda root: audit(root, [claim for claim in claims(root) if claim.name in names])


def false_statement(name: str, theorem: str, reason: str) -> Fault:
    """A new statement T99 that is false, and what Theorems.v offers for it."""
    edits = [append("SecurityFault.v", "Definition T99 := False."), append("Theorems.v", theorem)]
    return Fault(name, edits, ["SecurityFault.vo", "Theorems.vo"], reason, audit_of("T99_holds"))


def cheat(name: str, absurd: str, reason: str) -> Fault:
    """A theorem that rests on `absurd`, a proof of False."""
    theorem = "Theorem planted : 0 = 1. Proof. destruct absurd. Qed."
    edits = [append("Theorems.v", f"{absurd}\n{theorem}")]
    return Fault(name, edits, ["Theorems.vo"], f"is assumed.*{reason}", audit_of("planted"))


CUT = "(fun X : block => fit 64 (fit 32 X))"
CHECKSUM = "fit 64 (fit 32 (xor_all (blocks 64 P))) ⊕ padded (rest 64 P)"
FAULTS = [
    # The paths and their lemmas change with Init, so all but injectivity still holds.
    Fault(
        "Init leaves out the configuration",
        [
            swap(file, "(encode c ++ setup_ad)", "(take 0 (encode c) ++ setup_ad)")
            for file in ("Spec.v", "Security.v", "proofs/Paths.v")
        ],
        ["proofs/Paths.vo"],
        r"^proofs/Paths\.v fails in path_of_inj\n",
    ),
    # The proof's two views of OCH change with it, so it fails where the checksum must fix P_*.
    Fault(
        "the checksum of the paper's Figure 2",
        [
            *(
                swap(file, "(S ⊕ pad 64 (rest 64 P))", f"({CUT} (S ⊕ pad 64 (rest 64 P)))")
                for file in ("Spec.v", "proofs/Layers.v")
            ),
            swap(
                "proofs/modes/Entries.v",
                CHECKSUM,
                f"let X := {CHECKSUM} in if rest 64 P == [::] then X else {CUT} X",
            ),
        ],
        ["proofs/modes/Tags.vo"],
        r"^proofs/modes/Tags\.v fails in och_points\n",
    ),
    Fault(
        "a flipped byte in a vector",
        [(Path("vectors/flex.json"), flip)],
        ["generated/T0.vo"],
        r"^generated/T0\.v fails in vector_0_passes\n",
    ),
    false_statement("a statement with no theorem", "", r"T99_holds\s+was\s+not\s+found"),
    false_statement(
        "a theorem of another statement with the same name",
        "Definition T99 := True. Theorem T99_holds : T99. Proof. exact I. Qed.",
        r'expected\s+to\s+have\s+type\s+"SecurityFault\.T99"',
    ),
    # What Security.v declares is read from its index, so the rest need not be compiled again.
    Fault(
        "a statement that is gone",
        [swap("Security.v", "Definition T9 := ae_secure (pred1 OCH).", "")],
        ["Security.vo"],
        r"does not state T9$",
        audit_of("T9_holds"),
    ),
    cheat("an admitted lemma", "Lemma absurd : False. Admitted.", "absurd : False"),
    cheat("an axiom", "Axiom absurd : False.", "absurd : False"),
    cheat(
        "no guard check",
        "Unset Guard Checking. Fixpoint loop (n : nat) : False := loop n. Set Guard Checking."
        " Definition absurd := loop 0.",
        "loop is assumed to be guarded",
    ),
    cheat(
        "no positivity check",
        "Unset Positivity Checking. Inductive liar := Liar (_ : liar -> False)."
        " Set Positivity Checking. Definition refute (x : liar) := let (f) := x in f x."
        " Definition absurd := refute (Liar refute).",
        "liar is assumed to be positive",
    ),
    cheat(
        "no universe check",
        "Require Hurkens. Unset Universe Checking."
        " Definition absurd := Hurkens.TypeNeqSmallType.paradox _ Logic.eq_refl."
        " Set Universe Checking.",
        "absurd relies on an unsafe hierarchy",
    ),
    Fault(
        "an admitted lemma that no theorem uses",
        [append("proofs/Fault.v", "Lemma absurd : False. Admitted.")],
        ["proofs/Fault.vo"],
        r"is assumed: Flex\.proofs\.Fault\.absurd$",
        lambda root: recheck(root, ["proofs.Fault"]),
    ),
]


def plant(root: Path, fault: Fault) -> str:
    """Requires the checks to refuse the fault, and for its reason."""
    with tempfile.TemporaryDirectory() as name:
        copy = Path(name)
        for part in (SOURCES, COMPILED, Path("vectors")):
            shutil.copytree(root / part, copy / part)
        for file, change in fault.edits:
            text = (copy / file).read_text() if (copy / file).exists() else ""
            if change(text) == text:
                raise Refused(f"the edit does not change {file}")
            (copy / file).write_text(change(text))
        try:
            build(copy, *fault.targets)
            if fault.then:
                fault.then(copy)
        except Refused as refusal:
            if re.search(fault.reason, str(refusal), re.DOTALL):
                return "refused"
            raise Refused(f"not refused where it should be\n{refusal}") from None
    raise Refused("not refused")
