"""Checks that today's C header and library have all that a released header declares, unchanged.

Usage: declarations.py RELEASED_HEADER HEADER LIBRARY
"""

import re
import subprocess
import sys
from pathlib import Path


def declarations(header: str) -> set[str]:
    """Each macro, type, enumerator and function, without comments and with single blanks."""
    source = re.sub(r"#include .*", "", Path(header).read_text())
    text = subprocess.check_output(["cc", "-E", "-P", "-dD", "-"], input=source, text=True)
    found = re.findall(r"#define SEALWRIGHT.*", text)
    text = re.sub(r"#.*", "", text)
    # An enumeration may grow, so its values count one by one. A structure may not.
    for name, body in re.findall(r"enum (\w+) \{(.*?)\}", text, re.DOTALL):
        found += [f"enum {name}: {value}" for value in body.split(",") if value.strip()]
        text = text.replace(body, "")
    found += re.findall(r"(?:[^;{]|\{[^}]*\})+;", text)
    return {" ".join(re.findall(r"\w+|\S", declaration)) for declaration in found}


def main(released_header: str, header: str, library: str) -> int:
    released = declarations(released_header)
    functions = set(re.findall(r"(sealwright_\w+) \(", "\n".join(released)))
    if not functions:
        sys.exit(f"{released_header} declares no function")
    nm = ["nm", "--dynamic", "--defined-only", "--format=just-symbols", library]
    exported = set(subprocess.check_output(nm, text=True).split())

    faults = [f"changed or gone: {old}" for old in sorted(released - declarations(header))]
    faults += [f"not exported: {name}" for name in sorted(functions - exported)]
    print(*faults, f"{len(released)} declarations and {len(functions)} symbols compared", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
