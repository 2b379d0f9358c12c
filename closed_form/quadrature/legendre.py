"""The area under a smooth density, for CDFs that have no closed form.

On each panel the density is replaced by a polynomial, whose integral is another polynomial. After
that one-off cost, a CDF at thousands of points needs no further values of the density.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.polynomial import legendre

from bothways.closed_form.numerics.special import find_root
from bothways.closed_form.validate import Values

ORDER = 14
NODES, WEIGHTS = legendre.leggauss(ORDER)
TO_INTEGRAL = legendre.legint(np.linalg.inv(legendre.legvander(NODES, ORDER - 1)), lbnd=-1)
"""Values at the nodes → the Legendre series of the integral from the panel's left edge."""


@dataclass(frozen=True)
class Area:
    edges: Values
    series: Values
    """A column for each panel."""
    before: Values
    """The area to the left of each edge."""

    @classmethod
    def under(
        cls, f: Callable[[Values], Values], low: float, high: float, peak: float, width: float
    ) -> Self:
        """Panels are a fraction of `width` near the `peak`, and grow with the distance from it."""
        first, last = np.arcsinh((np.array([low, high]) - peak) / width)
        edges = peak + width * np.sinh(np.linspace(first, last, int(6 * (last - first)) + 2))
        edges[[0, -1]] = low, high
        half = np.diff(edges) / 2
        values = half * f(edges[:-1] + half * (1 + NODES[:, None]))
        return cls(edges, TO_INTEGRAL @ values, np.append(0, np.cumsum(WEIGHTS @ values)))

    @property
    def total(self) -> float:
        return float(self.before[-1])

    def below(self, x: Values) -> Values:
        x = np.clip(x, self.edges[0], self.edges[-1])
        panel = self._panel(self.edges, x)
        left, right = self.edges[panel], self.edges[panel + 1]
        within = 2 * (x - left) / (right - left) - 1
        part = legendre.legval(within, self.series[:, panel], tensor=False)
        return np.clip(self.before[panel] + part, self.before[panel], self.before[panel + 1])

    def reaching(self, area: Values) -> Values:
        """The x that has this area below it."""
        panel = self._panel(self.before, area)
        return find_root(lambda x: self.below(x) - area, self.edges[panel], self.edges[panel + 1])

    @staticmethod
    def _panel(edges: Values, x: Values) -> Values:
        return np.clip(np.searchsorted(edges, x) - 1, 0, len(edges) - 2)
