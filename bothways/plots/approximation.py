"""An approximation over the exact posterior."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.types import Array
from bothways.comparisons.checks.check import Index
from bothways.comparisons.methods.approximation import Approximation
from bothways.display.approximation import kl_text
from bothways.plots import canvas
from bothways.plots.canvas import COLOURS, INK, LARGE, LINES, literal
from bothways.plots.elements import curve, set_top, top_entries
from bothways.plots.scale import Entry, Scale, pick, symbol
from bothways.progress import waiting

MAX_PANELS = 8
MASSES = (0.95, 0.5)


@waiting("drawing the figure")
def plot_approximation(result: Approximation) -> Figure:
    """Both distributions of each parameter, and both joint densities if there are two."""
    canvas.expect(result, Approximation, "the result of approximate")
    misses = {name: np.abs(each["coverage"] - 0.95) for name, each in result.parameters.items()}
    marginals = result.exact.marginals.values()
    medians = {name: each.median() for name, each in result.exact.marginals.items()}
    shown, total = top_entries(misses, medians, MAX_PANELS)
    # The two probabilities of a die with two faces lie on a line, and so have no joint density.
    is_flat = len(medians) == 1 and np.isclose(sum(np.sum(m.mean()) for m in marginals), 1)
    has_map = total == 2 and not is_flat and not any(each.discrete for each in marginals)
    figure, axes = canvas.panels(len(shown) + has_map)
    scales = [_draw_entry(ax, result, *entry) for ax, entry in zip(axes, shown, strict=False)]
    if has_map:
        _draw_joint(axes[-1], result, shown, scales)
    words = [f"{result.title[0].upper()}{result.title[1:]}", f"KL divergence: {kl_text(result)}"]
    if total > len(shown):
        words[1] += f". Shown: the {len(shown)} entries of {total:,} with the worst intervals"
    title = "\n".join(literal(line, int(13 * figure.get_figwidth())) for line in words)
    figure.suptitle(title, x=0.012, ha="left", fontsize=LARGE, color=INK)
    figure.set_figheight(figure.get_figheight() + 0.4)
    canvas.legend(axes, figure)
    return figure


def _draw_entry(ax: Axes, result: Approximation, name: str, index: Index) -> Scale:
    exact = Entry(result.exact.marginals[name], index)
    approximate = Entry(result.marginals[name], index)
    discrete, found = exact.marginal.discrete, result.parameters[name]
    # The approximation comes first if it reaches below zero, which a log axis could not show.
    bulks = sorted([exact.quantiles, approximate.quantiles], key=lambda q: not q[1] < 0)
    scale = Scale.of(bulks, discrete)
    top = curve(ax, scale, approximate, "approximation", LINES["ml"])
    if not np.isnan(exact.quantiles[1:-1]).all():  # a covariance's marginal has no formula
        top = max(top, curve(ax, scale, exact, "exact", LINES["bayes"], fill=True))
    bar: dict[str, Any] = {"color": COLOURS["ml"], "lw": 4, "solid_capstyle": "butt", "alpha": 0.55}
    ends, on_axis = scale.place(found["interval"][index]), ax.get_xaxis_transform()
    ax.plot(ends, [0.015] * 2, label="its 95% interval", transform=on_axis, **bar)
    if np.isfinite(coverage := found["coverage"][index]):
        canvas.heading(ax, f"The interval holds {coverage:.1%}")
    scale.apply(ax, _label(result, name, index))
    set_top(ax, top)
    canvas.no_heights(ax)
    return scale


@quiet
def _draw_joint(
    ax: Axes, result: Approximation, shown: list[tuple[str, Index]], scales: list[Scale]
) -> None:
    """The smallest regions that hold 50% and 95% of each, as far as they lie in view."""
    edges = [scale.edges(160) for scale in scales]
    grid = np.meshgrid(*((each[1:] + each[:-1]) / 2 for each in edges))
    points = {name: np.empty((grid[0].size, *shape)) for name, shape in result.exact.shapes.items()}
    for (name, index), values in zip(shown, grid, strict=True):
        pick(points[name], index)[:] = values.ravel()
    areas = np.outer(*map(np.diff, edges[::-1]))
    placed = [scale.centres(each) for scale, each in zip(scales, edges, strict=True)]
    for log_density, line in (
        (result.exact.logpdf, LINES["bayes"]),
        (result.log_density, LINES["ml"]),
    ):
        density = np.nan_to_num(np.exp(log_density(points)), posinf=0).reshape(areas.shape)
        style = {"colors": line["color"], "linestyles": [line["linestyle"]], "linewidths": 1.5}
        ax.contour(*placed, density, _levels(density, areas), **style)
    scales[0].apply(ax, _label(result, *shown[0]))
    ax.set_ylabel(scales[1].name(_label(result, *shown[1])))
    canvas.heading(ax, "Jointly: 50% and 95%")


def _levels(density: Array, areas: Array) -> list[float]:
    order = np.argsort(-density, axis=None)
    held = np.cumsum((density * areas).ravel()[order])
    reached = [np.searchsorted(held, mass) for mass in MASSES if mass < held[-1]]
    return sorted({float(density.ravel()[order[i]]) for i in reached}) or [math.inf]


def _label(result: Approximation, name: str, index: Index) -> str:
    return symbol(name, index, result.exact.labels.get(name))
