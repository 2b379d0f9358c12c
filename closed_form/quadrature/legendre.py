"""Gauss–Legendre quadrature: on each panel, integrate the polynomial through a few values of f.

`gauss_legendre` gives the panels' areas. `Area` keeps the polynomials too, so that a CDF at
thousands of points needs no further values of the density.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from numpy.polynomial import legendre

from bothways.closed_form.numerics.roots import smooth_root
from bothways.closed_form.types import Array

_rule = cache(legendre.leggauss)

ORDER = 14
NODES, WEIGHTS = _rule(ORDER)
TO_INTEGRAL = legendre.legint(np.linalg.inv(legendre.legvander(NODES, ORDER - 1)), lbnd=-1)
"""Turns values at the nodes into the Legendre series of the integral from the panel's left edge."""


def gauss_legendre(f: Callable[[Array], Array], start: Array, end: Array, order: int) -> Array:
    """The integral of f over each panel from `start` to `end`, from `order` values on each."""
    nodes, weights = _rule(order)
    half = (end - start) / 2
    return half * np.tensordot(weights, f(start + np.multiply.outer(1 + nodes, half)), 1)


@dataclass(frozen=True)
class Area:
    edges: Array
    series: Array
    """A column for each panel."""
    before: Array
    """The area to the left of each edge."""

    @classmethod
    def under(
        cls, f: Callable[[Array], Array], low: float, high: float, peak: float, width: float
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

    def below(self, x: Array) -> Array:
        x = np.clip(x, self.edges[0], self.edges[-1])
        panel = self._panel(self.edges, x)
        left, right = self.edges[panel], self.edges[panel + 1]
        within = 2 * (x - left) / (right - left) - 1
        part = legendre.legval(within, self.series[:, panel], tensor=False)
        return np.clip(self.before[panel] + part, self.before[panel], self.before[panel + 1])

    def reaching(self, area: Array) -> Array:
        """The x that has this area below it."""
        panel = self._panel(self.before, area)
        return smooth_root(lambda x: self.below(x) - area, self.edges[panel], self.edges[panel + 1])

    @staticmethod
    def _panel(edges: Array, x: Array) -> Array:
        return np.clip(np.searchsorted(edges, x) - 1, 0, len(edges) - 2)
