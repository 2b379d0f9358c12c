"""The predictive: PyMC's own likelihood for new data, against the Student t, Beta-binomial, …"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bothways.closed_form.distributions import Distribution
from bothways.closed_form.distributions.base import as_tuple
from bothways.closed_form.special import quiet
from bothways.closed_form.validate import Values
from bothways.comparisons.checks.check import Check, within
from bothways.comparisons.checks.draws import Ranked, cdf_check, spread_check
from bothways.comparisons.checks.exact import Draws, pooled
from bothways.comparisons.checks.series import Average
from bothways.comparisons.engine.target import EPSILON, Target
from bothways.comparisons.problem import Problem
from bothways.models.recipe import Arguments

MAX_RELATIVE_VARIANCE = 20
"""Past this, a few rare draws make up the whole average, and it has no usable error bar."""


@dataclass(frozen=True)
class Outcome:
    """What is known about the predictive at one outcome before any draw is made."""

    name: str
    density: float
    by_bayes_rule: float = np.nan
    tolerance: float = np.nan
    """Of `by_bayes_rule`, in logs."""
    relative_variance: float = np.nan
    """Of the likelihood over the posterior."""


@dataclass(frozen=True, eq=False)
class NewData:
    """The problem's model, with new outcomes in place of its data."""

    problem: Problem
    arguments: Arguments
    future: Values

    def log_likelihood(self, at: Values, draws: Draws) -> list[Values]:
        """Shaped (draw, outcome); and the magnitude of what was summed to get it."""
        target = self._target(at)
        return list(target.compiled.pointwise(target.inputs, *target.point_of(draws)))

    def simulate(self, example: Values, draws: Draws, rng: np.random.Generator) -> Values:
        target = self._target(example)
        # PyTensor draws from a copy, so the generator must not be one that is used again.
        (new,) = target.compiled.simulate(target.inputs, *target.point_of(draws), *rng.spawn(1))
        return self.problem.family.recipe.outcome(self.problem.data.as_given(), new)

    def _target(self, at: Values) -> Target:
        recipe = self.problem.family.recipe
        arguments = self.arguments | recipe.unseen(self.problem.data.as_given(), at, self.future)
        arguments.pop("weights", None)
        return Target.of_recipe(recipe, self.problem.parameters, arguments)


@dataclass(frozen=True, eq=False)
class Prediction:
    new_data: NewData
    at: Values
    predictive: Distribution
    outcomes: list[Outcome]

    @classmethod
    def of(cls, new_data: NewData, at: Values, rounding: float, rng: np.random.Generator) -> Self:
        problem, future = new_data.problem, new_data.future
        predictive = problem.predictive(future)
        labels = problem.closed_form.outcome_labels(problem.data, future, at) or at
        outcomes = [
            Outcome(f"at {_label(label)}", density, *_bayes_rule(new_data, y, rounding, rng))
            for label, y, density in zip(labels, at, predictive.pdf(at), strict=True)
        ]
        return cls(new_data, at, predictive, outcomes)

    @quiet
    def identity_check(self) -> Check:
        """The sharp test of the formula, as `density` is of the update, at its worst outcome."""
        known = [o for o in self.outcomes if 1e-300 < o.by_bayes_rule < np.inf]
        if not known:
            return Check("predictive", "by Bayes' rule", verdict="undefined")
        gaps = [np.log(o.by_bayes_rule) - np.log(o.density) for o in known]
        worst = int(np.argmax([abs(gap) / o.tolerance for gap, o in zip(gaps, known, strict=True)]))
        o = known[worst]
        verdict = within(gaps[worst], o.tolerance)
        detail = f"The predictive {o.name} breaks Bayes' rule." if verdict == "disagree" else ""
        error = o.tolerance * o.by_bayes_rule
        return Check(
            "predictive", "by Bayes' rule", o.density, o.by_bayes_rule, error, verdict, None, detail
        )

    @quiet
    def checks(self, draws: Draws, rng: np.random.Generator) -> tuple[list[Check], Values]:
        """The checks, and the predictive draws that they used, shaped (chain, draw, ...)."""
        flat, shape = pooled(draws), next(iter(draws.values())).shape[:2]
        likelihood = np.exp(self.new_data.log_likelihood(self.at, flat)[0])
        units = np.array([o.density if 0 < o.density < np.inf else 1.0 for o in self.outcomes])
        average = Average.of(np.nan_to_num(likelihood / units, posinf=0).reshape(*shape, -1))
        checks = [_averaged(o, average, i, units[i]) for i, o in enumerate(self.outcomes)]

        try:
            new = self.new_data.simulate(self.at[:1], flat, rng)
        except ValueError:  # as for a Poisson count too large for 64 bits
            detail = "PyMC cannot draw new data at parameter values as extreme as these."
            return [
                *checks,
                Check("predictive", "new data", verdict="undefined", detail=detail),
            ], None
        (marginal,) = self.predictive.marginals()
        new = marginal.wrap(new).reshape(*shape, *new.shape[1:])
        ranked = Ranked.of("new data", marginal, new, None, rng)
        return [*checks, cdf_check(ranked, "predictive"), spread_check(ranked, "predictive")], new


