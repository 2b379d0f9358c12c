"""Reads and checks the data for the formulas in closed_form/normal_variance.py."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bothways.closed_form import normal_variance, rate
from bothways.closed_form.columns import length_of
from bothways.closed_form.distributions import InverseGamma, Normal
from bothways.closed_form.families import normal
from bothways.closed_form.family import ClosedForm, Data, formulas_of
from bothways.closed_form.priors.improper import fewest, require_enough, too_little
from bothways.closed_form.types import Array, Real
from bothways.closed_form.validate import MAX_REAL, measurements, positive, real, require, single


@dataclass(frozen=True, eq=False)
class Deviations(Data):
    known = ("mu",)
    x: Array
    mu: float
    n = length_of("x")

    @cached_property
    def squares(self) -> Real:
        return np.square(self.x - self.mu).sum(axis=-1)


def observe(x: object, *, mu: object) -> Deviations:
    """Measurements with a known mean `mu` and unknown variance `var`, and an InverseGamma prior."""
    x, mu = measurements("x", x), single("mu", real("mu", mu, limit=MAX_REAL))
    spread = np.abs(x - mu).max(axis=-1, initial=0)
    in_range = (spread == 0) | (spread >= normal.MIN_SPREAD)
    require("the data's spread", spread, in_range, f"is below the limit of {normal.MIN_SPREAD:g}")
    return Deviations(x, mu)


def conform(prior: InverseGamma, data: Deviations) -> tuple[InverseGamma, Deviations]:
    rate.require_in_range(data.squares / 2)
    if not prior.proper:
        require_enough(prior, data.n, fewest(prior.alpha, 0.5), "observation")
        if np.any(prior.beta + data.squares == 0):
            raise too_little(prior, "at least 1 observation that differs from mu")
    return prior, data


def random_prior(rng: np.random.Generator, scale: float) -> InverseGamma:
    precision = rate.random_prior(rng, scale**-2.0)
    return InverseGamma(precision.shape, precision.rate)


def simulate(rng: np.random.Generator, n: int, var: float) -> dict[str, object]:
    mu = rng.normal(0, 3)
    return {"x": rng.normal(mu, np.sqrt(var), n), "mu": mu}


FAMILY = ClosedForm(
    **formulas_of(normal_variance, parameters=("var",)),
    summary="Measurements with a known mean and an unknown variance",
    observe=observe,
    default_prior=lambda data: InverseGamma.reference(),
    default_name="the reference prior 1/σ²",
    conform=conform,
    plug_in=lambda data, future, var: Normal(data.mu, positive("var", var)),
    as_data=lambda data, future, x: observe([x], mu=data.mu),
    random_prior=random_prior,
    simulate=simulate,
)
