"""Where speed could fall away: odd lengths, odd addresses, long associated data and new keys."""

import plots
from lab import Lab
from page import Blocks, figure, figures, table

OURS = {"OCH": "och", "CIV": "civ", "robust": "robust", "RIV": "riv", "COPA": "copa"}
PEERS = {"AES-256-GCM": "gcm-256", "AES-256-GCM-SIV": "gcm-siv-256"}


def lengths(lab: Lab) -> Blocks:
    drawn = [edge + step for edge in range(64, 1601, 64) for step in (-32, -1, 0, 1)]
    groups = [[edge - 1, edge, edge + 1] for edge in (64, 192, 768, 1024, 4096, 16384)]
    groups[-1].append(16384 + 64)
    every = sorted({*drawn, *(length for group in groups for length in group)})
    # With this many contenders, only short batches give each enough turns to find a quiet moment.
    specs = {(name, n): f"{name},len={n},batch=16384" for n in every for name in OURS.values()}
    speeds = lab.race(25, specs.values())

    def nanoseconds(name: str, length: int) -> float:
        return length / min(speeds[specs[name, length]])

    picture, panels = plots.panels(len(OURS), 1, 8.6, 6.4)
    for axes, (label, name), colour in zip(panels, OURS.items(), plots.COLOURS, strict=True):
        times = [nanoseconds(name, length) for length in drawn]
        axes.plot(drawn, times, ".-", color=colour, lw=1, ms=4)
        axes.set(xlim=(0, drawn[-1] + 16), ylim=(0, max(times) * 1.1), ylabel=label)
        axes.set_xticks(range(0, drawn[-1], 128))
        axes.label_outer()
    panels[0].set_title("Nanoseconds for one message; lower is better", loc="left")
    panels[-1].set_xlabel("message length in bytes")
    image = plots.save(picture, lab.plots / "lengths.png", "Time against message length")

    rows = [
        [
            figures(group, 0),
            *(figures((nanoseconds(name, n) for n in group), 0) for name in OURS.values()),
        ]
        for group in groups
    ]
    return {"lengths": f"{image}\n\n{table(['ns at these lengths', *OURS], rows)}"}


def inputs(lab: Lab) -> Blocks:
    names = OURS | PEERS
    offsets = [f"offset={offset}" for offset in (0, 1, 16)]
    data = {length: f"len=64,ad={length}" for length in (16, 1024, 1025, 16384)}
    settings = [*offsets, *data.values()]
    speeds = lab.race(8, [f"{name},{setting}" for setting in settings for name in names.values()])

    def slower(setting: str) -> list[float]:
        return [min(speeds[f"{name},{setting}"]) for name in names.values()]

    rows = []
    for offset in 1, 16:
        pairs = zip(slower(f"offset={offset}"), slower("offset=0"), strict=True)
        cells = [figure(moved / aligned) for moved, aligned in pairs]
        rows.append([f"16 KiB misaligned by {offset}, against aligned", *cells])
    for length, setting in data.items():
        cells = [figure(64 / speed, 0) for speed in slower(setting)]
        rows.append([f"ns for 64 bytes with {length:,} of associated data", *cells])
    return {"inputs": table(["", *names], rows)}


def keys(lab: Lab) -> Blocks:
    others = {
        "OCH, Sparkle": "och-sparkle",
        "RIV, b = 256": "riv-256",
        "MEE-CBC": "mee-cbc",
        "InterMAC, both ends": "im-aes128-gcm",
    }
    names = OURS | others | PEERS | {"AES-256-SIV": "siv-256"}
    # One key is set up in place of each message, so the length only scales the figure.
    length = 1024
    specs = [f"key-{name},len={length}" for name in names.values()]
    speeds = lab.race(3, specs)
    row = ["ns", *(figure(length / max(speeds[spec]), 0) for spec in specs)]
    return {"keys": table(["", *names], [row])}
