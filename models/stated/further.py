"""PyMC's own density and draws of an observed variable, at each of many draws of the parameters.

For further observations, pass `Inputs` that hold their number and their covariates. A parameter
that is left out of `draws`, such as the effect of a new group, is drawn from its own law.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pymc as pm
import pytensor
import sympy as sp
from pytensor.compile import Mode
from pytensor.graph import RewriteDatabaseQuery

from bothways.models.recipes.angles import principal
from bothways.models.stated import custom
from bothways.models.stated.distributions import call_for
from bothways.models.stated.tensors import Entries, Tensors, constant
from bothways.models.types import Array, Tensor
from bothways.notation.expressions import Index, names_in
from bothways.notation.statement import Inputs, Statement, Variable


class CannotDraw(ValueError):
    """PyMC has no way to draw from a Density or a Flat."""


def log_density(
    statement: Statement,
    inputs: Inputs,
    name: str,
    draws: Mapping[str, Array],
    at: Array,
    seed: int = 0,
) -> Array:
    """Shaped (draws, points, *the variable's indices).

    `at` has a point along its first axis: one number, vector or matrix of the variable's law.
    """
    variable = statement[name]
    tensors, batch = _given(statement, inputs, variable, draws, seed)
    point = Index("the point", (sp.Integer(len(at)),))
    indices = (batch, point, *variable.indices)
    values = Entries(constant(principal(at) if variable.law.name == "VonMises" else at), (point,))
    if variable.law.name in custom.FORMULAS:
        whole = Entries(tensors.filled(values, indices[1:]), (point,))
        log = custom.log_density(variable, tensors.given({name: whole})).along(indices)
    else:
        draw = call_for(variable.law, tensors, indices).dist(size=tensors.lengths(indices))
        log = pm.logp(draw, tensors.filled(values, indices).astype(draw.dtype))
        if variable.law.signature.discrete:
            is_whole = (np.asarray(at) % 1 == 0).reshape(len(at), -1).all(axis=1)
            log = pm.math.switch(Entries(constant(is_whole), (point,)).along(indices), log, -np.inf)
    return np.broadcast_to(_run(log, seed), tensors.lengths(indices))


def replicate(
    statement: Statement, inputs: Inputs, name: str, draws: Mapping[str, Array], seed: int
) -> Array:
    """One value of the whole variable for each draw, shaped (draws, *the variable's shape)."""
    variable = statement[name]
    return _drawn(variable, *_given(statement, inputs, variable, draws, seed), seed)


def _given(
    statement: Statement, inputs: Inputs, variable: Variable, draws: Mapping[str, Array], seed: int
) -> tuple[Tensors, Index]:
    batch = Index("the draw", (sp.Integer(max(map(len, draws.values()), default=1)),))
    tensors = Tensors.of(inputs).given(
        {k: Entries(constant(v), (batch,)) for k, v in draws.items()}
    )
    needed, missing = names_in(*variable.law.arguments.values()) - {variable.symbol}, []
    for each in reversed(statement.variables):
        if each.symbol in needed and each.name not in tensors.values:
            missing.append(each)
            needed |= names_in(*each.law.arguments.values())
    seeds = np.random.default_rng(seed).integers(2**31, size=len(missing))
    for each, own_seed in zip(reversed(missing), seeds, strict=True):
        value = Entries(constant(_drawn(each, tensors, batch, int(own_seed))))
        tensors = tensors.given({each.name: replace(value, indices=(batch,))})
    return tensors, batch


def _drawn(variable: Variable, tensors: Tensors, batch: Index, seed: int) -> Array:
    if variable.law.name in custom.FORMULAS:
        raise CannotDraw(f"PyMC cannot draw {variable.name} from a {variable.law.name}")
    indices = (batch, *variable.indices)
    return _run(call_for(variable.law, tensors, indices).dist(size=tensors.lengths(indices)), seed)


def _run(tensor: Tensor, seed: int) -> Array:
    """The arrays are large and are used once, so even rewriting costs more than it saves."""
    mode = Mode("py", RewriteDatabaseQuery(["canonicalize_db"]))  # only the rewrites that PyMC adds
    # A truncated law holds a graph of its own, which is compiled in the default mode.
    with np.errstate(all="ignore"), pytensor.config.change_flags(mode="FAST_COMPILE"):
        return np.asarray(pm.draw(tensor, random_seed=seed, mode=mode), dtype=float)
