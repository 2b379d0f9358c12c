"""Reads and checks the data for the formulas in closed_form/tank.py."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from bothways.closed_form import tank
from bothways.closed_form.columns import count_outcomes, length_of, whole_numbers
from bothways.closed_form.distributions import NextSerial, PowerLaw
from bothways.closed_form.family import ClosedForm, Data, Remarks, count, formulas_of, log_uniform
from bothways.closed_form.types import Array
from bothways.closed_form.validate import BadValue, RuledOut, require


@dataclass(frozen=True, eq=False)
class Serials(Data):
    known = ("replacement",)
    serials: Array
    replacement: bool
    k = length_of("serials")

    @cached_property
    def largest(self) -> int:
        return int(self.serials.max(initial=0))

    @cached_property
    def taken(self) -> Array:
        """In order, the serials that cannot come up again."""
        return np.sort(self.serials[: 0 if self.replacement else None]).astype(float)

    def followed_by(self, more: Self) -> Self:
        joined = np.concatenate([self.serials, more.serials])
        return replace(self, serials=observe(joined, replacement=self.replacement).serials)

    def describe(self) -> str:
        manner = "with" if self.replacement else "without"
        return f"{count(self.k, 'serial')}, drawn {manner} replacement"


def observe(serials: object, *, replacement: bool = True) -> Serials:
    """Serial numbers from an unknown number `theta` of tanks, and a PowerLaw prior.

    With `replacement`, the same tank can be seen twice.
    """
    if not isinstance(replacement, bool | np.bool_):
        raise ValueError(f"replacement = {replacement!r} must be true or false")
    serials = whole_numbers("serials", serials, minimum=1)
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
    elif prior.power + data.k <= 1:
        needed = count(int(1 - prior.power) + 1, "serial")
        raise ValueError(
            f"a prior with no upper bound and power {prior.power:g} needs at least {needed}, "
            f"and has {data.k}. Give more data, or a prior with `upper`"
        )
    return prior, data


def plug_in(data: Serials, future: int, theta: int) -> NextSerial:
    drawn = 0 if data.replacement else data.k
    return tank.predictive(PowerLaw(lower=theta, upper=theta, drawn=drawn), data.taken)


def remarks(prior: PowerLaw, data: Serials) -> Remarks:
    m, k = data.largest, data.k
    if k == 0:
        return Remarks()
    notes = []
    if data.replacement:
        notes.append(
            "The serials are taken as drawn with replacement. The familiar m + m/k − 1 = "
            f"{tank.unbiased(m, k, replacement=False):.10g} is unbiased only without "
            "(replacement = false)."
        )
    elif max(prior.lower, m) == k:
        notes.append("Every tank may have been seen already. A next serial of 0 stands for that.")
    estimate = float(tank.unbiased(m, k, replacement=data.replacement))
    return Remarks({"theta": {"unbiased": estimate}}, tuple(notes))


def random_prior(rng: np.random.Generator, scale: float) -> PowerLaw:
    lower = int(log_uniform(rng, 1, 50))
    width = int(log_uniform(rng, 5, 2000) * np.clip(scale, 1, 1e8))
    return PowerLaw(float(rng.choice([0, 0.5, 1, 2.5])), lower, lower + width)


FAMILY = ClosedForm(
    **formulas_of(tank, parameters=("theta",)),
    summary="Serial numbers from an unknown total: the German tank problem",
    observe=observe,
    default_prior=lambda data: PowerLaw(),
    default_name="flat, with no upper bound",
    conform=conform,
    outcomes=count_outcomes,
    outcome_name=lambda future: "next serial",
    plug_in=plug_in,
    as_data=lambda data, future, serial: observe([serial], replacement=data.replacement),
    remarks=remarks,
    random_prior=random_prior,
    simulate=lambda rng, n, theta: {"serials": rng.integers(1, int(theta), n, endpoint=True)},
)
