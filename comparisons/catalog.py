"""The catalog: the only place where a closed form and a PyMC model are put side by side."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any

from bothways.closed_form.family import ClosedForm, Data
from bothways.closed_form.validate import unknown

if TYPE_CHECKING:
    from bothways.models.recipe import Recipe

NAMES = (
    "coin",
    "die",
    "normal",
    "tank",
    "poisson",
    "exponential",
    "uniform",
    "normal-mean",
    "normal-variance",
    "regression",
    "mvnormal",
    "mvnormal-mean",
    "mvnormal-covariance",
    "negative-binomial",
    "hypergeometric",
    "gamma",
    "inverse-gamma",
    "weibull",
    "lognormal",
    "pareto",
    "von-mises",
)
"""Each has a file in closed_form/, closed_form/families/ and models/, loaded when first needed."""


@dataclass(frozen=True)
class Family:
    closed_form: ClosedForm[Any, Any]
    model: "str | Recipe"
    """The name of a file in models/, so that PyMC is loaded only when it is needed."""

    @property
    def name(self) -> str:
        return self.closed_form.name

    @cached_property
    def recipe(self) -> "Recipe":
        if not isinstance(self.model, str):
            return self.model
        from bothways.models.recipes.index import RECIPES

        return RECIPES[self.model]

    @cached_property
    def data_keys(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.closed_form.observe).parameters

    def observe(self, *args: Any, **keys: Any) -> Data:
        """Validate the data, reporting a wrong or missing key as bad input."""
        for key in keys:
            if key not in self.data_keys:
                raise unknown(f"data key for {self.name}:", key, self.data_keys)
        for key, parameter in list(self.data_keys.items())[len(args) :]:
            if parameter.default is parameter.empty and key not in keys:
                raise ValueError(f"{self.name} needs {key} among its data")
        data: Data = self.closed_form.observe(*args, **keys)
        return data


def catalog() -> list[Family]:
    return [find_family(name) for name in NAMES]


def find_family(name: "str | Family") -> Family:
    if isinstance(name, Family):
        return name
    key = str(name).strip().lower().replace("_", "-")
    key = {"geometric": "negative-binomial"}.get(key, key)  # its r is 1 by default
    if key not in NAMES:
        raise unknown("family", name, NAMES)
    return _load(key.replace("-", "_"))


@cache
def _load(file: str) -> Family:
    return Family(import_module(f"bothways.closed_form.families.{file}").FAMILY, file)
