"""The coin: Bernoulli trials with a Beta prior.

With h heads and t tails the likelihood is θ^h (1 − θ)^t, and the prior has the same form,
θ^(a − 1) (1 − θ)^(b − 1). Their product is Beta(a + h, b + t). Its normaliser over the prior's,
B(a + h, b + t)/B(a, b), is the evidence.

ML is h/N, and MAP is (aₙ − 1)/(aₙ + bₙ − 2), with aₙ = a + h and bₙ = b + t, if neither is below 1.
The heads in m more flips are Beta-binomial: C(m, k) B(aₙ + k, bₙ + m − k)/B(aₙ, bₙ).
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import xlog1py, xlogy

from bothways.closed_form.data.flips import read_flips
from bothways.closed_form.distributions import Beta, BetaBinomial, Binomial
from bothways.closed_form.family import (
    ClosedForm,
    Data,
    count,
    join,
    log_uniform,
    too_little,
    whole_outcomes,
)
from bothways.closed_form.numerics.special import log_multinomial, log_polya, pair, quiet
from bothways.closed_form.validate import Values, matching, require, single, whole

MAX_FUTURE = 10**6


@dataclass(frozen=True, eq=False)
class Flips(Data):
    flips: Values | None
    successes: Values
    trials: Values

    def as_given(self) -> dict[str, Any]:
        return super().as_given() if self.flips is None else {"flips": self.flips}

    def followed_by(self, more: Self) -> Self:
        flips = None if self.flips is None or more.flips is None else join(self.flips, more.flips)
        trials = whole("trials", self.trials + more.trials)
        return type(self)(flips, self.successes + more.successes, trials)

    def describe(self) -> str:
        return f"{count(self.successes, 'head')} in {count(self.trials, 'flip')}"


def observe(flips: Any = None, *, successes: Any = None, trials: Any = None) -> Flips:
    """A coin with an unknown chance `theta` of heads, and a Beta prior.

    Give `flips` ("HHT", or a list of 1 and 0), or `successes` and `trials`.
    """
    if (flips is None) == (successes is None and trials is None):
        raise ValueError("a coin needs either flips, or successes and trials")
    if flips is not None:
        flips = read_flips(flips)
        return Flips(flips, whole("successes", flips.sum(axis=-1)), flips.shape[-1])
    successes, trials = whole("successes", successes), whole("trials", trials)
    matching(successes=successes, trials=trials)
    require("successes", successes, successes <= trials, "is more than the number of trials")
    return Flips(None, successes, trials)


def conform(prior: Beta, data: Flips) -> tuple[Beta, Flips]:
    if not prior.proper:
        require_both(prior, data.successes, data.trials - data.successes, "head", "tail")
    return prior, data


def require_both(prior: Any, successes: Values, failures: Values, *nouns: str) -> None:
    """A pseudo-count of 0 leaves the posterior improper until that outcome has been seen."""
    for total, noun in zip((prior.a + successes, prior.b + failures), nouns, strict=True):
        if np.any(total == 0):
            raise too_little(prior, f"at least 1 {noun}")


def update(prior: Beta, data: Flips) -> Beta:
    return Beta.unchecked(a=prior.a + data.successes, b=prior.b + (data.trials - data.successes))


@quiet
def ml(data: Flips) -> Values:
    return np.divide(data.successes, data.trials)


@quiet
def log_likelihood(data: Flips, theta: Values) -> Values:
    heads, tails = data.successes, data.trials - data.successes
    if data.flips is None:
        return log_multinomial(pair(heads, tails), pair(theta, 1 - theta))
    return xlogy(heads, theta) + xlog1py(tails, -theta)


def log_evidence(prior: Beta, data: Flips) -> Values:
    counts = pair(data.successes, data.trials - data.successes)
    return log_polya(counts, pair(prior.a, prior.b), ordered=data.flips is not None)


def predictive(belief: Beta, data: Flips, future: int) -> BetaBinomial:
    return BetaBinomial(future, belief.a, belief.b)


def further_trials(future: object, data: Data) -> int:
    trials = 1 if future is None else single("future", whole("future", future, minimum=1))
    require("future", trials, trials <= MAX_FUTURE, f"is past the limit of {MAX_FUTURE:,}")
    return int(trials)


def _outcomes(at: object, data: Flips, future: int) -> Values:
    heads = whole_outcomes(at, data, future)
    require("at", heads, heads <= future, f"is more heads than the future = {future} flips allow")
    return heads


FAMILY = ClosedForm(
    name="coin",
    summary="Successes and failures with an unknown chance",
    parameters=("theta",),
    prior_type=Beta,
    observe=observe,
    labels_ok=True,
    default_prior=lambda data: Beta(1, 1),
    default_name="flat",
    conform=conform,
    update=update,
    ml=ml,
    log_likelihood=log_likelihood,
    log_evidence=log_evidence,
    future=further_trials,
    outcomes=_outcomes,
    outcome_name=lambda future: f"heads in {count(future, 'more flip')}",
    predictive=predictive,
    plug_in=lambda data, future, theta: Binomial(future, theta),
    as_data=lambda data, future, heads: observe(successes=heads, trials=future),
    random_prior=lambda rng, scale: Beta(*log_uniform(rng, 0.2, 50, 2)),
    simulate=lambda rng, n, theta: {"flips": (rng.random(n) < theta).astype(int)},
)
