"""notices.py CRATE TARGET [NAME=FILE…]: prints the licences of others' code in one of our binaries.

That is every crate that is linked into CRATE on TARGET, and each NAME, whose licence is in FILE.
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

LICENCE = re.compile(r"(licen[cs]e|unlicense|copying|copyright|notice)(?!.*\.rs$)", re.IGNORECASE)

HEAD = """\
This build of Sealwright holds code from the projects below. Their notices follow the list.

Rust's standard library: MIT OR Apache-2.0, see RUST-NOTICES.html"""


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked"], encoding="utf-8")


def main(crate: str, target: str, *others: str) -> None:
    # `metadata` alone would count the features that the rest of the workspace asks for.
    tree = cargo("tree", "-p", crate, "--target", target, "-enormal,no-proc-macro", "--prefix=none")
    linked = {" ".join(line.split()[:2]) for line in tree.splitlines()}
    metadata = json.loads(cargo("metadata", "--format-version=1", "--filter-platform", target))

    print(HEAD)
    files: list[tuple[str, Path]] = []
    for package in sorted(metadata["packages"], key=lambda it: (it["name"], it["version"])):
        name = f"{package['name']} v{package['version']}"
        if name not in linked or package["source"] is None:
            continue
        folder = Path(package["manifest_path"]).parent
        found = [it for it in sorted(folder.rglob("*")) if it.is_file() and LICENCE.match(it.name)]
        files += [(name, path) for path in found]
        line = f"{name}: {package['license'] or 'see below'}"
        if not found:
            if not package["license"]:
                sys.exit(f"notices: {name} states no licence")
            authors = ", ".join(package["authors"]) or "its authors"
            line += f", by {authors} (it has no licence file)"
        print(line)
    for other in others:
        name, _, file = other.partition("=")
        files.append((name, Path(file)))
        print(f"{name}: see below")

    holders: defaultdict[str, list[str]] = defaultdict(list)
    for name, path in files:
        holders[path.read_text(encoding="utf-8", errors="replace").strip("\n")].append(name)
    for text, names in holders.items():
        print("", "=" * 80, *dict.fromkeys(names), "=" * 80, text, sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
