"""What most panels are made of: a curve, bars of draws under it, and the data along the axis."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from bothways.closed_form.types import Array, Real
from bothways.comparisons.checks.check import Index
from bothways.plots.canvas import COLOURS, INK, LINES, SMALL, literal, remark
from bothways.plots.scale import Entry, Scale

BINS, FINE = 44, 400
MAX_RUG = 300


def curve(
    ax: Axes, scale: Scale, entry: Entry, label: str, style: dict[str, Any], fill: bool = False
) -> float:
    """Draw a density or its probabilities, and return the height that the panel needs for it."""
    edges = scale.edges(FINE)
    x, y = scale.centres(edges), scale.heights(entry, edges)
    if scale.discrete and len(x) <= BINS:
        style = {"marker": "o", "markersize": 4.5} | style | {"linewidth": 0.9}
        x, y = x[y > 0], y[y > 0]
    elif fill:
        ax.fill_between(x, y, color=style["color"], alpha=0.12, linewidth=0)
    ax.plot(x, y, label=label, **style)
    coarse = scale.heights(entry, scale.edges(BINS))
    return min(highest(y), 1.6 * highest(coarse))  # so an unbounded density is cut off


def draws_under(ax: Axes, scale: Scale, exact: Entry | Array, draws: Array, label: str) -> None:
    """A histogram of the draws under the exact density. `exact` is draws if it has no formula."""
    edges = scale.edges(BINS)
    placed, expected = scale.place(edges), scale.heights(exact, edges)
    top = highest(expected)
    if isinstance(exact, Entry) and _smooth(scale.heights(exact, scale.edges(FINE)), top):
        dashes = {"linestyle": "none", "marker": "_", "markeredgewidth": 2}
        dashed = scale.discrete and np.ptp(edges) <= BINS
        style = dashes | {"markersize": min(110 / len(edges), 16)} if dashed else {}
        top = curve(ax, scale, exact, "exact", LINES["bayes"] | style)
    else:  # detail that is narrower than a bar can be compared with the bar only on average
        ax.stairs(expected, placed, baseline=None, label="exact", zorder=2, **LINES["bayes"])
    if draws.size:
        bars = scale.heights(draws, edges)
        histogram(ax, placed, bars, label)
        top = max(top, min(highest(bars), 3 * top or np.inf))
    if (beyond := 1 - scale.shares(draws if draws.size else exact, edges).sum()) >= 0.02:
        what = "draws\nare" if draws.size else "probability\nis"
        remark(ax, f"{beyond:.0%} of the {what} out of view")
    set_top(ax, top)


def _smooth(fine: Array, top: float) -> bool:
    """Whether a curve has neither a spike far above the bars' `top`, nor a zigzag."""
    zigzag = len(fine) > BINS and np.abs(np.diff(fine)).sum() >= 12 * top
    return highest(fine) < 1.6 * top and not zigzag


def histogram(ax: Axes, edges: Array, heights: Array, label: str) -> None:
    """One artist for all the bars, with a hairline gap between them."""
    gaps = np.diff(edges) * (0.07 if len(heights) > 14 else 0.14)
    sides = np.c_[edges[:-1] + gaps, edges[1:] - gaps].ravel()
    steps = np.c_[heights, np.zeros(len(heights))].ravel()[:-1]
    ax.stairs(steps, sides, fill=True, color=COLOURS["sampled"], linewidth=0, label=label)


def mse_bars(ax: Axes, bias: Array, variance: Array) -> None:
    at = np.arange(len(bias))
    ax.bar(at, variance, 0.62, color="#B8BEC6", label="variance")
    tops = ax.bar(at, bias**2, 0.62, variance, color="#4A535E", label="bias²")
    ax.bar_label(tops, [f"{v:.3g}" for v in bias**2 + variance], size=SMALL, color=INK, padding=1)


def rug(ax: Axes, x: Array) -> None:
    """A tick on the axis for each observation, or for evenly spaced ranks if there are many."""
    x = np.sort(x)[np.linspace(0, len(x) - 1, min(len(x), MAX_RUG)).astype(int)]
    style: dict[str, Any] = {"color": INK, "alpha": 0.9 if len(x) < 40 else 0.45, "label": "data"}
    place: dict[str, Any] = {"transform": ax.get_xaxis_transform(), "scalex": False}
    ax.plot(x, np.full(len(x), 0.025), "|", markersize=9, markeredgewidth=1.2, **style, **place)


def point_beyond(
    ax: Axes, text: str, place: tuple[float, float], colour: str, line: int = 0
) -> None:
    """Label a marker that stands at the edge for a point beyond it. Labels stack by `line`."""
    right, high = place[0] > np.mean(ax.get_xlim()), place[1] > np.mean(ax.get_ylim())
    offset = -8 if right else 8, (-1 if high else 1) * (8 + 11 * line)
    style: dict[str, Any] = {"ha": "right" if right else "left", "va": "center", "size": SMALL}
    style |= {"color": colour, "annotation_clip": False, "in_layout": False}
    style["bbox"] = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1}
    ax.annotate(text, place, offset, textcoords="offset points", **style)


def name_ticks(ax: Axes, labels: Sequence[str], first: int = 1, room: int = 36) -> None:
    """The user's own names for the whole numbers along the axis."""
    names = [literal(label, 14) for label in labels]
    crowded = max(map(len, names)) * len(names) > room
    tilt: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(np.arange(len(names)) + first, names, **(tilt if crowded else {}))


def name_rows(ax: Axes, names: Sequence[str]) -> None:
    """Name the rows of a panel, from the top down."""
    ax.set_yticks(range(len(names)), names)
    ax.tick_params(axis="y", length=0, labelcolor=INK)
    ax.spines["left"].set_visible(False)
    ax.set_ylim(len(names) - 0.5, -0.5)


def size_axis(ax: Axes, sizes: Array, name: str) -> None:
    ax.set_xscale("log")
    few = sizes[:: math.ceil(len(sizes) / 10)]
    ax.set_xticks(few, [f"{n:,}" for n in few])
    ax.xaxis.set_minor_locator(NullLocator())
    ax.set_xlabel(name)


def highest(values: Array) -> float:
    return float(np.max(values, initial=0, where=np.isfinite(values)))


def set_top(ax: Axes, height: float) -> None:
    ax.set_ylim(0, 1.12 * height or 1)


def density_axes(ax: Axes, scale: Scale, name: str, top: float) -> None:
    scale.apply(ax, name)
    set_top(ax, top)
    ax.set_ylabel(scale.height_name)


def top_entries(
    scores: Mapping[str, Array], medians: Mapping[str, Real], limit: int
) -> tuple[list[tuple[str, Index]], int]:
    """The entries of the parameters that get a panel, and how many entries there are in all.

    The parameters take turns, each with its highest score first. A symmetric matrix, as told by
    its medians, counts only its upper triangle.
    """
    names, turns = list(scores), []
    for which, name in enumerate(names):
        score, m = np.nan_to_num(scores[name]), np.asarray(medians[name])
        square = m.ndim == 2 and len(m) == len(m.T)
        symmetric = square and np.allclose(m, m.T, atol=0, equal_nan=True)
        indices = [i for i in np.ndindex(score.shape) if not symmetric or i[0] <= i[1]]
        ranked = sorted(indices, key=(-score).item)
        turns += [(turn, which, index) for turn, index in enumerate(ranked)]
    chosen = sorted((which, index) for _, which, index in sorted(turns)[:limit])
    return [(names[which], index) for which, index in chosen], len(turns)
