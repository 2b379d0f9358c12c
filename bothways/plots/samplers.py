"""Several samplers on one problem, each with its draws under the exact posterior."""

import numpy as np
from matplotlib.figure import Figure

from bothways.closed_form.types import Array
from bothways.comparisons.methods.misses import shares_in_tails, surprise
from bothways.comparisons.methods.side_by_side import SamplerComparison
from bothways.comparisons.report import Report
from bothways.display.numbers import rate
from bothways.plots import canvas
from bothways.plots.canvas import GREY, LARGE, SMALL, WIDE, Picture
from bothways.plots.elements import draws_under, top_entries
from bothways.plots.report import VERDICT_COLOURS
from bothways.plots.scale import Entry, Scale, pick, sample_quantiles, symbol
from bothways.progress import waiting

MAX_COLUMNS = 3


@waiting("drawing the figure")
def plot_samplers(result: SamplerComparison) -> Figure:
    """A row for each sampler. The columns are the entries that the samplers miss most."""
    canvas.expect(result, SamplerComparison, "the result of compare with several samplers")
    reports = result.reports
    exact = next(iter(reports.values())).exact
    misses = [shares_in_tails(exact, r.draws) for r in reports.values() if r.sampler["draws"]]
    scores = {
        name: np.max([np.zeros(shape), *(surprise(m[name]).max(axis=(0, 1)) for m in misses)], 0)
        for name, shape in exact.shapes.items()
    }
    shown, _ = top_entries(scores, exact.each("median"), MAX_COLUMNS)
    figure = Picture(min(3.4 + 3.2 * len(shown), WIDE), 0.9 + 1.35 * len(reports))
    widths = [1.9, *[(figure.get_figwidth() - 1.9) / len(shown)] * len(shown)]
    grid = figure.subplots(len(reports), 1 + len(shown), squeeze=False, width_ratios=widths)
    for column, (name, index) in zip(grid.T[1:], shown, strict=True):
        entry = Entry(exact.marginals[name], index)
        curve: Entry | Array = entry
        bulk = entry.quantiles
        if np.isnan(bulk[1:-1]).all():  # such as a covariance, whose marginal has no formula
            curve = pick(exact.sample(10_000, np.random.default_rng(0))[name], index)
            bulk = sample_quantiles(curve)
        scale = Scale.of([bulk], entry.marginal.discrete).with_cliff(bulk)
        for ax, report in zip(map(canvas.style_axes, column), reports.values(), strict=True):
            draws_under(ax, scale, curve, pick(report.draws[name], index).ravel(), "draws")
            scale.apply(ax, symbol(name, index, exact.labels.get(name)))
            canvas.no_heights(ax)
        top = max(ax.get_ylim()[1] for ax in column)
        for ax in column:
            ax.set_ylim(0, top)
        for ax in column[:-1]:
            ax.set_xlabel("")
            ax.tick_params(labelbottom=False)
    for ax, (name, report) in zip(grid[:, 0], reports.items(), strict=True):
        ax.set_axis_off()
        colour = VERDICT_COLOURS[report.verdict]
        ax.text(0, 0.8, f"{name}: {report.verdict}", color=colour, size=LARGE, weight="bold")
        ax.text(0, 0.7, _health(report), color=GREY, size=SMALL, va="top")
    canvas.legend(list(grid[:, 1]), figure)
    return figure


def _health(report: Report) -> str:
    s = report.sampler
    if not s["draws"]:
        return "no draws"
    lines = [f"{s['chains'] * s['draws']:,} draws, {s['ess']:,.0f} effective"]
    lines += [f"{rate(s['ess_per_second'])} effective a second"] if "ess_per_second" in s else []
    return "\n".join(lines + [f"{s['divergences']:,} divergent"] * bool(s["divergences"]))
