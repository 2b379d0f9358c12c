"""The uniform distribution with an unknown upper end, and a Pareto prior.

Model: θ ~ Pareto(shape, minimum); x ~ Uniform(0, θ).

The likelihood is θ^−N for θ ≥ max x, and 0 below. The prior, θ^(−shape − 1) for θ ≥ minimum, has
the same form. Their product is Pareto(a, m), with a = shape + N and m = max(minimum, max x).

ML is max x, and MAP is m: both sit at an edge, where no derivative is zero. The next observation
has density a/((a + 1)m) up to m, and that times (m/x)^(a + 1) beyond.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bothways.closed_form.columns import sizes
from bothways.closed_form.distributions import Pareto, Uniform, UniformPareto
from bothways.closed_form.family import (
    ClosedForm,
    Data,
    Remarks,
    fewest,
    log_uniform,
    require_enough,
    too_little,
)
from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.validate import Values


@dataclass(frozen=True, eq=False)
class Draws(Data):
    x: Values

    @property
    def n(self) -> int:
        return int(self.x.shape[-1])

    @cached_property
    def largest(self) -> Values:
        return self.x.max(axis=-1, initial=0)


def observe(x: Any) -> Draws:
    """Measurements spread evenly from 0 to an unknown `theta`, and a Pareto prior."""
    return Draws(sizes("x", x, zero_ok=True))


def conform(prior: Pareto, data: Draws) -> tuple[Pareto, Draws]:
    require_enough(prior, data.n, fewest(prior.shape), "observation")
    if np.any(np.maximum(prior.minimum, data.largest) == 0):
        raise too_little(prior, "at least 1 observation above 0")
    return prior, data


def update(prior: Pareto, data: Draws) -> Pareto:
    return Pareto(prior.shape + data.n, np.maximum(prior.minimum, data.largest))


def ml(data: Draws) -> Values:
    return np.where(data.largest > 0, data.largest, np.nan)[()]


@quiet
def log_likelihood(data: Draws, theta: Values) -> Values:
    return np.where((theta >= data.largest) & (theta > 0), -data.n * np.log(theta), -np.inf)[()]


def log_evidence(prior: Pareto, data: Draws) -> Values:
    """log[shape/a · (minimum/m)^shape · m^−N]."""
    edge = update(prior, data).minimum
    return prior.log_sf(edge) - data.n * np.log(edge) - np.log1p(data.n / prior.shape)


def remarks(prior: Pareto, data: Draws) -> Remarks:
    """ML is always too low, by one average gap."""
    return Remarks({"theta": {"unbiased": data.largest * (1 + 1 / data.n)}} if data.n else {})


FAMILY = ClosedForm(
    name="uniform",
    summary="Measurements spread evenly up to an unknown bound",
    parameters=("theta",),
    prior_type=Pareto,
    observe=observe,
    default_prior=lambda data: Pareto.reference(),
    default_name="the reference prior 1/θ",
    conform=conform,
    update=update,
    ml=ml,
    log_likelihood=log_likelihood,
    log_evidence=log_evidence,
    predictive=lambda belief, data, future: UniformPareto(belief.shape, belief.minimum),
    plug_in=lambda data, future, theta: Uniform(theta),
    as_data=lambda data, future, x: observe([x]),
    remarks=remarks,
    random_prior=lambda rng, scale: Pareto(*log_uniform(rng, [0.6, scale / 3], [20, scale * 3])),
    simulate=lambda rng, n, theta: {"x": rng.uniform(0, theta, n)},
)
