"""PyTensor's Numba code for one operation, wrapped so that it reads and writes a tape's memory.

A kernel takes the memory, its operands and how many of them there are. Numba keeps it on disk.
"""

from functools import cache
from hashlib import sha256
from typing import Any

import numba
import numpy as np
import pytensor.scalar as ps
import pytensor.tensor as pt
from pytensor.graph import Apply, Op
from pytensor.link.numba.cache import compile_numba_function_src
from pytensor.link.numba.dispatch.basic import numba_funcify_and_cache_key

from bothways.comparisons.engine.addresses import KERNEL, address_of
from bothways.comparisons.engine.rewrites import compiling


class Unrecordable(Exception):
    """The graph is too large for a tape, or has an operation that a tape cannot hold."""


_LOADED: list[Any] = []
"""Every kernel in use. Tapes hold only addresses, which would not keep the code in memory."""


@cache
def scalar_kernel(op: ps.ScalarOp, dtypes: tuple[str, ...]) -> int:
    """The operands are rows: the cells of the results, and then those of the arguments."""
    node = op.make_node(*(ps.get_scalar_type(dtype)() for dtype in dtypes))
    cells = [f"memory[operands[row + {i}]]" for i in range(node.nout + node.nin)]
    pairs = zip(dtypes, cells[node.nout :], strict=True)
    arguments = ", ".join(f"{_numpy(dtype)}({cell})" for dtype, cell in pairs)
    loop = f"for row in range(0, count, {len(cells)}):"
    return _compiled(node, [loop, f"    {', '.join(cells[: node.nout])} = operation({arguments})"])


@cache
def array_kernel(op: Op, kinds: tuple[tuple[str, int], ...]) -> int:
    """`kinds` has each argument's dtype and number of axes.

    The operands are each argument's shape and cells, and then the cells of the results.
    """
    node = op.make_node(*(pt.tensor(dtype=dtype, shape=(None,) * ndim) for dtype, ndim in kinds))
    lines = ["at = 0"]
    for k, (dtype, ndim) in enumerate(kinds):
        shape = "".join(f"operands[at + {axis}], " for axis in range(ndim))
        lines += [
            f"x{k} = np.empty(({shape}), {_numpy(dtype)})",
            f"for i in range(x{k}.size):",
            f"    x{k}.flat[i] = memory[operands[at + {ndim} + i]]",
            f"at += {ndim} + x{k}.size",
        ]
    results, arguments = [f"y{k}" for k in range(node.nout)], [f"x{k}" for k in range(node.nin)]
    lines.append(f"{', '.join(results)} = operation({', '.join(arguments)})")
    for result in results:
        lines += [f"for y in {result}.flat:", "    memory[operands[at]] = y", "    at += 1"]
    return _compiled(node, lines)


def _numpy(dtype: str) -> str:
    return f"np.{dtype}" + "_" * (dtype == "bool")


def _compiled(node: Apply[Any], lines: list[str]) -> int:
    source = "\n    ".join(["def kernel(memory, operands, count):", *lines])
    with compiling():
        operation, key = numba_funcify_and_cache_key(node.op, node=node)
        if key is None:  # it calls back into Python
            raise Unrecordable
        key = sha256(f"{key} {source}".encode()).hexdigest()
        names = {"np": np, "operation": operation, "__name__": __name__}
        function = compile_numba_function_src(source, "kernel", names, cache_key=key)
        wrappers = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
        _LOADED.append(kernel := numba.njit(KERNEL, cache=True, **wrappers)(function))
    return address_of(kernel)
