"""Graphs as machine code: `Flat` for one point at a time, and `Batched` for many draws at once.

A small graph is played from a tape, and any other is compiled by PyTensor. Which of the two it is
follows from the graph and its sizes alone, so the same seed always gives the same bits.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numba
import numpy as np
import pytensor.tensor as pt
from pytensor.graph import Constant, ancestors, clone_replace

from bothways.comparisons.engine import rewrites
from bothways.comparisons.engine.addresses import FLAT, address_of, call_flat
from bothways.comparisons.engine.functions import (
    Function,
    Inputs,
    compile_function,
    compile_vectorised,
    needs_of,
    values_of,
)
from bothways.comparisons.engine.packing import pack, unpack
from bothways.comparisons.engine.tape.recording import Recorder
from bothways.comparisons.engine.tape.tape import play
from bothways.comparisons.engine.tensors import Array, Tensor

FEW_DATA = 1000
"""With more numbers than this, NumPy does a batch of draws sooner than a tape can be recorded."""

PIECE = 2**18
"""NumPy takes so many draws at a time that draws × data is about this, which bounds the memory."""

ROWS = 512
"""Machine code takes this many points at a time, so that Ctrl-C is seen in between."""


@dataclass(frozen=True, eq=False)
class Bound:
    """A Numba function, together with the data that it takes."""

    function: Any
    reals: Array
    integers: Array

    def __call__(self, point: Array) -> Array:
        return self.function(np.ascontiguousarray(point, float), self.reals, self.integers)[0]

    def address(self, point: Array) -> int | None:
        """None if it calls back into Python, as a spline does, which changes its signature."""
        self(point)  # Numba compiles at the first call
        arguments = self.function.signatures[0]
        if len(arguments) == 1:  # PyTensor's compiled functions take them as one tuple
            return address_of(self.function) if tuple(arguments[0]) == FLAT.args else None
        return address_of(play) if self.function is play else None

    def each_row(self, points: Array, width: int) -> Array:
        """The first `width` entries of the result at each point."""
        points, found = np.ascontiguousarray(points, float), np.empty((len(points), width))
        if not (len(points) and (address := self.address(points[0]))):
            for point, row in zip(points, found, strict=True):
                row[:] = self(point)[:width]
            return found
        for start in range(0, len(points), ROWS):
            rows = slice(start, start + ROWS)
            _each_row(address, points[rows], self.reals, self.integers, found[rows])
        return found


@numba.njit(cache=True, nogil=True)  # type: ignore[untyped-decorator]
def _each_row(address: int, points: Array, reals: Array, integers: Array, found: Array) -> None:
    for i in range(len(points)):
        (result,) = call_flat(address, points[i], reals, integers)
        for j in range(found.shape[1]):
            found[i, j] = result[j]


@dataclass(frozen=True, eq=False)
class Flat:
    point: Tensor
    outputs: Sequence[Tensor]
    """Their entries are returned end to end."""

    def bound(self, width: int, inputs: Inputs, first_only: bool = False) -> Bound:
        """`width` is the length of a point. With `first_only`, later outputs may be left out."""
        values = values_of(self._recorder.needs, inputs)
        if tape := (self._first if first_only else self._recorder).tape_for([(width,)], values):
            return Bound(play, *tape.loaded(values))
        return Bound(self._compiled, *pack(values))

    @cached_property
    def _recorder(self) -> Recorder:
        needs = needs_of([self.point], self.outputs)
        return Recorder([self.point], needs, rewrites.simplified(self.outputs))

    @cached_property
    def _first(self) -> Recorder:
        return Recorder([self.point], self._recorder.needs, self._recorder.outputs[:1])

    @cached_property
    def _compiled(self) -> Any:
        """Numba's own function, without PyTensor's checks on each call."""
        reals, integers = pt.dvector(), pt.lvector()
        joined = pt.concatenate([output.ravel() for output in self.outputs]).astype("float64")
        joined = clone_replace(joined, unpack(self._recorder.needs, reals, integers))
        return compile_function([self.point, reals, integers], [joined], "NUMBA").call.vm.jit_fn


@dataclass(frozen=True, eq=False)
class Batched:
    """(draws of the points) → draws of the outputs, each along its first axis."""

    points: list[Tensor]
    outputs: Sequence[Tensor]
    every_draw: bool = False
    """Whether it is called on all of a sampler's draws, and not on a few."""

    def __call__(self, inputs: Inputs, *draws: Array) -> list[Array]:
        values, shapes = values_of(self._needs, inputs), [np.shape(x)[1:] for x in draws]
        count, size = len(draws[0]), sum(map(np.size, values)) + self._constants
        if not (tape := self._recorder.tape_for(shapes, values) if size <= FEW_DATA else None):
            step = max(PIECE // max(size, 1), 1)
            pieces = ([x[i : i + step] for x in draws] for i in range(0, max(count, 1), step))
            found = (self._vectorised(inputs, *piece) for piece in pieces)
            return [np.concatenate(each) for each in zip(*found, strict=True)]
        ends = np.cumsum([math.prod(shape) for shape in tape.shapes])
        rows = [np.reshape(x, (count, math.prod(np.shape(x)[1:]))) for x in draws]
        joined = Bound(play, *tape.loaded(values)).each_row(np.hstack(rows), ends[-1])
        parts = zip(np.split(joined, ends[:-1], axis=1), tape.shapes, self.outputs, strict=True)
        with np.errstate(invalid="ignore"):
            return [part.reshape(count, *shape).astype(v.dtype) for part, shape, v in parts]

    @cached_property
    def _needs(self) -> list[Tensor]:
        return needs_of(self.points, self.outputs)

    @cached_property
    def _recorder(self) -> Recorder:
        return Recorder(self.points, self._needs, rewrites.lightly_stabilised(self.outputs))

    @cached_property
    def _constants(self) -> int:
        """A user's model holds its data as constants. This is the size of the largest."""
        sizes = (np.size(v.data) for v in ancestors(self.outputs) if isinstance(v, Constant))
        return max(sizes, default=0)

    @cached_property
    def _vectorised(self) -> Function:
        return compile_vectorised(self.points, self.outputs, self.every_draw)
