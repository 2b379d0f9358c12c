"""Reads and checks the data for the formulas in closed_form/hypergeometric.py."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import ClassVar

import numpy as np

from bothways.closed_form import hypergeometric
from bothways.closed_form.columns import alongside, count_outcomes, tallies
from bothways.closed_form.distributions import Hypergeometric, Urn
from bothways.closed_form.family import ClosedForm, Data, Remarks, count, formulas_of, log_uniform
from bothways.closed_form.numerics.special import log_multinomial, pair, quiet
from bothways.closed_form.priors.improper import require_both
from bothways.closed_form.types import Array, Count, Real
from bothways.closed_form.validate import require, single, whole

MAX_POPULATION = 10**6
RANDOM_POPULATION = 400


@dataclass(frozen=True, eq=False)
class Samples(Data):
    known = ("population",)
    companions: ClassVar = {"draws": 1}
    successes: Array
    draws: Array
    population: int

    def __post_init__(self) -> None:
        complaint = f"is more than the population, {self.population}"
        require("the sum of draws", self.drawn, self.drawn <= self.population, complaint)

    @cached_property
    def found(self) -> Array:
        return self.successes.sum(axis=-1)

    @cached_property
    def drawn(self) -> Array:
        return self.draws.sum(axis=-1)

    @cached_property
    def log_split(self) -> Real:
        """The log probability that the marked items found fall into the samples as they did."""
        totals = pair(self.found, self.drawn - self.found)
        shares = totals / np.maximum(self.drawn, 1)[..., None]
        each = pair(self.successes, self.draws - self.successes)
        apart = log_multinomial(each, shares[..., None, :]).sum(axis=-1)
        return apart - log_multinomial(totals, shares)

    def describe(self) -> str:
        return f"{self.found:,} marked in {count(self.drawn, 'draw')} from {self.population:,}"


def observe(successes: object, *, population: object, draws: object = 1) -> Samples:
    """Samples from a `population` of which an unknown number are `marked`, and an Urn prior.

    `successes` has the marked items in each sample, and `draws` the size of each (or of all).
    Nothing is put back, within a sample or between samples.
    """
    population = single("population", whole("population", population, minimum=1))
    complaint = f"is past the limit of {MAX_POPULATION:,}: for a small share of it, use coin"
    require("population", population, population <= MAX_POPULATION, complaint)
    successes = tallies("successes", successes)
    draws = alongside("draws", tallies("draws", draws), "successes", successes)
    require("successes", successes, successes <= draws, "is more than that sample's draws")
    return Samples(successes, draws, population)


def conform(prior: Urn, data: Samples) -> tuple[Urn, Samples]:
    if np.any(prior.drawn):
        raise ValueError("this prior already holds draws: add to their problem with update()")
    if prior.population is not None:
        same, complaint = prior.population == data.population, f"is not {data.population}"
        require("the prior's population", prior.population, same, complaint + ", as in the data")
    require_both(prior, data.found, data.drawn - data.found, "marked item", "unmarked item")
    return replace(prior, population=data.population), data


def further_draws(future: object, data: Samples) -> int:
    left = int(data.population - np.max(data.drawn))
    draws = min(1, left) if future is None else single("future", whole("future", future))
    require("future", draws, draws <= left, f"is more draws than the {left:,} items left allow")
    require("future", draws, draws >= min(1, left), "must be at least 1")
    return int(draws)


def plug_in(data: Samples, future: int, marked: Count) -> Hypergeometric:
    return Hypergeometric(future, marked - data.found, data.population - data.drawn)


@quiet
def remarks(prior: Urn, data: Samples) -> Remarks:
    posterior, notes = FAMILY.update(prior, data), []
    for name, best, height in (
        ("ML", FAMILY.ml(data), partial(FAMILY.log_likelihood, data)),
        ("MAP", posterior.mode(), posterior.logpdf),
    ):
        if np.abs(height(best) - height(best - 1)) < 1e-14:
            notes.append(
                f"{best - 1:.0f} and {best:.0f} tie as {name} estimate; the larger is shown."
            )
    return Remarks(notes=tuple(notes))


def random_prior(rng: np.random.Generator, scale: float) -> Urn:
    a, b = log_uniform(rng, 0.3, 50, 2)
    return Urn(a, b, RANDOM_POPULATION)


def simulate(rng: np.random.Generator, n: int, marked: int) -> dict[str, object]:
    """At most a third of the population is drawn, so very many samples are mostly empty."""
    most = RANDOM_POPULATION // 3
    ends = np.minimum(rng.integers(1, np.clip(most // max(n, 1), 1, 20) + 1, n).cumsum(), most)
    found = np.append(0, (rng.permutation(RANDOM_POPULATION) < marked).cumsum())
    successes, draws = np.diff(found[ends], prepend=0), np.diff(ends, prepend=0)
    return {"successes": successes, "draws": draws, "population": RANDOM_POPULATION}


def _outcomes(at: object, data: Samples, future: int) -> Array:
    found = count_outcomes(at, data, future)
    require("at", found, found <= future, f"is more than the future = {future} draws allow")
    return found


FAMILY: ClosedForm[Urn, Samples] = ClosedForm(
    **formulas_of(hypergeometric, parameters=("marked",)),
    summary="Draws without replacement from a population with an unknown number marked",
    observe=observe,
    default_prior=lambda data: Urn(1, 1),
    default_name="flat",
    conform=conform,
    future=further_draws,
    outcomes=_outcomes,
    outcome_name=lambda future: f"marked items in {count(future, 'more draw')}",
    plug_in=plug_in,
    as_data=lambda data, future, k: observe([k], draws=future, population=data.population),
    remarks=remarks,
    random_prior=random_prior,
    simulate=simulate,
)
