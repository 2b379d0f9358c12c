"""Reads and checks the data for the formulas in closed_form/mvnormal_covariance.py."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bothways.closed_form import mvnormal_covariance
from bothways.closed_form.data import vectors
from bothways.closed_form.data.tables import read_rows, read_table
from bothways.closed_form.distributions import InverseWishart, MvNormal
from bothways.closed_form.family import ClosedForm, formulas_of, log_uniform
from bothways.closed_form.numerics.triangular import ROUNDING, first_dependence, norm, stacked_root
from bothways.closed_form.types import Array
from bothways.closed_form.validate import MAX_REAL, real


@dataclass(frozen=True, eq=False)
class AboutMean(vectors.Vectors):
    mu: Array

    known = ("mu",)

    @property
    def deviations(self) -> Array:
        """d + 1 rows whose outer products sum to S."""
        return np.vstack([self.scatter_root, np.sqrt(self.n) * (self.mean - self.mu)])


def observe(x: object, mu: Any, *, names: object = None) -> AboutMean:
    """Vectors with a known mean `mu` and an unknown covariance `cov`, and an InverseWishart prior.

    `x` has a row for each observation, and `mu` is a list or one number for all the columns.
    `names` labels the columns, and a DataFrame brings its own. For the predictive, `at` lists rows.
    """
    x, names = read_table("x", x, names, vectors.MAX_DIMENSION)
    if np.isscalar(mu) or getattr(mu, "shape", None) == ():
        mu = real("mu", mu, limit=MAX_REAL)
        return AboutMean(x, names, np.full(x.shape[1], mu) if x.shape[1] else mu)
    mu = read_rows("mu", mu, names, x.shape[1] or np.size(mu))
    if len(mu) != 1 or not mu.size:
        raise ValueError(f"mu must have one value for each column of x, but has {mu.size}")
    return AboutMean(x.reshape(len(x), mu.size), names, mu[0].copy())


def conform(prior: InverseWishart, data: AboutMean) -> tuple[InverseWishart, AboutMean]:
    prior, data = vectors.size_together(prior, data)
    if not np.ndim(data.mu):
        data = replace(data, mu=np.full(data.dimension, data.mu))
    if prior.proper:
        return prior, data
    vectors.require_rows(prior, data, prior.df - data.dimension + 1)
    # The rounding errors of x, which remain after μ is subtracted, and those of Ψ's root.
    errors = ROUNDING * (norm(data.root)[1:] + norm(prior.rows))
    root = stacked_root(data.deviations, prior.rows)
    if dependence := not prior.definite and first_dependence(root, errors):
        raise vectors.too_flat(prior, data, *dependence, "always equals its mean mu")
    return prior, data


def random_prior(rng: np.random.Generator, scale: float) -> InverseWishart:
    d, spare = int(rng.integers(1, 5)), log_uniform(rng, 1.5, 60)
    return InverseWishart(d - 1 + spare, spare * vectors.random_covariance(rng, d, scale))


def simulate(rng: np.random.Generator, n: int, cov: Array) -> dict[str, object]:
    mu = rng.normal(0, 3 * np.sqrt(np.diag(cov)))
    return {"x": vectors.draw_rows(rng, n, mu, cov), "mu": mu}


FAMILY = ClosedForm(
    **formulas_of(mvnormal_covariance, parameters=("cov",)),
    summary="Vectors with a known mean and an unknown covariance",
    table="matrix",
    observe=observe,
    default_prior=lambda data: InverseWishart.reference(),
    default_name="the reference prior |Σ|^−(d + 1)/2",
    conform=conform,
    outcomes=vectors.rows,
    plug_in=lambda data, future, cov: MvNormal(data.mu, cov),
    as_data=lambda data, future, x: data.with_rows(x),
    random_prior=random_prior,
    simulate=simulate,
)
