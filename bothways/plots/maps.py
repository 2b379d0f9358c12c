"""Likelihood, prior and posterior of a Normal, as maps over (μ, σ²)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.types import Array, Real
from bothways.closed_form.validate import unknown
from bothways.comparisons.catalog_problem import CatalogProblem
from bothways.display.numbers import number
from bothways.display.solution import METHODS
from bothways.plots import canvas
from bothways.plots.beliefs import ESTIMATES, relative_to_peak
from bothways.plots.canvas import COLOURS
from bothways.plots.elements import point_beyond
from bothways.plots.scale import Entry, Scale
from bothways.progress import waiting

TITLES = {"likelihood": "Likelihood", "prior": "× prior", "posterior": "∝ posterior"}
ROLES = {"likelihood": "ml", "prior": "prior", "posterior": "bayes"}
PEAK_OF = ROLES | {"posterior": "map"}
"""For each map, the role that colours its shading, and the estimate that lies at its peak."""
BANDS = np.array([0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.9, 1.0001])
"""Contours, as shares of the highest value in view."""


@waiting("drawing the figure")
def plot_maps(problem: CatalogProblem) -> Figure:
    """Likelihood × prior ∝ posterior over (μ, σ²), with the ML and the MAP estimate."""
    scale, top = _limits(problem, list(TITLES))
    figure, axes = canvas.panels(3, height=3.0)
    for ax, which in zip(axes, TITLES, strict=True):
        frame_map(ax, scale, top, TITLES[which])
        draw_map(ax, problem, which, scale, top)
    for ax in axes[1:]:
        ax.set_ylabel("")
    canvas.legend(axes, figure)
    return figure


@waiting("drawing the figure")
def plot_map(
    problem: CatalogProblem, which: str = "posterior", *, ax: Axes | None = None
) -> Figure:
    """One of "likelihood", "prior" and "posterior" over (μ, σ²)."""
    if which not in TITLES:
        raise unknown("map", which, TITLES)
    scale, top = _limits(problem, [which])
    own_figure = ax is None
    figure, ax = canvas.panel(ax, 4.8, 4.2)
    frame_map(ax, scale, top, which.capitalize())
    draw_map(ax, problem, which, scale, top)
    if ax.get_legend_handles_labels()[0]:
        canvas.legend([ax], figure if own_figure else None)
    return figure


def frame_map(ax: Axes, scale: Scale, top: float, title: str) -> None:
    scale.apply(ax, "μ")
    ax.set(xlim=scale.place(np.r_[scale.low, scale.high]), ylim=(0, top), ylabel="σ²")
    canvas.heading(ax, title)


@quiet
def draw_map(
    ax: Axes, problem: CatalogProblem, which: str, scale: Scale, top: float, points: int = 160
) -> None:
    peaks = _peaks(problem, which)
    mu, var = _grid(problem, which, scale, top, points)
    density = problem.log_likelihood if which == "likelihood" else getattr(problem, which).logpdf
    logs = density(mu, var)
    _, peak_var = peaks.get(PEAK_OF[which], (0, 0))
    if not peak_var and logs[0].max() > logs[1:].max():
        # The highest value in view would depend on how near 0 the grid happens to come.
        logs = np.minimum(logs, logs[var > top / 20].max())
        canvas.remark(ax, "rises without bound as σ² → 0")
    heights = np.minimum(np.nan_to_num(relative_to_peak(logs)), 1)
    colours = tints(ROLES[which])(np.linspace(0.1, 0.95, len(BANDS) - 1))
    ax.contourf(scale.place(mu), var, heights, BANDS, colors=colours)
    for role, (x, y) in peaks.items():
        mark_peak(ax, role, scale.place(x), y, f"({number(x, digits=3)}, {number(y, digits=3)})")


def _peaks(problem: CatalogProblem, which: str) -> dict[str, Array]:
    """The peaks (μ, σ²) that this map marks, by role, if they exist."""
    peaks = {"ml": problem.ml(), "prior": problem.prior.mode(), "map": problem.map()}
    roles = list(peaks) if which == "posterior" else [PEAK_OF[which]]
    return {role: peaks[role] for role in roles if np.isfinite(peaks[role]).all()}


def _grid(
    problem: CatalogProblem, which: str, scale: Scale, top: float, points: int
) -> Sequence[Array]:
    """A grid that is finer around the peak and near σ² = 0, where the contours turn sharply."""
    mu, var = scale.edges(points), top * np.linspace(0.02, 1, points) ** 1.5
    if (peak := _peaks(problem, which).get(PEAK_OF[which])) is not None and peak[1] > 0:
        belief = problem.prior if which == "prior" else problem.posterior
        weight = problem.data.n if which == "likelihood" else getattr(belief, "nu", 1)  # type: ignore[attr-defined]
        steps = np.linspace(-1, 1, points // 2)
        near = peak[0] + 5 * steps * np.sqrt(peak[1] / weight)
        mu = np.union1d(mu, near[(near > mu[0]) & (near < mu[-1])])
        var = np.union1d(var, np.minimum(peak[1] * np.exp(2 * steps**3), top))
    return np.meshgrid(mu, var)


def tints(role: str) -> LinearSegmentedColormap:
    return LinearSegmentedColormap.from_list(role, ["white", COLOURS[role]])


def mark_peak(ax: Axes, role: str, x: Real, y: Real, name: str = "") -> None:
    """A peak that is out of view is marked at the nearest edge, with an arrow and its `name`."""
    marker, label = ESTIMATES[role] if role in METHODS else ("s", "prior's peak")
    style: dict[str, Any] = {"color": COLOURS[role], "markeredgecolor": "white", "markersize": 9}
    place = float(np.clip(x, *ax.get_xlim())), float(np.clip(y, *ax.get_ylim()))
    ax.plot(*place, marker, markeredgewidth=1.3, label=label, clip_on=False, zorder=4, **style)
    if place != (x, y):
        arrow = "↑" if y > place[1] else "→" if x > place[0] else "←"
        point_beyond(ax, f"{arrow} {name}", place, COLOURS[role], line=int(role == "prior"))


@quiet
def _limits(problem: CatalogProblem, shown: list[str]) -> tuple[Scale, float]:
    """The axis of μ and the highest σ². They hold the posterior, and the peaks near it."""
    canvas.expect(problem, CatalogProblem, "a Normal problem from the catalog")
    canvas.expect_problem(problem)
    if problem.parameters != ("mu", "var"):
        have = " and ".join(problem.parameters)
        raise ValueError(f"the maps are over mu and var, but {problem.family.name} has {have}")
    belief = problem.prior if shown == ["prior"] and problem.prior.proper else problem.posterior
    mu, var = belief.marginals()
    marked = [peak for which in shown for peak in _peaks(problem, which).values()]
    peaks = np.array([belief.mode(), *marked])
    low, high = Entry(mu).quantiles[[4, 5]]
    # μ gets three interquartile ranges each way, or 7 sd at the mode of σ² if that is less.
    reach = min(3 * (high - low), 7 * np.sqrt(peaks[0, 1] / getattr(belief, "nu", 1e-300)))
    reach = max(reach, 200 * np.spacing(abs(low)))
    centres = peaks[np.abs(peaks[:, 0] - peaks[0, 0]) < 12 * reach, 0]
    top = min(var.quantile(0.9) * 1.5, 7 * peaks[0, 1])
    tops = 1.3 * peaks[peaks[:, 1] < 5 * top, 1]
    return Scale(centres.min() - reach, centres.max() + reach), float(np.r_[top, tops].max())
