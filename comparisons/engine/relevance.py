"""Find the part of a model that bears on the posterior of the parameters.

A variable that nothing observed depends on, such as a prediction, integrates to one and drops out.
So does a part of the model that shares no variable with the parameters.
"""

from collections.abc import Iterable

import pymc as pm
from pymc.distributions.transforms import _default_transform
from pytensor.graph import ancestors

from bothways.comparisons.engine.tensors import Tensor, has_dims


def behind(model: pm.Model, expressions: Iterable[Tensor]) -> set[Tensor]:
    """The free variables that these depend on, or are."""
    # The missing and the observed entries of one vector are two outputs of the same node.
    nodes = {variable.owner for variable in ancestors(list(expressions))}
    return {rv for rv in model.free_RVs if rv.owner in nodes}


def informed(model: pm.Model) -> set[Tensor]:
    """The free variables that the data depend on."""
    return behind(model, [*model.observed_RVs, *model.potentials])


def relevant(model: pm.Model, parameters: Iterable[Tensor], all_data: bool) -> set[Tensor]:
    """The free variables, observed variables and potentials to keep.

    `all_data` keeps every observation, as the evidence of the whole model needs.
    """
    data = [*model.observed_RVs, *model.potentials]
    weighing = [rv for rv in model.free_RVs if not _integrates_to_one(model, rv)]
    waiting = {factor: behind(model, [factor]) for factor in (*data, *weighing)}
    kept = behind(model, [*parameters, *data * all_data])
    while joined := [factor for factor, free in waiting.items() if not free or free & kept]:
        for factor in joined:
            kept |= {factor, *waiting.pop(factor)}
    return kept


def _integrates_to_one(model: pm.Model, rv: Tensor) -> bool:
    """A bare log density of the user's own need not. Nor need one that a transform, such as
    `ordered`, confines to part of its support."""
    op = rv.owner.op
    drawn_by = getattr(getattr(op, "_random_fn", None), "__qualname__", "")
    if drawn_by.startswith("default_not_implemented"):  # a pm.CustomDist with logp= alone
        return False
    transform = model.rvs_to_transforms.get(rv)
    if transform is None or has_dims(rv):
        return True
    usual = _default_transform(op, rv)
    bounds = (getattr(getattr(t, "args_fn", None), "__code__", None) for t in (transform, usual))
    return type(transform) is type(usual) and len(set(bounds)) == 1
