"""Read a user's draws, in the forms that samplers give them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bothways.closed_form.validate import Values, real
from bothways.comparisons.checks.exact import Draws, Exact
from bothways.comparisons.own.matching import require_shape, resolve
from bothways.comparisons.settings import Given


def read_samples(exact: Exact, samples: Any, parameters: Mapping[str, Any], source: str) -> Given:
    statistics = {}
    if hasattr(samples, "children") and "posterior" in samples.children:
        if "sample_stats" in samples.children and "diverging" in samples["sample_stats"]:
            statistics = {"diverging": samples["sample_stats"]["diverging"].values}
        samples = samples["posterior"]
    if hasattr(samples, "data_vars"):
        samples = {name: samples[name] for name in samples.data_vars}
    elif hasattr(samples, "columns"):
        samples = {name: samples[name].to_numpy() for name in samples.columns}
    elif not isinstance(samples, Mapping):
        if len(exact.names) > 1:
            raise ValueError(
                f"samples must be ArviZ data, or a dict with: {', '.join(exact.names)}"
            )
        samples = {exact.names[0]: samples}
    found, notes = resolve(exact, {k: _array(v) for k, v in samples.items()}, parameters, "samples")
    draws: Draws = {name: _by_chain(exact, name, values) for name, values in found.items()}
    if len({values.shape[:2] for values in draws.values()}) > 1:
        shapes = ", ".join(f"{name} {values.shape[:2]}" for name, values in draws.items())
        raise ValueError(f"the samples differ in their numbers of chains and draws: {shapes}")
    return Given(draws=draws, statistics=statistics, source=source, notes=notes)


def _array(values: Any) -> Values:
    if {"chain", "draw"} <= set(getattr(values, "dims", ())):
        values = values.transpose("chain", "draw", ...)
    try:
        return np.asarray(values)
    except ValueError:
        raise ValueError("the chains in samples must all have the same length") from None


def _by_chain(exact: Exact, name: str, values: Values) -> Values:
    checked = np.asarray(real(f"samples[{name!r}]", values, limit=1e300))
    values = values if values.dtype == np.float32 else checked
    shape = np.shape(exact.marginals[name].mean())
    if not shape and values.ndim == 3 and values.shape[2] == 1:
        values = values[..., 0]
    if values.ndim == len(shape) + 1:
        values = values[None]
    if values.ndim < 2 or not values.size:
        raise ValueError(f"samples[{name!r}] has shape {values.shape}, not (chain, draw, ...)")
    require_shape(exact, name, values.shape[2:])
    if values.shape[0] > max(values.shape[1], 64):
        raise ValueError(
            f"samples[{name!r}] has {values.shape[0]} chains of {values.shape[1]} draws. "
            "The shape must be (chain, draw, ...): transpose it, or pass one long chain"
        )
    example = exact.sample(2, np.random.default_rng(0))[name]
    if len(shape) == 1 and _sums_to_one(example, 1e-12) and _sums_to_one(values, 0.005):
        # Probabilities saved with a few digits, as Stan's are, sum to one only roughly.
        return values / values.sum(axis=-1, keepdims=True)
    return values


def _sums_to_one(values: Values, within: float) -> bool:
    return bool(np.all(np.abs(values.sum(axis=-1) - 1) < within))
