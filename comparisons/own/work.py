"""Put a user's own model, draws or closed form in place of one side of a comparison."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pymc as pm

from bothways.closed_form.validate import real, single, unknown
from bothways.comparisons.checks.exact import Exact
from bothways.comparisons.compare import compare
from bothways.comparisons.engine.adaptive.fit import adaptive
from bothways.comparisons.engine.chatter import no_chatter
from bothways.comparisons.engine.coordinates import Unsupported
from bothways.comparisons.own.draws import read_samples
from bothways.comparisons.own.matching import how_to_name
from bothways.comparisons.own.model import OwnModel, cause, read_model, sample_plainly
from bothways.comparisons.own.posterior import adapt
from bothways.comparisons.report import Report
from bothways.comparisons.settings import Given, Settings

NOT_YOURS = (
    "The checks without draws say nothing of your sampler: they confirm the closed form "
    "against the family's own PyMC model."
)


def read_posterior(posterior: Any, log_evidence: float | None, model: Any) -> Exact:
    has_one_variable = isinstance(model, pm.Model) and len(model.free_RVs) == 1
    if has_one_variable and not isinstance(posterior, Mapping):
        posterior = {model.free_RVs[0].name: posterior}
    if log_evidence is None:
        return Exact(*adapt(posterior))
    evidence = single("log_evidence", real("log_evidence", log_evidence))
    return Exact(*adapt(posterior), log_evidence=evidence)


def require_known(exact: Exact, parameters: Mapping[str, Any]) -> None:
    for name in parameters:
        if name not in exact.names:
            raise unknown("parameter", name, exact.names)


def compare_own(
    exact: Exact, settings: Settings, model: Any, samples: Any, parameters: Mapping[str, Any]
) -> Report:
    require_known(exact, parameters)
    given = Given() if samples is None else read_samples(exact, samples, parameters)
    if model is None:
        if samples is not None and exact.problem:
            given = replace(given, notes=(*given.notes, NOT_YOURS))
        return compare(exact, settings, given)
    with no_chatter():
        own = read_model(exact, model, parameters)
        report = _compare_model(exact, settings, own, given)
    if report.fault == "model" and exact.problem and own.guessed:
        ((name, variable),) = own.guessed.items()
        raise ValueError(
            f"there is no {name!r} in your model, and your {variable} does not seem to be it: "
            f"neither its prior nor its likelihood could be matched. {how_to_name(name)}"
        )
    if report.fault == "derivation" and exact.problem and not exact.is_derived:
        return _with_blame_confirmed(report, exact, settings)
    return report


def _with_blame_confirmed(report: Report, exact: Exact, settings: Settings) -> Report:
    """Only the family's own model can show that the family's closed form is wrong."""
    if compare(exact, settings, Given()).fault == "derivation":
        return report
    failed = [check for check in report.checks if check.verdict == "disagree"]
    summary = (
        f"Your model has the right density, but misses the {failed[0].name}, which the family's "
        "own model does not. That points to rounding, or to an optimiser that stopped short."
    )
    return report.doubted(summary)


def _compare_model(exact: Exact, settings: Settings, own: OwnModel, given: Given) -> Report:
    given = replace(given, own_model=True, notes=(*own.notes, *given.notes))
    try:
        ready = adaptive(own.target) if exact.is_derived else own.target
        return compare(exact, settings, replace(given, model=ready))
    except Unsupported as reason:
        why = str(reason)
    except Exception as error:  # a model may hold any code, and PyMC's samplers ask less of it
        why = f"its density could not be evaluated everywhere ({cause(error)})"
    notes = (*given.notes, f"Only the model's draws were compared, not its density, because {why}.")
    run = given.run or sample_plainly(own.target, settings)
    return compare(exact, settings, replace(given, run=run, notes=notes))
