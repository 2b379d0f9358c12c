"""A ready-made log density as a PyMC model, so that PyMC's methods need no compiler to use it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.graph import Apply, Op
from pytensor.graph.replace import _vectorize_node

from bothways.comparisons.engine.tensors import Array, Tensor

type Density = Callable[[Array], tuple[Any, Array]]
"""A point → the log density and its gradient. For ADVI, rows of points → rows of those."""


class _Node(Op):  # type: ignore[misc]
    def __init__(self, density: Density) -> None:
        self.density = density

    def make_node(self, z: Tensor) -> Apply[Op]:
        return Apply(self, [z], [pt.tensor(dtype="float64", shape=z.type.shape[:-1]), z.type()])

    def perform(self, node: Apply[Op], inputs: list[Array], outputs: list[list[Array]]) -> None:
        outputs[0][0], outputs[1][0] = map(np.asarray, self.density(*inputs))

    def pullback(self, inputs: list[Tensor], outputs: list[Tensor], seeds: list[Tensor]) -> Any:
        return [seeds[0][..., None] * outputs[1]]


_vectorize_node.register(_Node, lambda op, node, rows: op.make_node(rows))


def as_model(density: Density, width: int) -> pm.Model:
    """Its one variable is the vector z."""
    with pm.Model(model=None) as model:
        pm.Potential("density", _Node(density)(pm.Flat("z", shape=width))[0])
    return model
