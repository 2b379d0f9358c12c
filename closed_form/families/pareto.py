"""Reads and checks the data for the formulas in closed_form/pareto.py."""

from dataclasses import dataclass

import numpy as np

from bothways.closed_form import pareto, rate
from bothways.closed_form.columns import constant, sizes
from bothways.closed_form.distributions import Pareto
from bothways.closed_form.distributions.pareto import log_ratio
from bothways.closed_form.families import exponential
from bothways.closed_form.family import formulas_of, log_uniform
from bothways.closed_form.types import Array
from bothways.closed_form.validate import positive, require


@dataclass(frozen=True, eq=False)
class Exceedances(exponential.Lifetimes):
    known = ("minimum",)
    event = "observation"
    exposed = "at least 1 observation above the minimum"
    minimum: float
    n, sum_of_logs = rate.K, rate.T

    def as_given(self) -> dict[str, object]:
        return {"x": self.x, "minimum": self.minimum}

    def followed_by(self, more: "Exceedances") -> "Exceedances":
        return observe(np.concatenate([self.x, more.x], axis=-1), minimum=self.minimum)

    def transformed(self) -> Array:
        return log_ratio(self.x, self.minimum)

    def log_jacobian(self) -> Array:
        return -np.log(self.x)


def observe(x: object, *, minimum: object) -> Exceedances:
    """Sizes above a known `minimum`, with an unknown tail index `alpha`, and a Gamma prior."""
    x, minimum = sizes("x", x), constant("minimum", minimum)
    require("x", x, x >= minimum, f"is below the minimum, {minimum:.15g}")
    return Exceedances(x, exponential.read_censored(None, x), minimum)


def simulate(rng: np.random.Generator, n: int, alpha: float) -> dict[str, object]:
    minimum = log_uniform(rng, 1e-8, 1e8)
    return {"x": minimum * np.exp(rng.exponential(1 / alpha, n)), "minimum": minimum}


FAMILY = rate.family(
    **formulas_of(pareto, parameters=("alpha",)),
    summary="Sizes with a power-law tail of unknown index, above a known minimum",
    observe=observe,
    default_name="the reference prior 1/α",
    plug_in=lambda data, future, alpha: Pareto(positive("alpha", alpha), data.minimum),
    as_data=lambda data, future, x: observe([x], minimum=data.minimum),
    # A much smaller index would give observations too large for a float.
    random_prior=lambda rng, scale: rate.random_prior(rng, 3, least_shape=4),
    simulate=simulate,
)
