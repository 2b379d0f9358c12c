"""A comparison at a glance: the draws under the exact answer, and the size of every gap."""

import math
import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Annotation
from numpy.typing import ArrayLike

from bothways.closed_form.distributions import Univariate
from bothways.closed_form.types import Array
from bothways.closed_form.validate import unknown
from bothways.comparisons.checks.check import Index, Test, find
from bothways.comparisons.report import Report
from bothways.plots import canvas
from bothways.plots.canvas import COLOURS, GREY, INK, NORMAL, WIDE, Picture, literal
from bothways.plots.checks import checks_height, draw_checks
from bothways.plots.elements import draws_under, top_entries
from bothways.plots.predictive import NextObservation
from bothways.plots.scale import Entry, Scale, pick, sample_quantiles, symbol
from bothways.progress import waiting

MAX_PANELS = 7
MAX_QUANTITIES = 4
REFERENCE_DRAWS = 20_000
VERDICT_COLOURS = {"agree": "#008060", "disagree": "#C2410C", "inconclusive": "#9A6700"}


@waiting("drawing the figure")
def plot_report(report: Report, *, banner: bool = True) -> Figure:
    """The draws under the exact posterior, the two predictives, and each check's error."""
    shown, _ = shown_entries(report)
    firsts = [(name, (0,) * (draws.ndim - 2)) for name, (_, draws) in report.derived.items()]
    shown += firsts[-MAX_QUANTITIES:]  # those that came with the call are the last
    count = len(shown) + (report.new_data is not None)
    summary = textwrap.wrap(report.summary, 135) if banner else []
    if selection := selection_note(report):
        summary.append(selection)
    top = 0.4 * banner + 0.17 * len(summary) + 0.02
    heights = top, 0.4 + 2.25 * math.ceil(count / 4), checks_height(report)
    figure = Picture(WIDE, sum(heights))
    _, middle, bottom = figure.stack(heights)
    if banner:
        _banner(figure, report)
    lines = "\n".join(literal(line, 140) for line in summary)
    figure.text(0.012, 1 - 0.36 * banner / sum(heights), lines, color=GREY, size=NORMAL, va="top")
    axes = canvas.tile(middle, count)
    for ax, (name, index) in zip(axes, shown, strict=False):
        _draw_posterior(ax, report, name, index)
    if report.new_data is not None:
        _draw_predictive(axes[-1], report)
    canvas.legend(axes, middle)
    draw_checks(bottom, report)
    return figure


@waiting("drawing the figure")
def plot_draws(
    report: Report, parameter: str | None = None, index: ArrayLike = (), *, ax: Axes | None = None
) -> Figure:
    """The draws of one parameter under its exact posterior. `index` picks an entry, from 0."""
    canvas.expect(report, Report, "the result of compare")
    name = parameter or report.exact.names[0]
    if name not in report.draws | report.derived:
        raise unknown("parameter", name, report.draws | report.derived)
    shape = _exact_and_draws(report, name)[1].shape[2:]
    entry = tuple(np.ravel(index).tolist()) or (0,) * len(shape)
    if entry not in np.ndindex(shape):
        raise ValueError(f"index = {entry} is no entry of {name}, which has shape {shape}")
    figure, ax = canvas.panel(ax)
    _draw_posterior(ax, report, name, entry)
    canvas.legend([ax])
    return figure


def shown_entries(report: Report, limit: int = MAX_PANELS) -> tuple[list[tuple[str, Index]], int]:
    """The entries that get a panel, furthest from their exact means first; and the total."""
    canvas.expect(report, Report, "the result of compare")
    scores = {name: np.zeros(draws.shape[2:]) for name, draws in report.draws.items()}
    for name in scores:
        if check := find(report.checks, Test.MEAN, name):
            scores[name] = scores[name] + np.abs(check.gaps)
    medians = {name: marginal.median() for name, marginal in report.exact.marginals.items()}
    return top_entries(scores, medians, limit)


def selection_note(report: Report, limit: int = MAX_PANELS) -> str:
    """A sentence that says which entries have panels. It is empty if all do."""
    shown, total = shown_entries(report, limit)
    why = ", whose means are furthest off" * bool(report.sampler["draws"])
    return f"Shown: {len(shown)} entries of {total:,}{why}." * (total > len(shown))


