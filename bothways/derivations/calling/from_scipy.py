"""Read a posterior that is given as a SciPy distribution, whose parameters follow other rules."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bothways.closed_form.distributions import Beta, Dirichlet, Gamma, InverseGamma, Normal, Pareto
from bothways.closed_form.distributions.base import as_tuple
from bothways.closed_form.types import Array
from bothways.derivations.cases.case import Case

_FIELDS: dict[tuple[str, type], Callable[..., tuple[Array, ...] | None]] = {
    ("beta", Beta): lambda a, b, loc=0, scale=1: (a, b) if (loc, scale) == (0, 1) else None,
    ("gamma", Gamma): lambda a, loc=0, scale=1: None if loc else (a, 1 / scale),
    ("invgamma", InverseGamma): lambda a, loc=0, scale=1: None if loc else (a, scale),
    ("pareto", Pareto): lambda b, loc=0, scale=1: None if loc else (b, scale),
    ("norm", Normal): lambda loc=0, scale=1: (loc, scale**2),
}
"""Our fields, from the arguments that SciPy was given."""


def is_scipy(result: object) -> bool:
    return hasattr(result, "logpdf") or hasattr(result, "logpmf")


def fields_of(result: Any, case: Case) -> tuple[Array, ...] | None:
    """Its parameters as ours, if it is of the posterior's own kind."""
    kind = type(case.problem.posterior)
    if kind is Dirichlet and hasattr(result, "alpha"):
        return (result.alpha,)
    convert = _FIELDS.get((getattr(getattr(result, "dist", None), "name", ""), kind))
    return convert(*result.args, **result.kwds) if convert else None


def has_exact_density(result: object, case: Case) -> bool:
    posterior = case.problem.posterior
    logpdf = getattr(result, "logpmf" if posterior.discrete else "logpdf", None)
    points = zip(*as_tuple(posterior.sample(4, np.random.default_rng(0))), strict=True)
    with np.errstate(all="ignore"):
        heights = [(point, posterior.logpdf(*point)) for point in points]
        return logpdf is not None and all(
            np.all(np.abs(logpdf(*point) - height) < 100 * case.tolerance)
            for point, height in heights
            if np.isfinite(height)
        )


def is_shifted(result: Any) -> bool:
    """Whether it has a `loc`, which is where a rate or a scale lands if passed by position."""
    shapes = getattr(getattr(result, "dist", None), "numargs", 0)
    return bool(shapes and np.any(result.args[shapes : shapes + 1]))
