"""What the plots share."""

from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, RED, GREEN, ORANGE, PINK, SKY = (
    f"#{code}" for code in ("0072b2", "d55e00", "009e73", "e69f00", "cc79a7", "56b4e9")
)
COLOURS = [BLUE, RED, GREEN, ORANGE, PINK]


def panels(rows: int, columns: int, width: float, height: float) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(width, height), dpi=100, layout="constrained")
    for index in range(rows * columns):
        axes = figure.add_subplot(rows, columns, index + 1)
        axes.grid(color="#e8e8e8")
        axes.set_axisbelow(True)
        axes.spines[["top", "right"]].set_visible(False)
    return figure, figure.axes


def size(length: int) -> str:
    return f"{length >> 10} KiB" if length % 1024 == 0 else f"{length} B"


def label_ends(axes: Axes, x: float, ends: Sequence[tuple[float, str, str, str]]) -> None:
    """Writes each (height, text, colour, weight) right of `x`, moved up where two would overlap."""
    gap, floor = axes.get_ylim()[1] * 0.05, 0.0
    for height, text, colour, weight in sorted(ends):
        floor = max(height, floor + gap)
        axes.annotate(
            text,
            (x, floor),
            (8, 0),
            textcoords="offset points",
            va="center",
            color=colour,
            weight=weight,
            annotation_clip=False,
        )


def save(figure: Figure, path: Path, description: str) -> str:
    """Writes a small PNG, and gives the Markdown that shows it."""
    full = BytesIO()
    figure.savefig(full, format="png")
    image = Image.open(full).convert("RGB")
    image.quantize(256, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)
    return f"![{description}]({path.parent.name}/{path.name})"
