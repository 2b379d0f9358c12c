"""From p-values to verdicts, with a bound on false alarms.

Our own sampler can run again. A check disagrees only if it fails at level STRIKE in two of at most
four independent runs, which a right check does with probability 6 × STRIKE² < 1e-6. A user's draws
are judged once, at level SINGLE_RUN.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from bothways.closed_form.validate import Values
from bothways.comparisons.checks.check import Check, Test, Verdict
from bothways.comparisons.checks.diagnostics import Diagnostics
from bothways.comparisons.checks.exact import Draws
from bothways.comparisons.engine.samplers import Method

STRIKE = 4e-4
SUSPICIOUS = 1e-2
"""Below this, a run is repeated before it can agree."""
LENGTHS = (1, 4, 16, 16)
"""Of the runs, in multiples of `draws`."""

SINGLE_RUN = 1e-3
SINGLE_RUN_SUSPICIOUS = 5e-3

MORE = "Try more draws"

NARROW = 0.95
"""Our sampler agrees only once its spread is known to be more than this share of the truth."""


@dataclass(frozen=True, eq=False)
class Trial:
    """One lot of draws, and the checks on them."""

    method: str
    draws: Draws
    statistics: dict[str, Values]
    diagnostics: Diagnostics
    checks: list[Check]
    new_data: Values | None


@dataclass(frozen=True, eq=False)
class Judgement:
    trial: Trial
    """The one to show."""
    checks: list[Check]
    trials: list[Trial]
    doubt: str = ""
    """Why the draws settle nothing, if they do not, and what to try."""


def adjusted(checks: list[Check]) -> dict[tuple[Test, str], float]:
    """P-values corrected for the number of checks. The overall spread gets half of the budget."""
    tested = [check for check in checks if check.p_value is not None]
    weights = [
        2 if check.test is Test.OVERALL_SPREAD else 2 * (len(tested) - 1) for check in tested
    ]
    return {
        _key(check): float(
            np.nan_to_num(min(weight * (check.p_value or 0.0), 1), nan=SUSPICIOUS / 2)
        )
        for check, weight in zip(tested, weights, strict=True)
    }


def judge_sampler(
    run: Callable[[Method, int], Trial], draws: int, longest: int, methods: list[Method]
) -> Judgement:
    """Sample until the draws clearly agree, clearly disagree, or cannot be improved."""
    strikes: Counter[tuple[Test, str]] = Counter()
    trials: list[Trial] = []
    shown, doubt, stage = None, "", 0
    while len(trials) < len(LENGTHS):
        trial = run(methods[0], max(min(draws * LENGTHS[stage], longest), draws))
        trials.append(trial)
        p, diagnostics = adjusted(trial.checks), trial.diagnostics
        suspicious = min(p.values(), default=0) < SUSPICIOUS
        trouble = diagnostics.trouble() or ("" if p else "some draws overflow floating point")
        if not trouble and suspicious and diagnostics.divergences:
            trouble = "the sampler diverged, which may explain why its draws look wrong"
        if trouble and diagnostics.is_stuck():  # more of the same would not help
            doubt, methods = advise(trouble, "Try a less extreme prior"), methods[1:]
            if not methods:
                break
            continue
        stage += 1
        if trouble:
            doubt = advise(trouble)
            continue
        strikes.update(key for key, value in p.items() if value < STRIKE)
        if failed := {key for key, value in p.items() if value < STRIKE and strikes[key] > 1}:
            return Judgement(trial, _decide(trial.checks, failed, SUSPICIOUS), trials)
        if suspicious:
            doubt = advise("the draws look slightly off, but not so in two separate runs")
            continue
        shown = shown or trial
        spread = next(check for check in trial.checks if check.test is Test.OVERALL_SPREAD)
        if np.log(spread.estimate / NARROW) > (2.0 if len(trials) == 1 else 2.5) * spread.error:
            checks = _decide(shown.checks, set(), SUSPICIOUS)
            final = replace(spread, verdict="agree")
            return Judgement(
                shown, [final if c.test is Test.OVERALL_SPREAD else c for c in checks], trials
            )
        doubt = advise(f"there are too few draws to rule out a spread {1 - NARROW:.0%} too small")
    return Judgement(trials[-1], trials[-1].checks, trials, doubt)


def judge_once(trial: Trial) -> Judgement:
    p = adjusted(trial.checks)
    if doubt := trial.diagnostics.trouble():
        # Too few draws can never agree, but a gross error shows even through a rough error bar.
        gross = {key for key, value in p.items() if value < 1e-8}
        if gross and not trial.diagnostics.trouble(min_ess=100):
            return Judgement(trial, _decide(trial.checks, gross, np.inf), [trial])
        advice = (
            "Check the step size and drop any warm-up" if trial.diagnostics.is_stuck() else MORE
        )
        advice = "Give each chain its own" if "seed" in doubt else advice
        return Judgement(trial, trial.checks, [trial], advise(doubt, advice))
    failed = {key for key, value in p.items() if value < SINGLE_RUN}
    if not failed and min(p.values(), default=0) < SINGLE_RUN_SUSPICIOUS:
        doubt = advise("the draws look off, but right ones do so in one run of a few hundred")
    return Judgement(trial, _decide(trial.checks, failed, SINGLE_RUN_SUSPICIOUS), [trial], doubt)


def overall(checks: list[Check]) -> Verdict:
    verdicts = {check.verdict for check in checks}
    if "disagree" in verdicts:
        return "disagree"
    return "agree" if "agree" in verdicts and "inconclusive" not in verdicts else "inconclusive"


def _decide(checks: list[Check], failed: set[tuple[Test, str]], suspicious: float) -> list[Check]:
    p = adjusted(checks)

    def verdict(check: Check) -> Verdict:
        if check.p_value is None:
            return check.verdict
        if _key(check) in failed:
            return "disagree"
        if p[_key(check)] < suspicious:
            return "inconclusive"
        return "agree" if np.isfinite(check.exact).any() else "undefined"

    return [replace(check, verdict=verdict(check)) for check in checks]


def advise(reason: str, advice: str = MORE) -> str:
    return f"{reason[0].upper()}{reason[1:]}. {advice}."


def _key(check: Check) -> tuple[Test, str]:
    return check.test, check.subject
