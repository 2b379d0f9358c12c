"""The recipe for the von Mises family."""

import numpy as np
import pymc as pm
from pymc.distributions.transforms import circular

from bothways.models import von_mises
from bothways.models.recipe import Arguments, Recipe
from bothways.models.recipes.editing import with_prior
from bothways.models.types import Array


def principal(angle: Array) -> Array:
    """The same angle within −π … π, outside which PyMC gives it no density."""
    return np.where(np.abs(angle) <= np.pi, angle, np.angle(np.exp(1j * angle)))[()]


def arguments(prior: Arguments, data: Arguments) -> Arguments:
    return prior | data | {"x": principal(data["x"]), "flat": bool(prior["kappa0"] == 0)}


def uniform_if_flat(model: pm.Model, flat: bool) -> pm.Model:
    """PyMC refuses a concentration of 0, which means the uniform on the circle."""
    if not flat:
        return model
    return with_prior(model, lambda: pm.Uniform("mu", -np.pi, np.pi, default_transform=circular))


def resultant(arguments: Arguments) -> Arguments:
    """One angle in the direction of the sum of the unit vectors, weighted by its length."""
    if len(arguments["x"]) <= 1:
        return arguments
    total = np.exp(1j * arguments["x"]).sum(keepdims=True)
    return arguments | {"x": np.angle(total), "weights": np.abs(total)}


VON_MISES = Recipe(
    model=von_mises.model,
    arguments=arguments,
    per_observation=("x",),
    adjust=uniform_if_flat,
    compress=resultant,
    unseen=lambda data, x, future: {"x": principal(x)},
)
