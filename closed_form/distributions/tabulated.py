"""Distributions whose CDF has no closed form, and is worked out once as a table."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from bothways.closed_form.distributions.base import Univariate
from bothways.closed_form.types import Array, Real


class Tabulated(Univariate):
    """Each distribution needs a table of its own, so an array of them is handled in a loop."""

    def _one_by_one(self, f: Callable[[Self, Array], Real], x: Real = 0.0) -> Array:
        if not self.batch_shape:
            return np.asarray(f(self, np.asarray(x, dtype=float)))[()]
        which = np.arange(len(self._singles)).reshape(self.batch_shape)
        which, x = np.broadcast_arrays(which, np.asarray(x, dtype=float))
        result = np.empty(x.shape)
        for i, single in enumerate(self._singles):
            result[which == i] = f(single, x[which == i])
        return result

    @cached_property
    def _singles(self) -> list[Self]:
        fields = self.to_dict()
        rows = np.broadcast(*fields.values())
        return [replace(self, **dict(zip(fields, row, strict=True))) for row in rows]


def look_up(sums: Array, k: Array) -> Array:
    """P(X ≤ k), from the running sums of the probabilities of 0, 1, 2, …"""
    row = np.clip(np.nan_to_num(k), 0, len(sums) - 1).astype(int)
    return np.where(k < 0, 0.0, sums[row])
