"""A continuous distribution cut down to a range, and scaled up so that its total is still 1."""

from functools import cached_property

import numpy as np
from scipy import special

from bothways.closed_form.distributions import (
    Beta,
    Gamma,
    InverseGamma,
    Normal,
    Pareto,
    Root,
    Univariate,
)
from bothways.closed_form.distributions.base import distribution, where
from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.types import Array, Condition, Real

_STEP = 1 / 8
_T = _STEP * np.arange(-48, 49)
_BELOW, _ABOVE = special.expit(np.pi * np.sinh(_T)), special.expit(-np.pi * np.sinh(_T))
_WEIGHTS = _STEP * np.pi * np.cosh(_T) * _BELOW * _ABOVE
"""The tanh-sinh rule over the probabilities, which copes with a quantile that is unbounded."""


@distribution
class Truncated(Univariate):
    of: Univariate
    lower: Array
    upper: Array

    @property
    def batch_shape(self) -> tuple[int, ...]:
        return np.shape(self.mass)

    @cached_property
    @quiet
    def _tails(self) -> tuple[Array, Array, Array]:
        """The probabilities below and above the lower bound, and above the upper."""
        of, low, high = self.of, self.lower, self.upper
        return of.cdf(low), survival(of, low), survival(of, high)

    @quiet
    def _up_to(self, x: Real) -> Array:
        """From the lower bound, by whichever tail keeps more digits."""
        (start, above, _), below = self._tails, self.of.cdf(x)
        if (above > 0.5).all():  # the bound is in the lower tail, so the CDF serves
            return np.asarray(below - start)
        left = below < above
        return np.where(left, below - start, above - survival(self.of, np.where(left, np.inf, x)))

    @cached_property
    def mass(self) -> Array:
        return np.maximum(self._up_to(self.upper), 0)

    @quiet
    def logpdf(self, x: Real) -> Array:
        inside = (x >= self.lower) & (x <= self.upper)
        return where(inside, self.of.logpdf(x) - np.log(self.mass), -np.inf)

    def cdf(self, x: Real) -> Array:
        share = self._up_to(np.clip(x, self.lower, self.upper)) / self.mass
        return np.clip(share, 0, 1)

    def quantile(self, q: Real) -> Array:
        x = self._with_tails(q, np.subtract(1, q))
        return where(np.equal(q, 0), self.lower, np.where(np.equal(q, 1), self.upper, x))

    @quiet
    def _with_tails(self, below: Real, above: Real) -> Array:
        below = self._tails[0] + below * self.mass
        above = self._tails[2] + above * self.mass
        left = below < above  # the inverses are slow, except at 0
        from_left, from_right = (
            self.of.quantile(below * left),
            with_survival(self.of, above * ~left),
        )
        x = np.where(left, from_left, from_right)
        return np.clip(x, self.lower, self.upper)

    @cached_property
    @quiet
    def _moments(self) -> tuple[Array, Array]:
        column = (-1, *[1] * len(self.batch_shape))
        x = self._with_tails(_BELOW.reshape(column), _ABOVE.reshape(column))
        middle = x[len(_T) // 2]
        gaps = np.where(np.isfinite(x), x - middle, 0)
        shift = np.tensordot(_WEIGHTS, gaps, 1)
        var = np.square(np.sqrt(_WEIGHTS).reshape(column) * (gaps - shift)).sum(axis=0)
        bounded = np.isfinite(self.upper)
        return (
            np.where(bounded | np.isfinite(self.of.mean()), middle + shift, np.inf),
            np.where(bounded | np.isfinite(self.of.var()), var, np.inf),
        )

    def mean(self) -> Array:
        return self._moments[0][()]

    def var(self) -> Array:
        return self._moments[1][()]

    @quiet
    def mode(self) -> Array:
        places = np.array(np.broadcast_arrays(self.lower, self.upper, self.of.mode()))
        heights = np.nan_to_num(self.logpdf(places), nan=-np.inf, posinf=np.inf)
        best = np.take_along_axis(places, heights.argmax(axis=0)[None], axis=0)[0]
        return where(self._one_peak() & (heights.max(axis=0) < np.inf), best, np.nan)

    @quiet
    def _one_peak(self) -> Condition:
        low, middle, high = (self.logpdf(self.quantile(q)) for q in (1e-6, 0.5, 1 - 1e-6))
        return middle > np.minimum(low, high) + 1e-12


@quiet
def survival(law: Univariate, x: Real) -> Array:
    """P(X > x), with all its digits where it is small."""
    match law:
        case Normal():
            return special.ndtr((law.mu0 - x) / law.sd())
        case Gamma():
            return special.gammaincc(law.shape, law.rate * np.maximum(x, 0))
        case InverseGamma():
            return special.gammainc(law.alpha, law.beta / np.maximum(x, 0))
        case Beta():
            return special.betaincc(law.a, law.b, np.clip(x, 0, 1))
        case Pareto():
            return np.exp(law.log_sf(x))
        case Root():
            return survival(law.of, np.maximum(x, 0) ** law.k)
    return 1 - law.cdf(x)


@quiet
def with_survival(law: Univariate, chance: Array) -> Array:
    """The inverse of `survival`."""
    match law:
        case Normal():
            return law.mu0 - law.sd() * special.ndtri(chance)
        case Gamma():
            return special.gammainccinv(law.shape, chance) / law.rate
        case InverseGamma():
            return law.beta / special.gammaincinv(law.alpha, chance)
        case Beta():
            return special.betainccinv(law.a, law.b, chance)
        case Pareto():
            return law.minimum * chance ** (-1 / law.shape)
        case Root():
            return with_survival(law.of, chance) ** (1 / law.k)
    return law.quantile(1 - chance)
