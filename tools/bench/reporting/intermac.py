"""The experiments of the libInterMAC paper. What it is quoted for stands in its text."""

from statistics import median

import plots
from lab import Lab
from page import Blocks, figure, figures, table
from programs import NATIVE_GCM, run_scp

GCM, CHACHA = "im-aes128-gcm", "im-chacha-poly"
NATIVE = {GCM: NATIVE_GCM, CHACHA: "chacha20-poly1305@openssh.com"}
POWERS = [1 << bits for bits in range(7, 14)]
CHUNKS = [power - short for power in POWERS for short in (1, 0)]
LENGTHS = [kibibytes << 10 for kibibytes in (1, 8, 15, 50)]
FILE_SIZE = 50_000_000


def library(lab: Lab) -> Blocks:
    """Figures 1, 2 and 16."""
    cases = [(length, n) for length in LENGTHS for n in CHUNKS]
    specs = {
        (name, length, n): f"{name},len={length},n={n}"
        for name in (GCM, CHACHA, "im-scan")
        for length, n in cases
    }
    speeds = lab.race(20, [*specs.values(), "clock"])
    seal = {case: speeds["clock"].seal / speeds[spec].seal for case, spec in specs.items()}
    opened = {case: speeds["clock"].seal / speeds[spec].open for case, spec in specs.items()}
    scan = {case: 100 * opened["im-scan", *case[1:]] / cost for case, cost in opened.items()}

    picture, panels = plots.panels(2, 3, 11.5, 6.2)
    views = [("Figure 1, sealing", seal), ("Figure 2, opening", opened), ("Figure 16, scan", scan)]
    for index, axes in enumerate(panels):
        cipher, (title, values) = (GCM, CHACHA)[index // 3], views[index % 3]
        for length, colour in zip(LENGTHS, plots.COLOURS, strict=False):
            heights = [values[cipher, length, n] for n in CHUNKS]
            axes.plot(heights, ".-", color=colour, label=f"{plots.size(length)} messages")
        axes.set_xticks(range(len(CHUNKS)), map(str, CHUNKS), rotation=90, size=8)
        axes.set_title(f"{title}: {cipher}", size=10)
        axes.set(xlabel="chunk length N" if cipher == CHACHA else "", ylim=(0, None))
        axes.set_ylabel("% of the time of opening" if values is scan else "cycles per byte")
    picture.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    image = plots.save(picture, lab.plots / "intermac.png", "InterMAC's cost by chunk length")

    def captioned(cipher: str, n: int, sealing: int, opening: int) -> list[str]:
        ours = seal[cipher, 1024, n], opened[cipher, 1024, n]
        cells = [f"{figures(ours, 1)} ({sealing} / {opening})"]
        cells.append(f"{ours[1] / ours[0]:.2f} ({opening / sealing:.2f})")
        return [f"`{cipher}`, 1 KiB, N = {n}", *cells]

    slower = [seal[CHACHA, *case] / seal[GCM, *case] for case in cases]
    slower += [opened[CHACHA, *case] / opened[GCM, *case] for case in cases]
    rows = [
        captioned(GCM, 8192, 10, 115),
        captioned(CHACHA, 4096, 140, 180),
        captioned(CHACHA, 8192, 270, 360),
    ]
    costs = table(["", "cycles per byte", "opening's cost over sealing's"], rows)
    spread = f"{min(slower):.1f} to {max(slower):.1f}"
    claim = f"`{CHACHA}` costs {spread} times what `{GCM}` does (the paper has 5 to 50)."
    return {"intermac": f"{image}\n\n{costs}\n\n{claim}"}


def scp(lab: Lab) -> Blocks:
    """Figure 4."""
    families = {family: [f"{family}-{n}" for n in POWERS] for family in NATIVE}
    ciphers = [*families[GCM], NATIVE[CHACHA], *families[CHACHA], "aes128-cbc"]
    results = run_scp(lab, FILE_SIZE, 7, *ciphers)
    login = median(run_scp(lab, 1, 7)[NATIVE_GCM]["seconds"])
    rate = {name: FILE_SIZE / median(result["seconds"]) / 1e6 for name, result in results.items()}
    added = {name: 100 * (result["wire"] / FILE_SIZE - 1) for name, result in results.items()}

    picture, panels = plots.panels(1, 2, 9.5, 4.6)
    names = list(results)
    colours = [
        plots.BLUE
        if name in families[GCM]
        else plots.RED
        if name in families[CHACHA]
        else "#888888"
        for name in names
    ]
    views = [
        (rate, "MB/s; more is better", "%.0f"),
        (added, "% added on the wire; less is better", "%.1f"),
    ]
    for axes, (values, title, form) in zip(panels, views, strict=True):
        bars = axes.barh(names, [values[name] for name in names], color=colours)
        axes.bar_label(bars, fmt=form, padding=3, size=9)
        axes.set_xlabel(title)
        axes.margins(x=0.1, y=0.01)
        axes.grid(False, axis="y")
        axes.invert_yaxis()
    panels[1].tick_params(labelleft=False)
    image = plots.save(picture, lab.plots / "scp.png", "scp's throughput and bytes on the wire")

    def best(family: str) -> str:
        return figure(max(rate[name] for name in families[family]) / rate[NATIVE[family]])

    login_share = login / median(results[NATIVE_GCM]["seconds"])
    ours = [added[name] for family in families.values() for name in family]
    rows = [
        [f"the best `{GCM}` against OpenSSH's own GCM", best(GCM), "at most 0.6"],
        [f"the best `{CHACHA}` against OpenSSH's own ChaCha20-Poly1305", best(CHACHA), "0.3"],
        ["bytes added to the file's", f"{min(ours):.0f}% to {max(ours):.0f}%", "10% to 30%"],
        ["the login's share of the time with OpenSSH's own GCM", f"{login_share:.0%}", ""],
    ]
    return {"intermac-scp": f"{image}\n\n{table(['', 'ours', 'paper'], rows)}"}
