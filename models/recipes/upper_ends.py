"""Recipes for the tank and the uniform, whose parameter is the upper end of the data's range.

No θ below the largest observation is possible, and a sampler that began there would be stuck.
"""

from functools import partial

import numpy as np
import pymc as pm

from bothways.models import tank, uniform
from bothways.models.recipe import Arguments, Recipe
from bothways.models.recipes import improper
from bothways.models.recipes.editing import above, distribution_of, started_at, with_prior
from bothways.models.recipes.power_law import PowerLaw, log_normaliser
from bothways.models.recipes.shared import averaged, recipe_for_x
from bothways.models.types import Array, Number


def tank_arguments(prior: Arguments, data: Arguments) -> Arguments:
    serials = np.sort(data["serials"])[::-1]
    bounds = {"lower": float(prior["lower"]), "upper": float(prior["upper"] or np.inf)}
    return bounds | {
        "serials": serials,
        "taken": np.arange(len(serials)) * (not data["replacement"]),
        "power": prior["power"],
        "log_mass": log_normaliser(prior["power"], **bounds),
        "start": serials.max(initial=prior["lower"]),
    }


def with_start(model: pm.Model, log_mass: Number, start: Number) -> pm.Model:
    _, (power, lower, upper, *_) = distribution_of(model["theta"])
    return with_prior(model, lambda: PowerLaw("theta", power, lower, upper, (log_mass, start)))


def largest_serial(arguments: Arguments) -> Arguments:
    """With replacement, only the largest serial and the number of them matter."""
    if arguments["taken"].any():
        return arguments
    largest = arguments["serials"][:1]
    weights = np.full(len(largest), len(arguments["serials"]))
    return arguments | {"serials": largest, "taken": 0 * largest, "weights": weights}


def unseen_serials(data: Arguments, serials: Array, future: int) -> Arguments:
    """Renumber the serials among the tanks at large. One that was taken gets no valid number."""
    taken = _taken(data)
    numbers = np.where(np.isin(serials, taken), -1, serials - np.searchsorted(taken, serials))
    return {"serials": numbers, "taken": np.full(len(serials), len(taken))}


def original_serials(data: Arguments, numbers: Array) -> Array:
    taken = _taken(data)
    return numbers + np.searchsorted(taken - np.arange(len(taken)), numbers, side="right")


def _taken(data: Arguments) -> Array:
    return np.sort(data["serials"][: 0 if data["replacement"] else None])


TANK = Recipe(
    model=tank.model,
    arguments=tank_arguments,
    per_observation=("serials", "taken"),
    adjust=with_start,
    compress=largest_serial,
    unseen=unseen_serials,
    outcome=original_serials,
)


def uniform_arguments(prior: Arguments, data: Arguments) -> Arguments:
    edge = np.float64(data["x"].max(initial=prior["minimum"]))
    return improper.arguments(prior, data) | {"edge": edge}


def above_edge(model: pm.Model, edge: Number) -> pm.Model:
    return with_prior(model, lambda: started_at(2 * edge, model["theta"], above(edge)))


UNIFORM = recipe_for_x(
    model=uniform.model,
    arguments=uniform_arguments,
    adjust=above_edge,
    improper_prior=partial(improper.pareto, "theta"),
    compress=averaged(lambda x, known: x.max()),
)
