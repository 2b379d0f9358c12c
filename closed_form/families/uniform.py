"""Reads and checks the data for the formulas in closed_form/uniform.py."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bothways.closed_form import uniform
from bothways.closed_form.columns import length_of, sizes
from bothways.closed_form.distributions import Pareto, Uniform
from bothways.closed_form.family import ClosedForm, Data, Remarks, formulas_of, log_uniform
from bothways.closed_form.priors.improper import fewest, require_enough, too_little
from bothways.closed_form.types import Array, Real


@dataclass(frozen=True, eq=False)
class Draws(Data):
    x: Array
    n = length_of("x")

    @cached_property
    def largest(self) -> Real:
        return self.x.max(axis=-1, initial=0)


def observe(x: object) -> Draws:
    """Measurements spread evenly from 0 to an unknown `theta`, and a Pareto prior."""
    return Draws(sizes("x", x, zero_ok=True))


def conform(prior: Pareto, data: Draws) -> tuple[Pareto, Draws]:
    require_enough(prior, data.n, fewest(prior.shape), "observation")
    if np.any(np.maximum(prior.minimum, data.largest) == 0):
        raise too_little(prior, "at least 1 observation above 0")
    return prior, data


def remarks(prior: Pareto, data: Draws) -> Remarks:
    if not data.n:
        return Remarks()
    return Remarks({"theta": {"unbiased": uniform.unbiased(data.n, float(data.largest))}})


FAMILY = ClosedForm(
    **formulas_of(uniform, parameters=("theta",)),
    summary="Measurements spread evenly up to an unknown bound",
    observe=observe,
    default_prior=lambda data: Pareto.reference(),
    default_name="the reference prior 1/θ",
    conform=conform,
    plug_in=lambda data, future, theta: Uniform(theta),
    as_data=lambda data, future, x: observe([x]),
    remarks=remarks,
    random_prior=lambda rng, scale: Pareto(*log_uniform(rng, [0.6, scale / 3], [20, scale * 3])),
    simulate=lambda rng, n, theta: {"x": rng.uniform(0, theta, n)},
)
