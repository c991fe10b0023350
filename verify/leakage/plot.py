"""Draws the timing program's curves, and judges its t statistics."""

import csv
import sys
from pathlib import Path
from statistics import median

from matplotlib.figure import Figure

#: Above this, a difference is taken to be real. Noise on a shared machine can pass the usual 4.5.
THRESHOLD = 10
PLANTED = "s2n bug"
#: The paddings for which the hashed data ends 8 bytes before the end of a block.
EXTRA_COMPRESSION = (20, 84, 148, 212)
TITLES = {
    PLANTED: "Planted s2n bug: checking a 288-byte body",
    "MEE-CBC": "Sealwright MEE-CBC: opening a record with a 288-byte body",
    "InterMAC": "Sealwright InterMAC: receiving a 256-byte chunk, without its cipher",
}


def draw(rows: list[list[str]], path: Path) -> None:
    """One panel for each subject, all on the same scale."""
    figure = Figure(figsize=(8, 6), layout="constrained")
    panels = figure.subplots(len(TITLES), squeeze=False, sharex=True)[:, 0]
    times = {name: [float(row[3]) for row in rows if row[0] == name] for name in TITLES}
    reach = 1.2 * max(abs(t - median(ts)) for ts in times.values() for t in ts)
    for panel, (name, title) in zip(panels, TITLES.items(), strict=True):
        for kind in ("accepted", "rejected"):
            if curve := [float(row[3]) for row in rows if row[:2] == [name, kind]]:
                panel.plot(curve, label=kind, linewidth=1)
        bottom = max(0, median(times[name]) - reach)
        panel.set(xlim=(0, 255), ylim=(bottom, bottom + 2 * reach), ylabel="ns")
        panel.set_title(title, loc="left", fontsize=10)
    for panel in panels[:2]:
        for padding in EXTRA_COMPRESSION:
            panel.axvline(padding, color="grey", linestyle=":", linewidth=1, zorder=0)
    panels[1].legend(loc="upper right", ncols=2)
    panels[-1].set_xlabel("padding length in bytes")
    figure.savefig(path, dpi=90)


def judge(rows: list[list[str]]) -> bool:
    """Whether the planted bug shows, and nothing else does."""
    leaking = set()
    for name, classes, samples, t in rows:
        differs = float(t) > THRESHOLD
        verdict = "differ" if differs else "no difference found"
        print(f"{name:9} {classes:28} {samples:>8} samples  |t| = {t:>7}  {verdict}")
        if differs:
            leaking.add(name)
    return leaking == {PLANTED}


def main() -> int:
    measurements, plot = map(Path, sys.argv[1:])
    rows = list(csv.reader(measurements.read_text().splitlines()))
    draw([row[1:] for row in rows if row[0] == "curve"], plot)
    print(f"wrote {plot}")
    if judge([row[1:] for row in rows if row[0] == "test"]):
        return 0
    print(f"Expected a difference for the {PLANTED}, and for nothing else.", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main())
