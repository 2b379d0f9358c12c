"""The German tank: serial numbers drawn from 1 … θ, with a power-law prior.

With replacement, k serials with maximum m have likelihood θ^−k for θ ≥ m, and 0 below. So the prior
θ^−power keeps its form: the power rises by k, and the lower bound rises to m. Without replacement
the likelihood is 1/[θ(θ − 1)…(θ − k + 1)] instead.

Either way it falls with θ, so ML is m, and MAP is max(m, lower). Only the Bayesian predictive
allows for a larger serial: the next is s with probability Σ P(θ | data)/θ, summed over θ ≥ s.
Without replacement, divide by θ − k instead, and leave out the serials already seen.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from bothways.closed_form.distributions import NextSerial, PowerLaw
from bothways.closed_form.family import (
    ClosedForm,
    Data,
    Remarks,
    count,
    log_uniform,
    whole_outcomes,
)
from bothways.closed_form.numerics.special import log_rising, quiet
from bothways.closed_form.validate import BadValue, RuledOut, Values, observations, require, whole


@dataclass(frozen=True, eq=False)
class Serials(Data):
    known = ("replacement",)
    serials: Values
    replacement: bool

    @cached_property
    def largest(self) -> int:
        return int(self.serials.max(initial=0))

    @cached_property
    def taken(self) -> Values:
        """In order, the serials that cannot come up again."""
        return np.sort(self.serials[: 0 if self.replacement else None]).astype(float)

    def followed_by(self, more: Self) -> Self:
        joined = np.concatenate([self.serials, more.serials])
        return replace(self, serials=observe(joined, replacement=self.replacement).serials)

    def describe(self) -> str:
        manner = "with" if self.replacement else "without"
        return f"{count(len(self.serials), 'serial')}, drawn {manner} replacement"


def observe(serials: Any, *, replacement: bool = True) -> Serials:
    """Serial numbers from an unknown number `theta` of tanks, and a PowerLaw prior.

    With `replacement`, the same tank can be seen twice.
    """
    if not isinstance(replacement, bool | np.bool_):
        raise ValueError(f"replacement = {replacement!r} must be true or false")
    serials = whole("serials", observations("serials", serials), minimum=1)
    if serials.ndim > 1:
        raise ValueError(f"serials must be one list of numbers, but has shape {serials.shape}")
    data = Serials(serials, bool(replacement))
    if not np.diff(data.taken).all():
        first = np.zeros(len(serials), dtype=bool)
        first[np.unique(serials, return_index=True)[1]] = True
        require("serials", serials, first, "is a repeat, which needs replacement = true")
    return data


class AbovePrior(BadValue, RuledOut):
    """A serial number is higher than any size that the prior allows."""


def conform(prior: PowerLaw, data: Serials) -> tuple[PowerLaw, Serials]:
    if prior.drawn:
        raise ValueError(
            "this prior already holds serials drawn without replacement, but not which: "
            "add to their problem with update() instead"
        )
    if prior.upper is not None:
        complaint = f"is above the prior's upper bound, {prior.upper}"
        require("serials", data.serials, data.serials <= prior.upper, complaint, AbovePrior)
    elif prior.power + len(data.serials) <= 1:
        needed = count(int(1 - prior.power) + 1, "serial")
        raise ValueError(
            f"a prior with no upper bound and power {prior.power:g} needs at least {needed}, "
            f"and has {len(data.serials)}. Give more data, or a prior with `upper`"
        )
    return prior, data


def update(prior: PowerLaw, data: Serials) -> PowerLaw:
    lower, k = max(prior.lower, data.largest), len(data.serials)
    if data.replacement:
        return replace(prior, lower=lower, power=prior.power + k)
    return replace(prior, lower=lower, drawn=prior.drawn + k)


def ml(data: Serials) -> float:
    return float(data.largest or np.nan)


def unbiased(m: Values, k: Values, *, replacement: bool) -> Values:
    """The unbiased estimate of θ with the least variance, from the largest of k serials.

    Without replacement it is m + m/k − 1: the maximum plus the average gap. With replacement that
    is slightly low, and the estimate is (m^(k+1) − (m − 1)^(k+1)) / (m^k − (m − 1)^k).
    """
    if not replacement:
        return m + m / k - 1
    with np.errstate(divide="ignore", over="ignore"):
        return m + 1 / np.expm1(-k * np.log1p(-1 / np.asarray(m, dtype=float)))


@quiet
def log_likelihood(data: Serials, theta: Values) -> Values:
    k = len(data.serials)
    log_ways = k * np.log(theta) if data.replacement else log_rising(theta - k + 1.0, k)
    return np.where(theta >= data.largest, -log_ways, -np.inf)[()]


def log_evidence(prior: PowerLaw, data: Serials) -> float:
    if data.largest > prior.support()[1]:
        return -np.inf
    return update(prior, data).log_normaliser - prior.log_normaliser


def predictive(belief: PowerLaw, data: Serials, future: int) -> NextSerial:
    """A prior has seen none of the serials, and a posterior all of them."""
    return NextSerial(belief, taken=data.taken[: belief.drawn])


def plug_in(data: Serials, future: int, theta: Values) -> NextSerial:
    drawn = 0 if data.replacement else len(data.serials)
    return predictive(PowerLaw(lower=theta, upper=theta, drawn=drawn), data, future)


def as_data(data: Serials, future: int, serial: Values) -> Serials:
    return observe([serial], replacement=data.replacement)


def remarks(prior: PowerLaw, data: Serials) -> Remarks:
    m, k = data.largest, len(data.serials)
    if k == 0:
        return Remarks()
    notes = []
    if data.replacement:
        notes.append(
            "The serials are taken as drawn with replacement. The familiar m + m/k − 1 = "
            f"{unbiased(m, k, replacement=False):.10g} is unbiased only without "
            "(replacement = false)."
        )
    elif update(prior, data).lower == k:
        notes.append("Every tank may have been seen already. A next serial of 0 stands for that.")
    estimate = float(unbiased(m, k, replacement=data.replacement))
    return Remarks({"theta": {"unbiased": estimate}}, tuple(notes))


def random_prior(rng: np.random.Generator, scale: float) -> PowerLaw:
    lower = int(log_uniform(rng, 1, 50))
    width = int(log_uniform(rng, 5, 2000) * np.clip(scale, 1, 1e8))
    return PowerLaw(float(rng.choice([0, 0.5, 1, 2.5])), lower, lower + width)


FAMILY = ClosedForm(
    name="tank",
    summary="Serial numbers from an unknown total: the German tank problem",
    parameters=("theta",),
    prior_type=PowerLaw,
    observe=observe,
    default_prior=lambda data: PowerLaw(),
    default_name="flat, with no upper bound",
    conform=conform,
    update=update,
    ml=ml,
    log_likelihood=log_likelihood,
    log_evidence=log_evidence,
    outcomes=whole_outcomes,
    outcome_name=lambda future: "next serial",
    predictive=predictive,
    plug_in=plug_in,
    as_data=as_data,
    remarks=remarks,
    random_prior=random_prior,
    simulate=lambda rng, n, theta: {"serials": rng.integers(1, int(theta), n, endpoint=True)},
)
