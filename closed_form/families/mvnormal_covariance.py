"""The multivariate Normal with a known mean, and an inverse Wishart prior on its covariance.

Model: each row x ~ Normal(μ, Σ) in d dimensions, with Σ ~ InverseWishart(df, Ψ).

With S = Σ(x − μ)(x − μ)ᵀ the likelihood is |Σ|^(−N/2) exp(−tr(SΣ⁻¹)/2), and the prior has the same
form, |Σ|^(−(df + d + 1)/2) exp(−tr(ΨΣ⁻¹)/2). In the product, powers add and so do matrices.

Update: dfₙ = df + N and Ψₙ = Ψ + S.

MAP: Σ = Ψₙ/(dfₙ + d + 1).

Predictive: multivariate t with k = dfₙ − d + 1 degrees of freedom, location μ and scale matrix
Ψₙ/k.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bothways.closed_form.data import vectors
from bothways.closed_form.data.tables import read_rows, read_table
from bothways.closed_form.distributions.inverse_wishart import InverseWishart
from bothways.closed_form.distributions.mv_normal import MvNormal
from bothways.closed_form.distributions.mv_student_t import MvStudentT
from bothways.closed_form.family import ClosedForm, log_uniform
from bothways.closed_form.numerics.special import log_rising, quiet
from bothways.closed_form.numerics.triangular import (
    ROUNDING,
    first_dependence,
    log_det,
    norm,
    solve_lower,
    stacked_root,
)
from bothways.closed_form.validate import MAX_REAL, Values, real


@dataclass(frozen=True, eq=False)
class AboutMean(vectors.Vectors):
    mu: Values

    known = ("mu",)

    @property
    def deviations(self) -> Values:
        """d + 1 rows whose outer products sum to S."""
        return np.vstack([self.scatter_root, np.sqrt(self.n) * (self.mean - self.mu)])


def observe(x: Any, mu: Any, *, names: Any = None) -> AboutMean:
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
    # Those of x itself, which subtracting μ leaves behind, and those of Ψ's root.
    errors = ROUNDING * (norm(data.root)[1:] + norm(prior.rows))
    root = stacked_root(data.deviations, prior.rows)
    if dependence := not prior.definite and first_dependence(root, errors):
        raise vectors.too_flat(prior, data, *dependence, "always equals its mean mu")
    return prior, data


def update(prior: InverseWishart, data: AboutMean) -> InverseWishart:
    return widen(prior, data.n, data.deviations) if data.n else prior


def widen(prior: InverseWishart, n: int, deviations: Values) -> InverseWishart:
    """Add n to df, and the outer products of the rows of `deviations` to Ψ."""
    return InverseWishart.from_root(stacked_root(deviations, prior.rows), df=prior.df + n)


@quiet
def ml(data: AboutMean) -> Values:
    return data.deviations.T @ data.deviations / data.n


def log_evidence(prior: InverseWishart, n: int, deviations: Values) -> Values:
    """log[Γ_d(dfₙ/2)/Γ_d(df/2) · |Ψ|^(df/2)/|Ψₙ|^(dfₙ/2) · π^(−Nd/2)]."""
    d, after = len(prior.root), log_det(widen(prior, n, deviations).root)
    growth = after - log_det(prior.root)
    if growth < 1:  # a strong prior barely moves, and the difference above has cancelled
        stretches = np.linalg.svdvals(solve_lower(prior.root.T, deviations.T))
        growth = np.log1p(stretches**2).sum()
    gammas = log_rising((prior.df - np.arange(d)) / 2, n / 2).sum()
    return gammas - (prior.df * growth + n * (after + d * np.log(np.pi))) / 2


def predictive(belief: InverseWishart, data: AboutMean, future: int) -> MvStudentT:
    df = belief.df - data.dimension + 1
    return MvStudentT.from_root(belief.root / np.sqrt(df), df=df, loc=data.mu)


def random_prior(rng: np.random.Generator, scale: float) -> InverseWishart:
    d, spare = int(rng.integers(1, 5)), log_uniform(rng, 1.5, 60)
    return InverseWishart(d - 1 + spare, spare * vectors.random_covariance(rng, d, scale))


def simulate(rng: np.random.Generator, n: int, cov: Values) -> dict[str, Any]:
    mu = rng.normal(0, 3 * np.sqrt(np.diag(cov)))
    return {"x": vectors.draw_rows(rng, n, mu, cov), "mu": mu}


FAMILY = ClosedForm(
    name="mvnormal-covariance",
    summary="Vectors with a known mean and an unknown covariance",
    parameters=("cov",),
    prior_type=InverseWishart,
    table="matrix",
    observe=observe,
    default_prior=lambda data: InverseWishart.reference(),
    default_name="the reference prior |Σ|^−(d + 1)/2",
    conform=conform,
    update=update,
    ml=ml,
    log_likelihood=lambda data, cov: vectors.log_likelihood(data, data.mu, cov),
    log_evidence=lambda prior, data: log_evidence(prior, data.n, data.deviations),
    outcomes=vectors.rows,
    predictive=predictive,
    plug_in=lambda data, future, cov: MvNormal(data.mu, cov),
    as_data=lambda data, future, x: data.with_rows(x),
    random_prior=random_prior,
    simulate=simulate,
)
