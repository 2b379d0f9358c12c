"""A mixture's CDF, tabulated once, since a sum over thousands of nodes at each draw is too slow."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.stated.marginals.densities import MixtureDensity
from bothways.closed_form.stated.marginals.panels import Panels
from bothways.closed_form.stated.marginals.stretch import Stretch
from bothways.closed_form.types import Array

TAIL = 1e-8
"""The table leaves out about this much probability at each end."""

ACCEPTED = 1e-5
"""A table that may be further off than this is made again, in a slower way."""

_STEPS = np.array([0, 1, 2, 3, 4.5, 6, 8, 11, 15, 20, 30, 50, 100, 200])


@dataclass(frozen=True, eq=False)
class CdfTable:
    """In every array the last axis runs over the variable's entries."""

    stretch: Stretch
    panels: Panels

    @classmethod
    @quiet
    def of(cls, density: MixtureDensity) -> Self:
        density = density.thinned()
        weights, components, stretch = density.weights, density.law, density.stretch

        def edges(side: int) -> Array:
            """Out to where the tail is slight, or else too heavy for floating point."""
            slight = (k for k in range(3, len(_STEPS)) if density(side * _STEPS[[k]]).max() < TAIL)
            return side * _STEPS[1 : next(slight, len(_STEPS)) + 1]

        ends = np.r_[edges(-1)[::-1], 0, edges(1)]
        panels = Panels.under(density, ends)
        if max(abs(panels.areas[-1] - 1).max(), panels.error) < ACCEPTED:
            # A CDF that stopped just short of 1 would put its far quantiles at the table's end.
            total = panels.areas[-1]
            panels = replace(panels, areas=panels.areas / total, heights=panels.heights / total)
            return cls(stretch, panels)

        def cdf(t: Array) -> Array:
            return np.array([weights @ components.cdf(x) for x in stretch.x(t[:, None])])

        step = int(np.clip(2e6 / len(weights) / len(stretch.lower), 40, 600))
        return cls(stretch, Panels.through(cdf, np.r_[2 * ends[0], ends, 2 * ends[-1]], step))

    def cdf(self, x: Array) -> Array:
        t = self.stretch.t(x)
        inside = np.minimum(self.panels.below(t), 1)
        return np.where(t == -np.inf, 0, np.where(t == np.inf, 1, inside))

    def quantile(self, q: Array) -> Array:
        x = self.stretch.x(self.panels.reaching(q))
        ends = np.where(q == 0, self.stretch.lower, np.where(q == 1, self.stretch.upper, np.nan))
        return np.where((q > 0) & (q < 1), x, ends)

    @quiet
    def shortest(self, mass: float) -> tuple[Array, Array, Array]:
        """The ends of the shortest interval, and whether it holds just the most probable values."""
        spare, entry = 1 - mass, np.arange(len(self.stretch.lower))
        below, radius = np.full(len(entry), spare / 2), spare / 2
        for _ in range(7):
            tried = np.clip(below + radius * np.linspace(-1, 1, 17)[:, None], 0, spare)
            low, high = self.quantile(np.array([tried, 1 - (spare - tried)]))
            best = (high - low).argmin(axis=0)
            below, radius = tried[best, entry], radius / 8
        t, areas = self.panels.t[:, None], self.panels.areas
        heights, margin = self.panels.heights / self.stretch.slope(t), 1e-3 * min(spare, mass)
        inside = (areas > below + margin) & (areas < below + mass - margin)
        beyond = ((areas < below) | (areas > below + mass)) & (abs(areas - 0.5) < 0.5 - margin)
        single = np.where(inside, heights, np.inf).min(axis=0) > 0.99 * np.where(
            beyond, heights, 0
        ).max(axis=0)
        return low[best, entry], high[best, entry], single
