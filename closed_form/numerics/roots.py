"""Where an increasing function reaches zero, for a whole array of problems at once."""

from collections.abc import Callable

import numpy as np

from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.types import Array, Real

type Increasing = Callable[[Array], Array]

TINY = 1e-320


@quiet
def bracketed_root(f: Increasing, low: Real, high: Real, tolerance: float = TINY) -> Array:
    """The root between `low` and `high`; or the nearer end, if f does not change sign there."""
    low, high, _ = np.broadcast_arrays(low, high, f(np.asarray(low, dtype=float)))
    low, high, found = _narrow(f, low, high, tolerance, steps=30)
    if found.all():
        return high

    # Halving a bracket takes a thousand steps to reach 1e-300, so find the magnitude first.
    # t is ±(log|x| + 746), which rises with x, since no positive float lies below e^−746.
    def from_log(t: Array) -> Array:
        return np.clip(np.sign(t) * np.exp(abs(t) - 746), low, high)

    first, last = (np.sign(x) * (np.log(np.maximum(abs(x), TINY)) + 746) for x in (low, high))
    first, last, _ = _narrow(lambda t: f(from_log(t)), first - 1, last + 1, tolerance=0.1)
    return _narrow(f, from_log(first), from_log(last), tolerance)[1]


@quiet
def smooth_root(f: Increasing, low: Real, high: Real) -> Array:
    """The same root, sooner, if f is nearly straight. It is found by the secant method."""
    tolerance = 1e-11 * np.subtract(high, low)
    at_low, at_high = f(np.asarray(low)), f(np.asarray(high))
    done = (at_low >= 0) | (at_high <= 0)
    x = np.where(done, np.where(at_low >= 0, low, high), low / 2 + high / 2)
    if done.all():
        return x
    before = 0.51 * np.asarray(low) + 0.49 * high
    at_before = f(before)
    for _ in range(12):
        at_x = f(x)
        step = np.nan_to_num(np.where(done, 0, at_x * (x - before) / (at_x - at_before)))
        before, at_before, x = x, at_x, np.clip(x - step, low, high)
        done = done | (abs(x - before) < tolerance)
        if done.all():
            break
    # The secant method can stall, so trust it only where f does change sign.
    left, right = np.maximum(x - tolerance, low), np.minimum(x + tolerance, high)
    found = done & ((f(left) <= 0) | (x == low)) & ((f(right) >= 0) | (x == high))
    if found.all():
        return x
    return bracketed_root(f, np.where(found, x, low), np.where(found, x, high))


def _narrow(
    f: Increasing, low: Array, high: Array, tolerance: float, steps: int | None = None
) -> tuple[Array, Array, Array]:
    """A narrower bracket from SciPy, and whether it is as narrow as was asked."""
    # Importing scipy.optimize takes longer than all of `solve`, which seldom needs it.
    from scipy.optimize.elementwise import find_root

    def at_unsolved(x: Array, index: Array) -> Array:
        """SciPy drops each problem once it is solved, but f takes all of them together."""
        everywhere = np.array(high, dtype=float)
        everywhere.flat[index] = x
        return np.ravel(f(everywhere))[index]

    ends, index = (np.ravel(low), np.ravel(high)), np.arange(np.size(low))
    limits = {"xatol": tolerance, "xrtol": 8e-16, "fatol": 0}
    result = find_root(at_unsolved, ends, args=(index,), tolerances=limits, maxiter=steps)
    (left, right), (at_left, at_right) = result.bracket, result.f_bracket
    bracket = np.where(at_right <= 0, right, left), np.where(at_left >= 0, left, right)
    return *np.reshape(bracket, (2, *np.shape(low))), result.status != -2
