"""What the engine needs to know about a family, besides its textbook model."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pymc as pm

from bothways.models.recipes.editing import with_prior
from bothways.models.types import Array

type Arguments = dict[str, Any]
"""A problem's prior and data, by name. `model`, `adjust` and `improper_prior` each get those that
they name. The key "weights" says how many times each observation counts.

The engine swaps new numbers and arrays into a model that it has compiled once, so those three
functions must treat them as tensors. Only a bool, a string or None may decide a model's structure.
"""


@dataclass(frozen=True, kw_only=True, eq=False)
class Recipe:
    model: Callable[..., pm.Model]
    """The textbook model. Its first observed variable has the observations along its first axis,
    and is the one that "weights" and `unseen` refer to."""

    arguments: Callable[[Arguments, Arguments], Arguments] = lambda prior, data: prior | data
    """(the problem file's prior, its data) → the arguments."""

    per_observation: tuple[str, ...]
    """The arguments that have an entry for each observation."""

    adjust: Callable[..., pm.Model] = lambda model: model
    """(the textbook model, arguments by name) → that model made ready for sampling."""

    improper_prior: Callable[..., object] | None = None
    """Declares the variables that replace the model's own if the argument "proper" is False."""

    compress: Callable[[Arguments], Arguments] = lambda arguments: arguments
    """A few weighted observations with the same likelihood, up to a constant. Every run confirms
    this on the full data, and measures the constant."""

    unseen: Callable[[Arguments, Array, Any], Arguments]
    """(data, outcomes, future) → the arguments that change when these further outcomes are the
    observations. The predictive check evaluates and draws from the model that results."""

    outcome: Callable[[Arguments, Array], Array] = lambda data, draws: draws
    """(data, draws of the observed variable) → outcomes, if `unseen` recodes them."""

    scaled_by: Mapping[str, str] = field(default_factory=dict)
    """Location parameters, each with the variance or covariance that sets its spread. The sampler
    steps in those units, which straightens out the funnel that few data leave."""

    alternatives: Callable[[Arguments], list[Arguments]] = lambda arguments: []
    """Variants of the problem whose optima may lie at other peaks of this posterior."""

    def with_model(self, model: Callable[..., pm.Model]) -> "Recipe":
        """Another model, of which nothing is assumed: it sees all the data, and is not edited."""
        return replace(
            self,
            model=model,
            arguments=lambda prior, data: self.arguments(prior, data) | {"weights": 1.0},
            adjust=lambda model: model,
            improper_prior=None,
            compress=lambda arguments: arguments,
        )

    def model_for(self, arguments: Arguments) -> pm.Model:
        """The model that is sampled, but for the weights."""
        model = self.model(**accepted_by(self.model, arguments))
        model = self.adjust(model, **accepted_by(self.adjust, arguments))
        if (declare := self.improper_prior) and not arguments.get("proper", True):
            return with_prior(model, lambda: declare(**accepted_by(declare, arguments)))
        return model

    def build(self, prior: Arguments, data: Arguments) -> pm.Model:
        """One problem's model, for PyMC's own samplers."""
        arguments = self.arguments(prior, data)
        model = self.model_for({name: widened(value) for name, value in arguments.items()})
        if (weights := arguments.get("weights")) is not None:
            observed = model.observed_RVs[0]
            with model:  # each observation has been counted once already
                log_likelihood = pm.logp(observed, model.rvs_to_values[observed])
                pm.Potential("weights", ((weights - 1) * log_likelihood).sum())
        return model


def accepted_by(function: Callable[..., object], arguments: Arguments) -> Arguments:
    """The arguments that the function names, or all of them if it takes **keywords."""
    named = inspect.signature(function).parameters
    takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in named.values())
    return {k: v for k, v in arguments.items() if (takes_all or k in named) and k != "weights"}


def widened(value: object) -> object:
    """PyMC wraps observed integers around at 2³¹ without a warning, but keeps floats whole."""
    if isinstance(value, np.ndarray) and value.dtype.kind == "i" and value.max(initial=0) >= 2**31:
        return value.astype(float)
    return value
