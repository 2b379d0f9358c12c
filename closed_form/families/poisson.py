"""Counts of events at an unknown rate, with a Gamma prior.

Model: λ ~ Gamma(shape, rate), and a count over an exposure t is k ~ Poisson(λt).

The likelihood is proportional to λ^Σk e^(−λΣt), and the prior, λ^(shape − 1) e^(−rate·λ), has the
same form. Their product is Gamma(a, b), with a = shape + Σk and b = rate + Σt.

ML is Σk/Σt, and MAP is (a − 1)/b if a ≥ 1. The count over a further exposure t is negative
binomial, with r = a and mean at/b.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bothways.closed_form import rate
from bothways.closed_form.columns import alongside, constant, count_outcomes, sizes, tallies
from bothways.closed_form.distributions import Gamma, NegativeBinomial, Poisson
from bothways.closed_form.family import count, log_uniform
from bothways.closed_form.numerics.special import log_poisson
from bothways.closed_form.validate import Values


@dataclass(frozen=True, eq=False)
class Counts(rate.Events):
    companions: ClassVar = {"exposure": 1}
    event = "event"
    exposed = "at least 1 count"
    counts: Values
    exposure: Values

    def tally(self) -> tuple[Values, Values]:
        return self.counts.sum(axis=-1), self.exposure.sum(axis=-1)

    def log_densities(self, lam: Values, /) -> Values:
        return log_poisson(self.counts, lam * self.exposure)

    def describe(self) -> str:
        events, total = self.totals
        return f"{count(events, 'event')} in an exposure of {total:.10g}"


def observe(counts: Any, *, exposure: Any = 1) -> Counts:
    """Counts of events at an unknown rate `lam` per unit of exposure, and a Gamma prior.

    `exposure` is the time (or area, or population) behind each count, or one number for all.
    """
    counts = tallies("counts", counts)
    return Counts(counts, alongside("exposure", sizes("exposure", exposure), "counts", counts))


def predictive(belief: Gamma, data: Counts, future: float) -> NegativeBinomial:
    return NegativeBinomial(belief.shape, belief.mean() * future)


def simulate(rng: np.random.Generator, n: int, lam: float) -> dict[str, Any]:
    exposure = log_uniform(rng, 0.2, 5, n) if rng.random() < 0.5 else np.ones(n)
    return {"counts": rng.poisson(lam * exposure), "exposure": exposure}


FAMILY = rate.family(
    name="poisson",
    summary="Counts of events at an unknown rate",
    observe=observe,
    default_prior=lambda data: Gamma.jeffreys(),
    default_name="Jeffreys's prior 1/√λ",
    future=lambda future, data: 1 if future is None else constant("future", future),
    outcomes=count_outcomes,
    outcome_name=lambda future: f"events in a further exposure of {future:g}",
    predictive=predictive,
    plug_in=lambda data, future, lam: Poisson(lam * future),
    as_data=lambda data, future, k: observe([k], exposure=future),
    random_prior=lambda rng, scale: rate.random_prior(rng, np.clip(scale, 0.1, 1e8)),
    simulate=simulate,
)
