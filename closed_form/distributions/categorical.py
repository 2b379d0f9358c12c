"""The categorical distribution: face k, counted from 1, has probability p[k − 1]."""

import numpy as np

from bothways.closed_form.distributions.base import Discrete, distribution, where
from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.validate import Values, probability, require


@distribution
class Categorical(Discrete):
    """One roll of a die."""

    p: Values

    def __post_init__(self) -> None:
        self._store(p=simplex(self.p))

    @property
    def batch_shape(self) -> tuple[int, ...]:
        return tuple(self.p.shape[:-1])

    def support(self) -> tuple[Values, Values]:
        return 1, self.p.shape[-1]

    @quiet
    def logpdf(self, face: Values) -> Values:
        face = np.asarray(face)
        return where(self._in_support(face), np.log(self._look_up(self.p, face)), -np.inf)

    def cdf(self, face: Values) -> Values:
        return where(np.less(face, 1), 0.0, self._look_up(self.p.cumsum(axis=-1), face))

    def mean(self) -> Values:
        return self.p @ self._faces

    def var(self) -> Values:
        return (self.p * (self._faces - np.expand_dims(self.mean(), -1)) ** 2).sum(axis=-1)

    def mode(self) -> Values:
        ties = (self.p == self.p.max(axis=-1, keepdims=True)).sum(axis=-1)
        return where(ties == 1, self.p.argmax(axis=-1) + 1, np.nan)

    @property
    def _faces(self) -> Values:
        return np.arange(1, self.p.shape[-1] + 1)

    def _look_up(self, table: Values, face: Values) -> Values:
        column = np.clip(np.nan_to_num(face), *self.support()).astype(int) - 1
        return table[*np.indices(self.batch_shape, sparse=True), column]


def simplex(p: object) -> Values:
    checked = np.atleast_1d(probability("p", p))
    total = checked.sum(axis=-1)
    require("the sum of p", total, np.abs(total - 1) < 1e-6, "must be 1")
    return checked
