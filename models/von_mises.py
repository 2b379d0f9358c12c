"""Angles of known concentration."""

from typing import Any

import numpy as np
import pymc as pm
from pymc.distributions.transforms import circular

from bothways.models.recipe import Arguments, Recipe


def model(x: Any, kappa: Any, mu0: Any, kappa0: Any, flat: bool = False) -> pm.Model:
    """μ ~ VonMises(μ₀, κ₀), or uniform on the circle if κ₀ = 0; x ~ VonMises(μ, κ)."""
    with pm.Model() as von_mises:
        if flat:
            mu = pm.Uniform("mu", -np.pi, np.pi, default_transform=circular)
        else:
            mu = pm.VonMises("mu", mu=mu0, kappa=kappa0)
        pm.VonMises("x", mu=mu, kappa=kappa, observed=x)
    return von_mises


def principal(angle: Any) -> Any:
    """The same angle within −π … π, outside which PyMC gives it no density."""
    return np.where(np.abs(angle) <= np.pi, angle, np.angle(np.exp(1j * angle)))[()]


def arguments(prior: Arguments, data: Arguments) -> Arguments:
    return prior | data | {"x": principal(data["x"]), "flat": bool(prior["kappa0"] == 0)}


def compress(arguments: Arguments) -> Arguments:
    """One angle in the direction of the sum of the unit vectors, weighted by its length."""
    if len(arguments["x"]) <= 1:
        return arguments
    total = np.exp(1j * arguments["x"]).sum(keepdims=True)
    return arguments | {"x": np.angle(total), "weights": np.abs(total)}


RECIPE = Recipe(
    model=model,
    arguments=arguments,
    per_observation=("x",),
    compress=compress,
    unseen=lambda data, x, future: {"x": principal(x)},
)
