"""The Normal with unknown mean and variance."""

from typing import Any

import numpy as np
import pymc as pm

from bothways.models import improper
from bothways.models.recipe import Arguments, Recipe


def model(x: Any, mu0: Any, nu: Any, alpha: Any, beta: Any, proper: bool = True) -> pm.Model:
    """σ² ~ InverseGamma(α, β); μ ~ Normal(μ₀, σ²/ν); x ~ Normal(μ, σ²)."""
    with pm.Model() as normal:
        if proper:
            var = pm.InverseGamma("var", alpha=alpha, beta=beta)
            mu = pm.Normal("mu", mu=mu0, sigma=pm.math.sqrt(var / nu))
        else:
            var = improper.inverse_gamma("var", alpha, beta)
            mu = improper.normal("mu", mu0, nu, var)
        pm.Normal("x", mu=mu, sigma=pm.math.sqrt(var), observed=x)
    return normal


def arguments(prior: Arguments, data: Arguments) -> Arguments:
    if "x" not in data:
        n = data["n"]
        data = stand_ins(n, data["mean"], 0.0, data["sd"] ** 2 * (n - 1) / max(n, 1))
    return prior | data | improper.unless_positive(prior["nu"], prior["alpha"], prior["beta"])


def compress(arguments: Arguments) -> Arguments:
    x = arguments["x"]
    if len(x) <= 3:
        return arguments
    centre = x.mean()
    pieces = (piece - centre for piece in np.array_split(x, len(x) // 2**16 + 1))
    first, second = np.sum([(piece.sum(), piece @ piece) for piece in pieces], axis=0) / len(x)
    return arguments | stand_ins(len(x), centre, first, second)


def stand_ins(n: int, centre: float, first: float, second: float) -> Arguments:
    """Three weighted points with the sample's size, and its first two moments about `centre`.

    Two would do in exact arithmetic. The third lets the weights make up for rounding the points.
    """
    spread = max(np.sqrt(second), np.spacing(abs(centre)), 1e-150)
    x = centre + np.array([-2 * spread, 0, 2 * spread])
    low, high = (x[[0, 2]] - centre) / spread
    first, second = first / spread, second / spread / spread
    on_low = (second - first * high) / (low * (low - high))
    on_high = (second - first * low) / (high * (high - low))
    return {"x": x, "weights": n * np.array([on_low, 1 - on_low - on_high, on_high])}


RECIPE = Recipe(
    model=model,
    arguments=arguments,
    per_observation=("x",),
    compress=compress,
    unseen=lambda data, x, future: {"x": x},
    scaled_by={"mu": "var"},
)
