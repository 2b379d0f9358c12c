"""The types that the models and their recipes work on."""

from typing import Any

from numpy.typing import NDArray
from pytensor.tensor.variable import TensorVariable

type Array = NDArray[Any]
type Tensor = TensorVariable[Any, Any]

type Numbers = Array | Tensor
"""An array, or the tensor that stands for one in a model that is compiled once and reused."""

type Number = float | Numbers
"""A number, an array or a tensor."""
