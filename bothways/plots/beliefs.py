"""Priors and posteriors, and the likelihood that turns one into the other."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from numpy.typing import ArrayLike

from bothways.closed_form.distributions import Univariate
from bothways.closed_form.distributions.base import as_tuple
from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.types import Array, Real
from bothways.closed_form.validate import real, require
from bothways.comparisons.checks.check import Index
from bothways.comparisons.problem import Problem
from bothways.comparisons.solution import choose_prediction, entries_of
from bothways.display.numbers import number
from bothways.display.solution import METHODS
from bothways.plots import canvas
from bothways.plots.canvas import COLOURS, LINES, WIDE, Picture, literal
from bothways.plots.elements import FINE, curve, density_axes, point_beyond, top_entries
from bothways.plots.predictive import plot_predictive
from bothways.plots.scale import Entry, Scale, symbol
from bothways.progress import waiting

MAX_PANELS = 8
ESTIMATES = {"ml": ("v", "ML"), "map": ("D", "MAP"), "bayes": ("o", "Bayes (mean)")}
_THIN: dict[str, dict[str, Any]] = {
    "ml": {"linewidth": 1.3, "dashes": (1, 1.2)},
    "map": {"linewidth": 1.1, "dashes": (6, 3)},
    "bayes": {"linewidth": 0.9},
}
"""The estimates' lines, which must not be taken for the curves of the same colours."""


@waiting("drawing the figure")
def plot_update(problem: Problem, *, quantiles: ArrayLike = (), ax: Axes | None = None) -> Figure:
    """Prior, likelihood and posterior, with the three estimates.

    With several parameters, each has a panel with its marginal prior and posterior. `quantiles`
    are levels at which to mark the posterior too: [0.5, 0.95] marks its median and a 95% bound.
    """
    shown, total = _entries(problem)
    levels = np.ravel(real("quantiles", quantiles))
    require("quantiles", levels, (levels > 0) & (levels < 1), "is not between 0 and 1")
    if total == 1:
        figure, panel = canvas.panel(ax, height=3.9)
        # In a user's axes the legend is inside, so the estimates keep to the lowest fifth.
        _draw_update(panel, problem, *shown[0], True, levels, reach=1 if ax is None else 0.2)
        canvas.legend([panel], figure if ax is None else None, above=0.2)
        return figure
    if ax is not None:
        raise ValueError(f"this problem has {total:,} unknown numbers, and one `ax` holds one")
    figure = Picture(8.8 if total == 2 else WIDE, 0.8 + 2.4 * math.ceil(len(shown) / 4))
    _draw_updates(figure, problem, levels)
    return figure


@waiting("drawing the figure")
def plot_solution(problem: Problem, future: object = None) -> Figure:
    """The closed form at a glance: `plot_update` above `plot_predictive`."""
    heights = [0.8 + 2.3 * math.ceil(len(_entries(problem)[0]) / 4)]
    future, _, no_predictive = choose_prediction(problem, None, future)
    heights += [] if no_predictive or entries_of(problem.predictive(future)) is None else [3.1]
    figure = Picture(8.8, sum(heights))
    top, *rest = figure.stack(heights)
    title = literal(problem.title.replace(": ", ", ", 1), 90)
    figure.suptitle(title, x=0.012, ha="left", fontsize=12.5, color=canvas.INK)
    _draw_updates(top, problem)
    for bottom in rest:
        plot_predictive(problem, future, ax=(ax := bottom.add_subplot()))
        canvas.heading(ax, "Predictive")
    return figure


@waiting("drawing the figure")
def plot_distributions(
    distributions: Mapping[str, Univariate] | Sequence[Univariate] | Univariate,
    name: str = "theta",
    *,
    ax: Axes | None = None,
) -> Figure:
    """Distributions of one number on one axis, as a list or by label."""
    if not isinstance(distributions, Mapping):
        listed = distributions if isinstance(distributions, Sequence) else [distributions]
        distributions = {str(each): each for each in listed}
    if not distributions:
        raise ValueError("there is no distribution to draw")
    for each in distributions.values():
        canvas.expect(each, Univariate, "distributions of one number")
        if not each.proper or np.ndim(each.median()):
            raise ValueError(f"{each} is not one proper distribution of one number")
    shown = {literal(label, 60): Entry(each) for label, each in distributions.items()}
    discrete = all(each.discrete for each in distributions.values())
    scale = Scale.of([entry.quantiles for entry in shown.values()], discrete)
    figure, ax = canvas.panel(ax)
    tops = []
    for i, (label, entry) in enumerate(shown.items()):
        role = {"posterior": "bayes"}.get(label.lower(), label.lower())
        tops.append(curve(ax, scale, entry, label, LINES.get(role, canvas.other_line(i)), True))
    density_axes(ax, scale, symbol(name), max(tops))
    canvas.legend([ax])
    return figure


@quiet
def relative_to_peak(log_values: Array) -> Array:
    """exp(log_values), scaled so that the highest is 1."""
    return np.exp(log_values - np.max(log_values, initial=-np.inf, where=np.isfinite(log_values)))


def three_estimates(problem: Problem) -> dict[str, Array]:
    return {"ml": problem.ml(), "map": problem.map(), "bayes": problem.posterior.mean()}


