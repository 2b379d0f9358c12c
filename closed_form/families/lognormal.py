"""Positive measurements whose logarithms are Normal, with a Normal-inverse-Gamma prior.

Model: σ² ~ InverseGamma(α, β); μ ~ Normal(μ₀, σ²/ν); x ~ LogNormal(μ, σ²).

The Normal's update holds for y = log x. With ȳ and S = Σ(y − ȳ)²: νₙ = ν + N, μₙ = (νμ₀ + Nȳ)/νₙ,
αₙ = α + N/2 and βₙ = β + S/2 + νN(ȳ − μ₀)²/(2νₙ). The likelihood and the evidence gain the
Jacobian, 1/Πx.

ML is (ȳ, S/N), and MAP is (μₙ, βₙ/(αₙ + 3/2)). The logarithm of the next observation is Student t,
so the observation itself has an infinite mean, however many came before it.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from bothways.closed_form.columns import sizes
from bothways.closed_form.distributions import Exponentiated, LogNormal, Normal, NormalInverseGamma
from bothways.closed_form.distributions.pareto import log_ratio
from bothways.closed_form.families import normal
from bothways.closed_form.family import ClosedForm, Data, log_uniform
from bothways.closed_form.validate import Values


@dataclass(frozen=True, eq=False)
class Sizes(Data):
    x: Values

    @cached_property
    def logs(self) -> normal.Sample:
        """Taken relative to the first, so that sizes which nearly agree keep their spread."""
        if not self.x.shape[-1]:
            return normal.Sample.of(self.x)
        relative = normal.Sample.of(log_ratio(self.x, self.x[..., :1]))
        return replace(relative, x=None, mean=relative.mean + np.log(self.x[..., 0]))

    @property
    def log_jacobian(self) -> Values:
        return -self.logs.n * self.logs.mean


def observe(x: Any) -> Sizes:
    """Positive measurements whose logs have mean `mu` and variance `var`, both unknown.

    The prior is a NormalInverseGamma, on the scale of the natural logarithms.
    """
    return Sizes(sizes("x", x))


def log_likelihood(data: Sizes, mu: Values, var: Values) -> Values:
    return normal.log_likelihood(data.logs, mu, var) + data.log_jacobian


def plug_in(data: Sizes, future: int, mu: Values, var: Values) -> LogNormal:
    return LogNormal(Normal(mu, var))


def random_prior(rng: np.random.Generator, scale: float) -> NormalInverseGamma:
    """Light-tailed enough that no observation is too large for a float."""
    nu, alpha, spread = log_uniform(rng, [0.3, 2.5, 0.1], [50, 30, 1])
    return NormalInverseGamma(np.log(scale) + rng.normal(), nu, alpha, alpha * spread**2)


FAMILY = ClosedForm(
    name="lognormal",
    summary="Positive measurements whose logarithms have an unknown mean and variance",
    parameters=("mu", "var"),
    prior_type=NormalInverseGamma,
    observe=observe,
    default_prior=lambda data: NormalInverseGamma.reference(),
    default_name=normal.FAMILY.default_name,
    conform=lambda prior, data: (normal.conform(prior, data.logs)[0], data),
    update=lambda prior, data: normal.update(prior, data.logs),
    ml=lambda data: normal.ml(data.logs),
    log_likelihood=log_likelihood,
    log_evidence=lambda prior, data: normal.log_evidence(prior, data.logs) + data.log_jacobian,
    predictive=lambda belief, data, future: Exponentiated(normal.predictive(belief, data, future)),
    plug_in=plug_in,
    as_data=lambda data, future, x: observe([x]),
    random_prior=random_prior,
    simulate=lambda rng, n, mu, var: {"x": rng.lognormal(mu, np.sqrt(var), n)},
)
