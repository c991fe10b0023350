"""Checks that the crates and their modules use each other only as rules.py allows.

It reads the source as text, so it covers every feature and target, and builds nothing. Comments,
doc links and `#[cfg(test)]` modules do not count. It does not expand macros, and sees no use that
names no path, such as a call of a method that a higher layer defines.

    python3 tools/layers/main.py [REPOSITORY]
"""

import sys
from pathlib import Path

from checks import faults


def main(arguments: list[str]) -> int:
    found = faults(Path(arguments[0]) if arguments else Path(__file__).parents[2])
    for fault in found:
        print(fault, file=sys.stderr)
    if found:
        print("The rules are in tools/layers/rules.py.", file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
