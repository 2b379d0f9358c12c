"""The closed-form side alone: ML, MAP and Bayes, side by side."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from bothways.closed_form.distributions import Discrete, Distribution, Univariate
from bothways.closed_form.distributions.base import as_tuple
from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.types import Array, Real
from bothways.comparisons.conflict import in_conflict
from bothways.comparisons.plain import plain
from bothways.comparisons.problem import Problem


@dataclass(frozen=True, eq=False, repr=False)
class Solution:
    """The fields mirror the JSON, but with `nan` or `inf` where that has null."""

    problem: Problem
    parameters: dict[str, dict[str, Real]]
    predictive: dict[str, Array]
    log_evidence: float
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        problem = self.problem
        labels = {name: problem.data.labels(name) for name in problem.parameters}
        return {
            "family": problem.family.name,
            **problem.as_read(),
            "prior": plain(problem.prior),
            "posterior": plain(problem.posterior),
            **({"notation": plain(problem.as_written())} if problem.notation else {}),
            "parameters": plain(self.parameters),
            "labels": plain({name: entries for name, entries in labels.items() if entries}),
            "predictive": plain(self.predictive),
            "log_evidence": plain(self.log_evidence),
            "notes": list(self.notes),
        }


@quiet
def solve(problem: Problem, at: Any = None, future: Any = None) -> Solution:
    problem.require_single("solve")
    remarks = problem.closed_form.remarks(problem.prior, problem.data)
    estimates = as_tuple(problem.ml()), as_tuple(problem.map()), problem.posterior.marginals()
    parameters = {
        name: _summary(ml, mode, marginal) | remarks.estimates.get(name, {})
        for name, ml, mode, marginal in zip(problem.parameters, *estimates, strict=True)
    }
    future = problem.future(future)
    outcomes = choose_outcomes(problem, at, future)
    predictive = {
        "at": problem.closed_form.outcome_labels(problem.data, future, outcomes) or outcomes,
        "future": future,
        "ml": _plug_in_density(problem, problem.ml(), future, outcomes),
        "map": _plug_in_density(problem, problem.map(), future, outcomes),
        "bayes": problem.predictive(future).pdf(outcomes),
    }
    evidence = float(problem.log_evidence())
    notes = (*problem_notes(problem), *_why_missing(problem, parameters, predictive, evidence))
    return Solution(problem, parameters, predictive, evidence, notes)


def choose_outcomes(problem: Problem, at: Any, future: Array) -> Array:
    """The user's outcomes, or else a few that span the predictive."""
    if at is not None and np.size(np.asarray(at, dtype=object)):
        return problem.closed_form.outcomes(at, problem.data, future)
    return _typical_outcomes(problem.predictive(future))


def problem_notes(problem: Problem) -> Iterator[str]:
    """What a reader should know about the problem, whichever way it is solved."""
    yield from problem.notes
    if problem.given_prior is None:
        yield f"No prior was given, so the default is used: {problem.closed_form.default_name}."
    yield from problem.closed_form.remarks(problem.prior, problem.data).notes
    if problem.given_prior is not None and problem.prior.proper and in_conflict(problem):
        yield (
            "The prior is in strong conflict with the data. The answer is right for this prior, "
            "but check the prior's units and scale."
        )


def _summary(ml: Array, mode: Array, marginal: Univariate) -> dict[str, Array]:
    return {
        "ml": ml,
        "map": mode,
        "mean": marginal.mean(),
        "sd": marginal.sd(),
        "median": marginal.median(),
        "interval": np.stack(marginal.interval(), axis=-1),
        "hdi": np.stack(marginal.hdi(), axis=-1),
    }


@quiet
def _typical_outcomes(predictive: Distribution) -> Array:
    if isinstance(predictive, Discrete):
        first, last = map(float, predictive.support())
        if last - first <= 12:
            return np.arange(first, last + 1).astype(int)
    if not isinstance(predictive, Univariate):
        return np.unique(predictive.sample(3, seed=0), axis=0)
    points = predictive.quantile(np.array([0.05, 0.25, 0.5, 0.75, 0.95]))
    points = np.unique(points[np.abs(points) <= (1e15 if predictive.discrete else 1e100)])
    if isinstance(predictive, Discrete):
        return (points if len(points) else np.array([first])).astype(int)
    if len(points) < 2:
        return points
    # Round for the reader, but by so little that every point stays inside the support.
    gaps = np.diff(points)
    decimals = 1 - np.floor(np.log10(np.minimum(np.r_[gaps[0], gaps], np.r_[gaps, gaps[-1]])))
    rounded = np.array([round(x, int(d)) for x, d in zip(points.tolist(), decimals, strict=True)])
    return np.where(np.isfinite(predictive.logpdf(rounded)), rounded + 0.0, points)


def _plug_in_density(problem: Problem, estimate: Array, future: Array, at: Array) -> Array:
    try:
        return problem.plug_in(estimate, future).pdf(at)
    except ValueError:  # there is no estimate, or it is no valid parameter, as a variance of 0
        return np.full(len(at), np.nan)


NO_MODE = "the posterior is flat, unbounded or tied between peaks, so it has no one highest point"
AT_AN_EDGE = "it lies at an edge of the model, such as a variance of 0"
NO_EVIDENCE = "the prior is improper, so the data have no probability under it"


def _why_missing(
    problem: Problem,
    parameters: dict[str, dict[str, Real]],
    predictive: dict[str, Array],
    evidence: float,
) -> Iterator[str]:
    def missing(quantity: str) -> str:
        return ", ".join(n for n, p in parameters.items() if not np.isfinite(p[quantity]).all())

    def missing_quantile(quantity: str) -> str:
        known = {
            n: np.diagonal(p[quantity]) if n in matrices else p[quantity]
            for n, p in parameters.items()
        }
        return ", ".join(name for name, value in known.items() if not np.isfinite(value).all())

    matrices = [
        n for n, p in parameters.items() if np.ndim(p["mean"]) == 2 and np.size(p["mean"]) > 1
    ]

    if names := missing("ml"):
        yield f"There is no ML estimate of {names}: the likelihood has no single peak."
    elif np.isnan(predictive["ml"]).any():
        yield f"The ML estimate gives no predictive: {AT_AN_EDGE}."
    if missing("map"):
        yield f"There is no MAP estimate: {NO_MODE}."
    elif np.isnan(predictive["map"]).any():
        yield f"The MAP estimate gives no predictive: {AT_AN_EDGE}."
    for quantity in ("mean", "sd"):
        if names := missing(quantity):
            yield f"The {quantity} of {names} is infinite or undefined: the tail is too heavy."
    for name in matrices:
        yield f"Off the diagonal of {name}, the quantiles and the HDI have no closed form."
    if names := missing_quantile("interval") or missing_quantile("median"):
        yield f"Some quantiles of {names} have no closed form, or lie beyond floating-point range."
    if names := missing_quantile("hdi"):
        yield f"There is no HDI for {names}: no single interval holds the most probable values."
    if np.isinf([predictive[key] for key in ("ml", "map", "bayes")]).any():
        yield "The predictive density is unbounded at one of the chosen outcomes."
    if np.isnan(predictive["bayes"]).any():
        yield "The predictive could not be computed: the prior's numbers span too many magnitudes."
    if not problem.prior.proper:
        yield f"There is no evidence: {NO_EVIDENCE}."
    elif not np.isfinite(evidence):
        yield "The log evidence lies beyond floating-point range."
