"""PyTensor graphs as functions of some explicit arguments and of a model's data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.compile import SharedVariable
from pytensor.graph import Constant, Variable, ancestors, clone_replace, vectorize_graph
from pytensor.tensor.blockwise import Blockwise

from bothways.comparisons.engine import rewrites
from bothways.comparisons.engine.tensors import Array, Tensor

type Inputs = Mapping[Tensor, Array]


@dataclass(frozen=True)
class Function:
    call: Any
    needs: list[Tensor]

    def __call__(self, inputs: Inputs, *explicit: Array | np.random.Generator) -> Any:
        with np.errstate(all="ignore"), rewrites.settings():
            return self.call(*explicit, *values_of(self.needs, inputs))


def needs_of(explicit: Sequence[Variable[Any, Any]], outputs: Sequence[Tensor]) -> list[Tensor]:
    leaves = (v for v in ancestors(outputs) if v.owner is None and v not in explicit)
    return [v for v in leaves if not isinstance(v, Constant)]


def values_of(needs: Sequence[Tensor], inputs: Inputs) -> list[Array]:
    return [
        v.container.value if isinstance(v, SharedVariable) and v not in inputs else inputs[v]
        for v in needs
    ]


def batches_of(points: list[Tensor]) -> dict[Tensor, Tensor]:
    return {p: pt.tensor(dtype=p.dtype, shape=(None, *p.type.shape)) for p in points}


def compile_vectorised(
    points: list[Tensor], outputs: Sequence[Tensor], every_draw: bool = False
) -> Function:
    """NumPy does whole arrays well, with no wait for a compiler. But it would loop over matrices in
    Python, so a function that has any and is called on `every_draw` goes to Numba."""
    batches, outputs = batches_of(points), rewrites.for_numpy(rewrites.without_assertions(outputs))
    size = batches[points[0]].shape[0]
    batched = [  # what does not depend on the points has gained no axis
        new if new.ndim > old.ndim else pt.broadcast_to(new, (size, *new.shape))
        for old, new in zip(outputs, vectorize_graph(outputs, batches), strict=True)
    ]
    loops = any(
        v.owner
        and isinstance(v.owner.op, Blockwise)
        and v.owner.op.gufunc_spec is None
        and not hasattr(v.owner.op.core_op, "gufunc_spec")
        for v in ancestors(batched)
    )
    mode = "NUMBA" if every_draw and loops else "FAST_COMPILE"
    return compile_function(list(batches.values()), batched, mode)


def compile_function(
    explicit: Sequence[Variable[Any, Any]], outputs: Sequence[Tensor], mode: str = "FAST_COMPILE"
) -> Function:
    """Every other input, shared or not, becomes an argument, so that no state is kept."""
    needs = needs_of(explicit, outputs)
    stand_ins: dict[Tensor, Tensor] = {v: v.type() for v in needs if isinstance(v, SharedVariable)}
    arguments = [*explicit, *(stand_ins.get(v, v) for v in needs)]
    outputs = clone_replace(list(outputs), stand_ins)
    with rewrites.compiling():
        function = pytensor.function(arguments, outputs, mode, on_unused_input="ignore")
    return Function(function, needs)
