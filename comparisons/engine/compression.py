"""Replace any model's many observations by a few weighted ones, as a recipe does for its family.

The likelihood stays the same if it sees the data only through their moments. Nothing here knows
whether it does, so `Fit.confirmed` must test that against the full data.
"""

from dataclasses import replace

import numpy as np
import pytensor.tensor as pt
from pytensor.compile import SharedVariable
from pytensor.graph import Constant, ancestors, clone_replace
from pytensor.tensor.subtensor import AdvancedSubtensor

from bothways.comparisons.engine.compiled import Compiled
from bothways.comparisons.engine.coreset import coreset
from bothways.comparisons.engine.target import Target
from bothways.comparisons.engine.tensors import Array, Tensor

MANY = 1000
"""With fewer observations than this, there is little time to save."""


@np.errstate(all="ignore")
def compressed(target: Target) -> Target | None:
    """None if the observations are few already, or cannot be made so."""
    compiled, symbolic = target.compiled, target.compiled.symbolic
    # All the points of a test might share one value of a discrete variable, and so prove nothing.
    if any(value.dtype != "float64" for value in symbolic.values.values()):
        return None
    terms = [_on_few_rows(term) for term in symbolic.likelihood_terms]
    if terms == symbolic.likelihood_terms:
        return None
    symbolic = replace(symbolic, likelihood_terms=terms)
    return replace(target, compiled=Compiled(symbolic, compiled.scaled_by, compiled.layout))


def _on_few_rows(term: Tensor) -> Tensor:
    variables = list(ancestors([term]))
    data = {v: value for v in variables if (value := _value(v)) is not None}
    count = max((len(value) for value in data.values() if value.ndim), default=0)
    columns = {v: value for v, value in data.items() if value.shape[:1] == (count,)}
    if count < MANY or not term.ndim or not all(np.isfinite(x).all() for x in columns.values()):
        return term

    # A column that picks entries of a parameter, such as a group's label, divides the rows.
    picks = (v.owner for v in variables if v.owner and isinstance(v.owner.op, AdvancedSubtensor))
    labels = set(ancestors([index for node in picks for index in node.inputs[1:]]))
    table, groups = [np.empty((count, 0))], np.zeros(count, dtype=np.int64)
    for variable, value in columns.items():
        if variable in labels:
            for column in value.reshape(count, -1).T:
                groups = np.unique(groups * count + _codes(column), return_inverse=True)[1]
        elif not any(np.array_equal(value.reshape(count, -1), other) for other in table):
            table.append(value.reshape(count, -1))
    if not (found := coreset(np.hstack(table, dtype=float), groups, most=count // 4)):
        return term

    rows, weights = found
    few = {v: pt.constant(value[rows]) for v, value in columns.items()}
    for variable, value in data.items():  # the number of rows may stand in a shape
        if value.dtype.kind == "i" and value.size <= 4 and (value == count).any():
            few[variable] = pt.constant(np.where(value == count, len(rows), value))
    try:
        shorter = clone_replace(term, few, rebuild_strict=False)
        return pt.constant(weights.reshape(-1, *[1] * (term.ndim - 1))) * shorter
    except (ValueError, TypeError, AssertionError):  # each row has a variable of its own
        return term


def _codes(column: Array) -> Array:
    return np.unique(column, return_inverse=True)[1]


def _value(variable: Tensor) -> Array | None:
    if not isinstance(variable.type, pt.TensorType):
        return None
    if isinstance(variable, SharedVariable):
        return np.asarray(variable.container.value)
    return np.asarray(variable.data) if isinstance(variable, Constant) else None
