"""What the models with a Gamma prior on a rate share."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pymc as pm

from bothways.models import improper
from bothways.models.recipe import Arguments


def gamma_prior(name: str, shape: Any, rate: Any, proper: bool) -> Any:
    """Gamma(shape, rate), or its improper limit."""
    return pm.Gamma(name, alpha=shape, beta=rate) if proper else improper.gamma(name, shape, rate)


def arguments(prior: Arguments, data: Arguments) -> Arguments:
    flags = {"censoring": bool(data["censored"].any())} if "censored" in data else {}
    return improper.arguments(prior, data) | flags


def right_censored(
    lifetime: Callable[..., Any], log_survival: Callable[..., Any], *parameters: Any, **data: Any
) -> None:
    """Observe `x`, which is a lifetime or, where `censored`, a time that the lifetime outlasted.

    pm.Censored would take the chance of survival as 1 − CDF, which is 0 far in the tail.
    """

    def logp(x: Any, censored: Any, *parameters: Any) -> Any:
        failed = pm.logp(lifetime(*parameters), x)
        return pm.math.switch(censored, log_survival(x, *parameters), failed)

    pm.CustomDist(
        "x",
        *(data["censored"], *parameters),
        dist=lambda censored, *rest: lifetime(*rest[:-1], size=rest[-1]),
        logp=logp,
        observed=data["x"],
    )


def averaged(average: Callable[[Any, Arguments], float]) -> Callable[[Arguments], Arguments]:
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


def uncensored(data: Arguments, x: Any, future: int) -> Arguments:
    return {"x": x, "censored": np.zeros(len(x), dtype=bool), "censoring": False}
