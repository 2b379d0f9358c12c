"""The uniform with an unknown upper end."""

from typing import Any

import numpy as np
import pymc as pm
from pymc.distributions.transforms import Interval

from bothways.models import improper
from bothways.models.rate import averaged
from bothways.models.recipe import Arguments, Recipe
from bothways.models.started import started_at


def model(x: Any, shape: Any, minimum: Any, edge: Any, proper: bool = True) -> pm.Model:
    """θ ~ Pareto(shape, minimum); x ~ Uniform(0, θ).

    No θ below `edge` is possible, so the sampler moves in log(θ − edge) and never meets that cliff.
    """
    above = Interval(bounds_fn=lambda *_: (edge, None))
    with pm.Model() as uniform:
        if proper:
            theta = started_at(
                2 * edge, "theta", pm.Pareto.dist, shape, minimum, default_transform=above
            )
        else:  # p(θ) ∝ θ^(−shape − 1)
            theta = pm.CustomDist(
                "theta",
                *(shape, minimum, edge),
                logp=lambda theta, shape, minimum, edge: pm.math.switch(
                    theta >= minimum, -(shape + 1) * pm.math.log(theta), -np.inf
                ),
                support_point=lambda theta, size, shape, minimum, edge: 2 * edge,
                default_transform=above,
            )
        pm.Uniform("x", lower=0, upper=theta, observed=x)
    return uniform


def arguments(prior: Arguments, data: Arguments) -> Arguments:
    edge = np.float64(data["x"].max(initial=prior["minimum"]))
    return improper.arguments(prior, data) | {"edge": edge}


RECIPE = Recipe(
    model=model,
    arguments=arguments,
    per_observation=("x",),
    compress=averaged(lambda x, known: x.max()),
    unseen=lambda data, x, future: {"x": x},
)