def mark_estimate(
    ax: Axes, method: str, x: Real, value: float | None = None, reach: float = 1
) -> None:
    """Mark an estimate with a vertical line. Each has its own height, so equal ones all show.

    The tallest covers the share `reach` of the panel.
    One that is out of view is marked at the edge, with an arrow and its `value` (by default x).
    """
    marker, label = ESTIMATES[method]
    rank, place = list(METHODS).index(method), float(np.clip(x, *ax.get_xlim()))
    if not (place < x or place > x):  # unlike ==, this is true for nan
        ax.axvline(
            place, ymax=reach - 0.04 * rank, label=label, color=COLOURS[method], **_THIN[method]
        )
        return
    height, along = 0.155 - 0.06 * rank, ax.get_xaxis_transform()
    style: dict[str, Any] = {"color": COLOURS[method], "mec": "white", "markersize": 7.5}
    ax.plot(place, height, marker, transform=along, label=label, zorder=4, clip_on=False, **style)
    shown = number(float(x if value is None else value), digits=3)
    text = f"{shown} →" if x > place else f"← {shown}"
    point_beyond(ax, text, (place, height * ax.get_ylim()[1]), COLOURS[method])


def _mark_quantile(ax: Axes, scale: Scale, level: float, value: float, turn: int) -> None:
    """A vertical line with its name beside it. Names stand lower by `turn`, so none overlap."""
    name = "median" if level == 0.5 else f"{100 * level:g}% quantile"
    place, height = float(scale.place(value)), 0.72 - 0.16 * (turn % 4)
    ax.axvline(place, ymax=height, color=canvas.INK, linewidth=0.9)
    right = place > np.average(ax.get_xlim(), weights=[1, 2])
    style: dict[str, Any] = {"ha": "right" if right else "left", "va": "bottom", "in_layout": False}
    style["bbox"] = {"facecolor": "white", "edgecolor": "none", "alpha": 0.85, "pad": 1}
    text, along = f"{name} {number(value, digits=4)}", ax.get_xaxis_transform()
    ax.text(place, height + 0.01, text, transform=along, size=canvas.SMALL, **style)


def _entries(problem: Problem) -> tuple[list[tuple[str, Index]], int]:
    """The largest entries whose marginals have a formula, and the number of all entries."""
    canvas.expect_problem(problem)
    medians = dict(zip(problem.parameters, as_tuple(problem.posterior.median()), strict=True))
    scores = {name: np.where(np.isnan(m), -1, np.abs(m)) for name, m in medians.items()}
    shown, total = top_entries(scores, medians, MAX_PANELS)
    return [(name, index) for name, index in shown if scores[name][index] >= 0], total


def _draw_updates(figure: Figure | SubFigure, problem: Problem, levels: ArrayLike = ()) -> None:
    shown, total = _entries(problem)
    axes = canvas.tile(figure, len(shown))
    for ax, (name, index) in zip(axes, shown, strict=True):
        _draw_update(ax, problem, name, index, alone=total == 1, levels=levels)
        if total > 2:
            ax.set_ylabel("")
            canvas.no_heights(ax)
    if total > len(shown):
        canvas.heading(axes[0], f"{len(shown)} of {total:,} entries")
    canvas.legend(axes, figure)


@quiet
def _draw_update(
    ax: Axes,
    problem: Problem,
    name: str,
    index: Index,
    alone: bool,
    levels: ArrayLike,
    reach: float = 1,
) -> None:
    which = problem.parameters.index(name)
    posterior = Entry(problem.posterior.marginals()[which], index)
    values = [np.asarray(as_tuple(v)[which])[index] for v in three_estimates(problem).values()]
    estimates = posterior.wrap(np.array(values, dtype=float))
    discrete, prior = posterior.marginal.discrete, None
    marked = posterior.quantile(levels := np.asarray(levels, dtype=float))
    scale = Scale.of([posterior.quantiles], discrete, estimates)
    if (marginal := problem.prior_marginal(name)) is not None:
        prior = Entry(marginal, index)
    if prior is not None:
        wider = Scale.of([posterior.quantiles, prior.quantiles], discrete, estimates)
        # Widen the axis to hold the prior, unless the posterior would become too narrow to see.
        scale = wider if wider.high - wider.low < 3 * (scale.high - scale.low) else scale
    scale = scale.holding(marked).with_cliff(posterior.quantiles)
    prior_top = curve(ax, scale, prior, "prior", LINES["prior"], fill=True) if prior else 0
    top = curve(ax, scale, posterior, "posterior", LINES["bayes"], fill=True)
    if alone:  # the likelihood is a curve only if there is a single unknown
        edges = scale.edges(FINE)
        x = edges[:-1] / 2 + edges[1:] / 2
        x = np.floor(x) if discrete else x
        points = x.reshape(-1, *[1] * len(index))
        if prior is None:
            log_prior = problem.log_prior(points).ravel() + (np.log(x) if scale.log else 0)
            height = relative_to_peak(log_prior) * top / 3
            label = "prior (improper)" if problem.why_none("evidence") else "prior (rescaled)"
            ax.plot(scale.place(x), height, label=label, **LINES["prior"])
        likelihood = relative_to_peak(problem.log_likelihood(points))
        ax.plot(scale.place(x), likelihood * top, label="likelihood (rescaled)", **LINES["ml"])
    label = symbol(name, index, problem.labels(name))
    density_axes(ax, scale, label, max(top, min(prior_top, 2 * top)))
    for method, value in zip(METHODS, estimates, strict=True):
        if np.isfinite(value):
            mark_estimate(ax, method, scale.place(value), value, reach)
    for turn, (level, value) in enumerate(zip(levels, marked, strict=True)):
        _mark_quantile(ax, scale, level, value, turn)
