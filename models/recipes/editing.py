"""Make a changed copy of a PyMC model, which cannot be changed in place."""

from collections.abc import Callable, Sequence

import pymc as pm
from pymc.distributions.transforms import Interval, Transform
from pymc.util import UNSET
from pytensor.graph.replace import graph_replace
from pytensor.tensor.basic import as_tensor_variable
from pytensor.tensor.random.variable import shared_rng

from bothways.models.types import Number, Tensor

type Tensors = Sequence[Tensor]


def with_prior(model: pm.Model, declare: Callable[[], object]) -> pm.Model:
    """The same likelihood, with the variables that `declare` makes in place of the free ones."""
    with pm.Model(model=None) as edited:
        declare()
        free = [edited[variable.name] for variable in model.free_RVs]
        parts = [*model.observed_RVs, *model.deterministics]
        for old, new in zip(parts, substitute(parts, model.free_RVs, free), strict=True):
            if old in model.observed_RVs:
                # PyMC would cut observed integers to 32 bits, but it keeps floats whole.
                data = model.rvs_to_values[old].astype("float64")
                edited.register_rv(new, old.name, observed=data)
            else:
                pm.Deterministic(old.name, new)
    return edited


def started_at(start: Number, variable: Tensor, transform: Transform = UNSET) -> None:
    """Declare a copy of the variable that samplers begin at `start`, where the data are possible.

    `initval=` would do the same, but it breaks pm.compute_log_likelihood.
    """
    distribution, parameters = distribution_of(variable)
    pm.CustomDist(
        variable.name,
        *(start, *parameters),
        dist=lambda start, *rest: distribution(*rest[:-1], size=rest[-1]),
        support_point=lambda rv, size, start, *rest: start,
        default_transform=transform,
    )


def above(edge: Number) -> Transform:
    """A sampler with this transform moves in log(θ − edge), so it never falls below the edge."""
    return Interval(bounds_fn=lambda *inputs: (edge, None))


def distribution_of(variable: Tensor) -> tuple[Callable[..., Tensor], Tensors]:
    """A function that makes such a variable from its parameters, and this one's parameters."""
    op = variable.owner.op

    def make(*parameters: Tensor, size: Tensor | None = None) -> Tensor:
        if isinstance(op, pm.SymbolicRandomVariable):
            return op.rv_op(*parameters, size=size)
        return op(*parameters, size=size, rng=shared_rng(seed=None), return_next_rng=True)[1]

    return make, op.dist_params(variable.owner)


def substitute(expressions: Tensors, old: Tensors, new: Tensors) -> Tensors:
    """The expressions, with each new variable in place of an old one."""
    pairs = [(a, a.type.filter_variable(b)) for a, b in zip(old, new, strict=True)]
    return list(map(as_tensor_variable, graph_replace(expressions, pairs, strict=False)))
