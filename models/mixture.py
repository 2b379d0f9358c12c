"""Any family's model, with a mixture of its priors as the prior.

NUTS cannot sample which component is the right one, so that choice is summed out: the parameters
are declared flat, and a Potential adds log Σ w_k p_k(θ). Each p_k, and the likelihood, is taken
from the family's own model.
"""

from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.distribution import support_point
from pymc.distributions.transforms import Interval
from pymc.logprob.transforms import IntervalTransform
from pytensor.graph import graph_replace

from bothways.models.recipe import Arguments, Recipe


def mixed(recipe: Recipe) -> Recipe:
    """The first component keeps the family's argument names, and the others have `a[1]`, `a[2]`…"""

    def model(components: str, log_weights: Any, **given: Any) -> pm.Model:
        shared = {name: value for name, value in given.items() if "[" not in name}
        parts = []
        for k in range(int(components)):
            own = {name: given[f"{name}[{k}]"] for name in shared if f"{name}[{k}]" in given}
            with pm.Model(model=None):
                parts.append(recipe.model(**shared | own))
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

    return replace(recipe, model=model, arguments=arguments, alternatives=alternatives)


def _mix(parts: list[pm.Model], log_weights: Any) -> pm.Model:
    (observed,), starts = parts[0].observed_RVs, [_start(part) for part in parts]
    # Begin in the heaviest component that allows its own starting point.
    allowed = [~pt.isinf(_log_prior(*pair)) for pair in zip(parts, starts, strict=True)]
    heaviest = pt.switch(pt.stack(allowed), pt.maximum(log_weights, -1e300), -np.inf).argmax()
    with pm.Model(model=None) as mixture:
        free = [
            _flat(rv.name, pt.stack([start[i] for start in starts])[heaviest], rv, parts)
            for i, rv in enumerate(parts[0].free_RVs)
        ]
        terms = [log_weights[k] + _log_prior(part, free) for k, part in enumerate(parts)]
        pm.Potential("mixture", _log_sum_exp(terms))
        likelihood = _replace(observed, parts[0].free_RVs, free)
        mixture.register_rv(likelihood, observed.name, observed=parts[0].rvs_to_values[observed])
    return mixture


def _flat(name: str, start: Any, like: Any, parts: list[pm.Model]) -> Any:
    """A variable with no density of its own, free to move wherever any component can."""
    transform = parts[0].rvs_to_transforms[like]
    if isinstance(transform, IntervalTransform):
        each = [p.rvs_to_transforms[p[name]].args_fn(*p[name].owner.inputs) for p in parts]
        bounds = [
            None if ends[0] is None else reduce(widest, ends)
            for widest, ends in zip((pt.minimum, pt.maximum), zip(*each, strict=True), strict=True)
        ]
        transform = Interval(bounds_fn=lambda *inputs: bounds)
    axes = f"({','.join('ij'[: like.ndim])})"
    return pm.CustomDist(
        name,
        start.astype(like.dtype),
        logp=lambda value, start: pt.zeros_like(value, dtype="float64").sum(),
        support_point=lambda rv, size, start: start,
        signature=f"{axes}->{axes}",
        dtype=like.dtype,
        default_transform=transform,
    )


def _log_prior(part: pm.Model, values: list[Any]) -> Any:
    # By way of placeholders, as a graph that already held the new variables would get copies.
    blanks = [rv.type() for rv in part.free_RVs]
    pairs = zip(part.free_RVs, blanks, strict=True)
    terms = [pm.logp(rv, blank, warn_rvs=False) for rv, blank in pairs] + part.potentials
    total = _replace(sum(term.sum() for term in terms), part.free_RVs, blanks)
    return _replace(total, blanks, values)


def _start(part: pm.Model) -> list[Any]:
    values: list[Any] = []
    for rv in part.free_RVs:
        values.append(_replace(support_point(rv), part.free_RVs[: len(values)], values))
    return values


def _log_sum_exp(terms: list[Any]) -> Any:
    """Written out, so that it stays finite whether or not PyTensor rewrites the graph."""
    top = reduce(lambda a, b: pt.switch(a >= b, a, b), terms)
    rest = pt.exp(pt.stack(terms) - pt.switch(pt.isinf(top), 0, top)).sum()
    return top + pt.log(pt.maximum(rest, 1e-300))


def _replace(graph: Any, old: list[Any], new: list[Any]) -> Any:
    pairs = [(a, a.type.filter_variable(b)) for a, b in zip(old, new, strict=True)]
    return graph_replace(graph, pairs, strict=False)


@np.errstate(divide="ignore")
def _log(weights: Any) -> Any:
    return np.log(np.asarray(weights, dtype=float))
