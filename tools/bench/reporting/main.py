"""Measures the sections of docs/performance.md, and rewrites their tables and plots."""

import argparse
import os
import platform
import re
import shlex
import subprocess
import sys
import textwrap
import time
import tomllib
from collections.abc import Callable
from pathlib import Path

import cliffs
import intermac
import javascript
import papers
import programs
import schemes
from lab import ROOT, Lab
from page import Blocks, PageError, read_blocks, rewrite

SECTIONS: dict[str, Callable[[Lab], Blocks]] = {
    "schemes": schemes.schemes,
    "backends": schemes.backends,
    "portable": schemes.portable,
    "flex": papers.flex,
    "riv": papers.riv,
    "copa": papers.copa,
    "mee-cbc": papers.mee_cbc,
    "intermac": intermac.library,
    "lengths": cliffs.lengths,
    "inputs": cliffs.inputs,
    "keys": cliffs.keys,
    "command": programs.command,
    "tunnel": programs.tunnel,
    "python": programs.python,
    "javascript": javascript.javascript,
    "scp": programs.scp,
    "intermac-scp": intermac.scp,
}
PEERS = ["aegis", "aes-gcm", "aes-siv", "aws-lc-rs", "ring"]


def cpu() -> str:
    """A virtual machine may hide the model's name, so its numbers are given too."""
    info = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    if "model name" not in info:
        return f"{platform.machine()} (part {info.get('CPU part', 'unknown')})"
    notes = [f"{key.removeprefix('cpu ')} {info.get(key)}" for key in ("cpu family", "model")]
    if "hypervisor" in info.get("flags", ""):
        notes.append("in a virtual machine")
    return f"{info['model name']} ({', '.join(notes)})"


def machine(lab: Lab) -> str:
    about = lab.about()
    rustc = " ".join(lab.output("rustc", "--version").split()[:2])
    openssl = " ".join(about["openssl"].split()[:2])
    packages = tomllib.loads((ROOT / "Cargo.lock").read_text())["package"]
    peers = ", ".join(f"`{p['name']}` {p['version']}" for p in packages if p["name"] in PEERS)
    text = (
        f"Measured on {len(os.sched_getaffinity(0))} cores of {cpu()}, with {platform.system()},"
        f" {rustc} and the back end `{about['backends'][0]}`. The peers are {peers} and {openssl}."
    )
    rough = " **These are the rough figures of a quick run.**" if lab.quick else ""
    return textwrap.fill(text + rough, 120, break_on_hyphens=False)


def report(lab: Lab, page: Path, names: list[str]) -> None:
    old = read_blocks(page.read_text())
    lab.cargo("bench")
    lab.plots.mkdir(exist_ok=True)
    blocks = {"machine": machine(lab)}
    if blocks["machine"] != old.get("machine"):
        # The page names one machine, so figures from another cannot stay under it.
        blocks = dict.fromkeys(old, "Not measured on this machine.") | blocks
        print("report: the page is from another set-up, so all of it is cleared", file=sys.stderr)
    for name in names:
        start = time.monotonic()
        blocks |= SECTIONS[name](lab)
        page.write_text(rewrite(page.read_text(), blocks))
        print(f"report: {name} took {time.monotonic() - start:.0f} s", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/bench/report", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"all by default: {', '.join(SECTIONS)}")
    parser.add_argument("--quick", action="store_true", help="measure briefly, and say so")
    parser.add_argument("--redraw", action="store_true", help="use the last measurements again")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.sections if name not in SECTIONS]:
        parser.error(f"no section {unknown[0]}; there are {', '.join(SECTIONS)}")
    lab = Lab(ROOT / "docs/plots", arguments.quick, arguments.redraw)
    try:
        report(lab, ROOT / "docs/performance.md", arguments.sections or list(SECTIONS))
    except PageError as error:
        sys.exit(f"report: docs/performance.md: {error}")
    except subprocess.CalledProcessError as error:
        sys.exit(f"report: this failed: {shlex.join(map(str, error.cmd))[:300]}")


if __name__ == "__main__":
    main()
