"""A user's own model builder, in place of a family's, for calibration."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import pymc as pm
import pytensor.tensor as pt
from pytensor.tensor.elemwise import DimShuffle

from bothways.comparisons.catalog import Family
from bothways.comparisons.engine.coordinates import Unsupported
from bothways.comparisons.own.model import cause, require_model
from bothways.models.recipe import accepted_by
from bothways.models.recipes.editing import above


@contextmanager
def with_builder(family: Family, builder: Callable[..., pm.Model] | None) -> Iterator[Family]:
    """The family with this builder, if there is one. Whatever that does wrong is bad input."""
    if builder is None:
        yield family
        return
    if not callable(builder):
        raise ValueError(
            f"model must be a function that builds a pm.Model, not a {type(builder).__name__}: "
            "calibration needs a new prior and new data for each fit"
        )

    def build(**given: object) -> pm.Model:
        # It gets what the family's model does, and anything else in the recipe that it asks for.
        asked_for = {k: v for k, v in given.items() if k in inspect.signature(builder).parameters}
        arguments = accepted_by(family.recipe.model, given) | asked_for
        try:
            model = builder(**arguments)
        except Exception as error:
            raise ValueError(
                f"your model function fails when it is given {', '.join(arguments)} as tensors "
                f"({cause(error)})"
            ) from error
        require_model(model)
        for name in family.closed_form.parameters:
            if name not in model.named_vars:
                raise ValueError(
                    f"there is no {name!r} in your model, only: {', '.join(model.named_vars)}. "
                    "Rename the variable, or add a pm.Deterministic of that name"
                )
        _bound_by_data(model)
        return model

    try:
        yield replace(family, model=family.recipe.with_model(build))
    except Unsupported as reason:
        raise ValueError(f"your model cannot be calibrated, because {reason}") from None


def _bound_by_data(model: pm.Model) -> None:
    """If data are uniform up to a Pareto variable, keep the sampler above the largest of them.

    It would diverge at that cliff. The bound is read from this model and not from the family's,
    which could hide a mistake in this one.
    """
    for observed in (rv for rv in model.observed_RVs if isinstance(rv.owner.op, pm.Uniform)):
        upper = observed.owner.inputs[-1]
        while upper.owner and isinstance(upper.owner.op, DimShuffle):  # broadcast over the data
            (upper,) = upper.owner.inputs
        if upper in model.free_RVs and isinstance(upper.owner.op, pm.Pareto) and not upper.ndim:
            limits = model.rvs_to_values[observed], upper.owner.inputs[-1]
            edge = pt.concatenate([limit.ravel() for limit in limits]).max()
            model.rvs_to_transforms[upper] = above(edge)
