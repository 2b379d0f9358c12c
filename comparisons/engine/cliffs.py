"""Fence off the values of a single variable that the data rule out.

Under a uniform likelihood the density is highest at the very edge of a cliff, which the prior's own
transform knows nothing of. A sampler that moves in the distance from that edge never meets it.
"""

from dataclasses import replace

import numpy as np
from pymc.distributions.transforms import Interval

from bothways.comparisons.engine.coordinates import Coordinates
from bothways.comparisons.engine.target import Target
from bothways.comparisons.engine.tensors import Array

NEGLIGIBLE = 30
"""A cliff this far below the peak, in log density, is in no sampler's way."""


@np.errstate(all="ignore")
def fenced(target: Target) -> Target:
    """The same model, with a transform that ends at its cliffs, if it has any."""
    symbolic = target.compiled.symbolic
    rv, *others = symbolic.values
    if others or rv.type.shape not in ((), (1,)) or rv.dtype.startswith("int"):
        return target
    plain = target.compiled
    plain = plain if plain.layout is Coordinates else replace(plain, layout=Coordinates)
    ready, rng = replace(target, compiled=plain).anchored([]), np.random.default_rng(0)

    def at(u: Array) -> tuple[Array, Array]:
        """The variable's values, and their log densities."""
        point = ready.point(u[:, None], rng)
        return point[0].ravel(), np.nan_to_num(ready.height(point), nan=-np.inf, neginf=-np.inf)

    steps = np.geomspace(0.01, 1e120 if symbolic.transforms[rv] is None else 300, 120)
    grid = ready.pieces[0].item() + np.r_[-steps[::-1], 0, steps]
    values, heights = at(grid)
    possible = np.flatnonzero(heights > -np.inf)
    if not possible.size:
        return target
    ends, has_cliff = [], False
    for last, limit, outwards in ((possible[0], 0, -1), (possible[-1], len(grid) - 1, 1)):
        ends.append(values[limit])
        if np.isclose(values[last], values[limit], rtol=1e-9, atol=1e-100):
            continue  # the transform ends there already
        inside, outside = grid[last], grid[last + outwards]
        for _ in range(14):
            finer = np.linspace(inside, outside, 17)
            edge, height = at(finer)
            i = np.flatnonzero(height[:-1] > -np.inf)[-1]
            inside, outside = finer[i : i + 2]
        if height[i] > heights.max() - NEGLIGIBLE:
            ends[-1], has_cliff = edge[i + 1], True
    if not has_cliff:
        return target
    low, high = (float(end) if abs(end) < 1e100 else None for end in sorted(ends))
    symbolic = replace(symbolic, transforms={rv: Interval(low, high)})
    return replace(target, compiled=replace(target.compiled, symbolic=symbolic))
