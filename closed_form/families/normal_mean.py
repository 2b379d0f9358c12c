"""The Normal with an unknown mean and a known variance, and a Normal prior.

Model: μ ~ Normal(μ₀, σ₀²); x ~ Normal(μ, σ²).

The likelihood depends on μ only through exp(−N(x̄ − μ)²/(2σ²)). Multiply by the prior and complete
the square: precisions add, and the means are averaged with the precisions as weights,

    1/σₙ² = 1/σ₀² + N/σ²,    μₙ = σₙ² (μ₀/σ₀² + Nx̄/σ²).

ML is x̄, and MAP is μₙ. The next observation is Normal(μₙ, σₙ² + σ²).
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bothways.closed_form.columns import constant
from bothways.closed_form.distributions import Normal
from bothways.closed_form.families import normal
from bothways.closed_form.family import ClosedForm, Data, log_uniform, require_enough
from bothways.closed_form.numerics.special import LOG_2PI, quiet
from bothways.closed_form.validate import MAX_REAL, Values


@dataclass(frozen=True, eq=False)
class Readings(Data):
    known = ("var",)
    sample: normal.Sample
    var: float

    def as_given(self) -> dict[str, Any]:
        given = self.sample.as_given()
        return {key: value for key, value in given.items() if key != "sd"} | {"var": self.var}

    def followed_by(self, more: Self) -> Self:
        return replace(self, sample=self.sample.followed_by(more.sample))

    def describe(self) -> str:
        return self.sample.describe()


def observe(x: Any = None, *, n: Any = None, mean: Any = None, var: Any) -> Readings:
    """Measurements with an unknown mean `mu` and a known variance `var`, and a Normal prior.

    Give `x`, or `n` and `mean`. `var` is the variance of one measurement.
    """
    if (x is None) == (n is None and mean is None):
        raise ValueError("normal-mean needs either x, or n and mean")
    sample = normal.observe(n=n, mean=mean, sd=0) if x is None else normal.observe(x)
    return Readings(sample, constant("var", var, limit=MAX_REAL**1.5))


def conform(prior: Normal, data: Readings) -> tuple[Normal, Readings]:
    if not prior.proper:
        require_enough(prior, data.sample.n, 1, "observation")
    return prior, data


@quiet
def update(prior: Normal, data: Readings) -> Normal:
    mean, noise = data.sample.mean, np.divide(data.var, data.sample.n)
    to_prior, to_data = 1 / (1 + prior.var0 / noise), 1 / (1 + noise / prior.var0)
    # Step from whichever weighs more, so that the other cannot swamp its digits.
    gap, data_lead = mean - prior.mu0, noise < prior.var0
    mu0 = np.where(data_lead, mean - to_prior * gap, prior.mu0 + to_data * gap)
    var0 = np.where(data_lead, noise * to_data, prior.var0 * to_prior)
    return Normal(mu0, var0 + 0 * mu0)


@quiet
def log_likelihood(data: Readings, mu: Values) -> Values:
    """Of x; or, if only n and the mean were given, of that mean."""
    sample = data.sample
    if sample.x is not None:
        return normal.log_likelihood(sample, mu, data.var)
    noise = np.divide(data.var, sample.n)
    of_mean = -((sample.mean - mu) ** 2 / noise + np.log(noise) + LOG_2PI) / 2
    return np.where(sample.n > 0, of_mean, 0.0)[()]


@quiet
def log_evidence(prior: Normal, data: Readings) -> Values:
    """The likelihood at its peak, less what it costs that x̄ ~ Normal(μ₀, σ₀² + σ²/N)."""
    mean, noise = data.sample.mean, np.divide(data.var, data.sample.n)
    widening = np.logaddexp(0, np.log(prior.var0) - np.log(noise))
    misfit = (mean - prior.mu0) ** 2 / (prior.var0 + noise)
    return log_likelihood(data, mean) - (widening + misfit) / 2


def random_prior(rng: np.random.Generator, scale: float) -> Normal:
    return Normal(scale * rng.normal(0, 3), (scale * log_uniform(rng, 0.2, 5)) ** 2)


def simulate(rng: np.random.Generator, n: int, mu: float) -> dict[str, Any]:
    var = log_uniform(rng, 0.01, 100)  # were it scaled to μ, it would itself be news about μ
    return {"x": rng.normal(mu, np.sqrt(var), n), "var": var}


FAMILY = ClosedForm(
    name="normal-mean",
    summary="Measurements with an unknown mean and a known variance",
    parameters=("mu",),
    prior_type=Normal,
    observe=observe,
    default_prior=lambda data: Normal.flat(),
    default_name="flat",
    conform=conform,
    update=update,
    ml=lambda data: normal.ml(data.sample)[0],
    log_likelihood=log_likelihood,
    log_evidence=log_evidence,
    predictive=lambda belief, data, future: Normal(belief.mu0, belief.var0 + data.var),
    plug_in=lambda data, future, mu: Normal(mu, data.var),
    as_data=lambda data, future, x: observe([x], var=data.var),
    random_prior=random_prior,
    simulate=simulate,
)
