"""The types of a model's arguments."""

from typing import Any

from numpy.typing import NDArray
from pytensor.tensor import TensorVariable

type Numbers = NDArray[Any] | TensorVariable
"""An array, or the tensor that stands for one in a model that is compiled once and reused."""

type Number = float | Numbers
"""A number, an array or a tensor."""
