"""Reads and checks the data for the formulas in closed_form/inverse_gamma.py."""

from dataclasses import dataclass

import numpy as np

from bothways.closed_form import inverse_gamma, rate
from bothways.closed_form.distributions import InverseGamma
from bothways.closed_form.families import gamma
from bothways.closed_form.family import formulas_of
from bothways.closed_form.types import Array
from bothways.closed_form.validate import positive


@dataclass(frozen=True, eq=False)
class Reciprocals(gamma.Amounts):
    sum_of_reciprocals = rate.T

    def transformed(self) -> Array:
        return 1 / self.x


def observe(x: object, *, alpha: object) -> Reciprocals:
    """Positive measurements of known shape `alpha` and unknown scale `beta`, and a Gamma prior."""
    return Reciprocals(**gamma.observe(x, alpha=alpha).as_given())


def simulate(rng: np.random.Generator, n: int, beta: float) -> dict[str, object]:
    data = gamma.simulate(rng, n, beta)
    return data | {"x": 1 / np.asarray(data["x"])}


FAMILY = rate.family(
    **formulas_of(inverse_gamma, parameters=("beta",)),
    summary="Heavy-tailed positive measurements of known shape and unknown scale",
    observe=observe,
    default_name="the reference prior 1/β",
    plug_in=lambda data, future, beta: InverseGamma(data.alpha, positive("beta", beta)),
    as_data=lambda data, future, x: observe([x], alpha=data.alpha),
    random_prior=rate.random_prior,
    simulate=simulate,
)
