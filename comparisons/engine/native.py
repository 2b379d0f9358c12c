"""Machine code through which NUTS calls any model's density, with no Python in between.

Every model's gradient has the same signature (see `flat`). So this code is compiled only once, is
kept on disk, and is told at run time the address of the function to call.
Numba sees only changes to this file: after editing transport.py, touch this file too.
"""

from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
from numba import carray, types

from bothways.comparisons.engine.addresses import DOUBLES, call_flat, pointer
from bothways.comparisons.engine.tensors import Array
from bothways.comparisons.engine.transport import from_normal, to_normal

FAILED, NOT_FINITE = 1, 3
"""nutpie treats a positive status as a divergence, and goes on."""


def directory(address: int, arrays: Sequence[Array]) -> Array:
    """The address of a model's function, and then the address and the length of each array."""
    return np.array([address, *(n for array in arrays for n in (array.ctypes.data, len(array)))])


@numba.cfunc(types.int64(types.uint64, DOUBLES, DOUBLES, DOUBLES, types.voidptr), cache=True)  # type: ignore[untyped-decorator]
def log_density(n: int, z_in: Any, gradient_out: Any, value_out: Any, where: Any) -> int:
    """The log density of z and its gradient. `where` is a `directory` of these six arrays."""
    at = carray(where, 13, np.int64)
    knots = carray(pointer(at[1], np.float64), (at[2], 3))
    starts = carray(pointer(at[3], np.int64), at[4])
    centre = carray(pointer(at[5], np.float64), at[6])
    basis = carray(pointer(at[7], np.float64), (at[8], at[8]))
    reals = carray(pointer(at[9], np.float64), at[10])
    integers = carray(pointer(at[11], np.int64), at[12])
    try:
        u, slopes, bends = from_normal(carray(z_in, n), knots, starts, centre, basis)
        (found,) = call_flat(at[0], u, reals, integers)
        value, gradient = to_normal(found[0], found[1:], slopes, bends, basis)
    except Exception:
        return FAILED
    value_out[0] = total = value
    for i in range(n):
        gradient_out[i] = gradient[i]
        total += gradient[i]
    return 0 if np.isfinite(total) else NOT_FINITE


@numba.cfunc(types.int64(types.uint64, types.uint64, DOUBLES, DOUBLES, types.voidptr), cache=True)  # type: ignore[untyped-decorator]
def nothing_more(n: int, count: int, z: Any, out: Any, where: Any) -> int:
    """nutpie asks for further values at each draw. We need none."""
    return 0
