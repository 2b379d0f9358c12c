"""Bayesian problems solved twice, by PyMC and in closed form, with a verdict on whether they agree.

>>> import bothways as bw
>>> bw.coin("HHTHHHHH", prior=bw.Beta(5, 5)).posterior
Beta(a=12, b=6)
"""

from importlib import import_module
from typing import Any

from bothways.api.families import family_function
from bothways.api.solving import Solution, solve
from bothways.closed_form import distributions
from bothways.closed_form.distributions import *  # noqa: F403
from bothways.comparisons.catalog import NAMES, find_family
from bothways.comparisons.problem import Problem

__version__ = "0.1.0"

# Loaded on first use, so that `import bothways` stays quick and needs neither PyMC nor Matplotlib.
_MODULES = {
    "Report": "api.comparing",
    "assert_agrees": "api.comparing",
    "bayes_factor": "api.evidence",
    "calibrate": "api.calibrating",
    "check_derivation": "derivations.report",
    "compare": "api.comparing",
    "example": "api.examples",
    "examples": "api.examples",
    "read_problem": "reading",
}
_FAMILIES = [name.replace("-", "_") for name in NAMES]

__all__ = ["Problem", "Solution", "solve"]
__all__ += [*_MODULES, *_FAMILIES, *distributions.__all__]


def __getattr__(name: str) -> Any:
    if name in _FAMILIES:
        globals()[name] = family_function(find_family(name))
    elif name in _MODULES:
        globals()[name] = getattr(import_module(f"bothways.{_MODULES[name]}"), name)
    else:
        raise AttributeError(f"module 'bothways' has no attribute {name!r}")
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(__all__)
