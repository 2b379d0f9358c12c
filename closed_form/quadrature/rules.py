"""The rule on one panel: Gauss–Lobatto for a continuous variable, and its like for a sum.

Lobatto's nodes include the panel's ends, so no kink or jump can hide outside them.
"""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial import legendre

from bothways.closed_form.quadrature.axes import Coordinate
from bothways.closed_form.types import Array

SIZE = 17
_LAST = legendre.Legendre.basis(SIZE - 1)
NODES = np.concatenate([[-1], np.sort(_LAST.deriv().roots().real), [1]])
WEIGHTS = 2 / (SIZE * (SIZE - 1) * _LAST(NODES) ** 2)
TO_SERIES = np.linalg.inv(legendre.legvander(NODES, SIZE - 1)).T
"""Turns a row of values at the nodes into the Legendre series of the polynomial through them."""
_FROM_MASSES = TO_SERIES / WEIGHTS[:, None]
INTEGRAL = legendre.legint(np.eye(SIZE), lbnd=-1).T
ALL = slice(None)
SPARSE = 160
"""The fewest integers among which the nodes can be spread."""


@dataclass(frozen=True)
class Lobatto:
    """A panel runs from one value of u to another."""

    coordinate: Coordinate

    def position(self, u: Array) -> Array:
        """Where u lies, in the units of the panels' ends."""
        return u

    def middle(self, left: Array, right: Array) -> Array:
        return (left + right) / 2

    def fit(self, line: Array, left: Array, right: Array) -> tuple[Array, Array, Array]:
        """The panels, cut to sizes that the rule can take, and at the known kinks."""
        if not self.coordinate.axis.kinks:
            return line, left, right
        cuts = self.coordinate.to_u(np.array(self.coordinate.axis.kinks))
        first = np.searchsorted(cuts, left + 1e-12, "right")
        pieces = np.maximum(np.searchsorted(cuts, right - 1e-12) - first, 0) + 1
        source, place = _numbered(pieces)
        at = first[source] + place
        start = np.where(place == 0, left[source], cuts.take(at - 1, mode="clip"))
        end = np.where(place == pieces[source] - 1, right[source], cuts.take(at, mode="clip"))
        return line[source], start, end

    def nodes(self, left: Array, right: Array) -> tuple[Array, Array]:
        """A row of u for each panel, and the weights for a density of u."""
        half = (right - left)[:, None] / 2
        u = left[:, None] + half * (1 + NODES)
        u[:, -1] = right
        return u, half * WEIGHTS

    def series(self, left: Array, right: Array, masses: Array, terms: slice = ALL) -> Array:
        """The density on [−1, 1] that gives the nodes these masses, which lie on the last axis."""
        series = masses.reshape(-1, SIZE) @ _FROM_MASSES[:, terms]
        return series.reshape(*masses.shape[:-1], series.shape[1])

    def roughness(self, left: Array, right: Array, masses: Array) -> Array:
        """Each panel's error, from the last terms of its series. A jump's error is about this."""
        last = abs(self.series(left, right, masses, slice(-3, None)))
        return 0.3 * np.maximum(np.maximum(last[..., 0] / 2, last[..., 1]), last[..., 2])

    def partial(self, left: Array, right: Array, masses: Array, position: Array) -> Array:
        """The mass in each panel up to a position."""
        t = 2 * (position - left) / (right - left) - 1
        return legendre.legval(t, (self.series(left, right, masses) @ INTEGRAL).T, tensor=False)


class Summation(Lobatto):
    """A panel holds the integers from `left` up to, but not including, `right`.

    A short one is summed term by term. A long one sums the polynomial through some of its terms.
    """

    def position(self, u: Array) -> Array:
        return self.coordinate.to_x(u)

    def middle(self, left: Array, right: Array) -> Array:
        u = (self.coordinate.to_u(left) + self.coordinate.to_u(right)) / 2
        return np.clip(self.coordinate.to_x(u), left + 1, right - 1)

    def fit(self, line: Array, left: Array, right: Array) -> tuple[Array, Array, Array]:
        length = right - left
        pieces = np.where(length < SPARSE, np.ceil(length / SIZE), 1).astype(int)
        source, place = _numbered(pieces)
        start = left[source] + SIZE * place
        end = np.where(length[source] < SPARSE, start + SIZE, np.inf)
        return line[source], start, np.minimum(end, right[source])

    def nodes(self, left: Array, right: Array) -> tuple[Array, Array]:
        x = left[:, None] + np.arange(SIZE)
        x, weights = np.minimum(x, right[:, None] - 1), (x < right[:, None]).astype(float)
        long = right - left > SIZE
        x[long], _, weights[long] = _spread(left[long], right[long])
        return self.coordinate.to_u(x), weights / self.coordinate.slope(x)

    def series(self, left: Array, right: Array, masses: Array, terms: slice = ALL) -> Array:
        series, long = np.zeros(masses.shape), right - left > SIZE
        _, to_series, weights = _spread(left[long], right[long])
        values = masses[..., long, :] / weights * (right - left)[long, None] / 2
        series[..., long, :] = np.einsum("pnk,...pk->...pn", to_series, values)
        return series[..., terms]

    def partial(self, left: Array, right: Array, masses: Array, position: Array) -> Array:
        t = 2 * (position + 1 - left) / (right - left) - 1
        summed = (_sums(t, right - left) * self.series(left, right, masses)).sum(axis=1)
        listed = np.sum(masses, axis=1, where=left[:, None] + np.arange(SIZE) <= position[:, None])
        return np.where(right - left > SIZE, summed, listed)


def _numbered(pieces: Array) -> tuple[Array, Array]:
    """If each panel is cut into so many pieces: each piece's panel, and its place in it."""
    source = np.repeat(np.arange(len(pieces)), pieces)
    return source, np.arange(len(source)) - (pieces.cumsum() - pieces)[source]


def _spread(left: Array, right: Array) -> tuple[Array, Array, Array]:
    """Integers near Lobatto's nodes, the matrices from their values to a series, and weights."""
    length = (right - left)[:, None]
    steps = np.round((length - 1) * (1 + NODES) / 2)
    to_series = np.linalg.inv(legendre.legvander(2 * (steps + 0.5) / length - 1, SIZE - 1))
    sums = _sums(np.ones(len(left)), right - left) * length / 2
    return left[:, None] + steps, to_series, np.einsum("pn,pnk->pk", sums, to_series)


_FIRST, _THIRD = (legendre.legder(np.eye(SIZE), order) for order in (1, 3))


def _sums(t: Array, length: Array) -> Array:
    """Each Legendre polynomial's midpoint sum from −1 to t, by the Euler–Maclaurin formula."""
    step = (2 / length)[:, None]
    rise = legendre.legvander(t, SIZE) - legendre.legvander(-1.0, SIZE)
    first, third = rise[:, : SIZE - 1] @ _FIRST, rise[:, : SIZE - 3] @ _THIRD
    return rise @ INTEGRAL.T - step**2 / 24 * first + 7 * step**4 / 5760 * third


def rule_for(coordinate: Coordinate) -> Lobatto:
    return (Summation if coordinate.axis.integer else Lobatto)(coordinate)
