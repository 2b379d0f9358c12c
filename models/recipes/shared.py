"""The parts that recipes of several kinds share."""

from collections.abc import Callable
from functools import partial

import numpy as np

from bothways.models.recipe import Arguments, Recipe
from bothways.models.types import Array

recipe_for_x = partial(Recipe, per_observation=("x",), unseen=lambda data, x, future: {"x": x})
"""A Recipe for a model whose observations are its argument `x`."""


def averaged(average: Callable[[Array, Arguments], float]) -> Callable[[Arguments], Arguments]:
    """Compress x to an average of it, or to one for the censored and one for the others."""

    def compress(arguments: Arguments) -> Arguments:
        x = arguments["x"]
        censored = arguments.get("censored", np.zeros(len(x), dtype=bool))
        groups = {flag: x[censored == flag] for flag in (False, True) if (censored == flag).any()}
        few = {
            "x": np.array([average(group, arguments) for group in groups.values()], dtype=float),
            "censored": np.array(list(groups), dtype=bool),
        }
        weights = np.array([len(group) for group in groups.values()], dtype=float)
        return {key: few.get(key, value) for key, value in arguments.items()} | {"weights": weights}

    return compress