def entry_symbol(report: Report, name: str, index: Index) -> str:
    return symbol(name, index, report.exact.labels.get(name))


def report_title(report: Report) -> str:
    if report.problem:
        return report.problem.title.replace(": ", ", ", 1)
    return "your PyMC model" if report.exact.is_sampled else "your own family"


def _banner(figure: Figure, report: Report) -> None:
    bold: dict[str, Any] = {"color": VERDICT_COLOURS[report.verdict], "size": 14, "weight": "bold"}
    height = 1 - 0.27 / figure.get_figheight()
    verdict = figure.text(0.012, height, report.verdict.capitalize(), **bold)
    title = literal(report_title(report), 90)
    words = Annotation(title, (1, height), (9, 0), (verdict, "figure fraction"), "offset points")
    figure.add_artist(words).set(color=INK, fontsize=11.5, in_layout=False)


def _exact_and_draws(report: Report, name: str) -> tuple[Univariate, Array]:
    return report.derived.get(name) or (report.exact.marginals[name], report.draws[name])


def _draw_posterior(ax: Axes, report: Report, name: str, index: Index) -> None:
    (marginal, draws), who = _exact_and_draws(report, name), _who(report)
    draws, shape = pick(draws, index).ravel(), draws.shape[2:]
    entry = Entry(marginal, index)
    exact: Entry | Array = entry
    bulk = entry.quantiles
    if np.isnan(bulk[1:-1]).all() and name in report.draws:  # such as a covariance
        count = min(REFERENCE_DRAWS, 4 * 10**6 // math.prod(shape))
        exact = pick(report.exact.sample(count, np.random.default_rng(0))[name], index)
        bulk = sample_quantiles(exact)
    points = {}  # the exact value and the estimate
    for test in (Test.MEAN, Test.MAP):
        tested = Test.QUANTITY_MEAN if test is Test.MEAN and name in report.derived else test
        if check := find(report.checks, tested, name):
            points[test] = [np.broadcast_to(v, shape)[index] for v in (check.exact, check.estimate)]
    wanted = [pair[0] for pair in points.values()]
    scale = Scale.of([bulk, sample_quantiles(draws)], marginal.discrete, wanted).with_cliff(bulk)
    draws_under(ax, scale, exact, draws, f"{who} draws")
    label = entry_symbol(report, name, index)
    scale.apply(ax, label)
    canvas.no_heights(ax)
    canvas.heading(ax, f"Posterior of {label}" if len(label) <= 14 else "Posterior")
    joint = "joint " * (len(report.draws) > 1 or bool(index))
    low, high = ax.get_xlim()
    for test, pair in points.items():
        if test is Test.MEAN:
            word, whose, colour, height = "mean", who, COLOURS["bayes"], 0.14
        else:
            word, whose, colour, height = f"{joint}MAP", "PyMC's", COLOURS["map"], 0.26
        true, found = scale.place(np.array(pair, dtype=float))
        if low <= true <= high:
            ax.axvline(true, ymax=0.95, color=colour, lw=1, dashes=(4, 2), label=f"exact {word}")
        if low <= found <= high and np.isfinite(pair[0]):
            thick: dict[str, Any] = {"color": INK if test is Test.MEAN else colour, "lw": 2.5}
            ax.axvline(found, ymax=height, zorder=3 - height, label=f"{whose} {word}", **thick)


def _draw_predictive(ax: Axes, report: Report) -> None:
    assert report.problem is not None
    assert report.new_data is not None
    outcome = NextObservation.of(report.problem, report.future)
    draws = pick(report.new_data, outcome.bayes.index).ravel()
    quantiles = [outcome.bayes.quantiles, sample_quantiles(draws)]
    scale = Scale.of(quantiles, outcome.bayes.marginal.discrete)
    draws_under(ax, scale, outcome.bayes, draws, f"{_who(report)} draws")
    outcome.label(ax, scale)
    canvas.no_heights(ax)
    canvas.heading(ax, "Predictive")


def _who(report: Report) -> str:
    return "your" if report.own_draws else "PyMC's"
