"""Inverse-Gamma measurements of known shape α, with a Gamma prior on their scale β.

Model: β ~ Gamma(shape, rate); x ~ InverseGamma(α, β).

So 1/x is Gamma with shape α and rate β, and that family's update holds: the posterior is
Gamma(a, b), with a = shape + Nα and b = rate + Σ1/x.

ML is Nα/Σ(1/x), and MAP is (a − 1)/b if a ≥ 1. For the next observation, bx is Beta-prime(a, α).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bothways.closed_form import rate
from bothways.closed_form.distributions import BetaPrime, InverseGamma
from bothways.closed_form.families import gamma
from bothways.closed_form.validate import Values, positive


@dataclass(frozen=True, eq=False)
class Reciprocals(gamma.Amounts):
    def gammas(self) -> Values:
        return 1 / self.x


def observe(x: Any, *, alpha: Any) -> Reciprocals:
    """Positive measurements of known shape `alpha` and unknown scale `beta`, and a Gamma prior."""
    return Reciprocals(**gamma.observe(x, alpha=alpha).as_given())


def simulate(rng: np.random.Generator, n: int, beta: float) -> dict[str, Any]:
    data = gamma.simulate(rng, n, beta)
    return data | {"x": 1 / data["x"]}


FAMILY = rate.family(
    name="inverse-gamma",
    summary="Heavy-tailed positive measurements of known shape and unknown scale",
    parameters=("beta",),
    observe=observe,
    default_name="the reference prior 1/β",
    predictive=lambda belief, data, future: BetaPrime(belief.shape, data.alpha, 1 / belief.rate),
    plug_in=lambda data, future, beta: InverseGamma(data.alpha, positive("beta", beta)),
    as_data=lambda data, future, x: observe([x], alpha=data.alpha),
    random_prior=rate.random_prior,
    simulate=simulate,
)
