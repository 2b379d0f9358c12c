"""Reads and checks the data for the formulas in closed_form/gamma.py."""

from dataclasses import dataclass

import numpy as np

from bothways.closed_form import gamma, rate
from bothways.closed_form.columns import constant, length_of, sizes
from bothways.closed_form.distributions import Gamma
from bothways.closed_form.family import formulas_of, log_uniform
from bothways.closed_form.numerics.special import log_gamma_kernel
from bothways.closed_form.types import Array, Real
from bothways.closed_form.validate import MAX_WHOLE, positive


@dataclass(frozen=True, eq=False)
class Amounts(rate.Events):
    known = ("alpha",)
    x: Array
    alpha: float
    total = rate.T
    n = length_of("x")

    @property
    def per_event(self) -> float:
        return self.alpha

    def transformed(self) -> Array:
        """What is Gamma-distributed: x or 1/x. For both, the Jacobian of its log is 1/x."""
        return self.x

    def tally(self) -> tuple[Real, Real]:
        return self.n * self.alpha, self.transformed().sum(axis=-1)

    def log_densities(self, lam: Array, /) -> Array:
        return log_gamma_kernel(self.alpha, lam * self.transformed()) - np.log(self.x)


def observe(x: object, *, alpha: object) -> Amounts:
    """Positive measurements of known shape `alpha` and unknown rate `lam`, and a Gamma prior."""
    return Amounts(sizes("x", x), constant("alpha", alpha, limit=MAX_WHOLE))


def simulate(rng: np.random.Generator, n: int, lam: float) -> dict[str, object]:
    alpha = log_uniform(rng, 0.5, 20)
    return {"x": rng.gamma(alpha, 1 / lam, n), "alpha": alpha}


FAMILY = rate.family(
    **formulas_of(gamma, parameters=("lam",)),
    summary="Positive measurements of known shape and unknown rate",
    observe=observe,
    plug_in=lambda data, future, lam: Gamma(data.alpha, positive("lam", lam)),
    as_data=lambda data, future, x: observe([x], alpha=data.alpha),
    simulate=simulate,
)
