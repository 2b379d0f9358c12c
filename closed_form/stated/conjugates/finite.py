"""A variable with a few possible values, such as a mixture's z[i], summed out entry by entry."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from bothways.closed_form.distributions import Categorical, Discrete, Univariate
from bothways.closed_form.distributions.base import distribution
from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.quadrature.axes import EPSILON
from bothways.closed_form.stated.conjugates.collected import Touch, fixed_bounds, touches_of
from bothways.closed_form.stated.conjugates.pieces import Piece, Solved
from bothways.closed_form.stated.density.joint import Joint
from bothways.closed_form.stated.density.points import Points, per_point
from bothways.closed_form.stated.density.summands import Summand
from bothways.closed_form.types import Array, Real

MAX_VALUES = 128


@dataclass(frozen=True, eq=False)
class Finite(Piece):
    name: str
    shape: tuple[int, ...]
    values: range
    touches: tuple[Touch, ...]

    independent = True

    @classmethod
    def of(cls, joint: Joint, name: str) -> Self | None:
        signature = joint.statement[name].law.signature
        if not signature.discrete or signature.rank:
            return None
        low, high = fixed_bounds(joint, name)
        first, last = np.ceil(low.min(initial=np.inf)), np.floor(high.max(initial=-np.inf))
        touches = touches_of(joint.summands, name, joint.shape(name))
        if touches is None or not 0 <= last - first < MAX_VALUES:
            return None
        return cls(name, joint.shape(name), range(int(first), int(last) + 1), touches)

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name,)

    @property
    def owned(self) -> tuple[Summand, ...]:
        return tuple(touch.summand for touch in self.touches)

    @property
    def width(self) -> int:
        return len(self.values) * sum(len(summand.weights) for summand in self.owned)

    @quiet
    def at(self, points: Points) -> "Weighed":
        terms = []
        for value in self.values:
            here = {**points, self.name: np.full((1, *self.shape), float(value))}
            terms.append([t.summand.values(here) * t.summand.weights for t in self.touches])
        logs = self.by_entry(terms, points)
        logs[np.isnan(logs)] = -np.inf
        return Weighed(self, logs, terms, points)

    def by_entry(self, terms: Iterable[Iterable[Array]], points: Points) -> Array:
        """From each value's rows in each summand, sums shaped (values, points, *entries)."""
        columns, start = [], np.zeros((1, int(np.prod(self.shape))))
        for value, rows in zip(self.values, terms, strict=True):
            here = {**points, self.name: np.full((1, *self.shape), float(value))}
            pairs = zip(self.touches, rows, strict=True)
            columns.append(sum((touch.by_entry(x, here) for touch, x in pairs), start))
        sums = np.stack(np.broadcast_arrays(*columns))
        return sums.reshape(*sums.shape[:2], *self.shape)


@dataclass(frozen=True, eq=False)
class Weighed(Solved):
    piece: Finite
    logs: Array
    """Shaped (values, points, *entries)."""
    terms: list[list[Array]]
    points: Points

    @cached_property
    @quiet
    def _totals(self) -> Array:
        top = np.nan_to_num(self.logs.max(axis=0), neginf=0)
        return top + np.log(np.exp(self.logs - top).sum(axis=0))

    @property
    def log_integral(self) -> Array:
        return per_point(self._totals)

    @property
    @quiet
    def magnitude(self) -> Array:
        """A value counts as far as rounding error could have made it the likely one."""
        sizes = self.piece.by_entry((map(abs, rows) for rows in self.terms), self.points)
        shares = np.exp(np.clip(self.logs + EPSILON * sizes - self._totals, -600, 0))
        return per_point(np.where(shares > 1e-200, shares * sizes, 0).sum(axis=0))

    def peak(self) -> tuple[Array, dict[str, Array]]:
        top = self.logs.max(axis=0)
        single = (self.logs >= top - 1e-11).sum(axis=0) == 1
        mode = np.where(single, self.logs.argmax(axis=0) + self.piece.values[0], np.nan)
        return per_point(top), {self.piece.name: mode}

    @quiet
    def laws(self) -> dict[str, Univariate]:
        p = np.moveaxis(np.exp(self.logs - self._totals), 0, -1)
        return {self.piece.name: Outcomes(p, self.piece.values[0])}


@distribution
class Outcomes(Discrete):
    """The whole numbers from `first` upwards, with the probabilities `p`."""

    p: Array
    first: int

    @property
    def _faces(self) -> Categorical:
        return Categorical.unchecked(p=self.p)

    @property
    def batch_shape(self) -> tuple[int, ...]:
        return tuple(self.p.shape[:-1])

    def support(self) -> tuple[Real, Real]:
        return self.first, self.first + self.p.shape[-1] - 1

    def logpdf(self, k: Real) -> Array:
        return self._faces.logpdf(np.subtract(k, self.first - 1))

    def cdf(self, k: Real) -> Array:
        return np.minimum(self._faces.cdf(np.subtract(k, self.first - 1)), 1)

    def mean(self) -> Array:
        return self._faces.mean() + (self.first - 1)

    def var(self) -> Array:
        return self._faces.var()

    def mode(self) -> Array:
        return self._faces.mode() + (self.first - 1)

    def _draw(self, rng: np.random.Generator, size: int) -> Array:
        above = rng.random((size, *self.batch_shape, 1)) >= self.p.cumsum(axis=-1)[..., :-1]
        return above.sum(axis=-1) + float(self.first)
