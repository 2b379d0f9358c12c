"""The failures before the rth success, with a Beta prior. With r = 1 it is the geometric.

Model: θ ~ Beta(a, b); a count k of failures has chance C(k + r − 1, k) θ^r (1 − θ)^k.

N counts are a run of coin flips with Nr successes and Σk failures. When to stop makes no difference
to the shape of the likelihood, so the coin's update holds: Beta(aₙ, bₙ) = Beta(a + Nr, b + Σk).

ML is Nr/(Nr + Σk), and MAP is (aₙ − 1)/(aₙ + bₙ − 2) if neither is below 1. The next count is
Beta-negative-binomial: C(k + r − 1, k) B(aₙ + r, bₙ + k)/B(aₙ, bₙ).
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bothways.closed_form.columns import constant, count_outcomes, tallies
from bothways.closed_form.distributions import Beta, BetaNegativeBinomial, NegativeBinomial
from bothways.closed_form.families.coin import require_both
from bothways.closed_form.family import ClosedForm, Data, Remarks, count, log_uniform
from bothways.closed_form.numerics.special import log_multinomial, log_polya, pair, quiet
from bothways.closed_form.validate import Values


@dataclass(frozen=True, eq=False)
class Failures(Data):
    known = ("r",)
    failures: Values
    r: float

    @cached_property
    def totals(self) -> Values:
        """Successes and failures, along the last axis."""
        return pair(self.failures.shape[-1] * self.r, self.failures.sum(axis=-1))

    @cached_property
    @quiet
    def log_split(self) -> Values:
        """The probability of these counts over the binomial one of their totals, at any θ."""
        n = self.failures.shape[-1]
        if not n:
            return 0.0
        each = NegativeBinomial(self.r, self.totals[..., 1:] / n).logpdf(self.failures)
        shares = self.totals / self.totals.sum(axis=-1, keepdims=True)
        return each.sum(axis=-1) - log_multinomial(self.totals, shares)

    def describe(self) -> str:
        return f"{count(self.failures.shape[-1], 'count')} of failures before success {self.r:g}"


def observe(failures: Any, *, r: Any = 1) -> Failures:
    """Counts of failures before success number `r`, at an unknown chance `theta`, and a Beta prior.

    The successes are not counted: a first success on the third trial is 2. `r` = 1 is the
    geometric distribution, and `r` may be fractional.
    """
    return Failures(tallies("failures", failures), constant("r", r, limit=1e9))


def conform(prior: Beta, data: Failures) -> tuple[Beta, Failures]:
    require_both(prior, data.totals[..., 0], data.totals[..., 1], "count", "count above 0")
    return prior, data


def update(prior: Beta, data: Failures) -> Beta:
    return Beta(prior.a + data.totals[..., 0], prior.b + data.totals[..., 1])


@quiet
def ml(data: Failures) -> Values:
    return data.totals[..., 0] / data.totals.sum(axis=-1)


def log_likelihood(data: Failures, theta: Values) -> Values:
    return data.log_split + log_multinomial(data.totals, pair(theta, 1 - theta))


def log_evidence(prior: Beta, data: Failures) -> Values:
    return data.log_split + log_polya(data.totals, pair(prior.a, prior.b))


@quiet
def plug_in(data: Failures, future: int, theta: Values) -> NegativeBinomial:
    return NegativeBinomial(data.r, data.r * np.divide(1 - theta, theta))


def remarks(prior: Beta, data: Failures) -> Remarks:
    return Remarks(
        notes=(
            "The counts are of failures, not of trials. The predictive's probabilities are in "
            "closed form; its CDF and quantiles come from sums and quadrature.",
        )
    )


def simulate(rng: np.random.Generator, n: int, theta: float) -> dict[str, Any]:
    r = rng.choice([1, 1, 3, log_uniform(rng, 0.5, 20)])
    return {"failures": rng.negative_binomial(r, theta, n), "r": r}


FAMILY = ClosedForm(
    name="negative-binomial",
    summary="Failures before the rth success, with an unknown chance; r = 1 is the geometric",
    parameters=("theta",),
    prior_type=Beta,
    observe=observe,
    default_prior=lambda data: Beta(1, 1),
    default_name="flat",
    conform=conform,
    update=update,
    ml=ml,
    log_likelihood=log_likelihood,
    log_evidence=log_evidence,
    outcomes=count_outcomes,
    outcome_name=lambda future: "next count of failures",
    predictive=lambda belief, data, future: BetaNegativeBinomial(data.r, belief.a, belief.b),
    plug_in=plug_in,
    as_data=lambda data, future, k: observe([k], r=data.r),
    remarks=remarks,
    # A much smaller a would give counts past the limit.
    random_prior=lambda rng, scale: Beta(*log_uniform(rng, [1, 0.3], 50)),
    simulate=simulate,
)
