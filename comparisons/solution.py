"""The closed-form side alone: ML, MAP and Bayes, side by side."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from bothways.closed_form.distributions import Categorical, Discrete, Distribution, Univariate
from bothways.closed_form.distributions.base import as_tuple
from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.types import Array
from bothways.closed_form.validate import real, require, single
from bothways.comparisons.missing import why_missing
from bothways.comparisons.plain import plain
from bothways.comparisons.problem import Labels, NoPredictive, Problem
from bothways.progress import waiting

if TYPE_CHECKING:
    from bothways.comparisons.quantities import Quantities


type Summaries = dict[str, dict[str, Any]]

LEVEL = 0.95


@dataclass(frozen=True, eq=False, repr=False)
class Solution:
    """The fields mirror the JSON, but with `nan` or `inf` where that has null."""

    problem: Problem
    parameters: Summaries
    predictive: dict[str, Array]
    log_evidence: float
    notes: tuple[str, ...]
    level: float
    """The probability that each interval and each HDI holds."""
    quantities: Summaries
    labels: dict[str, Labels]
    probabilities: tuple[str, ...]
    """The quantities that are 1 or 0, so that their means say all that there is to say."""
    asked: str
    """The formulas of the quantities that came with the call, as they were read."""

    @property
    def method(self) -> str:
        return str(self.problem.how_solved()["method"])

    @property
    def error(self) -> float:
        """How far the parameters' means and sds may be off, in posterior sds."""
        return float(self.problem.how_solved()["error"])

    @waiting("writing out the result")
    def to_dict(self) -> dict[str, Any]:
        shown = "level", "parameters", "quantities", "labels", "predictive", "log_evidence", "notes"
        own = {key: getattr(self, key) for key in shown}
        asked = {"formulas": self.asked} if self.asked else {}
        result: dict[str, Any] = plain(
            self.problem.described() | self.problem.how_solved() | asked | own
        )
        return result


@quiet
def solve(
    problem: Problem, at: Any = None, future: Any = None, level: Any = LEVEL, quantities: Any = None
) -> Solution:
    problem.require_single("solve")
    level = _read_level(level)
    marginals, remarks = problem.posterior.marginals(), problem.remarks()
    ml, mode = problem.ml(), problem.map()
    estimates = problem.parameters, as_tuple(ml), as_tuple(mode), marginals
    parameters = {
        name: _summary(best, peak, marginal, level) | remarks.estimates.get(name, {})
        for name, best, peak, marginal in zip(*estimates, strict=True)
    }
    labels = {name: problem.labels(name) for name in problem.parameters}
    notes, derived, asked = list(remarks.notes), {}, ""
    if found := quantities_of(problem, quantities):
        at_ml, at_mode, asked = found.at(ml), found.at(mode), found.asked
        for name, marginal in found.marginals.items():
            derived[name] = _summary(at_ml[name], at_mode[name], marginal, level)
            derived[name] |= {"method": marginal.method, "error": marginal.error}
        labels |= found.labels
        notes += found.notes
    future, outcomes, no_predictive = choose_prediction(problem, at, future)
    predictive = _predictive(problem, future, outcomes, level)
    evidence = float(problem.log_evidence())
    notes += [*why_missing(problem, parameters, derived, predictive, evidence), *no_predictive]
    labels = {name: each for name, each in labels.items() if each}
    events = tuple(k for k, m in found.marginals.items() if m.is_probability) if found else ()
    once = tuple(dict.fromkeys(notes))
    return Solution(
        problem, parameters, predictive, evidence, once, level, derived, labels, events, asked
    )


def quantities_of(problem: Problem, asked: Any) -> "Quantities | None":
    if not (asked or problem.has_quantities):
        return None
    from bothways.comparisons.quantities import Quantities  # this loads SymPy

    return Quantities.of(problem, asked)


def choose_prediction(problem: Problem, at: Any, future: Any) -> tuple[Any, Array, list[str]]:
    """The future and the outcomes; or, if none was asked for and none is possible, a note."""
    try:
        known = problem.future(future)
        return known, choose_outcomes(problem, at, known), []
    except NoPredictive as reason:
        if at is not None or future is not None:
            raise
        return None, np.empty(0), [f"There is no predictive: {reason}."]


def choose_outcomes(problem: Problem, at: Any, future: Any) -> Array:
    """The user's outcomes, or else a few that span the predictive."""
    if at is not None and np.size(np.asarray(at, dtype=object)):
        return problem.outcomes(at, future)
    return _typical_outcomes(problem.predictive(future))


def next_interval(problem: Problem, future: Any, level: float) -> Array:
    """The equal-tailed interval of the next observation; `nan` if its outcomes have no order."""
    if (marginal := entries_of(problem.predictive(future))) is None:
        return np.full(2, np.nan)
    if isinstance(marginal, Categorical) or (
        marginal.discrete and _has_labels(problem, future, marginal)
    ):
        return np.full(2, np.nan)
    return np.stack(marginal.interval(level), axis=-1)


def entries_of(predictive: Distribution) -> Univariate | None:
    """The distribution of each entry, unless the predictive has only a density and draws."""
    try:
        return predictive.marginals()[0]
    except ValueError:
        return None


def _has_labels(problem: Problem, future: Any, marginal: Univariate) -> bool:
    middle = np.asarray(marginal.median())
    return (
        middle.shape == ()
        and bool(middle < 1e15)
        and bool(problem.outcome_labels(future, np.array([int(middle)])))
    )


def _read_level(level: Any) -> float:
    number = single("level", real("level", level))
    require("level", number, 0 < number < 1, "must lie between 0 and 1, as in 0.9 for 90%")
    return float(number)


def _summary(ml: Array, mode: Array, marginal: Univariate, level: float) -> dict[str, Any]:
    return {
        "ml": ml,
        "map": mode,
        "mean": marginal.mean(),
        "sd": marginal.sd(),
        "median": marginal.median(),
        "interval": np.stack(marginal.interval(level), axis=-1),
        "hdi": np.stack(marginal.hdi(level), axis=-1),
    }


def _predictive(problem: Problem, future: Any, at: Array, level: float) -> dict[str, Any]:
    if future is None:
        return {"at": [], "future": None, "ml": [], "map": [], "bayes": [], "interval": None}
    return {
        "at": problem.outcome_labels(future, at) or at,
        "future": future,
        "ml": _plug_in_density(problem, problem.ml(), future, at),
        "map": _plug_in_density(problem, problem.map(), future, at),
        "bayes": problem.predictive(future).pdf(at),
        "interval": next_interval(problem, future, level),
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
