"""Observations that are vectors: what the three multivariate Normal families share."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from bothways.closed_form.data import tables
from bothways.closed_form.distributions.multivariate import Multivariate
from bothways.closed_form.family import Data, count, log_uniform
from bothways.closed_form.numerics.triangular import cholesky, table_root
from bothways.closed_form.priors.improper import fewest
from bothways.closed_form.types import Array

MAX_DIMENSION = 200


@dataclass(frozen=True, eq=False)
class Vectors(Data):
    x: Array
    names: tables.Names

    @property
    def n(self) -> int:
        return len(self.x)

    @property
    def dimension(self) -> int:
        return int(self.x.shape[1])

    @cached_property
    def root(self) -> Array:
        """R of [1 x] = QR. Its first row is √N (1, x̄), and the rest is the root of the scatter."""
        return tables.require_in_range(table_root(np.ones((self.n, 1)), self.x))

    @cached_property
    def mean(self) -> Array:
        """x̄, or zeros if there are no data. A second pass removes the rounding of the first."""
        rough = self.x.sum(axis=0) / max(self.n, 1)
        blocks = np.array_split(self.x, self.n // 2**14 + 1)
        return rough + sum((block - rough).sum(axis=0) for block in blocks) / max(self.n, 1)

    @property
    def scatter_root(self) -> Array:
        """The root of S = Σ(x − x̄)(x − x̄)ᵀ."""
        return self.root[1:, 1:]

    def followed_by(self, more: Self) -> Self:
        x = tables.append_rows("x", self.x, self.names, more.x, more.names)
        return replace(self, x=x, names=self.names or more.names)

    def describe(self) -> str:
        return f"{count(self.n, 'observation')} in {count(self.dimension, 'dimension')}"

    def labels(self, parameter: str) -> tables.Names:
        return self.names

    def with_rows(self, x: Array) -> Self:
        return replace(self, x=np.atleast_2d(x))


def size_together[P: Multivariate, D: Vectors](prior: P, data: D) -> tuple[P, D]:
    """An empty list has no columns, so it takes its dimension from the prior."""
    if not data.dimension:
        d = prior.dimension
        if d is None:
            raise ValueError(
                "x is empty, and nothing says how many dimensions it has. "
                "Give data, or a proper prior written with lists"
            )
        data = data.with_rows(np.zeros((0, d)))
    return prior.sized(data.dimension, data.names), data


def rows(at: Any, data: Vectors, future: int) -> Array:
    return tables.read_rows("at", at, data.names, data.dimension)


def require_rows(prior: Multivariate, data: Vectors, spare: float, for_mean: int = 0) -> None:
    """Each row adds 1 to `spare` = df − d + 1, which must end positive, and to the rank of Ψ.

    With ν = 0, one row goes to settle the mean.
    """
    need = max(fewest(spare), data.dimension - len(prior.rows) + for_mean)
    if data.n < need:
        raise ValueError(
            f"an improper prior such as this needs at least {count(need, 'observation')} in "
            f"{count(data.dimension, 'dimension')}, and there are {data.n}. "
            f"Give more data, or give a proper prior ({', '.join(prior.to_dict())})"
        )


def too_flat(
    prior: Multivariate, data: Vectors, column: int, others: list[int], fixed: str
) -> ValueError:
    """The error for data that span too few dimensions to make a singular Ψ definite."""
    cause = (
        f"is a linear function of {tables.name_columns(others, data.names)}" if others else fixed
    )
    return ValueError(
        f"{tables.name_columns([column], data.names)} of x {cause}, so under an improper prior "
        f"such as this, cov has no posterior. Drop that column, or give a proper prior "
        f"({', '.join(prior.to_dict())})"
    )


def random_covariance(rng: np.random.Generator, d: int, scale: float) -> Array:
    """Correlated, with standard deviations of about `scale`."""
    factor = rng.normal(size=(d + 2, d)) * scale * log_uniform(rng, 0.3, 3, d)
    return factor.T @ factor / len(factor)


def draw_rows(rng: np.random.Generator, n: int, mu: Array, cov: Array) -> Array:
    return mu + rng.standard_normal((n, len(cov))) @ cholesky(cov).T
