"""Recipes for the Normal families of one variable."""

from dataclasses import replace
from functools import partial

import numpy as np
import pymc as pm

from bothways.models import lognormal, normal, normal_mean, normal_variance
from bothways.models.recipe import Arguments
from bothways.models.recipes import improper
from bothways.models.recipes.shared import recipe_for_x


def normal_arguments(prior: Arguments, data: Arguments) -> Arguments:
    if "x" not in data:  # only the size, mean and sd were given
        n = data["n"]
        data = three_points(n, data["mean"], 0.0, data["sd"] ** 2 * (n - 1) / max(n, 1))
    return prior | data | improper.unless_positive(prior["nu"], prior["alpha"], prior["beta"])


def mean_arguments(prior: Arguments, data: Arguments) -> Arguments:
    x = data["x"] if "x" in data else np.full(min(data["n"], 1), data["mean"])
    given = {"x": x, "var": data["var"], "n": float(max(data.get("n", 1), 1))}
    return prior | given | {"proper": bool(prior["var0"] < np.inf)}


def same_moments(arguments: Arguments) -> Arguments:
    x = arguments["x"]
    if len(x) <= 3:
        return arguments
    centre = x.mean()
    pieces = (piece - centre for piece in np.array_split(x, len(x) // 2**16 + 1))
    first, second = np.sum([(piece.sum(), piece @ piece) for piece in pieces], axis=0) / len(x)
    return arguments | three_points(len(x), centre, first, second)


def same_log_moments(arguments: Arguments) -> Arguments:
    logs = same_moments(arguments | {"x": np.log(arguments["x"])})
    return logs | {"x": np.exp(logs["x"])} if "weights" in logs else arguments


def three_points(n: int, centre: float, first: float, second: float) -> Arguments:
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


NORMAL = recipe_for_x(
    model=normal.model,
    arguments=normal_arguments,
    improper_prior=improper.normal_inverse_gamma,
    compress=same_moments,
    scaled_by={"mu": "var"},
)
LOGNORMAL = replace(NORMAL, model=lognormal.model, compress=same_log_moments)
NORMAL_MEAN = recipe_for_x(
    model=normal_mean.model,
    arguments=mean_arguments,
    improper_prior=lambda: pm.Flat("mu"),
    compress=same_moments,
    unseen=lambda data, x, future: {"x": x, "n": 1.0},
)
NORMAL_VARIANCE = recipe_for_x(
    model=normal_variance.model,
    arguments=improper.arguments,
    improper_prior=partial(improper.inverse_gamma, "var"),
    compress=same_moments,
)
