"""A tape's instructions: how they are written down, and how they are played."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numba
import numpy as np

from bothways.comparisons.engine.addresses import call_kernel, pointer
from bothways.comparisons.engine.tape.kernels import Unrecordable
from bothways.comparisons.engine.tensors import Array

MAX_CELLS = 100_000
"""Beyond about this many, code that is compiled for the one model repays the wait for it."""

ZERO = 0
"""The cell that holds the number 0."""


class Instruction(NamedTuple):
    kernel: int
    reads: Array
    writes: Array
    operands: Array | None = None
    """None for a scalar kernel, where `reads` and `writes` have a row for each call."""


@dataclass(frozen=True, eq=False)
class Tape:
    memory: Array
    """The constants. The point goes in the cells from 1 on."""
    data_cells: Array
    setup: Array
    """The program for all that depends on the data alone."""
    program: Array
    shapes: list[tuple[int, ...]]
    """Those of the results."""

    def loaded(self, data: Sequence[Array]) -> tuple[Array, Array]:
        """The memory and the program that `play` takes."""
        memory = self.memory.copy()
        memory[self.data_cells] = np.concatenate([[], *filter(is_real, data)], axis=None)
        return play(np.empty(0), memory, self.setup)[0], self.program


@dataclass(eq=False)
class Writer:
    """Hands out cells, each of which is written to only once, and collects the instructions."""

    size: int = 1
    constants: list[tuple[Array, Array]] = field(default_factory=list)
    instructions: list[Instruction] = field(default_factory=list)

    def new(self, shape: tuple[int, ...]) -> Array:
        first, self.size = self.size, self.size + math.prod(shape)
        if self.size > MAX_CELLS:
            raise Unrecordable
        return np.arange(first, self.size).reshape(shape)

    def constant(self, value: Array) -> Array:
        self.constants.append((cells := self.new(value.shape), value))
        return np.where((value == 0) & ~np.signbit(value), ZERO, cells)

    def finished(self, point: Array, data_cells: Array, outputs: list[Array]) -> Tape:
        results = np.concatenate(outputs, axis=None)
        memory, varies = np.zeros(self.size), np.zeros(self.size, dtype=bool)
        for cells, value in self.constants:
            memory[cells] = value
        varies[point] = True
        setup: list[Instruction] = []
        program: list[Instruction] = []
        for instruction in _needed(self.instructions, results, self.size):
            varies[instruction.writes] = each_time = varies[instruction.reads].any()
            (program if each_time else setup).append(instruction)
        programs = _encoded(setup, np.arange(self.size)), _encoded(program, results)
        return Tape(memory, data_cells, *programs, [output.shape for output in outputs])


def is_real(value: Array) -> bool:
    return np.asarray(value).dtype.kind == "f"


def _needed(instructions: list[Instruction], results: Array, size: int) -> list[Instruction]:
    """Leave out what the results do not depend on, such as an array of which only the shape is."""
    needed, kept = np.zeros(size, dtype=bool), []
    needed[results] = True
    for kernel, reads, writes, operands in reversed(instructions):
        if (wanted := needed[writes].any(axis=-1)).any():
            if operands is None:
                reads, writes = reads[wanted], writes[wanted]
            needed[reads] = True
            kept.append(Instruction(kernel, reads, writes, operands))
    return kept[::-1]


def _encoded(instructions: list[Instruction], results: Array) -> Array:
    """Each kernel's address, its number of operands and those; then a 0, and the results' cells."""
    parts: list[Array | list[int]] = []
    for kernel, reads, writes, operands in instructions:
        operands = np.hstack([writes, reads]) if operands is None else operands
        parts += [[kernel, operands.size], operands]
    return np.concatenate([*parts, [0], results], axis=None, dtype=np.int64)


@numba.njit(cache=True)  # type: ignore[untyped-decorator]
def play(point: Array, loaded: Array, program: Array) -> tuple[Array]:
    memory = loaded.copy()  # chains run side by side
    for i in range(len(point)):
        memory[1 + i] = point[i]
    at, cells = 0, pointer(memory.ctypes.data, np.float64)
    while program[at]:
        operands = pointer(np.int64(program.ctypes.data) + 8 * (at + 2), np.int64)
        call_kernel(program[at], cells, operands, program[at + 1])
        at += 2 + program[at + 1]
    results = np.empty(len(program) - at - 1)
    for i in range(len(results)):
        results[i] = memory[program[at + 1 + i]]
    return (results,)
