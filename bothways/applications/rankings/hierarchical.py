"""Sellers whose shared prior is itself unknown, solved both ways.

PyMC samples every seller's θ together with the prior's mean and strength. Given those two, each θ
is a coin again, so the exact side integrates it out, and uses quadrature for the two.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

import bothways as bw
from bothways.applications.agreement import (
    Agreement,
    both_values,
    compare_model,
    entry_checks,
    read_draws,
    remarks,
    verdict_line,
)
from bothways.applications.rankings.ranking import find_pair, read_names
from bothways.applications.rankings.sellers import fit_prior, read_reviews
from bothways.closed_form.types import Array
from bothways.closed_form.validate import choose_seed, positive, require, single
from bothways.comparisons.checks.check import Check, Index
from bothways.comparisons.checks.exact import Exact, Offer
from bothways.comparisons.checks.moments import Moments
from bothways.comparisons.plain import plain
from bothways.comparisons.process import using_pymc
from bothways.display.numbers import number
from bothways.display.page import Page, Table, Text
from bothways.display.solution import MAX_ROWS, notes
from bothways.display.spreadsheet import to_csv
from bothways.progress import waiting

MAX_SELLERS = 1000
MAX_TRIALS = 10**9

MODEL = """
    mean         ~ Uniform(0, 1)
    log_strength ~ Normal(log(strength), sd=spread)
    theta[j]     ~ Beta(mean * exp(log_strength), (1 - mean) * exp(log_strength))
    successes[j] ~ Binomial(trials[j], theta[j])
"""


@dataclass(frozen=True, eq=False, repr=False)
class Hierarchical(Agreement):
    """The arrays are in the order of the input."""

    names: list[str]
    mean: Array
    """By quadrature. The checks have PyMC's."""
    lower: Array
    upper: Array
    """The 95% interval of the draws."""
    empirical_bayes: Array
    """The posterior mean under the one best prior; `nan` if none can be fitted."""
    shown: int = MAX_ROWS

    def beats(self, first: Any, second: Any) -> float:
        """The share of the draws in which the seller named `first` is the better one."""
        i, j = find_pair(self.names, first, second)
        theta = self.idata.posterior["theta"].values
        return float(np.mean(theta[..., i] > theta[..., j]))

    @property
    def order(self) -> Array:
        return np.argsort(-self.mean, kind="stable")

    def to_csv(self) -> str:
        keys = ("mean", "lower", "upper", "empirical_bayes")
        rows = [[self.names[i], *(plain(getattr(self, k)[i]) for k in keys)] for i in self.order]
        return to_csv(("name", *keys), rows)

    def page(self) -> Page:
        width = self.upper - self.lower
        rows = [
            (
                self.names[i],
                number(self.empirical_bayes[i], float(self.checks[i].error)),
                *both_values(self.checks[i]),
                " to ".join(number(v[i], width[i], 3) for v in (self.lower, self.upper)),
            )
            for i in self.order[: self.shown]
        ]
        columns = ("name", "empirical Bayes", "quadrature", "PyMC", "95% interval")
        return [
            Text(self.title, "heading"),
            Table(columns, [*rows]),
            verdict_line(self.verdict, self.seed),
            *notes(self.notes),
        ]


@waiting("integrating over the sellers' prior")
def hierarchical_sellers(
    successes: Any,
    trials: Any,
    names: Any = None,
    *,
    strength: float = 10,
    spread: float = 1.5,
    seed: int | None = None,
    draws: int = 1000,
) -> Hierarchical:
    """The posterior of every seller, with the doubt about their shared prior included.

    That prior's mean is uniform. The log of its strength, in reviews, is Normal with median
    `strength` and sd `spread`.
    """
    columns = {"successes": successes, "trials": trials}
    successes, trials = read_reviews(**columns)
    if len(trials) > MAX_SELLERS:
        raise ValueError(
            f"{len(trials):,} sellers are past the hierarchical model's limit of {MAX_SELLERS:,}. "
            "With so many, a fitted prior gives nearly the same"
        )
    require("trials", trials, trials <= MAX_TRIALS, f"is past the limit of {MAX_TRIALS:,}")
    names = read_names(names, len(trials), **columns)
    seed, draws = choose_seed(seed), read_draws(draws)
    strength = single("strength", positive("strength", strength))
    spread = single("spread", positive("spread", spread))
    require("strength", strength, 0.1 <= strength <= 1e6, "must lie between 0.1 and 1e6")
    require("spread", spread, 0.01 <= spread <= 3, "must lie between 0.01 and 3")
    exact = _exact(successes, trials, strength, spread)
    with using_pymc():
        from bothways.models import sellers

        model = sellers.model(successes, trials, strength, spread)
        shared = {"mean": model["mean"], "log_strength": model["strength"].log()}
        report = compare_model(exact, model, {"theta": model["theta"], **shared}, seed, draws)

    def label(check: Check, index: Index) -> str:
        if index:
            return check.test.title.format(names[index[0]])
        return f"the prior's {check.subject.replace('_', ' ')}"

    report.idata.posterior["strength"] = np.exp(report.idata.posterior["log_strength"])
    lower, upper = np.quantile(report.draws["theta"], [0.025, 0.975], axis=(0, 1))
    return Hierarchical(
        "Hierarchical model: posterior means",
        *(report.verdict, entry_checks(report, label), seed, remarks(report), report.idata),
        *(names, exact.each("mean")["theta"], lower, upper, _empirical_bayes(successes, trials)),
    )


def _exact(successes: Array, trials: Array, strength: float, spread: float) -> Exact:
    """Every seller's mean and variance, and the means of the prior's mean and log strength."""
    from bothways.closed_form.stated.posterior import solve_stated  # these two load SymPy
    from bothways.notation.reading import read_statement

    data = {"successes": successes, "trials": trials, "strength": strength, "spread": spread}
    arrays = {name: np.asarray(value, dtype=float) for name, value in data.items()}
    posterior = solve_stated(*read_statement(MODEL, arrays))
    marginals = dict(zip(posterior.names, posterior.marginals(), strict=True))
    names = ("theta", "mean", "log_strength")
    means = tuple(marginals[name].mean() for name in names)
    moments = Moments(means, (marginals["theta"].var(), *np.full(2, np.nan)))
    return Exact(names, moments, Offer.MOMENTS, posterior.error)


def _empirical_bayes(successes: Array, trials: Array) -> Array:
    try:
        prior = fit_prior(successes, trials)[0]
    except ValueError:  # too little to fit to, though the hierarchical model needs no fit
        return np.full(len(trials), np.nan)
    return bw.coin(successes=successes, trials=trials, prior=prior).posterior.mean()
