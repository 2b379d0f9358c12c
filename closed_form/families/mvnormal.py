"""Reads and checks the data for the formulas in closed_form/mvnormal.py."""

import numpy as np

from bothways.closed_form import mvnormal
from bothways.closed_form.data import vectors
from bothways.closed_form.data.tables import read_table
from bothways.closed_form.data.vectors import Vectors
from bothways.closed_form.distributions import MvNormal, NormalInverseWishart
from bothways.closed_form.families import mvnormal_covariance
from bothways.closed_form.family import ClosedForm, formulas_of, log_uniform
from bothways.closed_form.numerics.triangular import first_dependence, stacked_root


def observe(x: object, *, names: object = None) -> Vectors:
    """Vectors with an unknown mean `mu` and covariance `cov`, and a NormalInverseWishart prior.

    `x` has a row for each observation. `names` labels its columns, and a DataFrame brings its own.
    For the predictive, `at` lists rows.
    """
    return Vectors(*read_table("x", x, names, vectors.MAX_DIMENSION))


def conform(prior: NormalInverseWishart, data: Vectors) -> tuple[NormalInverseWishart, Vectors]:
    prior, data = vectors.size_together(prior, data)
    if prior.proper:
        return prior, data
    vectors.require_rows(prior, data, prior.df - data.dimension + 1, for_mean=prior.nu == 0)
    # The prior counts as further rows of [1 x]: μ₀ with weight ν, and the rows of Ψ's root.
    pseudo = np.sqrt(prior.nu) * np.r_[1, prior.mu0], np.pad(prior.rows, ((0, 0), (1, 0)))
    flat = not prior.definite and first_dependence(data.root)
    if dependence := flat and first_dependence(stacked_root(data.root, *pseudo)):
        # Column 0 is the column of ones, so those of x are numbered one higher.
        column, others = dependence[0] - 1, [j - 1 for j in dependence[1] if j]
        raise vectors.too_flat(prior, data, column, others, "is constant")
    return prior, data


def random_prior(rng: np.random.Generator, scale: float) -> NormalInverseWishart:
    cov = mvnormal_covariance.random_prior(rng, scale)
    mu0 = scale * rng.normal(0, 3, len(cov.root))
    return NormalInverseWishart(mu0, log_uniform(rng, 0.05, 50), cov.df, cov.psi)


FAMILY = ClosedForm(
    **formulas_of(mvnormal, parameters=("mu", "cov")),
    summary="Vectors with an unknown mean and covariance",
    table="matrix",
    observe=observe,
    default_prior=lambda data: NormalInverseWishart.reference(),
    default_name="the reference prior |Σ|^−(d + 1)/2",
    conform=conform,
    outcomes=vectors.rows,
    plug_in=lambda data, future, mu, cov: MvNormal(mu, cov),
    as_data=lambda data, future, x: data.with_rows(x),
    random_prior=random_prior,
    simulate=lambda rng, n, mu, cov: {"x": vectors.draw_rows(rng, n, mu, cov)},
)
