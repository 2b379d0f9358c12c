"""Gamma-distributed measurements of known shape α, with a Gamma prior on their rate.

Model: λ ~ Gamma(shape, rate); x ~ Gamma(α, λ), with mean α/λ.

Each x has density λ^α x^(α − 1) e^(−λx)/Γ(α), so the likelihood is proportional to λ^(Nα) e^(−λΣx).
The posterior is Gamma(a, b), with a = shape + Nα and b = rate + Σx.

ML is Nα/Σx, and MAP is (a − 1)/b if a ≥ 1. For the next observation, x/b is Beta-prime(α, a).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bothways.closed_form import rate
from bothways.closed_form.columns import constant, sizes
from bothways.closed_form.distributions import BetaPrime, Gamma
from bothways.closed_form.families import exponential
from bothways.closed_form.family import log_uniform
from bothways.closed_form.numerics.special import log_gamma_kernel
from bothways.closed_form.validate import MAX_WHOLE, Values, positive


@dataclass(frozen=True, eq=False)
class Amounts(rate.Events):
    known = ("alpha",)
    x: Values
    alpha: float

    @property
    def per_event(self) -> float:
        return self.alpha

    def gammas(self) -> Values:
        """What is Gamma-distributed: x or 1/x. Either way |d log(this)/dx| is 1/x."""
        return self.x

    def tally(self) -> tuple[Values, Values]:
        return self.x.shape[-1] * self.alpha, self.gammas().sum(axis=-1)

    def log_densities(self, lam: Values, /) -> Values:
        return log_gamma_kernel(self.alpha, lam * self.gammas()) - np.log(self.x)


def observe(x: Any, *, alpha: Any) -> Amounts:
    """Positive measurements of known shape `alpha` and unknown rate `lam`, and a Gamma prior."""
    return Amounts(sizes("x", x), constant("alpha", alpha, limit=MAX_WHOLE))


def simulate(rng: np.random.Generator, n: int, lam: float) -> dict[str, Any]:
    alpha = log_uniform(rng, 0.5, 20)
    return {"x": rng.gamma(alpha, 1 / lam, n), "alpha": alpha}


FAMILY = rate.family(
    name="gamma",
    summary="Positive measurements of known shape and unknown rate",
    observe=observe,
    predictive=lambda belief, data, future: BetaPrime(data.alpha, belief.shape, belief.rate),
    plug_in=lambda data, future, lam: Gamma(data.alpha, positive("lam", lam)),
    as_data=lambda data, future, x: observe([x], alpha=data.alpha),
    random_prior=exponential.FAMILY.random_prior,
    simulate=simulate,
)
