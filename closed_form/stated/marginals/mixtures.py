"""An eliminated variable's marginal: its conditional at each node, mixed by the nodes' weights."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from bothways.closed_form.distributions import Discrete, Univariate
from bothways.closed_form.distributions.base import Interval, distribution, interval_where, outside
from bothways.closed_form.numerics.peaks import climb
from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.stated.conjugates.finite import Outcomes
from bothways.closed_form.stated.conjugates.matrix_entries import MatrixEntries
from bothways.closed_form.stated.density.points import BLOCK
from bothways.closed_form.stated.marginals.batches import mapped, taken
from bothways.closed_form.stated.marginals.densities import MixtureDensity
from bothways.closed_form.stated.marginals.tables import CdfTable
from bothways.closed_form.types import Array, Real


def mixed(weights: Array, components: Univariate, mean: Array, var: Array) -> Univariate:
    """The components run along their first axis. The moments are found apart, with more care."""
    weights = weights / weights.sum()
    match components:
        case Outcomes():
            return Outcomes(np.tensordot(weights, components.p, 1), components.first)
        case MatrixEntries():
            inner = mixed(weights, components.on_diagonal, np.diag(mean), np.diag(var))
            return MatrixEntries(inner, mean, var)
    kind = CountMixture if components.discrete else NodeMixture
    return kind(weights, components, np.asarray(mean), np.asarray(var))


@distribution
class Mixed(Univariate):
    weights: Array
    components: Univariate
    means: Array
    variances: Array

    @property
    def batch_shape(self) -> tuple[int, ...]:
        return self.means.shape

    def mean(self) -> Array:
        return self.means[()]

    def var(self) -> Array:
        return self.variances[()]

    @quiet
    def _average(self, f: Callable[[Univariate, Array], Array], x: Real) -> Array:
        x = np.broadcast_arrays(np.asarray(x, dtype=float), self.means)[0]
        spare, step = (1,) * (x.ndim - self.means.ndim), max(BLOCK // max(x.size, 1), 1)
        total = np.zeros(x.shape)
        for start in range(0, len(self.weights), step):
            some = taken(self.components, slice(start, start + step))
            some = mapped(lambda array: array.reshape(len(array), *spare, *array.shape[1:]), some)
            total += np.tensordot(self.weights[start : start + step], f(some, x), 1)
        return total[()]

    @quiet
    def logpdf(self, x: Real) -> Array:
        return np.log(self._average(lambda law, x: law.pdf(x), x))

    def cdf(self, x: Real) -> Array:
        return np.clip(self._average(lambda law, x: law.cdf(x), x), 0, 1)

    def __repr__(self) -> str:
        return f"a mixture of {len(self.weights)} {type(self.components).__name__} distributions"


@distribution
class NodeMixture(Mixed):
    @cached_property
    def _density(self) -> MixtureDensity:
        flat = mapped(lambda array: array.reshape(len(array), -1), self.components)
        return MixtureDensity.of(self.weights, flat)

    @cached_property
    def _table(self) -> CdfTable:
        return CdfTable.of(replace(self._density))  # a copy, whose large arrays are not kept

    def _by_table(self, f: Callable[[Array], Array], x: Real) -> Array:
        x = np.broadcast_arrays(np.asarray(x, dtype=float), self.means)[0]
        rows, step = x.reshape(-1, self.means.size), max(BLOCK // 8 // self.means.size, 1)
        parts = [f(rows[start : start + step]) for start in range(0, max(len(rows), 1), step)]
        return np.concatenate(parts).reshape(x.shape)[()]

    @quiet
    def logpdf(self, x: Real) -> Array:
        x = np.broadcast_arrays(np.asarray(x, dtype=float), self.means)[0]
        rows = x.reshape(-1, *self.batch_shape)
        logs = np.log(self._by_table(self._density.of_x, rows)) if x.size else np.zeros(rows.shape)
        if (rest := ~np.isfinite(logs.reshape(-1, self.means.size)).all(axis=1)).any():
            logs[rest] = super().logpdf(rows[rest])
        return logs.reshape(x.shape)[()]

    def cdf(self, x: Real) -> Array:
        return self._by_table(self._table.cdf, x)

    def quantile(self, q: Real) -> Array:
        return self._by_table(self._table.quantile, q)

    def hdi(self, mass: float = 0.95) -> Interval:
        low, high, single = (
            x.reshape(self.batch_shape) for x in self._table.shortest(1 - outside(mass))
        )
        return interval_where(single, low, high)

    @quiet
    def mode(self) -> Array:
        levels = np.linspace(0, 1, 41).reshape(-1, *[1] * self.means.ndim)
        x = self.quantile(levels)
        heights = np.nan_to_num(self.logpdf(x), nan=-np.inf, posinf=np.inf)
        best = np.take_along_axis(x, heights.argmax(axis=0)[None], axis=0)[0]
        peak = climb(self.logpdf, best, (x[30] - x[10]) / 4)
        return np.where(heights.max(axis=0) < np.inf, peak, np.nan)[()]


@distribution
class CountMixture(Mixed, Discrete):
    def support(self) -> tuple[Real, Real]:
        assert isinstance(self.components, Discrete)
        low, high = (x + np.zeros(self.components.batch_shape) for x in self.components.support())
        return low.min(axis=0), high.max(axis=0)

    def cdf(self, x: Real) -> Array:
        if self.means.ndim:
            return super().cdf(x)
        values, places = np.unique(np.floor(x), return_inverse=True)  # draws repeat themselves
        return super().cdf(values)[places].reshape(np.shape(x))[()]

    def mode(self) -> Array:
        low, middle, high = (self.quantile(q) for q in (0.001, 0.5, 0.999))
        return climb(self.logpdf, middle, np.maximum(high - low, 16), whole=True)[()]
