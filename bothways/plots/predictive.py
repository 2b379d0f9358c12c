"""What ML, MAP and Bayes each expect of new data."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from bothways.closed_form.distributions import Categorical, Univariate
from bothways.closed_form.family import count
from bothways.closed_form.types import Array
from bothways.closed_form.validate import observations, real, single, unknown, whole
from bothways.comparisons.catalog_problem import CatalogProblem
from bothways.comparisons.problem import Problem, axis_labels
from bothways.display.solution import METHODS
from bothways.plots import canvas
from bothways.plots.canvas import COLOURS, GREY, LINES, literal
from bothways.plots.elements import curve, name_ticks, rug, set_top
from bothways.plots.scale import Entry, Scale, pick
from bothways.plots.tails import log_heights, shade_tails
from bothways.progress import waiting

MAX_NAMED = 24
MAX_GROUPED = 16
ALL_METHODS = tuple(METHODS)


@dataclass(frozen=True, eq=False)
class NextObservation:
    """The predictions of the next observation, or of its first entry if it is a vector."""

    problem: Problem
    future: Any
    bayes: Entry

    @classmethod
    def of(cls, problem: Problem, future: object) -> Self:
        canvas.expect_problem(problem)
        (marginal,) = problem.predictive(future).marginals()
        index = (0,) * np.ndim(marginal.median())
        return cls(problem, problem.future(future), Entry(marginal, index))

    def under(self, method: str) -> Entry | None:
        """One method's predictive, or None if its estimate is missing or no valid parameter."""
        if method == "bayes":
            return self.bayes
        with suppress(ValueError):
            plugged = self.problem.plug_in(getattr(self.problem, method)(), self.future)
            return Entry(plugged.marginals()[0], self.bayes.index)
        return None

    def seen(self) -> Array:
        """The observations, where they are numbers of the same kind as the next one."""
        x = self.problem.seen(self.future)
        return self.bayes.wrap(pick(x, self.bayes.index)) if len(x) else np.empty(0)

    def label(self, ax: Axes, scale: Scale) -> None:
        name = self.problem.outcome_name(self.future)
        scale.apply(ax, literal(name, 34) + ", first entry" * bool(self.bayes.index))
        faces = axis_labels(self.problem.labels(self.problem.parameters[0]), 0)
        if isinstance(self.bayes.marginal, Categorical) and faces and len(faces) <= MAX_NAMED:
            name_ticks(ax, faces)


@waiting("drawing the figure")
def plot_predictive(
    problem: Problem,
    future: object = None,
    *,
    methods: Sequence[str] = ALL_METHODS,
    truth: Univariate | None = None,
    above: float | None = None,
    log: bool = False,
    ax: Axes | None = None,
) -> Figure:
    """New data as ML, MAP and Bayes predict them. `truth` adds the distribution behind the data.

    `above` shades the tail beyond that value, and gives each method's probability of it. With
    `log`, the heights are on a logarithmic axis, on which a thin tail can be seen.
    """
    outcome, methods = NextObservation.of(problem, future), _methods(methods)
    figure, *axes = canvas.panel(ax)
    edge = [] if above is None else [single("above", real("above", above))]
    scale = _draw_fits(axes, [outcome], methods, truth, edge)
    fits = {method: fit for method in methods if (fit := outcome.under(method))}
    if log:
        log_heights(axes[0], scale, list(fits.values()), edge)
    if edge:
        shade_tails(axes[0], scale, fits, edge[0])
    canvas.legend(axes, figure if ax is None else None)
    return figure


@waiting("drawing the figure")
def plot_predictives(
    problems: dict[str, Problem],
    future: object = None,
    *,
    methods: Sequence[str] = ALL_METHODS,
    truth: Univariate | None = None,
) -> Figure:
    """`plot_predictive` for several problems, by title, on the same axes."""
    if not problems:
        raise ValueError("there is no problem to draw")
    outcomes = [NextObservation.of(problem, future) for problem in problems.values()]
    figure, axes = canvas.panels(len(problems), columns=3)
    _draw_fits(axes, outcomes, _methods(methods), truth)
    for ax, name in zip(axes, problems, strict=True):
        canvas.heading(ax, literal(name))
    canvas.legend(axes, figure)
    return figure


def plot_by_size(problem: CatalogProblem, sizes: ArrayLike = (1, 5, 50), **options: Any) -> Figure:
    """`plot_predictives` after the first few observations, for each of these sizes."""
    canvas.expect(problem, CatalogProblem, "a problem from the catalog")
    given, problems = problem.data.as_given(), dict[str, Problem]()
    key, settings = next(iter(given)), (*problem.data.known, "faces")
    if not np.ndim(given[key]) or (key == "counts" and problem.family.name == "die"):
        raise ValueError("this figure needs the observations in order, not a summary of them")
    for n in np.ravel(whole("sizes", observations("sizes", sizes))).tolist():
        if n > len(given[key]):
            raise ValueError(f"sizes has {n}, but there are only {len(given[key])} observations")
        first = {k: v if k in settings or not np.ndim(v) else v[:n] for k, v in given.items()}
        data = problem.family.observe(**first)
        problems[count(n, "observation")] = Problem.of(problem.family, data, problem.given_prior)
    return plot_predictives(problems, **options)


