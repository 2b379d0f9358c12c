"""The answer is right, but to another question: another estimate, output or distribution."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from bothways.closed_form.distributions import Normal, StudentT
from bothways.closed_form.validate import Values
from bothways.comparisons.problem import Problem
from bothways.derivations.cases.case import ESTIMATES, Case
from bothways.derivations.diagnosis.clues import Cause, Clues, Guess, simple

NAMES = {"map": "the mode (MAP)", "ml": "the ML estimate", "mean": "the posterior mean"}
MEANING = {
    "map": "The MAP is where the joint posterior density peaks.",
    "ml": "ML maximises the likelihood alone.",
    "mean": "The mean is an integral over the posterior.",
}
JACOBIANS = {1: "the log of {}", 0.5: "the square root of {}", 2: "1/{}"}
"""A density written for each of these gains the factor θ^k."""

STATISTICS: tuple[tuple[str, str, Callable[[Values], Values]], ...] = (
    ("median", "the sample's median", np.median),
    ("wrong statistic", "the sample's mean", np.mean),
    ("wrong statistic", "the sample's minimum", np.min),
    (
        "method of moments",
        "twice the sample's mean, an estimate by moments",
        lambda x: 2 * x.mean(),
    ),
)


def swaps(clues: Clues) -> Iterator[Cause]:
    outputs = clues.first.right(clues.quantity)
    for other in outputs:
        if clues.explained_by(lambda case: case.right(clues.quantity)[other]):  # noqa: B023
            if other in clues.trials[0].errors:
                order = ", ".join(outputs)
                yield Cause("swapped", f"The outputs are swapped. Their order is: {order}.")
            yield Cause("other output", f"This is the right value of {other}.")
    if clues.explained_by(lambda case: np.flip(clues.right(case))) and clues.quantity in ESTIMATES:
        yield Cause("swapped", "The entries are swapped: they come in reverse order.")


def rivals(clues: Clues) -> Iterator[Cause]:
    if clues.quantity in ESTIMATES:
        yield from clues.fitting(_estimates(clues))
    elif clues.quantity == "predictive":
        yield from clues.fitting(_predictives(clues))
    elif clues.quantity == "log_evidence":
        yield from clues.fitting(_evidences())
    if clues.quantity != "posterior" and clues.explained_by(lambda case: clues.right(case.twice())):
        hint = "The data are counted twice, as if a posterior had been updated with them again."
        yield Cause("data counted twice", hint)


def statistics(clues: Clues) -> Iterator[Cause]:
    def of_sample(statistic: Callable[[Values], Values], case: Case) -> Values:
        return statistic(np.asarray(next(iter(case.data.values()))))

    for name, what, statistic in STATISTICS if clues.quantity in ESTIMATES else ():
        if clues.explained_by(partial(of_sample, statistic)):
            yield Cause(name, f"This is {what}, not {NAMES[clues.quantity]}.")


def jacobian(clues: Clues) -> Iterator[Cause]:
    """At the mode of θ^k · posterior, the log posterior has slope −k in log θ."""
    if clues.quantity != "map" or np.ndim(clues.yours[0]) == 1:
        return

    def slope(yours: Values, case: Case) -> Values:
        def height(step: float) -> Values:
            point = case.right("map") | {clues.output: yours * np.exp(step)}
            return case.problem.posterior.logpdf(*point.values())

        return (height(-1e-5) - height(1e-5)) / 2e-5

    def per_other(yours: Values, case: Case) -> Values:
        """Integrating a Normal mean out leaves a factor √var for each of its entries."""
        others = [value for name, value in case.right("map").items() if name != clues.output]
        return slope(yours, case) / sum(map(np.size, others))

    if simple(clues.constant(per_other, rtol=1e-4)) == 0.5:
        yield _marginal_mode(clues.output)
    k = simple(clues.constant(slope, rtol=1e-4))
    if k is not None and abs(k) in JACOBIANS:
        variable = JACOBIANS[abs(float(k))].format(clues.output)
        yield Cause(
            "jacobian",
            f"This is the mode of the posterior times {clues.output}^({k}), as after a stray "
            f"Jacobian for {variable}. A mode moves under a change of variable: maximise the "
            f"density of {clues.output} itself, and recount the powers of {clues.output} in it.",
        )


def _marginal_mode(name: str) -> Cause:
    return Cause(
        "marginal mode",
        f"This is the marginal mode of {name}, not the joint mode: maximise over all parameters "
        "together, and integrate none out. (A stray Jacobian can give the same number.)",
    )


def _estimates(clues: Clues) -> Iterator[Guess]:
    quantity, name = clues.quantity, clues.output
    index = clues.first.problem.parameters.index(name)
    wanted = f"not {NAMES[quantity]}. {MEANING[quantity]}"

    def marginal(method: str) -> Callable[[Case], Values]:
        return lambda case: getattr(case.problem.posterior.marginals()[index], method)()

    def under(posterior: Callable[[Problem], Any], of: str) -> Callable[[Case], Values]:
        return lambda c: c.of(replace(c.problem, posterior=posterior(c.problem))).right(of)[name]

    def flat(problem: Problem) -> Any:
        return problem.with_prior(None).posterior

    if quantity != "ml":
        hint = f"The prior is ignored: this is the ML estimate, {wanted}"
        yield Cause("prior ignored", hint), lambda case: case.right("ml")[name]
        hint = "The data are ignored: this is worked out from the prior, not from the posterior."
        yield Cause("data ignored", hint), under(lambda problem: problem.prior, quantity)
    if quantity != "mean":
        also = " (A stray Jacobian can give the same number.)" * (quantity == "map")
        cause = Cause(
            f"mean for {'mode' if also else 'ML'}", f"This is {NAMES['mean']}, {wanted}{also}"
        )
        yield cause, lambda case: case.right("mean")[name]
    if quantity != "map":
        cause = Cause(
            f"mode for {'ML' if quantity == 'ml' else 'mean'}", f"This is {NAMES['map']}, {wanted}"
        )
        yield cause, lambda case: case.right("map")[name]
    if quantity == "map":
        yield _marginal_mode(name), marginal("mode")
    else:
        yield Cause("mode for mean", f"This is the marginal mode, {wanted}"), marginal("mode")
    yield Cause("median", f"This is the posterior median, {wanted}"), marginal("median")
    if quantity == "ml":
        hint = f"This is smoothed: it is the posterior mean under the default prior, {wanted}"
        yield Cause("mean for ML", hint), under(flat, "mean")
    else:
        hint = (
            "The prior is ignored: this is the answer under the default prior, whatever is given."
        )
        yield Cause("prior ignored", hint), under(flat, quantity)


def _predictives(clues: Clues) -> Iterator[Guess]:
    is_t = isinstance(clues.first.predictive, StudentT)
    average = "Average the likelihood over the whole posterior" + (
        ", which gives a Student t, with heavier tails than a Normal." if is_t else "."
    )

    def plug_in(quantity: str) -> Callable[[Case], Values]:
        return lambda c: c.problem.plug_in(tuple(c.right(quantity).values()), c.future).pdf(c.at)

    def normal(spread: Callable[[Any], Values]) -> Callable[[Case], Values]:
        return lambda c: Normal(c.predictive.mean(), spread(c.predictive)).pdf(c.at)

    for quantity, estimate in NAMES.items():
        kind = "Normal" if is_t else "distribution"
        hint = f"This is the plug-in {kind} at {estimate}, as if that were certain."
        yield Cause("plug-in", f"{hint} {average}"), plug_in(quantity)
    if is_t:
        cause = Cause("plug-in", f"This is a plug-in Normal with the right centre. {average}")
        yield cause, normal(lambda t: t.scale**2)
        yield cause, normal(lambda t: t.var())
        yield cause, lambda c: Normal(c.predictive.loc, _unwidened(c)).pdf(c.at)
    hint = "The data are ignored: this is the prior's predictive, not the posterior's."
    yield Cause("data ignored", hint), lambda c: c.problem.prior_predictive(c.future).pdf(c.at)
    hint = "The prior is ignored: this is the predictive under the default prior."
    yield (
        Cause("prior ignored", hint),
        lambda c: c.problem.with_prior(None).predictive(c.future).pdf(c.at),
    )
    if np.ndim(clues.first.at) == 1:
        hint = "This is the cumulative probability, not the density or probability at `at`."
        yield Cause("cdf", hint), lambda case: case.predictive.cdf(case.at)
    if np.ndim(clues.first.at) == 1 and not np.ndim(
        clues.first.right("mean")[clues.first.problem.parameters[0]]
    ):
        hint = (
            "This is the posterior density of the parameter. A new observation has noise of its "
            "own as well, so its scale is wider."
        )
        yield (
            Cause("parameter for observation", hint),
            lambda c: c.problem.posterior.marginals()[0].pdf(c.at),
        )


def _unwidened(case: Case) -> Values:
    """The t's squared scale, less the share that comes from not knowing the mean: βₙ/αₙ."""
    variance = case.problem.posterior.marginals()[-1]
    return getattr(variance, "beta", np.nan) / getattr(variance, "alpha", np.nan)


def _evidences() -> Iterator[Guess]:
    def likelihood(quantity: str) -> Callable[[Case], Values]:
        return lambda case: case.problem.log_likelihood(*case.right(quantity).values())

    for quantity, estimate in NAMES.items():
        hint = (
            f"This is the plug-in log likelihood at {estimate}. The evidence averages the "
            "likelihood over the prior."
        )
        yield Cause("plug-in", hint), likelihood(quantity)
