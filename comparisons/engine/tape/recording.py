"""Walk through a graph once, for given shapes, and write down its arithmetic as a tape.

Each variable is either known already, or an array of the numbers of the cells that will hold it.
An operation that only moves entries about, such as indexing, is done on those cell numbers, now,
and so costs nothing when the tape is played.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from typing import Any

import numpy as np
import pytensor.scalar as ps
import pytensor.tensor as pt
from pytensor.compile.builders import OpFromGraph
from pytensor.compile.ops import TypeCastingOp
from pytensor.graph import Constant, Op
from pytensor.graph.traversal import toposort
from pytensor.raise_op import CheckAndRaise
from pytensor.tensor.basic import (
    Alloc,
    ExtractDiag,
    Join,
    MakeVector,
    ScalarFromTensor,
    Split,
    TensorFromScalar,
)
from pytensor.tensor.blockwise import Blockwise
from pytensor.tensor.elemwise import CAReduce, DimShuffle, Elemwise
from pytensor.tensor.extra_ops import CumOp, Repeat
from pytensor.tensor.random.op import RNGConsumerOp
from pytensor.tensor.reshape import JoinDims, SplitDims
from pytensor.tensor.shape import Reshape, Shape, Shape_i, SpecifyShape
from pytensor.tensor.subtensor import (
    AdvancedIncSubtensor,
    AdvancedSubtensor,
    IncSubtensor,
    Subtensor,
)

from bothways.comparisons.engine.tape.kernels import Unrecordable, array_kernel, scalar_kernel
from bothways.comparisons.engine.tape.tape import (
    MAX_CELLS,
    ZERO,
    Instruction,
    Tape,
    Writer,
    is_real,
)
from bothways.comparisons.engine.tensors import Array, Tensor

KEPT = 16
"""How many tapes of one graph are kept."""

_MOVES_FIRST = (
    *(DimShuffle, Reshape, JoinDims, SplitDims, SpecifyShape, Alloc, Repeat),
    *(Subtensor, AdvancedSubtensor, ExtractDiag, Split),
    *(TypeCastingOp, CheckAndRaise, ScalarFromTensor, TensorFromScalar),
)
"""These move the entries of their first argument. The other arguments must be known."""

_ON_REALS = (ps.Add, ps.Sub, ps.Mul, ps.TrueDiv, ps.Pow, ps.Switch, ps.Maximum, ps.Minimum)
"""Where the result is real, one kernel serves these for every type of argument."""


@dataclass(frozen=True, eq=False)
class Cells:
    numbers: Array

    @property
    def shape(self) -> tuple[int, ...]:
        return self.numbers.shape


type Value = Cells | Array
type Node = Any
"""One operation of a PyTensor graph, with its inputs and outputs."""
type Lengths = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Recorder:
    """A graph, and its latest tapes. One tape serves for all real data of the same shapes."""

    points: list[Tensor]
    needs: list[Tensor]
    outputs: list[Tensor]
    tapes: dict[Any, Tape | None] = field(default_factory=dict)

    def tape_for(self, shapes: Sequence[Lengths], values: Sequence[Array]) -> Tape | None:
        """Given the points' shapes and the values of `needs`. None if no tape can hold it."""
        key = *shapes, *((v.shape, is_real(v) or v.tobytes()) for v in map(np.asarray, values))
        if key not in self.tapes:
            if len(self.tapes) >= KEPT:
                del self.tapes[next(iter(self.tapes))]
            try:
                self.tapes[key] = self._record(shapes, values)
            except Exception:  # if the graph itself is at fault, PyTensor will say how
                self.tapes[key] = None
        return self.tapes[key]

    @np.errstate(all="ignore")
    def _record(self, shapes: Sequence[Lengths], values: Sequence[Array]) -> Tape:
        writer = Writer()
        point = [Cells(writer.new(shape)) for shape in shapes]
        # Integers may be lengths or indices, which must be known now.
        data = [Cells(writer.new(np.shape(v))) if is_real(v) else v for v in values]
        given = dict(zip(self.points + self.needs, point + data, strict=True))
        results = [_cells(writer, value) for value in _walk(writer, self.outputs, given)]
        data_cells = _joined(v.numbers for v in data if isinstance(v, Cells))
        return writer.finished(_joined(v.numbers for v in point), data_cells, results)


def _joined(arrays: Iterable[Array]) -> Array:
    return np.concatenate([np.empty(0, dtype=np.int64), *arrays], axis=None)


