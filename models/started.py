"""A prior with a starting point of its own, for parameters that the data put bounds on."""

from collections.abc import Callable
from typing import Any

import pymc as pm


def started_at(start: Any, name: str, prior: Callable[..., Any], *numbers: Any, **keys: Any) -> Any:
    """`prior(*numbers)`, but samplers set out from `start`, where the data are possible.

    `initval=` would do the same, but it breaks pm.compute_log_likelihood.
    """
    return pm.CustomDist(
        name,
        *(start, *numbers),
        dist=lambda start, *rest: prior(*rest[:-1], size=rest[-1]),
        support_point=lambda variable, size, start, *rest: start,
        **keys,
    )
