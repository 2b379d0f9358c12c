"""The multivariate Normal with unknown mean and covariance, and a Normal-inverse-Wishart prior.

Model: each row x ~ Normal(μ, Σ) in d dimensions, with μ | Σ ~ Normal(μ₀, Σ/ν) and
Σ ~ InverseWishart(df, Ψ).

With mean x̄ and S = Σ(x − x̄)(x − x̄)ᵀ, the likelihood is |Σ|^(−N/2) exp(−tr[(S + N(x̄ − μ)²)Σ⁻¹]/2),
where v² stands for vvᵀ. Multiply by the prior, and complete the square in μ as in one dimension:

    N(x̄ − μ)² + ν(μ − μ₀)² = (ν + N)(μ − μₙ)² + νN(x̄ − μ₀)²/(ν + N).

Update: μₙ = (νμ₀ + Nx̄)/νₙ, νₙ = ν + N, dfₙ = df + N and Ψₙ = Ψ + S + νN(x̄ − μ₀)²/νₙ.

MAP: μ = μₙ and Σ = Ψₙ/(dfₙ + d + 2).

Predictive: multivariate t with k = dfₙ − d + 1 degrees of freedom, location μₙ and scale matrix
(1 + 1/νₙ) Ψₙ/k.
"""

from typing import Any

import numpy as np

from bothways.closed_form.data import vectors
from bothways.closed_form.data.tables import read_table
from bothways.closed_form.data.vectors import Vectors
from bothways.closed_form.distributions.mv_normal import MvNormal
from bothways.closed_form.distributions.mv_student_t import MvStudentT
from bothways.closed_form.distributions.normal_inverse_wishart import NormalInverseWishart
from bothways.closed_form.families import mvnormal_covariance
from bothways.closed_form.family import ClosedForm, log_uniform
from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.numerics.triangular import first_dependence, stacked_root
from bothways.closed_form.validate import Values


def observe(x: Any, *, names: Any = None) -> Vectors:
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
        column, others = dependence[0] - 1, [j - 1 for j in dependence[1] if j]  # past the ones
        raise vectors.too_flat(prior, data, column, others, "is constant")
    return prior, data


def update(prior: NormalInverseWishart, data: Vectors) -> NormalInverseWishart:
    if not data.n:
        return prior
    nu, gap = prior.nu + data.n, data.mean - prior.mu0
    # Step from whichever of μ₀ and x̄ weighs more, so that the other cannot swamp its digits.
    mu0 = data.mean - prior.nu / nu * gap if data.n > prior.nu else prior.mu0 + data.n / nu * gap
    root = stacked_root(_deviations(prior, data), prior.rows)
    return NormalInverseWishart.from_root(root, mu0=mu0, nu=nu, df=prior.df + data.n)


@quiet
def ml(data: Vectors) -> Values:
    mu = data.mean if data.n else np.full(data.dimension, np.nan)
    return mu, data.scatter_root.T @ data.scatter_root / data.n


def log_evidence(prior: NormalInverseWishart, data: Vectors) -> Values:
    """As with a known mean, times (ν/νₙ)^(d/2)."""
    known_mean = mvnormal_covariance.log_evidence(prior.of_cov, data.n, _deviations(prior, data))
    return known_mean - data.dimension / 2 * np.log1p(data.n / prior.nu)


def predictive(belief: NormalInverseWishart, data: Vectors, future: int) -> MvStudentT:
    df = belief.df - data.dimension + 1
    root = belief.root * np.sqrt((1 + 1 / belief.nu) / df)
    return MvStudentT.from_root(root, df=df, loc=belief.mu0)


def random_prior(rng: np.random.Generator, scale: float) -> NormalInverseWishart:
    cov = mvnormal_covariance.random_prior(rng, scale)
    mu0 = scale * rng.normal(0, 3, len(cov.psi))
    return NormalInverseWishart(mu0, log_uniform(rng, 0.05, 50), cov.df, cov.psi)


def _deviations(prior: NormalInverseWishart, data: Vectors) -> Values:
    """Rows whose outer products sum to Ψₙ − Ψ: within the data, and between data and prior."""
    between = np.sqrt(prior.nu * data.n / (prior.nu + data.n)) * (data.mean - prior.mu0)
    return np.vstack([data.scatter_root, between])


FAMILY = ClosedForm(
    name="mvnormal",
    summary="Vectors with an unknown mean and covariance",
    parameters=("mu", "cov"),
    prior_type=NormalInverseWishart,
    table="matrix",
    observe=observe,
    default_prior=lambda data: NormalInverseWishart.reference(),
    default_name="the reference prior |Σ|^−(d + 1)/2",
    conform=conform,
    update=update,
    ml=ml,
    log_likelihood=vectors.log_likelihood,
    log_evidence=log_evidence,
    outcomes=vectors.rows,
    predictive=predictive,
    plug_in=lambda data, future, mu, cov: MvNormal(mu, cov),
    as_data=lambda data, future, x: data.with_rows(x),
    random_prior=random_prior,
    simulate=lambda rng, n, mu, cov: {"x": vectors.draw_rows(rng, n, mu, cov)},
)
