"""Put a user's own model, draws or closed form in place of one side of a comparison."""

import inspect
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pymc as pm

from bothways.closed_form.validate import Values, real, single, unknown
from bothways.comparisons import comparison
from bothways.comparisons.chatter import no_chatter
from bothways.comparisons.checks.exact import Draws, Exact
from bothways.comparisons.engine.coordinates import Unsupported
from bothways.comparisons.engine.target import Target
from bothways.comparisons.own_posterior import adapt
from bothways.comparisons.report import Report
from bothways.comparisons.settings import GENERAL_SAMPLER, OWN_SAMPLER, Given, Settings

_NOT_YOURS = (
    "The density, evidence, MAP and Bayes' rule rows use no draws: they confirm the closed form "
    "against the family's own PyMC model."
)

_USUAL = {"var": {"sigma": lambda sigma: sigma**2, "sd": lambda sd: sd**2}}
"""Names that leave no doubt. `tau` is a precision in some books and an sd in others."""


def read_posterior(posterior: Any, log_evidence: float | None, model: Any) -> Exact:
    if (
        isinstance(model, pm.Model)
        and len(model.free_RVs) == 1
        and not isinstance(posterior, Mapping)
    ):
        posterior = {model.free_RVs[0].name: posterior}
    names, distribution, joint = adapt(posterior)
    evidence = (
        np.nan
        if log_evidence is None
        else single("log_evidence", real("log_evidence", log_evidence))
    )
    return Exact(names, distribution, evidence, None, joint)


def compare(
    exact: Exact, settings: Settings, model: Any, samples: Any, parameters: Mapping[str, Any]
) -> Report:
    for name in parameters:
        if name not in exact.names:
            raise unknown("parameter", name, exact.names)
    given = Given() if samples is None else _read_samples(exact, samples, parameters, OWN_SAMPLER)
    if model is None:
        if samples is not None and exact.problem:
            given = replace(given, notes=(*given.notes, _NOT_YOURS))
        return comparison.compare(exact, settings, given)
    if not isinstance(model, pm.Model):
        raise ValueError(f"model must be a pm.Model, not {type(model).__name__}")
    variables = {v.name: v for v in (*model.free_RVs, *model.deterministics)}
    expressions, notes = _resolve(exact, variables, parameters, "model")
    if not model.observed_RVs and not model.potentials:
        notes += ("Your model has no observed variable, so it sees no data.",)
    for name, expression in expressions.items():
        _require_shape(exact, name, tuple(expression.shape.eval(mode="FAST_COMPILE").tolist()))
    scaled_by = exact.problem.family.recipe.scaled_by if exact.problem else {}
    target = Target.of_model(model, expressions, scaled_by)
    try:
        return comparison.compare(
            exact, settings, replace(given, model=target, own_model=True, notes=notes)
        )
    except Unsupported as reason:
        note = f"Only the model's draws were compared, not its density, because {reason}."
        if samples is None:
            given = _read_samples(exact, _sample(model, settings), parameters, GENERAL_SAMPLER)
        return comparison.compare(
            exact, settings, replace(given, own_model=True, notes=(*notes, note))
        )


def _sample(model: pm.Model, settings: Settings) -> Any:
    try:
        with no_chatter():
            return pm.sample(
                settings.draws,
                chains=settings.chains,
                cores=1,
                random_seed=settings.seed,
                progressbar=False,
                compute_convergence_checks=False,
                model=model,
            )
    except pm.exceptions.SamplingError as error:
        raise ValueError(f"PyMC cannot sample this model: {error}") from None


def _read_samples(exact: Exact, samples: Any, parameters: Mapping[str, Any], source: str) -> Given:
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
    found, notes = _resolve(
        exact, {k: _array(v) for k, v in samples.items()}, parameters, "samples"
    )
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
    _require_shape(exact, name, values.shape[2:])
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


def _require_shape(exact: Exact, name: str, shape: tuple[int, ...]) -> None:
    if shape != (wanted := np.shape(exact.marginals[name].mean())):
        raise ValueError(f"one value of {name} has shape {wanted} here, but yours has {shape}")


def _resolve(
    exact: Exact, variables: Mapping[str, Any], parameters: Mapping[str, Any], owner: str
) -> tuple[dict[str, Any], tuple[str, ...]]:
    """Each parameter in terms of the user's variables, and a note on each one that was inferred."""
    found, notes = {}, []
    for name in exact.names:
        rule = parameters.get(name, name)
        if name not in parameters and name not in variables:
            usual = [other for other in _USUAL.get(name, ()) if other in variables]
            if not usual:
                raise ValueError(
                    f"there is no {name!r} in your {owner}, only: {', '.join(variables)}. "
                    f'Give its name there, as in parameters={{"{name}": "other"}}, or a function '
                    f'of your variables, as in parameters={{"{name}": lambda other: 1 / other}}'
                )
            rule = _USUAL[name][usual[0]]
            notes.append(f"{name} is taken to be the square of your {usual[0]}.")
        found[name] = _apply(rule, name, variables, owner)
    return found, tuple(notes)


def _apply(rule: Any, name: str, variables: Mapping[str, Any], owner: str) -> Any:
    """A rule is a variable's name, a function of variables, or a list of rules for a vector."""
    if isinstance(rule, list | tuple):
        result = [_apply(entry, name, variables, owner) for entry in rule]
    else:
        needed = list(inspect.signature(rule).parameters) if callable(rule) else [str(rule)]
        for other in needed:
            if other not in variables:
                kind = f"variable of your {owner} (for {name}, give a name or a function):"
                raise unknown(kind, other, variables)
        try:
            result = rule(*(variables[n] for n in needed)) if callable(rule) else variables[rule]
        except TypeError as error:
            tools = "pm.math" if owner == "model" else "NumPy"
            raise ValueError(f"the function for {name} must use {tools}: {error}") from None
    if not isinstance(result, list | tuple):
        return result
    return pm.math.stack(result) if owner == "model" else np.stack(result, axis=-1)
