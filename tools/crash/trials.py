"""Chooses the moments of a reset, and judges what each left on its disk."""

import re
import shutil
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from scenarios import Folder, Scenario

# The calls that make a file durable, or give or take a name.
STEPS = "/^(f(data)?sync|syncfs|(un)?link(at)?|rename(at2?)?)$"
KILLED = 128 + 9


@dataclass(frozen=True)
class Trial:
    """One run of a scenario, on a disk of its own."""

    scenario: Scenario
    interruption: str | None
    """The call before which the command is stopped, as strace names it: `fsync:when=2`."""
    neighbour: bool
    """Whether another program then syncs the directory, which writes out names but not data."""

    def plan(self, disk: str) -> str:
        neighbour = "yes" if self.neighbour else "no"
        return f"{disk} {self.interruption or '-'} {neighbour} {self.scenario.arguments}\n"

    def __str__(self) -> str:
        if self.interruption:
            moment = "before " + self.interruption.replace(":when=", " number ")
        else:
            moment = "after success" + (" and a neighbour's sync" if self.neighbour else "")
        return f"{self.scenario.arguments}: reset {moment}"


def trials_of(scenario: Scenario, fixture: Folder) -> list[Trial]:
    """Trace a run on the host, and give a trial for each of its steps and two for its end."""
    with tempfile.TemporaryDirectory() as scratch:
        trace = Path(scratch, "trace")
        strace = ["strace", "-f", "-o", str(trace), "-e", f"trace={STEPS}"]
        subprocess.run(
            [*strace, fixture.command, *scenario.arguments.split()],
            cwd=shutil.copytree(fixture.path, Path(scratch, "files")),
            check=True,
            capture_output=True,
        )
        # strace counts each thread's calls apart.
        counts = Counter(re.findall(r"^(\d+) +(\w+)\(", trace.read_text(), re.MULTILINE))
    steps = {f"{call}:when={n + 1}" for (_, call), count in counts.items() for n in range(count)}
    during = [Trial(scenario, step, neighbour=True) for step in sorted(steps)]
    return [*during, Trial(scenario, None, neighbour=False), Trial(scenario, None, neighbour=True)]


def faults(trial: Trial, fixture: Folder, before_reset: Path, after_reset: Path) -> Iterator[str]:
    """Say what is wrong with the files that a trial left."""
    status = int(before_reset.with_suffix(".status").read_text())
    if status != (KILLED if trial.interruption else 0):
        yield f"unexpected exit code {status}: {before_reset.with_suffix('.log').read_text()}"
        return

    old, seen, survived = map(_contents, (fixture.path, before_reset, after_reset))
    for name in sorted({*old, *survived, *trial.scenario.outputs}):
        is_whole = trial.scenario.outputs.get(name)
        found = survived.get(name)
        is_old = found == old.get(name)
        state = "missing" if found is None else "the old file" if is_old else f"{len(found)} bytes"
        if is_whole is None:
            if not is_old:
                yield f"{name} is no output, and is now {state}"
        elif status == 0 and (is_old or found != seen.get(name)):
            yield f"{name} was reported as written, and is {state}"
        elif not is_old and (found is None or not is_whole(Folder(fixture.command, after_reset))):
            yield f"{name} is neither the old file nor a usable new one: {state}"


def _contents(folder: Path) -> dict[str, bytes]:
    # A reset may leave a temporary file behind.
    ignored = (".sealwright-", "lost+found", "neighbour")
    return {p.name: p.read_bytes() for p in folder.iterdir() if not p.name.startswith(ignored)}