def _walk(writer: Writer, outputs: Sequence[Tensor], values: dict[Tensor, Any]) -> list[Value]:
    def value_of(variable: Tensor) -> Any:
        return variable.data if isinstance(variable, Constant) else values[variable]

    for node in toposort(outputs, blockers=list(values)):
        results = _apply(writer, node, [value_of(variable) for variable in node.inputs])
        values.update(zip(node.outputs, results, strict=True))
    return [value_of(output) for output in outputs]


def _apply(writer: Writer, node: Node, arguments: list[Any]) -> Sequence[Value]:
    op, unknown = node.op, [i for i, each in enumerate(arguments) if isinstance(each, Cells)]
    if isinstance(op, RNGConsumerOp):
        raise Unrecordable
    if isinstance(op, OpFromGraph):
        return _walk(writer, op.inner_outputs, dict(zip(op.inner_inputs, arguments, strict=True)))
    if isinstance(op, Blockwise):
        return _for_each_block(writer, node, arguments)
    if not unknown:
        return _performed(node, arguments)
    if isinstance(op, Shape | Shape_i):
        return _performed(node, [arguments[0].numbers])
    if isinstance(op, _MOVES_FIRST) and unknown == [0]:
        return _moved(writer, node, arguments, 1)
    if isinstance(op, Join):
        return [Cells(np.concatenate([_cells(writer, each) for each in arguments], op.axis))]
    if isinstance(op, MakeVector):
        return [Cells(np.stack([_cells(writer, each) for each in arguments]))]
    if isinstance(op, IncSubtensor | AdvancedIncSubtensor) and unknown[-1] < 2:
        if op.set_instead_of_inc:
            return _moved(writer, node, arguments, 2)
        if not getattr(op, "ignore_duplicates", False):
            return [Cells(_incremented(writer, node, *arguments))]
    if isinstance(op, Elemwise):
        cells = np.broadcast_arrays(*(_cells(writer, each) for each in arguments))
        return [Cells(each) for each in _elementwise(writer, node, cells)]
    if isinstance(op, CAReduce):
        return [Cells(_reduced(writer, node, arguments[0].numbers))]
    return _on_whole_arrays(writer, node, arguments)


def _cells(writer: Writer, value: Value) -> Array:
    return value.numbers if isinstance(value, Cells) else writer.constant(np.asarray(value, float))


def _performed(node: Node, arguments: list[Any]) -> list[Any]:
    storage: list[list[Any]] = [[None] for _ in node.outputs]
    node.op.perform(node, arguments, storage)
    return [result for (result,) in storage]


def _moved(writer: Writer, node: Node, arguments: list[Any], count: int) -> list[Cells]:
    """The first `count` arguments hold the entries. As reals, any operation will take them."""
    entries = [_cells(writer, each).astype(float) for each in arguments[:count]]
    results = _performed(node, [*entries, *arguments[count:]])
    return [Cells(np.asarray(result).astype(np.int64)) for result in results]


def _call(writer: Writer, op: Any, dtypes: Sequence[str], *cells: Array) -> list[Array]:
    """One scalar operation, on each entry of arrays that have the same shape."""
    writes = writer.new((cells[0].size, op.nout))
    reads = np.stack(cells, axis=-1).reshape(-1, len(cells))
    writer.instructions.append(Instruction(scalar_kernel(op, tuple(dtypes)), reads, writes))
    return [column.reshape(cells[0].shape) for column in writes.T]


def _added(writer: Writer, a: Array, b: Array) -> Array:
    """A gradient is put together from arrays that are mostly zeros, which need no adding."""
    total, both = np.where(a == ZERO, b, a), (a != ZERO) & (b != ZERO)
    (total[both],) = _call(writer, ps.add, ["float64"] * 2, a[both], b[both])
    return total


def _incremented(writer: Writer, node: Node, old: Value, more: Value, *index: Any) -> Array:
    """old[index] += more, where the index may name an entry many times, as a group's label does."""
    cells, pick = (
        _cells(writer, old),
        Subtensor if type(node.op) is IncSubtensor else AdvancedSubtensor,
    )
    picking = pick(node.op.idx_list)(node.inputs[0], *node.inputs[2:]).owner
    (places,) = _performed(picking, [np.arange(cells.size).reshape(cells.shape), *index])
    order = np.argsort(places, axis=None, kind="stable")
    terms, places = (
        np.broadcast_to(_cells(writer, more), places.shape).flat[order],
        places.flat[order],
    )
    turns = 1 + np.arange(len(places)) - np.searchsorted(places, places)
    if turns.max(initial=0) * cells.size > 100 * MAX_CELLS:
        raise Unrecordable
    rows = np.full((turns.max(initial=0) + 1, cells.size), ZERO)
    rows[0], rows[turns, places] = cells.ravel(), terms
    return _in_pairs(partial(_added, writer), rows).reshape(cells.shape)


