"""Bounds on a distribution's mean and sd, from its CDF alone.

The CDF gives the probability of each cell of a fine grid. Putting each cell's probability at one
end of it, and then at the other, bounds any moment from both sides, whatever the density's shape.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr

from bothways.closed_form.distributions import Univariate
from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.types import Array, Real

LEVELS = ndtr(np.linspace(-6, 6, 25))
"""The grid passes through the quantiles at these levels, from 1e-9 to 1 − 1e-9."""


@dataclass(frozen=True)
class Bounds:
    low: Array
    high: Array


@dataclass(frozen=True, eq=False)
class CdfGrid:
    """Every array has the grid's points along its first axis, and then the parameter's entries."""

    x: Array
    """Measured from `origin`, in multiples of `unit`, so that no power of it overflows."""
    cdf: Array
    origin: Array
    unit: Array
    step: Array
    """The distance between neighbouring values of a discrete variable, and otherwise 0."""
    ends: Array
    """The lowest and the highest possible value."""
    tails_may_change: bool
    """A mixture may have a component that is too slight to show on the grid."""

    @classmethod
    @quiet
    def of(cls, marginal: Univariate, quantiles: Array, ends: Array) -> Self:
        cells = 32 if quantiles[0].size < 100 else 8
        x = np.linspace(quantiles[:-1], quantiles[1:], cells, endpoint=False, axis=1)
        x = np.concatenate([quantiles[:1] - marginal.discrete, *x, quantiles[-1:]])
        x = np.floor(x) if marginal.discrete else x
        origin, unit = quantiles[len(quantiles) // 2], np.maximum(x[-1] - x[0], 1e-300)
        slight = np.min(getattr(marginal, "weights", 1.0)) < 1e-5
        return cls(
            (x - origin) / unit,
            marginal.cdf(np.nan_to_num(x)) + 0 * unit,
            origin,
            unit,
            marginal.discrete / unit,
            (ends - origin) / unit,
            bool(slight),
        )

    @quiet
    def mean(self) -> Bounds:
        low, high = self._mean_within()
        below, above = self._tails(1, 0.0)
        return Bounds(*(self.origin + self.unit * end for end in (low - below, high + above)))

    @quiet
    def sd(self) -> Bounds:
        low, high = self._mean_within()
        centre = (low + high) / 2
        least, most = self._moment(2, centre)
        least -= ((high - low) / 2) ** 2  # the centre may miss the mean by this much
        return Bounds(self.unit * np.sqrt(least.clip(0)), self.unit * np.sqrt(most))

    @quiet
    def kurtosis(self) -> Array:
        """An upper bound on E(x − mean)⁴ / sd⁴."""
        centre = sum(self._mean_within()) / 2
        return self._moment(4, centre)[1] / self._moment(2, centre)[0] ** 2

    def _cells(self) -> tuple[Array, Array, Array]:
        """Each cell's probability, and its two ends. The tails are pulled in to the grid's ends."""
        x, mass = self.x, np.diff(self.cdf, axis=0, prepend=0, append=1)
        right = np.concatenate([x, x[-1:]])
        return mass, np.minimum(np.concatenate([x[:1], x]) + self.step, right), right

    def _mean_within(self) -> tuple[Array, Array]:
        mass, left, right = self._cells()
        return (mass * left).sum(axis=0), (mass * right).sum(axis=0)

    def _moment(self, power: int, centre: Real) -> tuple[Array, Array]:
        mass, left, right = self._cells()
        nearest = np.abs(np.clip(centre, left, right) - centre)
        furthest = np.maximum(np.abs(left - centre), np.abs(right - centre))
        least, most = ((mass * distance**power).sum(axis=0) for distance in (nearest, furthest))
        return least, most + sum(self._tails(power, centre))

    def _tails(self, power: int, centre: Real) -> list[Array]:
        """At most how much each tail beyond the grid adds to E|x − centre|^power.

        In a tail that falls as a power or faster, each hundredfold drop in probability adds at most
        a fixed ratio of what the last one added. So sum that geometric series, and double it.
        """
        size = (np.abs(self.x - centre) + self.step) ** power
        tails = []
        for beyond, sizes, end in (
            (self.cdf, size, self.ends[0]),
            (1 - self.cdf[::-1], size[::-1], self.ends[1]),
        ):
            far, near = (
                (np.diff(beyond.clip(level, 100 * level), axis=0) * sizes[:-1]).sum(axis=0)
                for level in (1e-9, 1e-7)
            )
            ratio, left_out = far / near, beyond[0] + 1e-15
            series = 2 * far * ratio / (1 - ratio) + left_out * 2**power * sizes[0]
            series = np.where((ratio < 0.9) & (not self.tails_may_change), series, np.inf)
            tails.append(np.fmin(series, left_out * np.abs(end - centre) ** power))
        return tails
