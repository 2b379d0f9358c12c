"""A statistic of the data, among those of the replicates."""

import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bothways.closed_form.types import Array
from bothways.comparisons.methods.fit import FitCheck
from bothways.display.fit import conclusion, sides
from bothways.plots import canvas
from bothways.plots.canvas import COLOURS, INK, LINES, literal
from bothways.plots.elements import BINS, highest, histogram, point_beyond, set_top
from bothways.plots.scale import Scale, sample_quantiles
from bothways.progress import waiting

FAR = 4
"""In widths of the histogram. Data further off than this get an arrow, or it would be a spike."""


@waiting("drawing the figure")
def plot_fit(check: FitCheck, *, ax: Axes | None = None) -> Figure:
    """The statistic's histogram, both ways, and where the data lie."""
    canvas.expect(check, FitCheck, "the result of check_fit")
    figure, ax = canvas.panel(ax, height=3.8)
    # If the data's statistic varies with the parameters, it is the difference that is compared.
    varies = bool(np.isnan(check.observed))
    observed = 0.0 if varies else check.observed
    values = {
        name: np.ravel(side.replicated - side.observed if varies else side.replicated)
        for name, side in sides(check).items()
    }
    discrete = all(np.all(each == np.round(each)) for each in values.values())
    scale = Scale.of(map(sample_quantiles, values.values()), discrete)
    width, middle = scale.high - scale.low, (scale.high + scale.low) / 2
    if not scale.log and abs(observed - middle) < FAR * width:
        scale = Scale.of([*map(sample_quantiles, values.values()), np.full(10, observed)], discrete)
    edges, top = _edges(scale, np.concatenate(list(values.values()))), 0.0
    for (name, each), side in zip(values.items(), sides(check).values(), strict=True):
        heights, label = scale.heights(each, edges), f"from {name}: p = {side.p_value:.3f}"
        if side is check.pymc:
            histogram(ax, scale.place(edges), heights, label)
        else:
            ax.stairs(heights, scale.place(edges), label=label, zorder=2, **LINES["bayes"])
        top = max(top, highest(heights))
    name = literal(check.statistic)
    scale.apply(
        ax, f"{name}: a replicate's, less the data's" if varies else f"{name} of a replicate"
    )
    set_top(ax, top)
    ends = np.r_[ax.get_xlim(), scale.place(edges[[0, -1]])]
    low, high = ax.set_xlim(ends.min(), ends.max())
    place = float(np.clip(np.nan_to_num(scale.place(observed), nan=-np.inf), low, high))
    if low < place < high:
        ax.axvline(place, color=COLOURS["data"], lw=1.6, label="the data")
    else:
        ax.plot(place, top / 2, "<" if place == low else ">", color=INK, clip_on=False)
        point_beyond(ax, f"the data: {observed:.6g}", (place, top / 2), INK)
    canvas.no_heights(ax)
    canvas.heading(ax, textwrap.fill(conclusion(check), 84))
    canvas.legend([ax], figure if len(figure.axes) == 1 else None)
    return figure


def _edges(scale: Scale, values: Array) -> Array:
    """A statistic of counts, such as their mean, takes evenly spaced values. Bars hold as many
    of those each, or their heights would zigzag."""
    edges, distinct = scale.edges(BINS), np.unique(values[np.isfinite(values)].round(10))
    if scale.discrete or scale.log or not 1 < len(distinct) < len(values) / 20:
        return edges
    gaps, bar = np.diff(distinct), edges[1] - edges[0]
    if not np.allclose(gaps / gaps.min(), np.round(gaps / gaps.min()), atol=1e-3):
        return edges
    step = gaps.min() * np.ceil(bar / gaps.min())
    first = distinct[0] - gaps.min() / 2 - step * np.ceil((distinct[0] - edges[0]) / step)
    return np.arange(first, edges[-1] + step, step)