def _in_pairs(combine: Callable[[Array, Array], Array], rows: Array) -> Array:
    """Combine the rows in pairs, and then those in pairs, until one is left."""
    while half := len(rows) // 2:
        rows = np.concatenate([combine(rows[:half], rows[half : 2 * half]), rows[2 * half :]])
    return np.asarray(rows[0])


def _elementwise(writer: Writer, node: Node, cells: Sequence[Array]) -> Sequence[Array]:
    op, dtypes = node.op.scalar_op, [variable.dtype for variable in node.inputs]
    gives_real = node.outputs[0].dtype == "float64"
    if isinstance(op, ps.Second | ps.Identity) or (gives_real and isinstance(op, ps.Cast)):
        return cells[-1:]
    if isinstance(op, ps.LogicalComparison) or (gives_real and isinstance(op, _ON_REALS)):
        dtypes = ["float64"] * len(dtypes)
    if gives_real and isinstance(op, ps.Add):
        return [reduce(lambda a, b: _added(writer, a, b), cells)]
    if gives_real and isinstance(op, ps.Mul):
        return [reduce(lambda a, b: _call(writer, op, dtypes[:2], a, b)[0], cells)]
    return _call(writer, op, dtypes, *cells)


def _reduced(writer: Writer, node: Node, cells: Array) -> Array:
    axes = range(cells.ndim) if node.op.axis is None else node.op.axis
    if not cells.size:
        return _cells(writer, _performed(node, [cells.astype(node.inputs[0].dtype)])[0])
    cells = np.moveaxis(cells, axes, range(len(axes)))
    cells, dtypes = cells.reshape(-1, *cells.shape[len(axes) :]), [node.outputs[0].dtype] * 2
    return _in_pairs(lambda *pair: _call(writer, node.op.scalar_op, dtypes, *pair)[0], cells)


def _on_whole_arrays(writer: Writer, node: Node, arguments: list[Any]) -> list[Cells]:
    """Linear algebra and running sums, whose results' shapes follow from their arguments'."""
    op, kinds = node.op, tuple((each.dtype, each.type.ndim) for each in node.inputs)
    if not (hasattr(op, "gufunc_signature") or isinstance(op, CumOp)):
        raise Unrecordable
    kernel, cells = array_kernel(op, kinds), [_cells(writer, each) for each in arguments]
    examples = [
        (np.eye(*each.shape) if ndim == 2 else np.zeros(each.shape)).astype(dtype)
        for each, (dtype, ndim) in zip(cells, kinds, strict=True)
    ]
    results = [writer.new(np.shape(result)) for result in _performed(node, examples)]
    reads, writes = _joined(cells), _joined(results)
    writer.new(reads.shape)  # the kernel copies its arguments, which counts towards the limit
    operands = _joined([*(np.r_[each.shape, each.ravel()].astype(int) for each in cells), writes])
    writer.instructions.append(Instruction(kernel, reads, writes, operands))
    return [Cells(result) for result in results]


def _for_each_block(writer: Writer, node: Node, arguments: list[Any]) -> Sequence[Value]:
    core_op: Op = node.op.core_op
    batch_ndim = node.op.batch_ndim(node)
    batch = np.broadcast_shapes(*(np.shape(each)[:batch_ndim] for each in arguments))
    types = (pt.tensor(dtype=v.dtype, shape=v.type.shape[batch_ndim:]) for v in node.inputs)
    core = core_op.make_node(*types)
    if not batch:
        return _apply(writer, core, arguments)
    if not 0 < np.prod(batch) <= 200:
        raise Unrecordable

    def block(value: Value, index: Any) -> Value:
        if isinstance(value, Cells):
            return Cells(block(value.numbers, index))  # type: ignore[arg-type]
        return np.broadcast_to(value, (*batch, *value.shape[batch_ndim:]))[*index, ...]

    blocks = [_apply(writer, core, [block(a, i) for a in arguments]) for i in np.ndindex(batch)]
    stacks = [np.stack([_cells(writer, v) for v in each]) for each in zip(*blocks, strict=True)]
    return [Cells(stack.reshape(*batch, *stack.shape[1:])) for stack in stacks]
