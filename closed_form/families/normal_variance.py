"""The Normal with a known mean and an unknown variance, and an inverse-Gamma prior.

Model: σ² ~ InverseGamma(α, β); x ~ Normal(μ, σ²).

With S = Σ(x − μ)², the likelihood is proportional to τ^(N/2) e^(−τS/2) in the precision τ = 1/σ²,
whose prior is Gamma(α, β). So the posterior is InverseGamma(αₙ, βₙ), with αₙ = α + N/2 and
βₙ = β + S/2.

ML is S/N, and MAP is βₙ/(αₙ + 1), which is not the reciprocal of the precision's mode. The next
observation is Student t about μ, with 2αₙ degrees of freedom and squared scale βₙ/αₙ.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bothways.closed_form import rate
from bothways.closed_form.distributions import Gamma, InverseGamma, Normal, StudentT
from bothways.closed_form.families import normal
from bothways.closed_form.family import ClosedForm
from bothways.closed_form.numerics.special import LOG_2PI, quiet
from bothways.closed_form.validate import (
    MAX_REAL,
    Values,
    measurements,
    positive,
    real,
    require,
    single,
)


@dataclass(frozen=True, eq=False)
class Deviations(rate.Events):
    known = ("mu",)
    exposed = "at least 1 observation that differs from mu"
    x: Values
    mu: float

    @property
    def per_event(self) -> float:
        return 0.5

    def tally(self) -> tuple[Values, Values]:
        return self.x.shape[-1] / 2, np.square(self.x - self.mu).sum(axis=-1) / 2

    def log_densities(self, precision: Values, /) -> Values:
        return (np.log(precision) - LOG_2PI - precision * np.square(self.x - self.mu)) / 2


def observe(x: Any, *, mu: Any) -> Deviations:
    """Measurements with a known mean `mu` and unknown variance `var`, and an InverseGamma prior."""
    x, mu = measurements("x", x), single("mu", real("mu", mu, limit=MAX_REAL))
    spread = np.abs(x - mu).max(axis=-1, initial=0)
    in_range = (spread == 0) | (spread >= normal.MIN_SPREAD)
    require("the data's spread", spread, in_range, f"is below the limit of {normal.MIN_SPREAD:g}")
    return Deviations(x, mu)


def conform(prior: InverseGamma, data: Deviations) -> tuple[InverseGamma, Deviations]:
    rate.require_proper(prior, prior.alpha, prior.beta, data)
    return prior, data


def update(prior: InverseGamma, data: Deviations) -> InverseGamma:
    precision = rate.update(Gamma(prior.alpha, prior.beta), data)
    return InverseGamma(precision.shape, precision.rate)


@quiet
def ml(data: Deviations) -> Values:
    half_n, half_squares = data.totals
    return np.divide(half_squares, half_n)


@quiet
def log_likelihood(data: Deviations, var: Values) -> Values:
    return np.where(var > 0, rate.log_likelihood(data, np.divide(1, var)), -np.inf)[()]


def predictive(belief: InverseGamma, data: Deviations, future: int) -> StudentT:
    return StudentT(2 * belief.alpha, data.mu, np.sqrt(belief.beta / belief.alpha))


def random_prior(rng: np.random.Generator, scale: float) -> InverseGamma:
    precision = rate.random_prior(rng, scale**-2.0)
    return InverseGamma(precision.shape, precision.rate)


def simulate(rng: np.random.Generator, n: int, var: float) -> dict[str, Any]:
    mu = rng.normal(0, 3)
    return {"x": rng.normal(mu, np.sqrt(var), n), "mu": mu}


FAMILY = ClosedForm(
    name="normal-variance",
    summary="Measurements with a known mean and an unknown variance",
    parameters=("var",),
    prior_type=InverseGamma,
    observe=observe,
    default_prior=lambda data: InverseGamma.reference(),
    default_name="the reference prior 1/σ²",
    conform=conform,
    update=update,
    ml=ml,
    log_likelihood=log_likelihood,
    log_evidence=lambda prior, data: rate.log_evidence(Gamma(prior.alpha, prior.beta), data),
    predictive=predictive,
    plug_in=lambda data, future, var: Normal(data.mu, positive("var", var)),
    as_data=lambda data, future, x: observe([x], mu=data.mu),
    random_prior=random_prior,
    simulate=simulate,
)
