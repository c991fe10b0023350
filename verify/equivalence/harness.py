"""Builds the shared library that holds the shipped routines and the faulty copies."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent


@dataclass(frozen=True)
class Fault:
    """A copy of one of core's files, as module `name`, with `old` changed to `new`."""

    name: str
    file: str
    routine: str
    old: str
    new: str

    @property
    def symbol(self) -> str:
        """The faulty routine's name in the shared library."""
        return f"harness::{self.name}::{self.routine.partition('::')[0]}"

    def source(self) -> str:
        """The module, and a static that keeps the routine and its signature."""
        text = (ROOT / "crates/core/src" / self.file).read_text()
        if text.count(self.old) != 1:
            raise ValueError(f"{self.name}: {self.file} must hold {self.old!r} exactly once")
        return (
            f"#[allow(dead_code)] mod {self.name} {{\n{text.replace(self.old, self.new)}}}\n"
            f"#[unsafe(no_mangle)] pub fn keep_{self.name}() -> *const () {{\n"
            f"    {self.name}::{self.routine} as *const ()\n}}\n"
        )


def release_libraries(selection: list[str]) -> dict[str, Path]:
    """Has Cargo build `selection` for release, and returns each library's archive by name."""
    command = ["cargo", "build", "--release", "--message-format=json-render-diagnostics"]
    lines = subprocess.check_output(command + selection, cwd=ROOT, text=True).splitlines()
    return {
        message["target"]["name"]: Path(file)
        for message in map(json.loads, lines)
        if message["reason"] == "compiler-artifact"
        for file in message["filenames"]
        if file.endswith(".rlib")
    }


def build(selection: list[str], faults: list[Fault], folder: Path) -> Path:
    """Links core's release archive as it is: without LTO, none of it is compiled again."""
    libraries = release_libraries(selection)
    planted, output = folder / "faults.rs", folder / "libharness.so"
    planted.write_text("".join(fault.source() for fault in faults))
    command = ["rustc", "--edition=2024", "--crate-type=cdylib", "-Copt-level=3", "-Dwarnings"]
    for name in ("sealwright_core", "subtle", "zeroize"):
        command += ["--extern", f"{name}={libraries[name]}"]
    command += ["-L", f"dependency={libraries['subtle'].parent}"]
    command += [str(HERE / "harness.rs"), "-o", str(output)]
    subprocess.run(command, cwd=ROOT, env=os.environ | {"PLANTED_FAULTS": str(planted)}, check=True)
    return output
