"""The von Mises distribution on the circle: exp(κ cos(x − μ)) / (2π I₀(κ)), with x in radians.

Angles that differ by a whole turn are the same, and densities accept any of them. CDFs, quantiles,
moments and draws use the one within π of the peak, so that no interval is cut in two.
"""

from abc import abstractmethod
from functools import cached_property

import numpy as np
from scipy.special import i0e

from bothways.closed_form.distributions.base import Interval, distribution, interval_where, where
from bothways.closed_form.distributions.tabulated import Tabulated
from bothways.closed_form.numerics.special import LOG_2PI
from bothways.closed_form.numerics.stable import nearest, versine
from bothways.closed_form.quadrature.legendre import Area
from bothways.closed_form.types import Array, Condition, Real
from bothways.closed_form.validate import non_negative, real, require

FULL_TURN = 6.3
"""2π, with room for rounding."""


@distribution
class Circular(Tabulated):
    """A distribution of angles that is symmetric about its peak, `mu0`."""

    mu0: Real

    def __post_init__(self) -> None:
        others = {key: non_negative(key, v) for key, v in self.to_dict().items() if key != "mu0"}
        self._store(mu0=nearest(radians("mu0", self.mu0)), **others)

    @abstractmethod
    def _log_density(self, offset: Real) -> Array: ...

    @property
    @abstractmethod
    def _concentration(self) -> Real:
        """About 1/variance, where the peak is sharp."""

    def wrap(self, values: Real) -> Array:
        return nearest(values, self.mu0)

    def logpdf(self, x: Real) -> Array:
        return self._log_density(np.subtract(x, self.mu0))

    def cdf(self, x: Real) -> Array:
        return self._one_by_one(lambda one, x: one._area.below(x - one.mu0) / one._area.total, x)

    def quantile(self, q: Real) -> Array:
        offset = self._one_by_one(lambda one, q: one._area.reaching(q * one._area.total), q)
        return self.mu0 + where(np.equal(q, 0.5), 0, where(np.equal(q, 1), np.pi, offset))

    def mean(self) -> Array:
        return self.mu0 + np.zeros(self.batch_shape)[()]

    def var(self) -> Array:
        """The mean squared angle from the peak; not the "circular variance" 1 − R."""
        return self._one_by_one(lambda one, _: one._moment(2).total)

    def mode(self) -> Array:
        return where(self._one_peak(), self.mean(), np.nan)

    def hdi(self, mass: float = 0.95) -> Interval:
        return interval_where(self._one_peak(), *self.interval(mass))

    def _one_peak(self) -> Condition:
        return self._concentration > 0

    @cached_property
    def _area(self) -> Area:
        return self._moment(0)

    def _moment(self, power: int) -> Area:
        width = 1 / float(np.sqrt(1 + self._concentration))
        return Area.under(
            lambda d: d**power * np.exp(self._log_density(d)), -np.pi, np.pi, 0.0, width
        )


@distribution
class VonMises(Circular):
    """Belief about a direction: `mu0` radians, with concentration `kappa0`. At 0 it is uniform."""

    kappa0: Real

    @property
    def _concentration(self) -> Real:
        return self.kappa0

    def _log_density(self, offset: Real) -> Array:
        return log_peak(self.kappa0) - self.kappa0 * versine(offset)

    def _draw(self, rng: np.random.Generator, size: int) -> Array:
        return self.mu0 + _offsets(rng, self.kappa0, (size, *self.batch_shape))


@distribution
class VonMisesSum(Circular):
    """A von Mises of concentration `kappa` about a direction that is VonMises(`mu0`, `kappa0`).

    Its density is I₀(r) / (2π I₀(κ) I₀(κ₀)), with r the length of κ e^(ix) + κ₀ e^(iμ₀).
    """

    kappa0: Real
    kappa: Real

    @property
    def _concentration(self) -> Real:
        return np.minimum(self.kappa0, self.kappa)

    def _log_density(self, offset: Real) -> Array:
        both, mean = self.kappa + self.kappa0, np.sqrt(self.kappa) * np.sqrt(self.kappa0)
        r = np.hypot(self.kappa - self.kappa0, 2 * mean * np.cos(offset / 2))
        shortfall = 2 * mean * versine(offset) * (mean / np.maximum(r + both, 1e-300))  # both − r
        return log_peak(self.kappa) + log_peak(self.kappa0) - log_peak(r) - shortfall

    def _draw(self, rng: np.random.Generator, size: int) -> Array:
        offsets = (_offsets(rng, k, (size, *self.batch_shape)) for k in (self.kappa0, self.kappa))
        return self.wrap(self.mu0 + sum(offsets))


def radians(name: str, value: object) -> Real:
    angle = real(name, value)
    complaint = "is more than a full turn: angles are in radians (degrees × π/180)"
    require(name, angle, np.abs(angle) <= FULL_TURN, complaint)
    return angle


def log_peak(kappa: Real) -> Array:
    """The von Mises log density at its mode."""
    return -np.log(i0e(kappa)) - LOG_2PI


def _offsets(rng: np.random.Generator, kappa: Real, shape: tuple[int, ...]) -> Array:
    """Draws about 0. NumPy rounds the tiny ones of a huge κ to 0, so there a Normal is used."""
    sharp = rng.standard_normal(shape) / np.sqrt(np.maximum(kappa, 1))
    return np.where(kappa > 1e12, sharp, rng.vonmises(0, kappa, shape))
