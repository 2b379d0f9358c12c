"""The kinds of number that the closed forms work on. All of them broadcast."""

from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
"""A result of NumPy's arithmetic. For a single problem it has no axes, and acts as one number."""

type Real = float | Array
"""A real number, or an array that has one for each problem."""

type Count = int | Array
"""The same for a whole number."""

type Condition = bool | np.bool_ | Array
"""The same for a comparison, which is true or false."""


def as_result(value: Real) -> Array:
    """Tell mypy that a float is a result with no axes. It stays a float, which prints plainly."""
    return cast(Array, value)
