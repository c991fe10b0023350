"""Whole programs by wall time: the command, scp and the Python package."""

import json
import shutil
import statistics
import sys
from importlib.metadata import version
from typing import Any

from lab import ROOT, TARGET, WORK, Lab
from page import Blocks, figure, figures, table

STEPS = ("encrypt", "decrypt")
NATIVE_GCM = "aes128-gcm@openssh.com"


def command(lab: Lab) -> Blocks:
    lab.cargo("sealwright-cli")
    binary = str(TARGET / "release/sealwright")
    output = lab.output(ROOT / "tools/bench/files", lab.rounds(4), SEALWRIGHT=binary)
    versions, _, *lines = output.splitlines()
    seconds = {line.split()[0]: float(line.split()[1]) for line in lines}
    memory = {line.split()[0]: float(line.split()[2]) for line in lines}

    def cells(case: str, name: str = "sealwright") -> list[str]:
        ours, age = ([seconds[f"{case}-{who}-{s}"] for s in STEPS] for who in (name, "age"))
        copy = seconds[f"{case}-copy"]
        ratio = min(theirs / mine for mine, theirs in zip(ours, age, strict=True))
        times = [figures(ours), figures(age), figure(copy)]
        return [*times, figure(copy / max(ours)), figure(ratio), peak(case, name)]

    def peak(case: str, name: str = "sealwright") -> str:
        most = max(memory[f"{case}-{name}-{step}"] for step in STEPS)
        return f"{most:.1f} MiB"

    head = ["seconds", "Sealwright", versions.split(", ")[1].replace("age", "`age`"), "`dd`"]
    head += ["against `dd`", "against `age`", "our peak memory"]
    rows = [
        ["1 GiB, file to file", *cells("file")],
        ["1 GiB, pipe to pipe", *cells("pipe")],
        ["300 files of 4 KiB, a process each", *cells("small")],
        [
            "10 GiB piped through both",
            figure(seconds["long-sealwright-decrypt"]),
            *[""] * 4,
            peak("long"),
        ],
        ["signed: 1 GiB, file to file", *cells("file", "sealwright_signed")],
        ["signed: 1 GiB, pipe to pipe", *cells("pipe", "sealwright_signed")],
        ["signed: 300 files of 4 KiB", *cells("small", "sealwright_signed")],
        ["age's format: 1 GiB, file to file", *cells("file", "sealwright_age")],
        ["age's format: 1 GiB, pipe to pipe", *cells("pipe", "sealwright_age")],
        ["age's format: 300 files of 4 KiB", *cells("small", "sealwright_age")],
    ]
    return {"command": table(head, rows)}


def tunnel(lab: Lab) -> Blocks:
    lab.cargo("sealwright-cli")
    load = [sys.executable, "-B", "tools/bench/reporting/tunnel_load.py"]
    results = json.loads(lab.output(*load, TARGET / "release/sealwright", lab.rounds(7)))

    def row(label: str, measure: str, places: int, target: str, is_speed: bool) -> list[str]:
        names = ("sealwright", "spiped", "stunnel", "direct")
        ours, *others = (statistics.median(results[name][measure]) for name in names)
        ratios = figures(ours / peer for peer in others[:2]) if is_speed else ""
        return [label, *(figure(value, places) for value in (ours, *others)), ratios, target]

    head = ["", "Sealwright", "spiped", "stunnel", "no tunnel", "against both", "target"]
    rows = [
        row("one stream, GB/s", "stream", 2, "3 / 1.2", True),
        row("new connections a second", "connections", 0, "3 times spiped", True),
        row("KiB for an idle connection", "idle_memory", 0, "at most 64", False),
        row("round trip of 64 bytes, µs", "round_trip", 0, "", False),
    ]
    return {"tunnel": table(head, rows)}


def run_scp(lab: Lab, size: int, rounds: int, *ciphers: str) -> Any:
    """Gives the times and the bytes on the wire of each cipher, and of `NATIVE_GCM`."""
    test = [str(ROOT / "integrations/openssh/test"), "--keep", str(WORK / "openssh")]
    options = ["--json", f"--bytes={size}", f"--rounds={lab.rounds(rounds)}"]
    return json.loads(lab.output(*test, "--speed", *options, *ciphers))


def scp(lab: Lab) -> Blocks:
    cipher = "im-aes128-gcm-1024"
    results = run_scp(lab, 1 << 30, 5, cipher)
    ours, peer = results[cipher]["seconds"], results[NATIVE_GCM]["seconds"]
    spreads = [figures([min(times), max(times)]) for times in (ours, peer)]
    row = ["seconds, best / worst", *spreads, figure(min(peer) / min(ours))]
    return {"scp": table(["", f"`{cipher}`", f"`{NATIVE_GCM}`", "ratio"], [row])}


def python(lab: Lab) -> Blocks:
    wheels = WORK / "wheels"
    shutil.rmtree(wheels, ignore_errors=True)
    maturin = [str(WORK / "venv/bin/maturin"), "build", "--quiet", "--release", f"--out={wheels}"]
    lab.build(*maturin, "--manifest-path=crates/python/Cargo.toml")
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    lab.build(*pip, "--no-deps", "--force-reinstall", *wheels.glob("*.whl"))

    results = json.loads(lab.output(sys.executable, "crates/python/bench.py", "--details"))
    labels = {
        "python-record": "one deterministic record of 16 bytes a call",
        "python-column": "an Arrow column of a million values of 32 bytes",
        "python-column-one-core": "the same, held to one core",
        "python-threads": "OCH on 1 MiB: two threads against one",
        "python-token": "one token for 32 bytes a call, against Fernet",
    }
    rows, typed = [], []
    for name, result in results.items():
        times = [figures(side, 0) for side in zip(*result["nanoseconds"], strict=True)]
        if name in labels:
            rows.append([labels[name], *times, figure(result["ratio"])])
        else:
            cost = max(ours / peer for ours, peer in result["nanoseconds"])
            typed.append([f"`{name.removeprefix('python-typed-')}`", *times, figure(cost)])
    peer = f"peer (`cryptography` {version('cryptography')})"
    return {
        "python": table(["ns for one value", "ours", peer, "ratio"], rows),
        "python-typed": table(["ns for one value", "typed", "bytes", "cost"], typed),
    }
