"""Resets a kernel in qemu during and after each command that writes a file."""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

import initrd
from machine import FILESYSTEMS, Machine
from scenarios import SCENARIOS, Folder, make_fixture
from trials import Trial, faults, trials_of

TARGET = Path(os.environ.get("CARGO_TARGET_DIR") or Path(__file__).parents[2] / "target")


def count_failures(filesystem: str, trials: list[Trial], fixture: Folder, kernel: Path) -> int:
    """Run every trial in one boot, reset, and judge the disks as a second boot finds them."""
    disks = {f"trial{index}": trial for index, trial in enumerate(trials)}
    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "root")
        shutil.copytree(fixture.path, root / "fixture")
        (root / "plan").write_text("".join(trial.plan(disk) for disk, trial in disks.items()))
        archive = initrd.pack(root, kernel, filesystem, fixture.command)
        machine = Machine(Path(scratch), kernel, archive, filesystem, list(disks))
        before, after = machine.boot("write"), machine.boot("recover")
        for disk, trial in disks.items():
            if found := "; ".join(faults(trial, fixture, before / disk, after / disk)):
                print(f"FAILED: {filesystem}: {trial}: {found}")
                failures += 1
    print(f"{filesystem}: {len(trials) - failures} passed, {failures} failed", flush=True)
    return failures


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/crash/run", description=__doc__)
    parser.add_argument("command", type=Path, help="the path of sealwright, built for x86-64 Linux")
    parser.add_argument(
        "--filesystem", action="append", choices=FILESYSTEMS, help="may be repeated (default: all)"
    )
    parser.add_argument(
        "--kernel",
        default="linux-image-cloud-amd64",
        help="a Debian package (default: %(default)s)",
    )
    arguments = parser.parse_args()
    if not arguments.command.is_file():
        parser.error(f"{arguments.command} is no file")

    kernel = initrd.unpack_kernel(arguments.kernel, TARGET.resolve() / "crash")
    print(f"kernel: {kernel.name}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        # A copy, so that a build in the meantime does not change the command under test.
        command = Path(shutil.copy(arguments.command, Path(scratch, "sealwright")))
        fixture = Folder(command, Path(scratch, "fixture"))
        make_fixture(fixture)
        trials = [trial for scenario in SCENARIOS for trial in trials_of(scenario, fixture)]
        filesystems = arguments.filesystem or FILESYSTEMS
        failures = sum(count_failures(name, trials, fixture, kernel) for name in filesystems)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
