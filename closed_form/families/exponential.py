"""Lifetimes at an unknown rate of failure, some perhaps still running, with a Gamma prior.

Model: λ ~ Gamma(shape, rate); x ~ Exponential(λ), with mean 1/λ.

A failure at x has density λe^(−λx), and a unit still working at x has probability e^(−λx). With d
failures the likelihood is λ^d e^(−λΣx), where the sum takes in the survivors too. So the posterior
is Gamma(a, b), with a = shape + d and b = rate + Σx.

ML is d/Σx, and MAP is (a − 1)/b if a ≥ 1. The next lifetime is Lomax: a·b^a/(b + x)^(a + 1).
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bothways.closed_form import rate
from bothways.closed_form.columns import alongside, sizes
from bothways.closed_form.distributions import BetaPrime, Gamma
from bothways.closed_form.family import count
from bothways.closed_form.validate import Values, observations, positive, require


@dataclass(frozen=True, eq=False)
class Lifetimes(rate.Events):
    """x, or a rising function of it, is exponential. A subclass gives that change of variable."""

    companions: ClassVar = {"censored": 0}
    event = "uncensored lifetime"
    exposed = "at least 1 lifetime above 0"
    x: Values
    censored: Values

    def clock(self) -> Values:
        """x, on the clock by which it is exponential."""
        return self.x

    def log_speed(self) -> Values:
        """The log of that clock's derivative."""
        return 0.0

    def tally(self) -> tuple[Values, Values]:
        return (~self.censored).sum(axis=-1), self.clock().sum(axis=-1)

    def log_densities(self, lam: Values, /) -> Values:
        return np.where(self.censored, 0, np.log(lam) + self.log_speed()) - lam * self.clock()

    def describe(self) -> str:
        still = self.censored.sum()
        return count(self.x.shape[-1], "observation") + (f", {still:,} censored" if still else "")


def observe(x: Any, *, censored: Any = None) -> Lifetimes:
    """Lifetimes or waiting times with an unknown rate `lam` (1/mean), and a Gamma prior.

    `censored` has an entry for each x: 1 (or true) if that unit was still working at x.
    """
    x = sizes("x", x, zero_ok=True)
    return Lifetimes(x, read_censored(censored, x))


def read_censored(censored: Any, x: Values) -> Values:
    if censored is None:
        return np.broadcast_to(False, x.shape)
    flags = observations("censored", censored)
    require("censored", flags, (flags == 0) | (flags == 1), "is not 1 or 0 (or true or false)")
    if flags.shape[-1] != x.shape[-1]:  # a lone 1 might be meant as a position, or as a count
        raise ValueError(f"censored needs a 1 or 0 for each x, but has {flags.size} for {x.size}")
    return alongside("censored", flags == 1, "x", x)


def predictive(belief: Gamma, data: Lifetimes, future: int) -> BetaPrime:
    return BetaPrime(1, belief.shape, belief.rate)


def plug_in(data: Lifetimes, future: int, lam: Values) -> Gamma:
    return Gamma(1, positive("lam", lam))


def censor(rng: np.random.Generator, x: Values) -> dict[str, Any]:
    """Half the time, end the test at one of the failures: a rule that need not know the rate."""
    end = rng.choice(x) if len(x) and rng.random() < 0.5 else np.inf
    return {"x": np.minimum(x, end), "censored": x > end}


FAMILY = rate.family(
    name="exponential",
    summary="Lifetimes at an unknown rate of failure, with right-censoring",
    observe=observe,
    outcome_name=lambda future: "next lifetime",
    predictive=predictive,
    plug_in=plug_in,
    as_data=lambda data, future, x: observe([x]),
    random_prior=lambda rng, scale: rate.random_prior(rng, 1 / scale),
    simulate=lambda rng, n, lam: censor(rng, rng.exponential(1 / lam, n)),
)
