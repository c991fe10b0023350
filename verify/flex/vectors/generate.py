"""Prints generated/T0.v: the project's vectors as Coq terms, and the theorems that they pass."""

import json
from pathlib import Path
from typing import Any

VECTORS = Path(__file__).resolve().parents[3] / "vectors"
MODES = {"och": "OCH", "civ": "CIV", "robust": "Robust"}
SPARKLE = {"simpira": "false", "sparkle": "true", "simpira-512": "false", "sparkle-512": "true"}
IMPORTS = """\
From Coq Require Import Init.Byte.
From mathcomp Require Import all_ssreflect.
From Flex Require Import Bytes Spec Vectors.
"""

Test = dict[str, Any]


def load(name: str) -> list[Test]:
    """The tests of one file of vectors."""
    tests: list[Test] = json.loads((VECTORS / f"{name}.json").read_text())["tests"]
    return tests


def literal(text: str) -> str:
    """A hex string as a term of type `bytes`."""
    names = [f"x{byte:02x}" for byte in bytes.fromhex(text)]
    whole = len(names) // 8
    rows = "".join(f"(Row {' '.join(names[8 * i : 8 * i + 8])} " for i in range(whole))
    return f"(read {rows}(Last [:: {'; '.join(names[8 * whole :])}]){')' * whole})"


def flex_vector(test: Test) -> str:
    """A test of flex.json as a term of type `vector`."""
    config = (
        f"(Config {MODES[test['mode']]} {SPARKLE[test['permutation']]}"
        f" {test['hidden_nonce_len']:d} {test['stretch']:d})"
    )
    inputs = " ".join(literal(test[field]) for field in ("key", "setup_ad", "nonce", "ad"))
    message = {"valid": f"(Some {literal(test['msg'])})", "invalid": "None"}[test["result"]]
    return f"Vector {config} {inputs} {message} {literal(test['ct'])}"


def permutation_vector(test: Test) -> str:
    """A test of permutations.json as an argument of `permutes`."""
    return f"({SPARKLE[test['variant']]}, {literal(test['input'])}, {literal(test['output'])})"


def computed(name: str, statement: str) -> str:
    """A theorem that the kernel checks by running it, once, at Qed."""
    return f"Theorem {name} : {statement}.\nProof. vm_cast_no_check (erefl true). Qed."


def main() -> None:
    """Prints the file. Each vector has a theorem, so that a failure comes early and names it."""
    print(IMPORTS)
    names = []
    for index, test in enumerate(load("flex")):
        name = f"vector_{index}"
        names.append(name)
        print(f"Definition {name} := {flex_vector(test)}.")
        print(computed(f"{name}_passes", f"passes {name}"))
    print(f"Definition vectors : seq vector := [:: {'; '.join(names)}].")
    print(computed("vectors_cover", "covers vectors"))
    each = "".join(f"(passes_cons {name}_passes " for name in names)
    print("Theorem T0 : conforms vectors.")
    print(f"Proof. exact (conj {each}passes_nil{')' * len(names)} vectors_cover). Qed.")

    pairs = ";\n".join(permutation_vector(test) for test in load("permutations"))
    print(f"Definition pairs : seq (bool * bytes * bytes) := [:: {pairs}].")
    print(computed("T0_permutations", "both_permute pairs"))


if __name__ == "__main__":
    main()
