"""The terms of a PyMC model's log likelihood."""

from typing import Any


def data_terms(model: Any) -> list[Any]:
    """The potentials, and the observed variables that have any data.

    An empty one adds nothing to the log density, and uncompiled PyTensor fails on a batch of
    no vectors.
    """
    observed = [
        rv for rv in model.observed_RVs if model.rvs_to_values[rv].eval(mode="FAST_COMPILE").size
    ]
    return [*observed, *model.potentials]
