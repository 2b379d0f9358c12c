"""Any family's model, with a mixture of its priors as the prior.

NUTS cannot sample the discrete choice of a component, so that choice is summed out: the parameters
are declared flat, and a Potential adds log Σ w_k p_k(θ). Each p_k, and the likelihood, is taken
from the family's own model.
"""

from dataclasses import replace
from functools import reduce

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.distribution import support_point
from pymc.distributions.transforms import Interval, Transform
from pymc.logprob.transforms import IntervalTransform

from bothways.models.recipe import Arguments, Recipe
from bothways.models.recipes.editing import Tensors, substitute, with_prior
from bothways.models.recipes.improper import flat
from bothways.models.types import Array, Numbers, Tensor


def mixed(recipe: Recipe) -> Recipe:
    """The first component keeps the family's argument names, and the others have `a[1]`, `a[2]`…"""

    def model(components: str, log_weights: Numbers, **given: object) -> pm.Model:
        shared = {name: value for name, value in given.items() if "[" not in name}
        parts = []
        for k in range(int(components)):
            own = {name: given[f"{name}[{k}]"] for name in shared if f"{name}[{k}]" in given}
            with pm.Model(model=None):
                parts.append(recipe.model_for(shared | own))
        return _mix(parts, pt.as_tensor(log_weights))

    def arguments(prior: Arguments, data: Arguments) -> Arguments:
        first, *others = (recipe.arguments(component, data) for component in prior["components"])
        for k, other in enumerate(others, start=1):
            own = other.keys() - {"weights", *recipe.per_observation}
            first |= {f"{name}[{k}]": other[name] for name in sorted(own)}
        # As a string, the number of components may decide the model's structure.
        return first | {"components": str(1 + len(others)), "log_weights": _log(prior["weights"])}

    def alternatives(given: Arguments) -> list[Arguments]:
        alone = _log(np.eye(int(given["components"])))
        return [given | {"log_weights": log_weights} for log_weights in alone]

    return replace(
        recipe.with_model(model),
        arguments=arguments,
        compress=recipe.compress,
        alternatives=alternatives,
    )


def _mix(parts: list[pm.Model], log_weights: Tensor) -> pm.Model:
    starts = [_start(part) for part in parts]
    # Begin in the heaviest component that allows its own starting point.
    allowed = [~pt.isinf(_log_prior(*pair)) for pair in zip(parts, starts, strict=True)]
    heaviest = pt.switch(pt.stack(allowed), pt.maximum(log_weights, -1e300), -np.inf).argmax()

    def declare() -> None:
        free = []
        for rv, *each in zip(parts[0].free_RVs, *starts, strict=True):
            start = pt.stack(each)[heaviest].astype(rv.dtype)
            free.append(flat(rv.name, start, _widest_transform(rv.name, parts)))
        terms = [log_weights[k] + _log_prior(part, free) for k, part in enumerate(parts)]
        pm.Potential("mixture", _log_sum_exp(terms))

    return with_prior(parts[0], declare)


def _widest_transform(name: str, parts: list[pm.Model]) -> Transform | None:
    """A transform that lets the variable move wherever any component can."""
    transform = parts[0].rvs_to_transforms[parts[0][name]]
    if not isinstance(transform, IntervalTransform):
        return transform
    each = [p.rvs_to_transforms[p[name]].args_fn(*p[name].owner.inputs) for p in parts]
    bounds = [
        None if ends[0] is None else reduce(widest, ends)
        for widest, ends in zip((pt.minimum, pt.maximum), zip(*each, strict=True), strict=True)
    ]
    return Interval(bounds_fn=lambda *inputs: bounds)


def _log_prior(part: pm.Model, values: Tensors) -> Tensor:
    # Substitute placeholders first: a graph that already held the values would get copies of them.
    blanks = [rv.type() for rv in part.free_RVs]
    pairs = zip(part.free_RVs, blanks, strict=True)
    terms = [pm.logp(rv, blank, warn_rvs=False) for rv, blank in pairs] + part.potentials
    total = substitute([pt.add(*(term.sum() for term in terms))], part.free_RVs, blanks)
    return substitute(total, blanks, values)[0]


def _start(part: pm.Model) -> Tensors:
    """PyMC's starting value for each variable, given those for the variables before it."""
    values: list[Tensor] = []
    for rv in part.free_RVs:
        values += substitute([support_point(rv)], part.free_RVs[: len(values)], values)
    return values


def _log_sum_exp(terms: Tensors) -> Tensor:
    """Written out, so that it stays finite whether or not PyTensor rewrites the graph."""
    top = reduce(lambda a, b: pt.switch(a >= b, a, b), terms)
    rest = pt.exp(pt.stack(terms) - pt.switch(pt.isinf(top), 0, top)).sum()
    return top + pt.log(pt.maximum(rest, 1e-300))


@np.errstate(divide="ignore")
def _log(weights: Array) -> Array:
    return np.log(np.asarray(weights, dtype=float))
