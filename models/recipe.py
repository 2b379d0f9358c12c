"""How a family's problem becomes the arguments of its PyMC model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pymc as pm

type Arguments = dict[str, Any]
"""Keyword arguments of a model builder.

The comparison swaps new numbers and arrays into a model that it has compiled once, so a builder
must treat them as tensors. Only a bool, a string or None may decide the model's structure.

The extra key "weights" says how many times each observation counts.
"""


@dataclass(frozen=True, kw_only=True, eq=False)
class Recipe:
    model: Callable[..., pm.Model]
    """Has one observed variable, with the observations along its first axis."""

    arguments: Callable[[Arguments, Arguments], Arguments] = lambda prior, data: prior | data
    """(the problem file's prior, its data) → the builder's arguments."""

    per_observation: tuple[str, ...]
    """The arguments that have an entry for each observation."""

    compress: Callable[[Arguments], Arguments] = lambda arguments: arguments
    """A few weighted observations with the same likelihood, up to a constant. Every run confirms
    this on the full data, and measures the constant."""

    unseen: Callable[[Arguments, Any, Any], Arguments]
    """(data, outcomes, future) → the arguments that change when these further outcomes are the
    observations. The predictive check evaluates and draws from the model that results."""

    outcome: Callable[[Arguments, Any], Any] = lambda data, draws: draws
    """(data, draws of the observed variable) → outcomes, if `unseen` recodes them."""

    scaled_by: Mapping[str, str] = field(default_factory=dict)
    """Location parameters, each with the variance or covariance that sets its spread. The sampler
    steps in those units, which straightens out the funnel that few data leave."""

    alternatives: Callable[[Arguments], list[Arguments]] = lambda arguments: []
    """Variants of the problem whose optima may lie at other peaks of this posterior."""

    def with_model(self, model: Callable[..., pm.Model]) -> "Recipe":
        """Another builder, of which nothing is assumed: it sees all the data, unweighted."""
        return replace(
            self,
            model=model,
            arguments=lambda prior, data: self.arguments(prior, data) | {"weights": 1.0},
            compress=lambda arguments: arguments,
        )

    def build(self, prior: Arguments, data: Arguments) -> pm.Model:
        arguments = self.arguments(prior, data)
        weights = arguments.pop("weights", None)
        model = self.model(**{name: widened(value) for name, value in arguments.items()})
        if weights is not None:
            (observed,) = model.observed_RVs
            with model:
                log_likelihood = pm.logp(observed, model.rvs_to_values[observed])
                pm.Potential("weights", ((weights - 1) * log_likelihood).sum())
        return model


def widened(value: Any) -> Any:
    """PyMC wraps observed integers around at 2³¹ without a word, but keeps floats whole."""
    is_large = (
        isinstance(value, np.ndarray) and value.dtype.kind == "i" and value.max(initial=0) >= 2**31
    )
    return value.astype(float) if is_large else value


def distinct(*names: str) -> Callable[[Arguments], Arguments]:
    """Compress to the distinct values of the first argument, weighted by how often each occurs.

    Any further arguments must be the same for all observations.
    """

    def compress(arguments: Arguments) -> Arguments:
        values, counts = np.unique(arguments[names[0]], return_counts=True)
        others = {name: arguments[name][: len(values)] for name in names[1:]}
        return arguments | others | {names[0]: values, "weights": counts}

    return compress
