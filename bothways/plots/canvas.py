"""The palette, and figures that belong to no window and change no global style."""

import io
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import MaxNLocator
from PIL import Image

from bothways.comparisons.problem import Problem
from bothways.display.page import printable
from bothways.progress import waiting

COLOURS = {
    "ml": "#D55E00",
    "map": "#009E73",
    "bayes": "#0072B2",
    "prior": "#CC79A7",
    "sampled": "#F2BE5C",
    "data": "#22272E",
}
"""After Okabe and Ito. The likelihood shares ML's colour, and the posterior that of Bayes."""

INK, GREY, FAINT = COLOURS["data"], "#68717C", "#E6E9ED"
OTHERS = (INK, "#56B4E9", "#E69F00", "#7B5EA7", "#8A939E", "#8C564B")
"""The colours of curves that have no role in COLOURS."""

DASHES: tuple[Any, ...] = ("-", (0, (4, 1.5)), (0, (5, 1.3, 1, 1.3)), (0, (1, 1.3)))
LINES: dict[str, dict[str, Any]] = {
    key: {"color": COLOURS[key], "linestyle": dashes, "linewidth": 1.9}
    for key, dashes in zip(("bayes", "ml", "map", "prior"), DASHES, strict=True)
}
"""The dashes tell the curves apart in black and white too."""

SMALL, NORMAL, LARGE = 8.5, 9.5, 10.5
WIDE = 10.0
"""The width of a figure with three panels or more, in inches."""


class Picture(Figure):
    """A figure that pyplot does not hold: Jupyter shows it once, and it is freed after use."""

    def __init__(self, width: float, height: float) -> None:
        super().__init__((width, height), dpi=100, facecolor="white", layout="constrained")
        self.get_layout_engine().set(w_pad=0.09, h_pad=0.07)  # type: ignore[union-attr, call-arg]
        FigureCanvasAgg(self)

    @waiting("drawing the figure")
    def savefig(self, *args: Any, **options: Any) -> None:
        with any_script():
            super().savefig(*args, **options)

    def stack(self, heights: Sequence[float]) -> list[SubFigure]:
        """Horizontal strips from the top down, each with a layout and a legend of its own."""
        grid = self.add_gridspec(len(heights), 1, height_ratios=heights)
        return [self.add_subfigure(grid[i]) for i in range(len(heights))]

    def show(self, warn: bool = True) -> None:
        """Open a window, from a script."""
        from matplotlib import pyplot

        pyplot.figure(self)
        pyplot.show()

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        width = round(self.get_figwidth() * 90)
        return {"image/png": png(self)}, {"image/png": {"width": width}}


@contextmanager
def any_script() -> Iterator[None]:
    """Silence the warnings about letters that the font lacks. They are drawn as boxes."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def png(figure: Figure, dpi: float = 150) -> bytes:
    """The figure as a PNG in 256 colours, which looks the same at a third of the size."""
    full, small = io.BytesIO(), io.BytesIO()
    figure.savefig(full, format="png", dpi=dpi, pil_kwargs={"compress_level": 0})
    Image.open(full).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(small, "png")
    return small.getvalue()


def panel(ax: Axes | None = None, width: float = 6.6, height: float = 3.5) -> tuple[Figure, Axes]:
    """The user's axes, or else those of a new figure."""
    ax = style_axes(Picture(width, height).add_subplot() if ax is None else ax)
    figure = ax.get_figure(root=True)
    assert figure is not None
    return figure, ax


def panels(count: int, columns: int = 4, height: float = 2.9) -> tuple[Figure, list[Axes]]:
    """A new figure with this many axes, in rows of the given height in inches."""
    width = {1: 6.6, 2: 8.8}.get(min(count, columns), WIDE)
    figure = Picture(width, 0.6 + height * math.ceil(count / columns))
    return figure, tile(figure, count, columns)


def tile(figure: Figure | SubFigure, count: int, columns: int = 4) -> list[Axes]:
    """Rows of nearly equal length. In a shorter row the last panel fills what is left."""
    rows = math.ceil(count / columns)
    columns = math.ceil(count / rows)
    grid = figure.add_gridspec(rows, columns)
    row, column = divmod(count - 1, columns)
    cells = [grid[i] for i in range(count - 1)] + [grid[row, column:]]
    return [style_axes(figure.add_subplot(cell)) for cell in cells]


def style_axes(ax: Axes) -> Axes:
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set(color="#AAB1BA", linewidth=0.8)
    ax.tick_params(color="#AAB1BA", labelcolor=GREY, labelsize=SMALL, length=3)
    ax.set_facecolor("white")
    ax.grid(False)
    for axis in (ax.xaxis, ax.yaxis):
        axis.label.set(fontsize=NORMAL, color=INK)
        axis.get_offset_text().set(fontsize=SMALL, color=GREY)
        if axis.get_scale() == "linear":
            axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    return ax


def heading(ax: Axes, text: str) -> None:
    ax.set_title(text, loc="left", fontsize=LARGE, color=INK)


def no_heights(ax: Axes) -> None:
    """Hide the y axis of a panel in which only the shapes matter."""
    ax.set_yticks([])
    ax.spines["left"].set_visible(False)


def remark(ax: Axes, text: str) -> None:
    box = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1.5}
    style: dict[str, Any] = {"fontsize": SMALL, "color": GREY, "bbox": box, "in_layout": False}
    ax.text(0.99, 0.99, text, transform=ax.transAxes, ha="right", va="top", **style)


def legend(axes: Sequence[Axes], owner: Figure | SubFigure | None = None, above: float = 0) -> None:
    """A legend with one entry for each label, below the panels of `owner`.

    With no owner it goes in the first panel, and leaves the share `above` of its height free.
    """
    entries: dict[str, Any] = {}
    for ax in axes:
        for handle, label in zip(*ax.get_legend_handles_labels(), strict=True):
            entries.setdefault(label, handle)
    style: dict[str, Any] = {"fontsize": NORMAL, "labelcolor": INK, "edgecolor": "none"}
    if owner is None:
        style |= {"facecolor": "white", "bbox_to_anchor": (0, above, 1, 1 - above)}
        axes[0].legend(entries.values(), entries, framealpha=0.8, **style)
        return
    # An inch holds about 13.5 characters, and an entry's symbol is as wide as 8 of them.
    fits = sum(len(label) + 8 for label in entries) < 13.5 * owner.bbox.width / owner.dpi
    style |= {"ncols": math.ceil(len(entries) / (1 if fits else 2)), "columnspacing": 1.5}
    owner.legend(entries.values(), entries, loc="outside lower center", frameon=False, **style)


def literal(text: object, limit: int = 40) -> str:
    """Escape a user's text: Matplotlib reads $…$ as mathematics, and hides a label like _a."""
    words = printable(str(text)).replace("\n", " ")
    words = words if len(words) <= limit else f"{words[: limit - 1]}…"
    return "\N{ZERO WIDTH SPACE}" * words.startswith("_") + words.replace("$", r"\$")


def other_line(i: int) -> dict[str, Any]:
    return {"color": OTHERS[i % len(OTHERS)], "linestyle": DASHES[i % 4], "linewidth": 1.9}


def expect(value: object, kind: type, what: str) -> None:
    if not isinstance(value, kind):
        raise ValueError(f"this figure is of {what}, not of a {type(value).__name__}")


def expect_problem(problem: Problem, what: str = "a problem") -> None:
    expect(problem, Problem, what)
    problem.require_single("a figure")
