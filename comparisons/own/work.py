"""Put a user's own model, draws or closed form in place of one side of a comparison."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pymc as pm

from bothways.closed_form.validate import real, single, unknown
from bothways.comparisons import comparison
from bothways.comparisons.chatter import no_chatter
from bothways.comparisons.checks.exact import Exact
from bothways.comparisons.engine.coordinates import Unsupported
from bothways.comparisons.engine.target import Target
from bothways.comparisons.own.draws import read_samples
from bothways.comparisons.own.matching import require_shape, resolve
from bothways.comparisons.own.posterior import adapt
from bothways.comparisons.report import Report
from bothways.comparisons.settings import GENERAL_SAMPLER, OWN_SAMPLER, Given, Settings

_NOT_YOURS = (
    "The checks without draws say nothing of your sampler: they confirm the closed form "
    "against the family's own PyMC model."
)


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
    given = Given() if samples is None else read_samples(exact, samples, parameters, OWN_SAMPLER)
    if model is None:
        if samples is not None and exact.problem:
            given = replace(given, notes=(*given.notes, _NOT_YOURS))
        return comparison.compare(exact, settings, given)
    if not isinstance(model, pm.Model):
        raise ValueError(f"model must be a pm.Model, not {type(model).__name__}")
    variables = {v.name: v for v in (*model.free_RVs, *model.deterministics)}
    match = resolve(exact, variables, parameters, "model")
    expressions, notes = match.found, match.notes
    if not model.observed_RVs and not model.potentials:
        notes += ("Your model has no observed variable, so it sees no data.",)
    for name, expression in expressions.items():
        require_shape(exact, name, tuple(expression.shape.eval(mode="FAST_COMPILE").tolist()))
    scaled_by = exact.problem.family.recipe.scaled_by if exact.problem else {}
    target = Target.of_model(model, expressions, scaled_by)
    try:
        return comparison.compare(
            exact, settings, replace(given, model=target, own_model=True, notes=notes)
        )
    except Unsupported as reason:
        note = f"Only the model's draws were compared, not its density, because {reason}."
        if samples is None:
            given = read_samples(exact, _sample(model, settings), parameters, GENERAL_SAMPLER)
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
