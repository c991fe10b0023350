"""Builds and runs the programs that measure."""

import hashlib
import json
import math
import os
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[3]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))
WORK = TARGET / "report"
BENCH = TARGET / "release/bench"


class Speed(NamedTuple):
    """In GB/s, which is bytes in a nanosecond."""

    seal: float
    open: float


@dataclass
class Lab:
    plots: Path
    # Whether to measure briefly, which gives rough figures.
    quick: bool
    # Whether to build and run nothing, and give each command's last output again.
    replay: bool

    def build(self, *command: str | Path, **environment: str) -> None:
        if not self.replay:
            subprocess.run(command, cwd=ROOT, env=os.environ | environment, check=True)

    def cargo(self, package: str, *options: str, **environment: str) -> None:
        command = ["cargo", "build", "--quiet", "--release", "--locked", "-p", package]
        self.build(*command, *options, **environment)

    def output(self, *command: str | Path, **environment: str) -> str:
        name = hashlib.sha256(repr((command, environment)).encode()).hexdigest()[:16]
        kept = WORK / "outputs" / name
        if not self.replay:
            text = subprocess.check_output(command, cwd=ROOT, env=os.environ | environment)
            kept.parent.mkdir(parents=True, exist_ok=True)
            kept.write_bytes(text)
        elif not kept.exists():
            raise SystemExit("report: that has not been measured with these options yet")
        return kept.read_text()

    def rounds(self, full: int) -> str:
        return "1" if self.quick else str(full)

    def bench(
        self, seconds: float, *arguments: str, program: Path = BENCH, **environment: str
    ) -> Any:
        time = str(seconds / 5 if self.quick else seconds)
        return json.loads(self.output(program, "--seconds", time, *arguments, **environment))

    def race(
        self, seconds: float, specs: Iterable[str], program: Path = BENCH, **environment: str
    ) -> dict[str, Speed]:
        """Times entries of the benchmark's catalogue in turns. One that cannot run gets NaN."""
        speeds = self.bench(seconds, "--race", *specs, program=program, **environment)
        return {spec: Speed(*(pair or [math.nan] * 2)) for spec, pair in speeds.items()}

    def about(self) -> Any:
        return json.loads(self.output(BENCH, "--about"))
