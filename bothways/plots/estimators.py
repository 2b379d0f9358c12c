"""Figures for estimators and density fits, from the results of `bothways.applications`."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from bothways.closed_form.validate import Values
from bothways.plots import canvas
from bothways.plots.canvas import COLOURS, GREY, INK, LINES, METHODS, SMALL, literal
from bothways.plots.marks import BINS, highest, histogram, name_ticks, rug, set_top
from bothways.plots.scale import Scale, landmarks

MAX_KERNELS = 30


def plot_repeats(repeated: Any) -> Figure:
    """Each estimator's estimates around the truth, and its MSE as bias² + variance."""
    canvas.expect_result(repeated, "Repeated", "repeat_experiment")
    estimates = repeated.estimates
    scale = Scale.of(map(landmarks, estimates.values()), points=[repeated.truth])
    figure, (*axes, last) = canvas.panels(len(estimates) + 1, height=2.6)
    top = 0.0
    for ax, (name, values) in zip(axes, estimates.items(), strict=True):
        edges = _edges(scale, values)
        top = max(top, highest(heights := scale.heights(values, edges)))
        histogram(
            ax, scale.place(edges), heights, f"{repeated.repeats:,} repeats, N = {repeated.n:,}"
        )
        ax.axvline(scale.place(repeated.truth), color=INK, linewidth=1.2, label="truth")
        average = scale.place(repeated.truth + repeated.simulated[name]["bias"])
        ax.axvline(average, color=INK, linewidth=1.2, linestyle=":", label="average estimate")
        scale.apply(ax, "estimate")
        canvas.no_heights(ax)
        canvas.heading(ax, literal(name, 24))
    for ax in axes:
        set_top(ax, top)
    bias, variance = (
        np.array([q[k] for q in repeated.simulated.values()]) for k in ("bias", "variance")
    )
    error_bars(last, bias, variance)
    name_ticks(last, list(estimates), first=0, room=24)
    set_top(last, highest(bias**2 + variance))
    canvas.heading(last, "Mean squared error")
    canvas.legend([*axes, last], figure)
    return figure


def _edges(scale: Scale, values: Values) -> Values:
    """Estimates made from counts lie on a lattice. Bins that ignore it come out as a comb."""
    edges, distinct = scale.edges(BINS), np.unique(values[np.isfinite(values)])
    if scale.log or not 1 < len(distinct) < len(values) / 4:
        return edges
    gap = np.median(np.diff(distinct))
    width = gap * np.ceil((edges[1] - edges[0]) / gap)
    end = distinct[-1] + gap / 2
    return end + width * np.arange((edges[0] - end) // width, (edges[-1] - end) // width + 2)


def error_bars(ax: Axes, bias: Values, variance: Values) -> None:
    at = np.arange(len(bias))
    ax.bar(at, variance, 0.62, color="#B8BEC6", label="variance")
    tops = ax.bar(at, bias**2, 0.62, variance, color="#4A535E", label="bias²")
    ax.bar_label(
        tops, [f"{mse:.3g}" for mse in bias**2 + variance], size=SMALL, color=INK, padding=1
    )


def plot_consistency(consistency: Any, quantity: str = "mse", *, ax: Axes | None = None) -> Figure:
    """The "mse", "variance" or "bias" as N grows: simulated as dots, and exact as lines."""
    canvas.expect_result(consistency, "Consistency", "consistency")
    figure, ax = canvas.panel(ax)
    sizes = consistency.sizes
    for i, name in enumerate(consistency.runs[0].estimates):
        style = LINES.get(name.lower(), canvas.other_line(i))
        simulated, exact = (consistency.curve(name, quantity, k) for k in ("simulated", "exact"))
        ax.plot(sizes, np.where(np.isnan(exact), simulated, exact), label=literal(name), **style)
        ax.plot(sizes, simulated, "o", color=style["color"], markersize=4.5)
    if quantity == "bias":
        ax.axhline(0, color=GREY, linewidth=0.7)
    elif ax.dataLim.y0 > 0:
        ax.set_yscale("log")
        if ax.dataLim.y1 < 1000 * ax.dataLim.y0:  # powers of ten alone would be too few to read
            ax.yaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:g}")
    size_axis(ax, sizes, "sample size N")
    ax.set_ylabel("mean squared error" if quantity == "mse" else quantity)
    canvas.legend([ax])
    return figure


