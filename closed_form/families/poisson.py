"""Reads and checks the data for the formulas in closed_form/poisson.py."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bothways.closed_form import poisson, rate
from bothways.closed_form.columns import alongside, constant, count_outcomes, sizes, tallies
from bothways.closed_form.distributions import Gamma, Poisson
from bothways.closed_form.family import count, formulas_of, log_uniform
from bothways.closed_form.numerics.special import log_poisson
from bothways.closed_form.types import Array, Real


@dataclass(frozen=True, eq=False)
class Counts(rate.Events):
    companions: ClassVar = {"exposure": 1}
    event = "event"
    exposed = "at least 1 count"
    counts: Array
    exposure: Array
    events, total_exposure = rate.K, rate.T

    def tally(self) -> tuple[Real, Real]:
        return self.counts.sum(axis=-1), self.exposure.sum(axis=-1)

    def log_densities(self, lam: Array, /) -> Array:
        return log_poisson(self.counts, lam * self.exposure)

    def describe(self) -> str:
        return f"{count(self.events, 'event')} in an exposure of {self.total_exposure:.10g}"


def observe(counts: object, *, exposure: object = 1) -> Counts:
    """Counts of events at an unknown rate `lam` per unit of exposure, and a Gamma prior.

    `exposure` is the time (or area, or population) behind each count, or one number for all.
    """
    counts = tallies("counts", counts)
    return Counts(counts, alongside("exposure", sizes("exposure", exposure), "counts", counts))


def simulate(rng: np.random.Generator, n: int, lam: float) -> dict[str, object]:
    exposure = log_uniform(rng, 0.2, 5, n) if rng.random() < 0.5 else np.ones(n)
    return {"counts": rng.poisson(lam * exposure), "exposure": exposure}


FAMILY = rate.family(
    **formulas_of(poisson, parameters=("lam",)),
    summary="Counts of events at an unknown rate",
    observe=observe,
    default_prior=lambda data: Gamma.jeffreys(),
    default_name="Jeffreys's prior 1/√λ",
    future=lambda future, data: 1 if future is None else constant("future", future),
    outcomes=count_outcomes,
    outcome_name=lambda future: f"events in a further exposure of {future:g}",
    plug_in=lambda data, future, lam: Poisson(lam * future),
    as_data=lambda data, future, k: observe([k], exposure=future),
    random_prior=lambda rng, scale: rate.random_prior(rng, np.clip(scale, 0.1, 1e8)),
    simulate=simulate,
)
