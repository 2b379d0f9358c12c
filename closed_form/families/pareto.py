"""A power-law tail above a known minimum m, with a Gamma prior on its index α.

Model: α ~ Gamma(shape, rate); x ~ Pareto(α, m), which exceeds x with chance (m/x)^α.

So log(x/m) is Exponential(α), and that family's update holds: the posterior is Gamma(a, b), with
a = shape + N and b = rate + Σ log(x/m).

ML is N/Σ log(x/m), which is Hill's estimator, and MAP is (a − 1)/b if a ≥ 1. For the next
observation, log(x/m) is Lomax. Its mean is infinite, since α < 1 is never ruled out.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bothways.closed_form import rate
from bothways.closed_form.columns import constant, sizes
from bothways.closed_form.distributions import Exponentiated, Gamma, Pareto
from bothways.closed_form.distributions.pareto import log_ratio
from bothways.closed_form.families import exponential
from bothways.closed_form.family import log_uniform
from bothways.closed_form.validate import Values, positive, require


@dataclass(frozen=True, eq=False)
class Exceedances(exponential.Lifetimes):
    known = ("minimum",)
    event = "observation"
    exposed = "at least 1 observation above the minimum"
    minimum: float

    def as_given(self) -> dict[str, Any]:
        return {"x": self.x, "minimum": self.minimum}

    def followed_by(self, more: "Exceedances") -> "Exceedances":
        return observe(np.concatenate([self.x, more.x], axis=-1), minimum=self.minimum)

    def clock(self) -> Values:
        return log_ratio(self.x, self.minimum)

    def log_speed(self) -> Values:
        return -np.log(self.x)


def observe(x: Any, *, minimum: Any) -> Exceedances:
    """Sizes above a known `minimum`, with an unknown tail index `alpha`, and a Gamma prior."""
    x, minimum = sizes("x", x), constant("minimum", minimum)
    require("x", x, x >= minimum, f"is below the minimum, {minimum:.15g}")
    return Exceedances(x, exponential.read_censored(None, x), minimum)


def predictive(belief: Gamma, data: Exceedances, future: int) -> Exponentiated:
    return Exponentiated(exponential.predictive(belief, data, future), data.minimum)


def simulate(rng: np.random.Generator, n: int, alpha: float) -> dict[str, Any]:
    minimum = log_uniform(rng, 1e-8, 1e8)
    return {"x": minimum * np.exp(rng.exponential(1 / alpha, n)), "minimum": minimum}


FAMILY = rate.family(
    name="pareto",
    summary="Sizes with a power-law tail of unknown index, above a known minimum",
    parameters=("alpha",),
    observe=observe,
    default_name="the reference prior 1/α",
    predictive=predictive,
    plug_in=lambda data, future, alpha: Pareto(positive("alpha", alpha), data.minimum),
    as_data=lambda data, future, x: observe([x], minimum=data.minimum),
    # A much smaller index would give observations too large for a float.
    random_prior=lambda rng, scale: rate.random_prior(rng, 3, least_shape=4),
    simulate=simulate,
)
