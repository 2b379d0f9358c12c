"""How the chains behaved, drawn by ArviZ; and whether many posteriors are calibrated."""

import warnings
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bothways.comparisons.checks.diagnostics import MIN_DRAWS
from bothways.comparisons.report import Report
from bothways.plots import canvas
from bothways.plots.canvas import COLOURS, FAINT, GREY, OTHERS, literal
from bothways.plots.report import entry_symbol, shown_entries
from bothways.plots.scale import Scale, pick, sample_quantiles, symbol
from bothways.progress import waiting

if TYPE_CHECKING:
    from bothways.comparisons.calibration import Calibration

MAX_PANELS = 4
CHAINS = ("#56B4E9", "#E69F00", "#7B5EA7", "#4A535E")


@waiting("drawing the figure")
def plot_trace(report: Report) -> Figure:
    """Each chain's path. Chains that have mixed overlap like one band of noise."""
    figure, axes = _through_arviz(report, "plot_trace", "trace", {"linewidth": 0.5, "alpha": 0.75})
    for ax in axes:
        ax.set_xlabel("draw")
    return figure


@waiting("drawing the figure")
def plot_ranks(report: Report) -> Figure:
    """Each chain's ranks among all draws, as an ECDF minus the uniform one. Flat is good."""
    canvas.expect(report, Report, "the result of compare")
    if not can_rank(report):
        raise ValueError(f"ranks need at least 2 chains of {MIN_DRAWS} draws")
    figure, axes = _through_arviz(report, "plot_rank", "ecdf_lines", {}, method="envelope")
    for ax in axes:
        ax.set_xlabel("rank among all chains")
    axes[0].set_ylabel("ECDF − uniform")
    return figure


def can_rank(report: Report) -> bool:
    return bool(report.sampler["chains"] > 1 and report.sampler["draws"] >= MIN_DRAWS)


def plot_calibration(calibration: "Calibration") -> Figure:
    """The ranks of the true values, as an ECDF minus the uniform one, inside the band of chance."""
    from bothways.comparisons.calibration import Calibration, ecdf  # this loads PyMC

    canvas.expect(calibration, Calibration, "a calibration")
    names = list(dict.fromkeys(name for side in calibration.ranks.values() for name in side))
    grid, low, high = calibration.band
    figure, axes = canvas.panels(len(names), height=2.5)
    for ax, name in zip(axes, names, strict=True):
        band = "chance, over the whole curve"
        ax.fill_between(grid, low - grid, high - grid, color=FAINT, linewidth=0, label=band)
        ax.axhline(0, color=GREY, linewidth=0.7)
        for side, ranks in calibration.ranks.items():
            if name in ranks:
                colour = COLOURS["bayes"] if side == "closed form" else OTHERS[2]
                ax.plot(grid, ecdf(ranks[name]) - grid, color=colour, lw=1.6, label=literal(side))
        canvas.heading(ax, symbol(name))
        ax.set(xlim=(0, 1), xlabel="rank of the true value")
    axes[0].set_ylabel("ECDF − uniform")
    canvas.legend(axes, figure)
    return figure


def _through_arviz(
    report: Report, plot: str, visual: str, look: dict[str, Any], **options: Any
) -> tuple[Figure, list[Axes]]:
    """ArviZ draws on our own axes, so that its figures look and behave like the rest."""
    import xarray as xr
    from arviz_base import from_dict

    arviz_plots: Any = import_module("arviz_plots")  # slow to load, and untyped
    shown, _ = shown_entries(report, MAX_PANELS)
    if not report.sampler["draws"]:
        raise ValueError("this comparison made no draws")
    figure, axes = canvas.panels(len(shown), height=2.2)
    series = {}
    for i, (ax, (name, index)) in enumerate(zip(axes, shown, strict=True)):
        values, label = pick(report.draws[name], index), entry_symbol(report, name, index)
        if plot == "plot_trace":
            scale = Scale.of([sample_quantiles(values.ravel())])
            values, label = np.clip(scale.place(values), -1e300, 1e300), scale.name(label)
        else:  # ArviZ fails on a constant, so hand it ranks whose ties are already broken
            order = np.lexsort((np.random.default_rng(0).random(values.size), values.ravel()))
            values = order.argsort().reshape(values.shape).astype(float)
        series[f"v{i}"] = values
        canvas.heading(ax, label)
    statistics = {k: v for k, v in report.statistics.items() if k == "diverging"}
    groups = {"posterior": series} | ({"sample_stats": statistics} if statistics else {})
    with warnings.catch_warnings(action="ignore"):  # it warns if chains outnumber draws
        tree = from_dict(groups)
    # A PlotCollection tells ArviZ which of our axes each variable goes on.
    targets = xr.Dataset({f"v{i}": xr.DataArray(np.array(ax)) for i, ax in enumerate(axes)})
    viz = xr.DataTree.from_dict({"/": xr.Dataset({"figure": np.array(figure)}), "plot": targets})
    by_chain = {"aes": {"color": ["chain"], "overlay": ["chain"]}, "color": list(CHAINS)}
    draws = tree["posterior"].to_dataset()
    collection = arviz_plots.PlotCollection(draws, viz, backend="matplotlib", **by_chain)
    visuals = {visual: look, "title": False, "xlabel": False}
    visuals |= {"ticklabels": False} if plot == "plot_trace" else {"remove_axis": False}
    with warnings.catch_warnings(action="ignore"):
        getattr(arviz_plots, plot)(tree, plot_collection=collection, visuals=visuals, **options)
    if (chains := report.sampler["chains"]) <= len(CHAINS):
        for i, colour in enumerate(CHAINS[:chains]):
            axes[0].plot([], [], color=colour, label=f"chain {i + 1}")
        canvas.legend(axes, figure)
    return figure, axes