def plot_outlier(problem: CatalogProblem, outlier: float, **options: Any) -> Figure:
    """`plot_predictives` before and after one more observation."""
    canvas.expect(problem, CatalogProblem, "a problem from the catalog")
    usual = {name: [default] for name, default in problem.data.companions.items()}
    after = problem.update([outlier], **usual)
    titles = problem.data.describe(), f"and one more, at {outlier:g}"
    return plot_predictives(dict(zip(titles, (problem, after), strict=True)), **options)


def _methods(methods: Sequence[str]) -> list[str]:
    chosen = [str(m).lower() for m in ([methods] if isinstance(methods, str) else methods)]
    for method in chosen or [""]:
        if method not in METHODS:
            raise unknown("method", method, METHODS)
    return chosen


def _draw_fits(
    axes: list[Axes],
    outcomes: list[NextObservation],
    methods: list[str],
    truth: Univariate | None,
    points: ArrayLike = (),
) -> Scale:
    """Draw each problem's predictions on one scale, which also holds the `points`."""
    fits = [{method: outcome.under(method) for method in methods} for outcome in outcomes]
    true = [] if truth is None else [Entry(truth)]
    shown = [entry for fit in fits for entry in reversed(fit.values()) if entry] + true
    discrete = outcomes[0].bayes.marginal.discrete
    seen = np.concatenate([outcome.seen() for outcome in outcomes])
    quantiles = [entry.quantiles for entry in shown or [outcomes[0].bayes]]
    if len(axes) > 1 and not discrete:  # leave out the outer 2%, to fit the small panels
        quantiles = [q[[0, 2, 2, 3, 4, 5, 6, 7, 7, 9]] for q in quantiles]
    scale = Scale.of(quantiles, discrete, seen).holding(points)
    tops = []
    for ax, outcome in zip(axes, outcomes, strict=True):
        for entry in true:
            tops.append(curve(ax, scale, entry, "truth", {"color": GREY, "linewidth": 0.6}, True))
        tops += draw_fit(ax, scale, outcome, methods)
        outcome.label(ax, scale)
    # Cut off a very narrow fit, whose height would flatten all the others.
    top = min(max(tops), 3 * float(np.median(tops)) + _grouped(scale)) if tops else 0
    for ax in axes:
        set_top(ax, top)
    axes[0].set_ylabel(scale.height_name)
    return scale


def draw_fit(
    ax: Axes, scale: Scale, outcome: NextObservation, methods: Sequence[str]
) -> list[float]:
    """Draw each method's prediction and the data, and return the heights that they need."""
    tops, missing = [], []
    for i, method in enumerate(methods):
        if (found := outcome.under(method)) is None:
            missing.append(_draw_no_fit(ax, scale, outcome, method))
        elif _grouped(scale):
            tops.append(_bars(ax, scale, found, method, i, len(methods)))
        else:
            tops.append(curve(ax, scale, found, METHODS[method], LINES[method]))
    if missing:
        canvas.remark(ax, "\n".join(missing))
    if outcome.seen().size:
        rug(ax, scale.place(outcome.seen()))
    return tops


def _grouped(scale: Scale) -> bool:
    """Whether the outcomes are few enough for a group of bars at each."""
    return scale.discrete and scale.high - scale.low < MAX_GROUPED


def _bars(ax: Axes, scale: Scale, entry: Entry, method: str, place: int, of: int) -> float:
    edges, width = scale.edges(MAX_GROUPED), 0.78 / of
    x, heights = scale.centres(edges) + (place - (of - 1) / 2) * width, scale.shares(entry, edges)
    bars = ax.bar(x, heights, 0.92 * width, color=COLOURS[method], label=METHODS[method])
    # A probability of 0 is what the reader should notice, but its bar is invisible.
    texts = ["0" if h == 0 else f"{h:.3f}" * (of == 1) for h in heights]
    ax.bar_label(bars, texts, color=GREY if of == 1 else COLOURS[method], size=8, padding=1)
    return float(heights.max())


def _draw_no_fit(ax: Axes, scale: Scale, outcome: NextObservation, method: str) -> str:
    seen = outcome.seen()
    if method == "ml" and seen.size and np.ptp(seen) == 0:
        ax.axvline(scale.place(seen)[0], ymax=0.9, label="ML", **LINES["ml"])
        return "ML: a spike, of variance 0"
    return f"{METHODS[method]}: no estimate"
