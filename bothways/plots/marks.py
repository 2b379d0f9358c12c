"""What most panels are made of: a curve, bars of draws under it, and the data along the axis."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from bothways.closed_form.validate import Values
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
    return min(highest(y), 1.6 * highest(coarse))  # an unbounded density leaves by the top


def draws_under(ax: Axes, scale: Scale, exact: Entry | Values, draws: Values, label: str) -> None:
    """A histogram under the exact density; or under exact draws, where there is no formula."""
    edges = scale.edges(BINS)
    expected = scale.heights(exact, edges)
    top = highest(expected)
    if isinstance(exact, Entry) and _smooth(scale.heights(exact, scale.edges(FINE)), top):
        dashes = {"linestyle": "none", "marker": "_", "markeredgewidth": 2}
        each = scale.discrete and np.ptp(edges) <= BINS
        style = dashes | {"markersize": min(110 / len(edges), 16)} if each else {}
        top = curve(ax, scale, exact, "exact", LINES["bayes"] | style)
    else:  # detail that is narrower than a bar can be compared with the bar only on average
        ax.stairs(
            expected, scale.place(edges), baseline=None, label="exact", zorder=2, **LINES["bayes"]
        )
    if draws.size:
        bars = scale.heights(draws, edges)
        histogram(ax, scale.place(edges), bars, label)
        top = max(top, min(highest(bars), 3 * top or np.inf))
    if (beyond := 1 - scale.shares(draws if draws.size else exact, edges).sum()) >= 0.02:
        what = "draws\nare" if draws.size else "probability\nis"
        remark(ax, f"{beyond:.0%} of the {what} out of view")
    set_top(ax, top)


def _smooth(fine: Values, top: float) -> bool:
    """Neither a spike that towers over the bars, nor a zigzag."""
    return highest(fine) < 1.6 * top and (
        len(fine) <= BINS or np.abs(np.diff(fine)).sum() < 12 * top
    )


def histogram(ax: Axes, edges: Values, heights: Values, label: str) -> None:
    """One artist for all the bars, with a hairline gap between them."""
    gaps = np.diff(edges) * (0.07 if len(heights) > 14 else 0.14)
    sides = np.c_[edges[:-1] + gaps, edges[1:] - gaps].ravel()
    steps = np.c_[heights, np.zeros(len(heights))].ravel()[:-1]
    ax.stairs(steps, sides, fill=True, color=COLOURS["sampled"], linewidth=0, label=label)


def mse_bars(ax: Axes, bias: Values, variance: Values) -> None:
    at = np.arange(len(bias))
    ax.bar(at, variance, 0.62, color="#B8BEC6", label="variance")
    tops = ax.bar(at, bias**2, 0.62, variance, color="#4A535E", label="bias²")
    ax.bar_label(
        tops, [f"{mse:.3g}" for mse in bias**2 + variance], size=SMALL, color=INK, padding=1
    )


def rug(ax: Axes, x: Values, colour: str = INK, label: str = "data", height: float = 0.025) -> None:
    x = np.sort(x)[np.linspace(0, len(x) - 1, min(len(x), MAX_RUG)).astype(int)]
    style: dict[str, Any] = {"color": colour, "alpha": 0.9 if len(x) < 40 else 0.45, "label": label}
    place: dict[str, Any] = {"transform": ax.get_xaxis_transform(), "scalex": False}
    ax.plot(x, np.full(len(x), height), "|", markersize=9, markeredgewidth=1.2, **style, **place)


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


def size_axis(ax: Axes, sizes: Values, name: str) -> None:
    ax.set_xscale("log")
    few = sizes[:: -(-len(sizes) // 10)]
    ax.set_xticks(few, [f"{n:,}" for n in few])
    ax.xaxis.set_minor_locator(NullLocator())
    ax.set_xlabel(name)


def highest(values: Values) -> float:
    return float(np.max(values, initial=0, where=np.isfinite(values)))


def set_top(ax: Axes, height: float) -> None:
    ax.set_ylim(0, 1.12 * height or 1)


def entries(
    scores: Mapping[str, Values], symmetric: tuple[str, ...], limit: int
) -> tuple[list[tuple[str, tuple[int, ...]]], int]:
    """The entries with the highest scores, shared out among the parameters; and how many exist."""

    def ranked(name: str) -> Iterator[tuple[int, str, tuple[int, ...]]]:
        score = np.nan_to_num(scores[name])
        order = np.argsort(-score, axis=None, kind="stable")
        indices = (tuple(map(int, np.unravel_index(flat, score.shape))) for flat in order)
        distinct = (i for i in indices if name not in symmetric or i[0] <= i[1])
        return ((turn, name, index) for turn, index in enumerate(distinct))

    names = list(scores)
    every = sorted((each for name in names for each in ranked(name)), key=lambda each: each[0])
    chosen = sorted((names.index(name), index) for _, name, index in every[:limit])
    return [(names[i], index) for i, index in chosen], len(every)


def symmetric_matrices(values: Mapping[str, Values]) -> tuple[str, ...]:
    return tuple(
        name
        for name, v in values.items()
        if np.ndim(v) == 2 and len(v) == len(v.T) and np.allclose(v, v.T, atol=0, equal_nan=True)
    )
