"""Weibull lifetimes of known shape k, with a Gamma prior on the rate λ = scale^−k.

Model: λ ~ Gamma(shape, rate); x ~ Weibull(k, scale), which survives to x with chance exp(−λx^k).

So x^k is Exponential(λ), and that family's update holds: with d lifetimes not censored, the
posterior is Gamma(a, b), with a = shape + d and b = rate + Σx^k.

ML is d/Σx^k, and MAP is (a − 1)/b if a ≥ 1. The next lifetime is Burr: its kth power is Lomax, so
it survives to x with chance (1 + x^k/b)^−a. An InverseGamma(α, β) prior on scale^k is Gamma(α, β).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bothways.closed_form import rate
from bothways.closed_form.columns import constant, sizes
from bothways.closed_form.distributions import Root
from bothways.closed_form.families import exponential
from bothways.closed_form.family import log_uniform
from bothways.closed_form.validate import Values, require


@dataclass(frozen=True, eq=False)
class WeibullLifetimes(exponential.Lifetimes):
    known = ("k",)
    k: float

    def clock(self) -> Values:
        return self.x**self.k

    def log_speed(self) -> Values:
        return np.log(self.k) + (self.k - 1) * np.log(self.x)


def observe(x: Any, *, k: Any, censored: Any = None) -> WeibullLifetimes:
    """Weibull lifetimes of known shape `k` and unknown rate `lam` = scale^−k, and a Gamma prior.

    `censored` has an entry for each x: 1 (or true) if that unit was still working at x.
    """
    x, k = sizes("x", x), constant("k", k, limit=1e3)
    if x.size:
        longest = x.max(axis=-1)
        in_range = np.abs(k * np.log10(longest)) <= 150
        require("x", longest, in_range, f"to the power k = {k:g} is out of range: use other units")
    return WeibullLifetimes(x, exponential.read_censored(censored, x), k)


def simulate(rng: np.random.Generator, n: int, lam: float) -> dict[str, Any]:
    k = log_uniform(rng, 0.5, 4)
    return exponential.censor(rng, rng.exponential(1 / lam, n) ** (1 / k)) | {"k": k}


FAMILY = rate.family(
    name="weibull",
    summary="Lifetimes that wear in or out, of known shape and unknown rate",
    observe=observe,
    outcome_name=lambda future: "next lifetime",
    predictive=lambda belief, data, future: Root(exponential.predictive(belief, data, 1), data.k),
    plug_in=lambda data, future, lam: Root(exponential.plug_in(data, 1, lam), data.k),
    as_data=lambda data, future, x: observe([x], k=data.k),
    random_prior=exponential.FAMILY.random_prior,
    simulate=simulate,
)
