"""From p-values to verdicts, with a bound on false alarms.

Our own sampler can run again. A check disagrees only if it fails at the level FAILS in two of at
most four independent runs, which happens by chance with probability 6 × FAILS² < 1e-6. A user's
draws are judged once, at the level FAILS_ONCE.
"""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bothways.closed_form.types import Array
from bothways.comparisons.checks.check import Check, Test, Verdict, find
from bothways.comparisons.checks.diagnostics import MORE, Diagnostics, Trouble
from bothways.comparisons.engine.samplers import Run, Sampler
from bothways.comparisons.verdict.worst import worst

FAILS = 4e-4
SUSPICIOUS = 1e-2
"""Below this, a run is repeated before it can agree."""
LENGTHS = (1, 4, 16, 16)
"""The lengths of the runs, in multiples of `draws`."""

FAILS_ONCE = 1e-3
SUSPICIOUS_ONCE = 5e-3

NARROW = 0.95
"""Our sampler agrees only once its spread is known to be more than this share of the truth."""

type Key = tuple[Test, str]


@dataclass(frozen=True, eq=False)
class Attempt:
    """One set of draws, and the checks on them, which have p-values but no verdicts yet."""

    run: Run
    diagnostics: Diagnostics
    checks: list[Check]
    new_data: Array | None = None

    @property
    def p_values(self) -> dict[Key, float]:
        return adjusted(self.checks)

    def below(self, level: float) -> set[Key]:
        return {key for key, p in self.p_values.items() if p < level}

    def decided(self, failed: Collection[Key], suspicious: float) -> list[Check]:
        """The checks, with the `failed` ones marked. Any other below `suspicious` is in doubt."""
        doubtful = self.below(suspicious)

        def verdict(check: Check) -> Verdict:
            if _key(check) in failed:
                return "disagree"
            if _key(check) in doubtful:
                return "inconclusive"
            return "agree" if np.isfinite(check.exact).any() else "undefined"

        return [replace(c, verdict=verdict(c)) if c.sampled else c for c in self.checks]


@dataclass(frozen=True, eq=False)
class Judgement:
    shown: Attempt
    checks: list[Check]
    attempts: list[Attempt]
    doubt: str = ""
    """Why the draws settle nothing, if they do not, and what to try."""

    def doubted(self, doubt: str) -> "Judgement":
        """The same draws, with every verdict on them withdrawn."""
        return replace(self, checks=self.shown.checks, doubt=doubt)


def adjusted(checks: list[Check]) -> dict[Key, float]:
    """P-values with Bonferroni's correction for the number of checks.

    Half of the significance level goes to the overall spread, which is the hardest fault to see.
    """
    tested = {_key(check): check.p_value for check in checks if check.p_value is not None}
    others = 2 * (len(tested) - 1) if (Test.OVERALL_SPREAD, "") in tested else len(tested)
    corrected = {
        key: p * (2 if key[0] is Test.OVERALL_SPREAD else others) for key, p in tested.items()
    }
    # A p-value that could not be computed can neither pass nor fail.
    return {key: SUSPICIOUS / 2 if np.isnan(p) else min(p, 1) for key, p in corrected.items()}


def judge_sampler(
    attempt_with: Callable[[Sampler, int], Attempt],
    samplers: Sequence[Sampler],
    draws: int,
    longest: int,
) -> Judgement:
    """Sample until the draws clearly agree, clearly disagree, or cannot be improved.

    Each run ends in one of four ways. Its diagnostics are bad: sample again, for longer or with
    the next sampler. A check fails for the second time: disagree. A check is suspicious, or the
    spread is not yet pinned down: sample again, for longer. Otherwise: agree.
    """
    failures: Counter[Key] = Counter()
    attempts: list[Attempt] = []
    first_good, doubt, stage = None, "", 0
    while samplers and len(attempts) < len(LENGTHS):
        attempt = attempt_with(samplers[0], max(min(draws * LENGTHS[stage], longest), draws))
        attempts.append(attempt)
        trouble = _trouble(attempt)
        if trouble and attempt.diagnostics.is_stuck():  # more of the same would not help
            doubt, samplers = str(replace(trouble, advice="Try a less extreme prior")), samplers[1:]
            continue
        stage += 1
        if trouble:
            doubt = str(replace(trouble, advice=MORE))
            continue
        failures.update(attempt.below(FAILS))
        if failed := {key for key in attempt.below(FAILS) if failures[key] > 1}:
            return Judgement(attempt, attempt.decided(failed, SUSPICIOUS), attempts)
        if attempt.below(SUSPICIOUS):
            doubt = f"The draws look slightly off, but not so in two separate runs. {MORE}."
            continue
        # The report shows the first good run, and takes only the spread from a longer one.
        first_good, spread = first_good or attempt, find(attempt.checks, Test.OVERALL_SPREAD)
        errors = 2.0 if len(attempts) == 1 else 2.5  # a second look must clear a higher bar
        if spread is None or np.log(spread.estimate / NARROW) > errors * spread.error:
            checks = [
                replace(spread, verdict="agree") if spread and c.test is spread.test else c
                for c in first_good.decided((), SUSPICIOUS)
            ]
            return Judgement(first_good, checks, attempts)
        doubt = f"There are too few draws to rule out a spread {1 - NARROW:.0%} too small. {MORE}."
    return Judgement(attempts[-1], attempts[-1].checks, attempts, doubt)


def judge_once(attempt: Attempt) -> Judgement:
    if trouble := attempt.diagnostics.trouble():
        # Too few draws can never agree, but a gross error shows even through a rough error bar.
        if (gross := attempt.below(1e-8)) and not attempt.diagnostics.trouble(min_ess=100):
            return Judgement(attempt, attempt.decided(gross, np.inf), [attempt])
        return Judgement(attempt, attempt.checks, [attempt], str(trouble))
    failed, doubt = attempt.below(FAILS_ONCE), ""
    if not failed and (attempt.below(SUSPICIOUS_ONCE) or not attempt.p_values):
        doubt = f"The draws look off, but correct ones do so in one run of a few hundred. {MORE}."
    return Judgement(attempt, attempt.decided(failed, SUSPICIOUS_ONCE), [attempt], doubt)


def overall(checks: list[Check]) -> Verdict:
    return worst((check.verdict for check in checks), default="inconclusive")


def _trouble(attempt: Attempt) -> Trouble | None:
    if trouble := attempt.diagnostics.trouble():
        return trouble
    if not attempt.p_values:
        return Trouble("Some draws overflow floating point")
    if attempt.diagnostics.divergences and attempt.below(SUSPICIOUS):
        return Trouble("The sampler diverged, which may explain why its draws look wrong")
    return None


def _key(check: Check) -> Key:
    return check.test, check.subject
