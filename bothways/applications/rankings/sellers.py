"""Sellers: each is a coin, and all share one Beta prior."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

import bothways as bw
from bothways.applications.arguments import read_choice, read_whole_numbers
from bothways.applications.rankings.ranking import (
    FLAT_BY_DEFAULT,
    ORDERS,
    Ranking,
    best_strength,
    read_names,
)
from bothways.closed_form.data.alignment import same_rows
from bothways.closed_form.distributions import Beta
from bothways.closed_form.types import Array, Real
from bothways.closed_form.validate import require, single
from bothways.comparisons.problem import Prior
from bothways.progress import waiting


@waiting("ranking the sellers")
def rank_sellers(
    successes: ArrayLike,
    trials: ArrayLike,
    names: object = None,
    *,
    prior: Prior | str = None,
    by: str = "mean",
) -> Ranking:
    """Rank by the chance of a good review, given `successes` good ones out of `trials`.

    `prior` is a Beta, flat by default, or "fit" to estimate it from the table. `by` is "mean" for
    the posterior mean, or "lower" for the lower end of the 95% interval, which is more cautious.
    """
    columns = {"successes": successes, "trials": trials}
    successes, trials = read_reviews(**columns)
    by, names = read_choice("order", by, ORDERS), read_names(names, len(trials), **columns)
    remarks = []
    if prior is None:
        remarks.append(FLAT_BY_DEFAULT)
    elif isinstance(prior, str):
        read_choice("prior", prior, ["fit"])
        prior, determined = fit_prior(successes, trials)
        remarks.append("The prior was fitted to the table, and the intervals take it as known.")
        if not determined:
            remarks.append(
                "This table cannot tell how much the sellers differ, so the prior's strength is "
                "arbitrary and the intervals are unreliable. Give a prior, or use the "
                "hierarchical model."
            )
    coins = bw.coin(successes=successes, trials=trials, prior=prior)
    shared = {key: single(f"the prior's {key}", v) for key, v in coins.prior.to_dict().items()}
    if unrated := np.sum(trials == 0):
        remarks.append(f"With no reviews, and so ranked by the prior alone: {unrated:,}.")
    posterior = coins.posterior
    lower, upper = posterior.interval()
    summary = coins.ml(), trials, posterior.mean(), lower, upper
    return Ranking("sellers", names, *summary, posterior, by, shared, tuple(remarks))


def read_reviews(successes: ArrayLike, trials: ArrayLike) -> tuple[Array, Array]:
    same_rows({"successes": successes, "trials": trials})
    successes = read_whole_numbers("successes", successes)
    trials = read_whole_numbers("trials", trials)
    if len(trials) not in (1, len(successes)):
        raise ValueError(f"there are {len(successes):,} successes but {len(trials):,} trials")
    require("successes", successes, successes <= trials, "is more than the number of trials")
    return successes, trials + np.zeros_like(successes)


def shared_prior(log_odds: Real, strength: Real) -> Beta:
    """The Beta whose mean has these log odds, and which is worth `strength` reviews."""
    return Beta(strength * expit(log_odds), strength * expit(-log_odds))


class Evidence:
    """The log probability of all the reviews under a prior. Equal rows are computed once."""

    def __init__(self, successes: Array, trials: Array) -> None:
        self.rows, self.times = np.unique([successes, trials], axis=1, return_counts=True)

    def __call__(self, prior: Beta) -> Real:
        coins = bw.coin(successes=self.rows[0], trials=self.rows[1], prior=prior)
        return coins.log_evidence() @ self.times


def fit_prior(successes: Array, trials: Array) -> tuple[Beta, bool]:
    """The Beta with the highest evidence, and whether the table determines its strength."""
    from scipy.optimize import minimize_scalar

    if np.sum(trials > 1) < 2 or successes.sum() in (0, trials.sum()):
        raise ValueError(
            "fitting a prior needs at least 2 sellers with several reviews, and both a good and a "
            "bad review: give a prior instead"
        )
    evidence, pooled = Evidence(successes, trials), logit(successes.sum() / trials.sum())

    def best_prior(strength: float) -> Beta:
        def prior(shift: float) -> Beta:
            return shared_prior(pooled + np.clip(shift, -50, 50), strength)

        return prior(minimize_scalar(lambda t: -evidence(prior(t)), (0, 0.1), tol=1e-5).x)

    # The table cannot say more about the common mean than all its reviews together do.
    strength, determined = best_strength(lambda s: evidence(best_prior(s)), 0.05, trials.sum())
    return best_prior(strength), determined
