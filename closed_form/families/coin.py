"""Reads and checks the data for the formulas in closed_form/coin.py."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bothways.closed_form import coin
from bothways.closed_form.columns import count_outcomes
from bothways.closed_form.data.flips import read_flips
from bothways.closed_form.distributions import Beta, Binomial
from bothways.closed_form.family import ClosedForm, Data, count, formulas_of, join, log_uniform
from bothways.closed_form.priors.improper import require_both
from bothways.closed_form.types import Array, Count
from bothways.closed_form.validate import matching, require, single, whole

MAX_FUTURE = 10**6


@dataclass(frozen=True, eq=False)
class Flips(Data):
    flips: Array | None
    successes: Count
    trials: Count

    @property
    def heads(self) -> Count:
        return self.successes

    @property
    def tails(self) -> Count:
        return self.trials - self.successes

    @property
    def ordered(self) -> bool:
        return self.flips is not None

    def batch_shape(self) -> tuple[int, ...]:
        return np.shape(self.tails)

    def as_given(self) -> dict[str, object]:
        return super().as_given() if self.flips is None else {"flips": self.flips}

    def followed_by(self, more: Self) -> Self:
        flips = None if self.flips is None or more.flips is None else join(self.flips, more.flips)
        trials = whole("trials", self.trials + more.trials)
        return type(self)(flips, self.heads + more.heads, trials)

    def describe(self) -> str:
        return f"{count(self.heads, 'head')} in {count(self.trials, 'flip')}"


def observe(flips: object = None, *, successes: object = None, trials: object = None) -> Flips:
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
        require_both(prior, data.heads, data.tails, "head", "tail")
    return prior, data


def further_trials(future: object, data: Data) -> int:
    trials = 1 if future is None else single("future", whole("future", future, minimum=1))
    require("future", trials, trials <= MAX_FUTURE, f"is past the limit of {MAX_FUTURE:,}")
    return int(trials)


def _outcomes(at: object, data: Flips, future: int) -> Array:
    heads = count_outcomes(at, data, future)
    require("at", heads, heads <= future, f"is more heads than the future = {future} flips allow")
    return heads


FAMILY = ClosedForm(
    **formulas_of(coin, parameters=("theta",)),
    summary="Successes and failures with an unknown chance",
    observe=observe,
    labels_ok=True,
    default_prior=lambda data: Beta(1, 1),
    default_name="flat",
    conform=conform,
    future=further_trials,
    outcomes=_outcomes,
    outcome_name=lambda future: f"heads in {count(future, 'more flip')}",
    plug_in=lambda data, future, theta: Binomial(future, theta),
    as_data=lambda data, future, heads: observe(successes=heads, trials=future),
    random_prior=lambda rng, scale: Beta(*log_uniform(rng, 0.2, 50, 2)),
    simulate=lambda rng, n, theta: {"flips": (rng.random(n) < theta).astype(int)},
)
