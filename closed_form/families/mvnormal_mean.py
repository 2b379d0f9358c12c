"""The multivariate Normal with a known covariance, and a Normal prior on its mean.

Model: each row x ~ Normal(μ, Σ), with μ ~ Normal(μ₀, Σ₀).

As a function of μ, the exponent of likelihood times prior holds
N(x̄ − μ)ᵀΣ⁻¹(x̄ − μ) + (μ − μ₀)ᵀΣ₀⁻¹(μ − μ₀). A sum of two quadratics is a quadratic, so the
posterior is Normal: the precisions add, and each weights its own mean.

Update: Σₙ = (Σ₀⁻¹ + NΣ⁻¹)⁻¹ and μₙ = Σₙ(Σ₀⁻¹μ₀ + NΣ⁻¹x̄).

MAP: μ = μₙ.

Predictive: Normal(μₙ, Σₙ + Σ).
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from bothways.closed_form.data import vectors
from bothways.closed_form.data.tables import read_table
from bothways.closed_form.distributions.multivariate import (
    labels_of,
    positive_definite,
    require_order,
)
from bothways.closed_form.distributions.mv_normal import MvNormal
from bothways.closed_form.family import ClosedForm, log_uniform, require_enough
from bothways.closed_form.numerics.triangular import cholesky, inverse, least_squares, stacked_root
from bothways.closed_form.validate import Values


@dataclass(frozen=True, eq=False)
class WithCovariance(vectors.Vectors):
    cov: Values

    known = ("cov",)

    @cached_property
    def cov_root(self) -> Values:
        return cholesky(self.cov).T


def observe(x: Any, cov: Any, *, names: Any = None) -> WithCovariance:
    """Vectors with an unknown mean `mu` and a known covariance `cov`, and an MvNormal prior.

    `x` has a row for each observation, and `cov` is one number, a diagonal or a matrix. `names`
    labels the columns, and a DataFrame brings its own. For the predictive, `at` lists rows.
    """
    x, names = read_table("x", x, names, vectors.MAX_DIMENSION)
    require_order("cov", labels_of(cov), names)
    cov = positive_definite("cov", cov, x.shape[1] or None)
    return WithCovariance(x.reshape(len(x), len(cov)) if np.ndim(cov) else x, names, cov)


def conform(prior: MvNormal, data: WithCovariance) -> tuple[MvNormal, WithCovariance]:
    if not prior.proper:
        require_enough(prior, data.n, 1, "observation")
    prior, data = vectors.size_together(prior, data)
    if not np.ndim(data.cov):
        data = replace(data, cov=data.cov * np.eye(data.dimension))
    return prior, data


def update(prior: MvNormal, data: WithCovariance) -> MvNormal:
    if not data.n:
        return prior
    from_data = _sample_mean(data)
    if not prior.proper:
        return from_data
    # Each of the two beliefs gives d equations with unit noise, R⁻ᵀμ ≈ R⁻ᵀμ₀.
    first, second = inverse(from_data.root).T, inverse(prior.root).T
    mu0, precision_root, _ = least_squares(
        np.vstack([first, second]),
        lambda mu: np.concatenate([first @ (data.mean - mu), second @ (prior.mu0 - mu)]),
        start=prior.mu0,
    )
    return MvNormal.from_root(stacked_root(inverse(precision_root).T), mu0=mu0)


def ml(data: WithCovariance) -> Values:
    return data.mean if data.n else np.full(data.dimension, np.nan)


def log_likelihood(data: WithCovariance, mu: Values) -> Values:
    return vectors.log_likelihood(data, mu, data.cov)


def log_evidence(prior: MvNormal, data: WithCovariance) -> Values:
    """The density of the data given x̄, which μ does not affect, times that of x̄."""
    if not data.n:
        return 0.0
    given_mu = _sample_mean(data)
    overall = MvNormal.from_root(stacked_root(prior.root, given_mu.root), mu0=prior.mu0)
    return log_likelihood(data, data.mean) - given_mu.logpdf(data.mean) + overall.logpdf(data.mean)


def predictive(belief: MvNormal, data: WithCovariance, future: int) -> MvNormal:
    return MvNormal.from_root(stacked_root(belief.root, data.cov_root), mu0=belief.mu0)


def random_prior(rng: np.random.Generator, scale: float) -> MvNormal:
    d = int(rng.integers(1, 5))
    return MvNormal(scale * rng.normal(0, 3, d), vectors.random_covariance(rng, d, scale))


def simulate(rng: np.random.Generator, n: int, mu: Values) -> dict[str, Any]:
    cov = vectors.random_covariance(rng, len(mu), np.abs(mu).max() * log_uniform(rng, 0.1, 3))
    return {"x": vectors.draw_rows(rng, n, mu, cov), "cov": cov}


def _sample_mean(data: WithCovariance) -> MvNormal:
    """Normal(x̄, Σ/N): the likelihood of μ, scaled to integrate to one."""
    return MvNormal.from_root(data.cov_root / np.sqrt(data.n), mu0=data.mean)


FAMILY = ClosedForm(
    name="mvnormal-mean",
    summary="Vectors with an unknown mean and a known covariance",
    parameters=("mu",),
    prior_type=MvNormal,
    table="matrix",
    observe=observe,
    default_prior=lambda data: MvNormal.reference(),
    default_name="flat",
    conform=conform,
    update=update,
    ml=ml,
    log_likelihood=log_likelihood,
    log_evidence=log_evidence,
    outcomes=vectors.rows,
    predictive=predictive,
    plug_in=lambda data, future, mu: MvNormal(mu, data.cov),
    as_data=lambda data, future, x: data.with_rows(x),
    random_prior=random_prior,
    simulate=simulate,
)