def _averaged(outcome: Outcome, average: Average, i: int, unit: float) -> Check:
    name, exact, estimate = outcome.name, outcome.density, average.mean[i] * unit
    if exact == 0 and not outcome.by_bayes_rule > 1e-300:
        # Impossible, or below the smallest float.
        return Check("predictive", name, exact, estimate, 0.0, within(estimate, 1e-300))
    if not np.isfinite(exact):
        detail = f"The predictive density {name} is unbounded."
        return Check("predictive", name, verdict="undefined", detail=detail)
    if outcome.relative_variance > MAX_RELATIVE_VARIANCE:
        detail = (
            f"The predictive {name} depends on parameter values too rare to draw, so its estimate "
            "is PyMC's likelihood put through Bayes' rule, not an average over the draws."
        )
        error = outcome.tolerance * outcome.by_bayes_rule + 1e-300
        verdict = within(outcome.by_bayes_rule - exact, error)
        return Check("predictive", name, exact, outcome.by_bayes_rule, error, verdict, None, detail)
    # As for a mean, the larger of the two variances is safe on both sides.
    variance = np.fmax(average.var[i], outcome.relative_variance)
    error = np.sqrt(variance / average.size[i]) + np.fmax(outcome.tolerance, 1e-9)
    if np.isnan(outcome.relative_variance):  # allow for an event that no draw has met
        error += 3 / average.size[i] / min(unit, 1)
    p = average.p_value((estimate - exact) / unit / error)[i]
    return Check("predictive", name, exact, estimate, error * unit, p_value=float(p))


@quiet
def _bayes_rule(
    new_data: NewData, outcome: Values, rounding: float, rng: np.random.Generator
) -> tuple[float, ...]:
    """p(y | x) = p(y | θ) p(θ | x) / p(θ | x, y) at any θ, with p(y | θ) from PyMC.

    Seeing y twice gives the likelihood's second moment over the posterior in the same way.
    """
    problem, form = new_data.problem, new_data.problem.closed_form
    try:
        more = form.as_data(problem.data, new_data.future, outcome)
        once = form.update(problem.posterior, more)
    except ValueError:  # an outcome that cannot happen
        return ()
    values = as_tuple(once.sample(9, rng))
    draws = dict(zip(problem.parameters, values, strict=True))
    log_likelihood, size = (t[:, 0] for t in new_data.log_likelihood(np.array([outcome]), draws))
    before, after = problem.posterior.logpdf(*values), once.logpdf(*values)
    logs = log_likelihood + before - after
    good = np.isfinite(logs)
    if good.sum() < 3:
        return ()
    sizes = np.median((size + np.abs(before) + np.abs(after))[good])
    low, middle, high = np.quantile(logs[good], [0.25, 0.5, 0.75])
    tolerance = 1e-10 + 16 * EPSILON * sizes + 4 * (rounding + high - low)
    try:
        twice = form.update(once, more).logpdf(*values)
    except ValueError:  # an outcome that cannot happen twice
        return np.exp(middle), tolerance
    second = (2 * after - before - twice)[good]
    second = second[np.isfinite(second)]
    return np.exp(middle), tolerance, np.expm1(np.median(second)) if second.size else np.nan


def _label(outcome: Values) -> str:
    if np.ndim(outcome):
        return np.array2string(outcome, precision=4, threshold=8, separator=", ")
    return outcome if isinstance(outcome, str) else f"{outcome:.15g}"
