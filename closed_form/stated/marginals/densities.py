"""A mixture's density at many places, as quickly as its components allow."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Self

import numpy as np
from scipy.special import betaln, gammaln, log_expit

from bothways.closed_form.distributions import Beta, Gamma, InverseGamma, Normal, Univariate
from bothways.closed_form.numerics.special import LOG_2PI, quiet
from bothways.closed_form.stated.marginals.batches import mapped, taken
from bothways.closed_form.stated.marginals.stretch import Stretch
from bothways.closed_form.stated.marginals.thinning import FEW, matching
from bothways.closed_form.types import Array

AT_ONCE = 50_000
"""So many values stay in the cache."""


def _stretch(typical: Univariate, components: Univariate) -> Stretch:
    ends = typical if isinstance(typical, Beta | Gamma | InverseGamma | Normal) else components
    lower, upper = ends.quantile(0.0).min(axis=0), ends.quantile(1.0).max(axis=0)
    plain = Stretch(lower, upper, np.zeros(1), np.ones(1))
    low, high = (np.clip(plain.unbounded(typical.quantile(q)), -1e300, 1e300) for q in (0.16, 0.84))
    limit = np.where(np.isfinite(lower) | np.isfinite(upper), 30.0, np.inf)
    middles = np.sort(low / 2 + high / 2, axis=0)
    width = np.hypot(np.median(high - low, axis=0) / 2, (middles[12] - middles[2]) / 2)
    return Stretch(
        lower, upper, np.clip(middles[7], -20 * limit, 20 * limit), np.minimum(width, limit)
    )


@dataclass(frozen=True, eq=False)
class MixtureDensity:
    """The mixture's density in t, which is the same for all entries or has an axis for them."""

    weights: Array
    law: Univariate
    stretch: Stretch

    @classmethod
    @quiet
    def of(cls, weights: Array, components: Univariate) -> Self:
        typical = np.searchsorted(np.cumsum(weights), (np.arange(15) + 0.5) / 15)
        return cls(weights, components, _stretch(taken(components, typical), components))

    @cached_property
    def _natural(self) -> Array | None:
        """Shaped (entries, coefficients, nodes)."""
        found = _coefficients(self.law, self.stretch.centre)
        return None if found is None else np.stack([each.T for each in found], axis=1)

    def parts(self, t: Array) -> Callable[[slice, slice | Array], Array]:
        """From some places and entries, the density of u at each node, along the last axis."""
        stretch, t = self.stretch, t.reshape(len(t), -1)
        if self._natural is None:
            x, slope = stretch.x(t), stretch.slope(t) / (stretch.width * np.cosh(t))

            def slowly(at: slice, entries: slice | Array) -> Array:
                law = mapped(lambda array: array.T[entries, None], self.law)
                heights = law.pdf(x[at, entries].T[..., None]) * slope[at, entries].T[..., None]
                return np.nan_to_num(heights, posinf=0)

            return slowly
        # In an exponential family, the logs at all nodes and places are one matrix product.
        coefficients, u = self._natural, stretch.u(t)
        statistics = _statistics(self.law, u, stretch.centre)
        places = np.clip(np.stack([*statistics, np.ones(u.shape)]).T, -1e200, 1e200)

        def quickly(at: slice, entries: slice | Array) -> Array:
            logs = places[entries, at] @ coefficients[entries]
            # Numbers that underflow are slow, and the floor costs nothing that matters.
            return np.exp(np.maximum(logs, -600, out=logs), out=logs)

        return quickly

    def __call__(self, t: Array) -> Array:
        parts, sums = self.parts(t), np.empty((len(self.stretch.lower), len(t)))
        rows = max(AT_ONCE // len(self.weights), 1)
        step = max(rows // len(t), 1)
        for entry, k in product(range(0, len(sums), step), range(0, len(t), rows)):
            entries, at = slice(entry, entry + step), slice(k, k + rows)
            sums[entries, at] = parts(at, entries) @ self.weights
        return sums.T * self.stretch.width * np.cosh(t.reshape(len(t), -1))

    @quiet
    def of_x(self, x: Array) -> Array:
        """The density of x, where the quick way keeps ten digits; and elsewhere `nan`."""
        if self._natural is None or not (abs(self._natural[:, 2]) @ self.weights < 1e5).all():
            return np.full(x.shape, np.nan)
        t = self.stretch.t(x)
        heights = self(t)
        return np.where(heights > 1e-200, heights / self.stretch.slope(t), np.nan)

    def thinned(self) -> "MixtureDensity":
        """Nodes that suit a few of many entries usually suit them all, and that is then tested."""
        weights, entries = self.weights, len(self.stretch.lower)
        if entries < 32 or len(weights) < 2 * FEW or entries * len(weights) < 2e5:
            return self
        parts, rows = self.parts(np.linspace(-2.8, 2.8, 15)), [weights[None]]
        tests = np.array([-2.5, -1.7, -0.9, 0.1, 0.7, 1.5, 2.3])
        chosen = np.argsort(self.stretch.centre)[np.linspace(0, entries - 1, 6).astype(int)]
        exact = self(tests)
        for _ in range(4):
            rows.append(parts(slice(None), chosen).reshape(-1, len(weights)) * weights)
            nodes, share = matching(np.vstack(rows), weights)
            fewer = MixtureDensity(share, taken(self.law, nodes), self.stretch)
            errors = abs(fewer(tests) - exact).max(axis=0)
            if errors.max() < 2e-7:
                return fewer
            chosen = np.argsort(errors)[-4:]
        return self


def _statistics(law: Univariate, u: Array, centre: Array) -> tuple[Array, Array]:
    """The two functions of u in the log density of u."""
    match law:
        case Normal():
            return u - centre, (u - centre) ** 2
        case Beta():
            return log_expit(u), log_expit(-u)
    gap = u - centre if isinstance(law, Gamma) else centre - u
    return gap, np.exp(gap)


def _coefficients(law: Univariate, centre: Array) -> tuple[Array, Array, Array] | None:
    """Those functions' coefficients, and the constant."""
    match law:
        case Normal():
            gap, precision = law.mu0 - centre, 1 / np.asarray(law.var0)
            constant = (np.log(precision) - LOG_2PI - precision * gap**2) / 2
            return gap * precision, -precision / 2, constant
        case Gamma() | InverseGamma():
            shape, rate = map(np.asarray, law.to_dict().values())
            rate = rate * np.exp(centre if isinstance(law, Gamma) else -centre)
            return shape, -rate, shape * np.log(rate) - gammaln(shape)
        case Beta():
            a, b = np.asarray(law.a), np.asarray(law.b)
            return a, b, -betaln(a, b)
    return None
