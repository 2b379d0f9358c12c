"""A mixture's CDF, tabulated once, since a sum over thousands of nodes at each draw is too slow."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Self

import numpy as np
from scipy.special import betaln, gammaln, log_expit

from bothways.closed_form.distributions import Beta, Gamma, InverseGamma, Normal, Univariate
from bothways.closed_form.numerics.special import LOG_2PI, quiet
from bothways.closed_form.stated.marginals.batches import mapped, taken
from bothways.closed_form.stated.marginals.panels import Panels
from bothways.closed_form.stated.marginals.stretch import Stretch
from bothways.closed_form.stated.marginals.thinning import FEW, matching
from bothways.closed_form.types import Array

TAIL = 1e-8
"""The table leaves out about this much probability at each end."""

ACCEPTED = 1e-5
"""A table that may be further off than this is made again, in a slower way."""

AT_ONCE = 50_000
"""So many values stay in the cache."""
_STEPS = np.array([0, 1, 2, 3, 4.5, 6, 8, 11, 15, 20, 30, 50, 100, 200])


@dataclass(frozen=True, eq=False)
class CdfTable:
    """In every array the last axis runs over the variable's entries."""

    stretch: Stretch
    panels: Panels

    @classmethod
    @quiet
    def of(cls, weights: Array, components: Univariate) -> Self:
        typical = np.searchsorted(np.cumsum(weights), (np.arange(15) + 0.5) / 15)
        stretch = _stretch(taken(components, typical), components)

        density = _Density(weights, components, stretch).thinned()

        weights, components = density.weights, density.law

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
class _Density:
    """The mixture's density in t."""

    weights: Array
    law: Univariate
    stretch: Stretch

    @cached_property
    def _natural(self) -> tuple["_Statistics", Array] | None:
        if (natural := _natural(self.law, self.stretch)) is None:
            return None
        return natural[0], np.stack([coefficient.T for coefficient in natural[1]], axis=1)

    def parts(self, t: Array) -> Callable[[slice, slice | Array], Array]:
        """From some places and entries, the density of u at each node, along the last axis."""
        stretch, t = self.stretch, t[:, None]
        if self._natural is None:
            x, slope = stretch.x(t), stretch.slope(t) / (stretch.width * np.cosh(t))

            def slowly(at: slice, entries: slice | Array) -> Array:
                law = mapped(lambda array: array.T[entries, None], self.law)
                heights = law.pdf(x[at, entries].T[..., None]) * slope[at, entries].T[..., None]
                return np.nan_to_num(heights, posinf=0)

            return slowly
        # In an exponential family, the logs at all nodes and places are one matrix product.
        (statistics, coefficients), u = self._natural, stretch.u(t)
        places = np.clip(np.stack([*statistics(u), np.ones(u.shape)]).T, -1e200, 1e200)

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
        return sums.T * self.stretch.width * np.cosh(t[:, None])

    def thinned(self) -> "_Density":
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
            fewer = _Density(share, taken(self.law, nodes), self.stretch)
            errors = abs(fewer(tests) - exact).max(axis=0)
            if errors.max() < 2e-7:
                return fewer
            chosen = np.argsort(errors)[-4:]
        return self


type _Statistics = Callable[[Array], tuple[Array, Array]]


def _natural(
    law: Univariate, stretch: Stretch
) -> tuple[_Statistics, tuple[Array, Array, Array]] | None:
    """Two functions of u, and their coefficients and the constant in the log density of u."""
    centre = stretch.centre
    match law:
        case Normal():
            gap, precision = law.mu0 - centre, 1 / np.asarray(law.var0)
            constant = (np.log(precision) - LOG_2PI - precision * gap**2) / 2
            return lambda u: (u - centre, (u - centre) ** 2), (
                gap * precision,
                -precision / 2,
                constant,
            )
        case Gamma() | InverseGamma():
            shape, rate = map(np.asarray, law.to_dict().values())
            sign = 1 if isinstance(law, Gamma) else -1
            rate = rate * np.exp(sign * centre)
            constant = shape * np.log(rate) - gammaln(shape)
            return lambda u: (sign * (u - centre), np.exp(sign * (u - centre))), (
                shape,
                -rate,
                constant,
            )
        case Beta():
            a, b = np.asarray(law.a), np.asarray(law.b)
            return lambda u: (log_expit(u), log_expit(-u)), (a, b, -betaln(a, b))
    return None
