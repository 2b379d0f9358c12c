"""Find the problem's parameters among a user's variables."""

import inspect
from collections.abc import Mapping
from typing import Any

import numpy as np
import pymc as pm

from bothways.closed_form.validate import unknown
from bothways.comparisons.checks.exact import Exact

_USUAL = {"var": {"sigma": lambda sigma: sigma**2, "sd": lambda sd: sd**2}}
"""Names that leave no doubt. `tau` is a precision in some books and an sd in others."""


def require_shape(exact: Exact, name: str, shape: tuple[int, ...]) -> None:
    if shape != (wanted := np.shape(exact.marginals[name].mean())):
        raise ValueError(f"one value of {name} has shape {wanted} here, but yours has {shape}")


def resolve(
    exact: Exact, variables: Mapping[str, Any], parameters: Mapping[str, Any], owner: str
) -> tuple[dict[str, Any], tuple[str, ...]]:
    """Each parameter in terms of the user's variables, and a note on each one that was inferred."""
    found, notes = {}, []
    for name in exact.names:
        rule = parameters.get(name, name)
        if name not in parameters and name not in variables:
            usual = [other for other in _USUAL.get(name, ()) if other in variables]
            if not usual:
                raise ValueError(
                    f"there is no {name!r} in your {owner}, only: {', '.join(variables)}. "
                    f'Give its name there, as in parameters={{"{name}": "other"}}, or a function '
                    f'of your variables, as in parameters={{"{name}": lambda other: 1 / other}}'
                )
            rule = _USUAL[name][usual[0]]
            notes.append(f"{name} is taken to be the square of your {usual[0]}.")
        found[name] = _apply(rule, name, variables, owner)
    return found, tuple(notes)


def _apply(rule: Any, name: str, variables: Mapping[str, Any], owner: str) -> Any:
    """A rule is a variable's name, a function of variables, or a list of rules for a vector."""
    if isinstance(rule, list | tuple):
        result = [_apply(entry, name, variables, owner) for entry in rule]
    else:
        needed = list(inspect.signature(rule).parameters) if callable(rule) else [str(rule)]
        for other in needed:
            if other not in variables:
                kind = f"variable of your {owner} (for {name}, give a name or a function):"
                raise unknown(kind, other, variables)
        try:
            result = rule(*(variables[n] for n in needed)) if callable(rule) else variables[rule]
        except TypeError as error:
            tools = "pm.math" if owner == "model" else "NumPy"
            raise ValueError(f"the function for {name} must use {tools}: {error}") from None
    if not isinstance(result, list | tuple):
        return result
    return pm.math.stack(result) if owner == "model" else np.stack(result, axis=-1)