def size_axis(ax: Axes, sizes: Values, name: str) -> None:
    ax.set_xscale("log")
    few = sizes[:: -(-len(sizes) // 10)]
    ax.set_xticks(few, [f"{n:,}" for n in few])
    ax.xaxis.set_minor_locator(NullLocator())
    ax.set_xlabel(name)


def plot_parzen(parzen: Any, *, ax: Axes | None = None) -> Figure:
    """A Parzen density, over the windows that add up to it if they are few."""
    canvas.expect_result(parzen, "Parzen", "parzen")
    figure, ax = canvas.panel(ax)
    x, reach = parzen.x, parzen.width * (0.75 if parzen.kernel == "box" else 3.2)
    scale = Scale(x.min() - reach, x.max() + reach)
    at = scale.edges(1500)
    density = parzen.pdf(at)
    ax.fill_between(scale.place(at), density, color=GREY, alpha=0.12, linewidth=0)
    ax.plot(scale.place(at), density, color=INK, linewidth=1.9, label="Parzen density")
    for i in range(len(x) if len(x) <= MAX_KERNELS else 0):
        one = type(parzen)(**vars(parzen) | {"x": x[i : i + 1]}).pdf(at) / len(x)
        ax.plot(scale.place(at), one, color=canvas.OTHERS[1], linewidth=0.9, label="one window")
    rug(ax, scale.place(x))
    scale.apply(ax, "x")
    set_top(ax, highest(density))
    ax.set_ylabel("density")
    canvas.heading(ax, f"{parzen.kernel.capitalize()} windows of width {parzen.width:.3g}")
    canvas.legend([ax])
    return figure


def plot_widths(parzen: Any, *, ax: Axes | None = None) -> Figure:
    """The search for a width: only the held-out score has a peak."""
    canvas.expect_result(parzen, "Parzen", "parzen")
    if parzen.search is None:
        raise ValueError("this width was given, so there was no search: leave out `width`")
    figure, ax = canvas.panel(ax)
    widths, held_out, training = (parzen.search[k] for k in ("widths", "held_out", "training"))
    ax.plot(widths, training, label="on the training data", **LINES["ml"])
    ax.plot(widths, held_out, color=INK, linewidth=1.9, label="each left out in turn")
    best = held_out.argmax()
    ax.plot(widths[best], held_out[best], "o", color=INK, label=f"best: {widths[best]:.3g}")
    ax.set(xscale="log", xlabel="width", ylabel="mean log density")
    ax.set_ylim(min(held_out[-1], held_out[best] - 1) - 0.2, training.max() + 0.2)
    canvas.legend([ax])
    return figure


def plot_densities(fits: Any, *, ax: Axes | None = None) -> Figure:
    """The three Normal fits beside the Parzen density."""
    canvas.expect_result(fits, "DensityFits", "fit_densities")
    figure, ax = canvas.panel(ax)
    scale, order = Scale(fits.at.min(), fits.at.max()), fits.at.argsort()
    for key, density in fits.density.items():
        if np.isfinite(density).any():
            style = LINES.get(key, {"color": COLOURS["data"], "linewidth": 1.1})
            ax.plot(
                scale.place(fits.at[order]),
                density[order],
                label=METHODS.get(key, "Parzen"),
                **style,
            )
    rug(ax, scale.place(fits.x))
    scale.apply(ax, "x")
    set_top(ax, max(map(highest, fits.density.values())))
    ax.set_ylabel("density")
    canvas.legend([ax])
    return figure
