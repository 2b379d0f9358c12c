"""Put a stated model, and whatever its user brings, before the engine."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from bothways.comparisons.checks.exact import Exact
from bothways.comparisons.compare import compare
from bothways.comparisons.engine.adaptive.fit import adaptive
from bothways.comparisons.engine.chatter import no_chatter
from bothways.comparisons.own.subset import read_some
from bothways.comparisons.own.work import compare_own, require_known
from bothways.comparisons.report import Report
from bothways.comparisons.settings import Given, Settings
from bothways.comparisons.stated.answers import Stated
from bothways.comparisons.stated.problem import StatedProblem
from bothways.comparisons.stated.pymc_side import target_of
from bothways.comparisons.stated.reference_run import compare_with_long_run


def compare_stated(
    stated: Stated, settings: Settings, model: Any, samples: Any, parameters: Mapping[str, Any]
) -> Report:
    problem = stated.problem
    if problem is None or stated.why_not:
        reference = problem.model() if problem else model
        if model is not None and model is not reference:
            raise ValueError(
                f"{stated.why_not}. Your draws are then compared with PyMC's, of one model: "
                "leave out either the problem or model="
            )
        with no_chatter():
            return compare_with_long_run(
                problem, reference, stated.why_not, settings, samples, parameters
            )
    exact = Exact.of(problem)
    require_known(exact, parameters)
    if model is not None and model is not problem.own_model:
        report = compare_own(exact, settings, model, samples, parameters)
    elif samples is not None:
        some, given = read_some(exact, samples, parameters)
        if some is not exact and settings.quantities and settings.quantities.asked:
            raise ValueError(f"quantities= needs draws of every parameter. {given.caveat}")
        report = compare(some, settings, given)
    else:
        return _against_own_model(problem, exact, settings)
    if report.verdict != "disagree":
        return report
    # The exact side was derived for this very model, so it must pass before its user is blamed.
    settings.progress("confirming the exact answer")
    ours = _against_own_model(problem, exact, settings)
    if ours.verdict == "disagree":
        summary = f"The exact answer does not match PyMC's either. {ours.summary}"
        return replace(report, fault=ours.fault, summary=summary)
    if report.fault == "derivation" and ours.verdict == "agree":
        return report.doubted(
            "Your model has the right density, but misses a check that the stated model passes. "
            "That points to rounding, or to a sampler or an optimiser that stopped short."
        )
    return report


def _against_own_model(problem: StatedProblem, exact: Exact, settings: Settings) -> Report:
    with no_chatter():
        target = adaptive(target_of(problem.model(), exact.names))
        return compare(exact, settings, Given(model=target))
