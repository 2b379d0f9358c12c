"""Sellers whose shared prior is itself unknown, solved both ways.

PyMC samples every seller's θ together with the prior's mean and strength. Given those two, each θ
is a coin again, so the exact answer is a Beta posterior averaged over a grid in two dimensions.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, log_expit, logit

import bothways as bw
from bothways.applications.rankings.ranking import find_pair, read_names
from bothways.applications.rankings.sellers import Evidence, fit_prior, read_reviews, shared_prior
from bothways.applications.sampled import Agreement, check_means, read_run, verdict_line, worst
from bothways.closed_form.distributions import Normal
from bothways.closed_form.quadrature.grid import integrate
from bothways.closed_form.validate import Values, positive, require, single
from bothways.comparisons.plain import plain
from bothways.comparisons.process import using_pymc
from bothways.display.numbers import number, with_error
from bothways.display.page import Page, Table, Text
from bothways.display.solution import MAX_ROWS, notes
from bothways.display.spreadsheet import to_csv

MAX_SELLERS = 1000
MAX_TRIALS = 10**9


@dataclass(frozen=True, eq=False, repr=False)
class Hierarchical(Agreement):
    """The arrays are in the order of the input."""

    names: list[str]
    mean: Values
    """By quadrature. The checks have PyMC's."""
    lower: Values
    upper: Values
    """The 95% interval of the draws."""
    empirical_bayes: Values
    """The posterior mean under the one best prior; `nan` if none can be fitted."""
    shown: int = MAX_ROWS

    def beats(self, first: Any, second: Any) -> float:
        """The share of the draws in which the seller named `first` is the better one."""
        i, j = find_pair(self.names, first, second)
        theta = self.idata.posterior["theta"].values
        return float(np.mean(theta[..., i] > theta[..., j]))

    @property
    def order(self) -> Values:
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
                *(number(v[i], self.checks[i].error) for v in (self.empirical_bayes, self.mean)),
                with_error(self.checks[i].estimate, self.checks[i].error),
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
    names, (seed, draws) = read_names(names, len(trials), **columns), read_run(seed, draws)
    strength = single("strength", positive("strength", strength))
    spread = single("spread", positive("spread", spread))
    require("strength", strength, 0.1 <= strength <= 1e6, "must lie between 0.1 and 1e6")
    require("spread", spread, 0.01 <= spread <= 3, "must lie between 0.01 and 3")
    exact, converged = _exact_moments(successes, trials, Normal(np.log(strength), spread**2))
    mean = exact[: len(names)]

    def quantities(posterior: Any) -> Values:
        theta = posterior["theta"].values
        shared = np.stack([posterior["mean"].values, np.log(posterior["strength"].values)], axis=-1)
        return np.concatenate([theta, (theta - mean) ** 2, shared], axis=-1)

    titles = [f"{moment} of {name}" for moment in ("mean", "variance") for name in names]
    titles += ["the prior's mean", "the prior's log strength"]
    with using_pymc():
        from bothways.models.sellers import model as sellers_model

        checks, remarks, idata = check_means(
            sellers_model(successes, trials, strength, spread),
            quantities,
            list(zip(titles, exact, strict=True)),
            converged=converged,
            seed=seed,
            draws=draws,
        )
    lower, upper = np.quantile(idata.posterior["theta"].values, [0.025, 0.975], axis=(0, 1))
    verdict, title = (
        worst([check.verdict for check in checks]),
        "Hierarchical model: posterior means",
    )
    plug_in = _empirical_bayes(successes, trials)
    return Hierarchical(
        title, verdict, checks, seed, tuple(remarks), idata, names, mean, lower, upper, plug_in
    )


def _exact_moments(successes: Values, trials: Values, log_strength: Normal) -> tuple[Values, bool]:
    """Every mean, every variance, and the means of the prior's mean and log strength."""
    evidence = Evidence(successes, trials)

    def priors(points: Values) -> Any:
        points = np.clip(points, -200, 200)  # nothing is left out there, but the Beta must exist
        return shared_prior(points[:, :1], np.exp(points[:, 1:]))

    def log_density(points: Values) -> Values:
        uniform_mean = log_expit(points[:, 0]) + log_expit(
            -points[:, 0]
        )  # as a density of log odds
        return evidence(priors(points)) + uniform_mean + log_strength.logpdf(points[:, 1])

    def given(points: Values) -> Any:
        return bw.coin(successes=successes, trials=trials, prior=priors(points)).posterior

    pooled = bw.coin(successes=successes.sum(), trials=trials.sum()).posterior.mean()
    grid = integrate(log_density, np.array([logit(pooled), log_strength.mu0]), np.eye(2))
    mean = grid.average(lambda points: given(points).mean())
    variance = grid.average(lambda p: given(p).var() + (given(p).mean() - mean) ** 2)
    shared = grid.average(lambda points: np.c_[expit(points[:, 0]), points[:, 1]])
    return np.r_[mean, variance, shared], grid.converged


def _empirical_bayes(successes: Values, trials: Values) -> Values:
    try:
        prior = fit_prior(successes, trials)[0]
    except ValueError:  # too little to fit to, which the hierarchical model takes in its stride
        return np.full(len(trials), np.nan)
    return bw.coin(successes=successes, trials=trials, prior=prior).posterior.mean()
