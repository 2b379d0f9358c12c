"""Figures of Parzen windows, and of the Normal fits beside them."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bothways.applications.densities.fits import FITS, DensityFits
from bothways.applications.densities.parzen import Parzen
from bothways.plots import canvas
from bothways.plots.canvas import GREY, INK, LINES
from bothways.plots.elements import density_axes, highest, rug
from bothways.plots.scale import Scale

MAX_KERNELS = 30


def plot_parzen(parzen: Parzen, *, ax: Axes | None = None) -> Figure:
    """A Parzen density, over the windows that add up to it if they are few."""
    canvas.expect(parzen, Parzen, "what parzen returns")
    figure, ax = canvas.panel(ax)
    x, reach = parzen.x, parzen.width * (0.75 if parzen.kernel == "box" else 3.2)
    scale = Scale(x.min() - reach, x.max() + reach)
    at = scale.edges(1500)
    density = parzen.pdf(at)
    ax.fill_between(scale.place(at), density, color=GREY, alpha=0.12, linewidth=0)
    ax.plot(scale.place(at), density, color=INK, linewidth=1.9, label="Parzen density")
    for i in range(len(x) if len(x) <= MAX_KERNELS else 0):
        one = replace(parzen, x=x[i : i + 1]).pdf(at) / len(x)
        ax.plot(scale.place(at), one, color=canvas.OTHERS[1], linewidth=0.9, label="one window")
    rug(ax, scale.place(x))
    density_axes(ax, scale, "x", highest(density))
    canvas.heading(ax, f"{parzen.kernel.capitalize()} windows of width {parzen.width:.3g}")
    canvas.legend([ax])
    return figure


def plot_widths(parzen: Parzen, *, ax: Axes | None = None) -> Figure:
    """The search for a width: only the held-out score has a peak."""
    canvas.expect(parzen, Parzen, "what parzen returns")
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


def plot_densities(fits: DensityFits, *, ax: Axes | None = None) -> Figure:
    """The three Normal fits beside the Parzen density."""
    canvas.expect(fits, DensityFits, "what fit_densities returns")
    figure, ax = canvas.panel(ax)
    scale, order = Scale(fits.at.min(), fits.at.max()), fits.at.argsort()
    for key, density in fits.density.items():
        if np.isfinite(density).any():
            style = LINES.get(key, {"color": INK, "linewidth": 1.1})
            ax.plot(scale.place(fits.at[order]), density[order], label=FITS[key], **style)
    rug(ax, scale.place(fits.x))
    density_axes(ax, scale, "x", max(map(highest, fits.density.values())))
    canvas.legend([ax])
    return figure
