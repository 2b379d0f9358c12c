"""The largest comparisons that we take on. Past them, the refusal comes at once."""

import numpy as np

from bothways.comparisons.problem import Problem

MAX_ENTRIES = 2_000
"""In all the parameters together, such as faces of a die, coefficients, cells of a covariance."""
MAX_NUMBERS = 2 * 10**7
"""Draws × chains × entries."""
MAX_DRAWS = 2 * 10**6
MAX_OUTCOMES = 200
MAX_UNCOMPRESSED = 10**5
"""Observations that must each be visited at every step, as serials without replacement are."""


def require_within_limits(problem: Problem, draws: int, outcomes: int) -> None:
    entries = sum(np.size(marginal.mean()) for marginal in problem.posterior.marginals())
    refuse_above(MAX_ENTRIES, entries, "parameter entries")
    refuse_above(MAX_DRAWS, draws, "draws over all chains")
    refuse_above(MAX_NUMBERS, draws * entries, "numbers (draws × chains × parameter entries)")
    refuse_above(MAX_OUTCOMES, outcomes, "outcomes in `at`")


def refuse_above(limit: int, count: int, what: str) -> None:
    if count > limit:
        raise ValueError(
            f"compare takes at most {limit:,} {what}, and this has {count:,}. "
            "`solve` gives the closed form without sampling"
        )
