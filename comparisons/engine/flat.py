"""A function from one vector to another, as machine code that is cheap to call one point at a time.

A small graph is played from a tape. Any other is compiled by PyTensor's Numba backend. Which of the
two it is follows from the graph and its sizes alone, so the same seed always gives the same bits.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.graph import clone_replace

from bothways.comparisons.engine import rewrites
from bothways.comparisons.engine.addresses import FLAT
from bothways.comparisons.engine.functions import Inputs, compile_function, needs_of, values_of
from bothways.comparisons.engine.packing import pack, unpack
from bothways.comparisons.engine.tape.recording import Recorder
from bothways.comparisons.engine.tape.tape import play
from bothways.comparisons.engine.tensors import Array, Tensor


@dataclass(frozen=True, eq=False)
class Bound:
    """A Numba function, together with the data that it takes."""

    function: Any
    reals: Array
    integers: Array

    def __call__(self, point: Array) -> Array:
        return self.function(np.ascontiguousarray(point, float), self.reals, self.integers)[0]

    @property
    def has_address(self) -> bool:
        """Whether machine code can call it. One that calls back into Python cannot be called so."""
        if self.function is play:
            return True
        kinds = [version.signature.args for version in self.function.overloads.values()]
        return len(kinds) == 1 and len(kinds[0]) == 1 and tuple(kinds[0][0]) == FLAT.args


@dataclass(frozen=True, eq=False)
class Flat:
    point: Tensor
    outputs: Sequence[Tensor]
    """Their entries are returned end to end."""

    def bound(self, width: int, inputs: Inputs) -> Bound:
        """`width` is the length of a point."""
        values = values_of(self._needs, inputs)
        if tape := self._recorder.tape_for([(width,)], values):
            return Bound(play, *tape.loaded(values))
        return Bound(self._compiled, *pack(values))

    @cached_property
    def _needs(self) -> list[Tensor]:
        return needs_of([self.point], self.outputs)

    @cached_property
    def _recorder(self) -> Recorder:
        return Recorder([self.point], self._needs, rewrites.simplified(self.outputs))

    @cached_property
    def _compiled(self) -> Any:
        """Numba's own function, without PyTensor's checks on each call."""
        reals, integers = pt.dvector(), pt.lvector()
        joined = pt.concatenate([output.ravel() for output in self.outputs]).astype("float64")
        joined = clone_replace(joined, unpack(self._needs, reals, integers))
        return compile_function([self.point, reals, integers], [joined], "NUMBA").call.vm.jit_fn
