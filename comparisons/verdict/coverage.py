"""When PyMC's draws miss a derived posterior, tell a wrong answer from a sampler that fell short.

The two densities have matched, so the sampler aims at the right posterior. If it has covered all of
that, the exact side is wrong. If it may have missed a part, nothing is shown.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from bothways.comparisons.checks.arrays import columns, pooled
from bothways.comparisons.checks.check import Test, find
from bothways.comparisons.checks.draws import rank
from bothways.comparisons.verdict.reference import Reference
from bothways.comparisons.verdict.rules import Judgement, overall

SHARP = 0.03
"""An integral with a smaller error than this shows that no large part was missed."""

_MISSED = (
    "The two densities match, but the exact posterior has mass that the chains may never have "
    "reached, such as a separate peak or a narrow funnel. Try more draws, or another sampler's "
    "draws as samples=."
)


def confirmed(
    reference: Reference, judgement: Judgement, carefully: Callable[[], Judgement]
) -> Judgement:
    """`carefully` judges afresh, with samplers that take smaller steps."""
    if overall(judgement.checks) != "disagree":
        return judgement
    total = find(judgement.checks, Test.TOTAL)
    if total and total.verdict == "disagree" and total.estimate > 1:
        return judgement  # PyMC has found more mass than the exact side has
    if total and total.verdict == "disagree":
        missed = 1 - total.estimate < 2 * _most_missed(reference, judgement)
        return judgement.doubted(_MISSED) if missed else judgement
    failed = {check.kind for check in judgement.checks if check.verdict == "disagree"}
    if failed <= {"quantity", "predictive"}:
        return judgement
    if not (total and total.error < SHARP and total.estimate > 1 - 3 * total.error):
        return judgement.doubted(_MISSED)
    second = carefully()
    return replace(second, attempts=judgement.attempts + second.attempts)


def _most_missed(reference: Reference, judgement: Judgement) -> float:
    """The most probability, by the exact side, in one region that may have no draw.

    On a line, that is the widest gap between draws. With more dimensions nothing bounds it: a
    missed peak can hide behind the others in every marginal, as a mixture's swapped labels do.
    """
    draws, marginals = pooled(judgement.shown.run.draws), reference.exact.marginals
    ranks = columns({name: rank(marginals[name], draws[name], reference.rng) for name in draws})
    if ranks.shape[1] > 1:
        return 1.0
    return float(np.nanmax(np.diff(np.sort(ranks[:, 0]), prepend=0, append=1)))
