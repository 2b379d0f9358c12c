"""Name the mistake. The most specific explanation that fits every number wins."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from bothways.derivations.calling.answers import Answer, Unreadable
from bothways.derivations.calling.attempts import Trial, judge
from bothways.derivations.calling.derivation import Derivation
from bothways.derivations.cases.case import Case
from bothways.derivations.diagnosis import misreadings, probes, relations, rivals, slips
from bothways.derivations.diagnosis.clues import ENOUGH, Cause, Clues

DETECTIVES = (
    rivals.swaps,
    rivals.rivals,
    rivals.jacobian,
    relations.transformed,
    rivals.statistics,
    slips.in_update,
    relations.in_shape,
    relations.offset,
    probes.in_constant,
    probes.no_effect,
    misreadings.in_inputs,
    slips.in_counting,
    probes.no_count,
    probes.stray_effect,
    relations.in_fraction,
    slips.in_exponents,
    probes.special_cases,
)
LAST_RESORTS = (probes.in_term, relations.unnormalised)
"""These say less than the circumstances in which it fails would."""

UNKNOWN = Cause("unknown", "The cause is unknown. Work the counterexample through by hand.")
UNWRITTEN = Cause("not written", "It is not written yet.")
INEXACT = Cause(
    "inexact",
    "It is close, but not exact. Is there a rounded constant, an epsilon or an iteration?",
)
OVERFLOW = Cause(
    "overflow",
    "The algebra is right, but a step overflows or underflows: a power, a product or a Gamma "
    "function is taken outside logs. Work in logs (gammaln), and exponentiate last.",
)
CANCELLATION = Cause(
    "cancellation",
    "The algebra is right, but far from zero its digits are lost to cancellation: large, nearly "
    "equal terms are subtracted, as in raw sums of squares. Subtract the mean before you square.",
)


def diagnose(derivation: Derivation, output: str, trials: Sequence[Trial]) -> Cause:
    """Why one output is wrong, given its trials on the ordinary problems."""
    numeric = [
        trial
        for trial in trials
        if np.isfinite(trial.answer.values.get(output, np.nan)).all()
        and np.isfinite(trial.case.right(derivation.quantity)[output]).all()
    ]
    wrong = [trial for trial in numeric if output in trial.errors]
    right = [trial for trial in numeric if output not in trial.errors]
    close = bool(wrong) and np.median([trial.errors[output] for trial in wrong]) < 1e-4
    where = circumstance(wrong, right)
    if len(wrong) >= ENOUGH:
        clues = Clues(derivation, output, wrong[:12] + right[:4])
        detectives = DETECTIVES if where else (*DETECTIVES, *LAST_RESORTS)
        for detective in (relations.transformed, relations.offset) if close else detectives:
            if cause := next(detective(clues), None):
                return cause
    if close:
        return INEXACT
    if where:
        return Cause("special case", f"It goes wrong only {where}.")
    return UNKNOWN


def breakdown(answer: Answer, *, always: bool = False) -> Cause:
    """Why there is no answer to judge, on this problem or `always`."""
    error = answer.error
    # `raise NotImplemented(…)`, a common slip, is a TypeError.
    is_stub = str(error).startswith(("returns None", "'NotImplementedType'"))
    if always and (is_stub or isinstance(error, NotImplementedError)):
        return UNWRITTEN
    if isinstance(error, Unreadable):
        return Cause(error.cause, f"It {error}.")
    if error is None:
        return Cause("not a number", "It returns NaN, None or infinity where there is an answer.")
    return Cause("raises", f"It raises {described(error)}")


def described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error!s:.300}".removesuffix(": ")


def fragility(derivation: Derivation, trial: Trial, trials: Sequence[Trial]) -> Cause:
    """Why a formula that is right elsewhere gives way on this problem."""
    answer = trial.answer
    if not judge(replace(derivation, arrays="float"), trial.case).errors:
        hint = (
            "The algebra is right, but whole numbers overflow 64 bits. Work in floats, or in logs."
        )
        return Cause("overflow", hint)
    if trial.case.kind == "offset" and not answer.out_of_range:
        return CANCELLATION
    failed = [other for other in trials if other.errors and other.case.kind == "ordinary"]
    where = circumstance(failed, [other for other in trials if other.judged and not other.errors])
    if where and trial.case.kind == "ordinary":
        what = f"raises {described(answer.error)}" if answer.error else "gives no number"
        return Cause("edge", f"The algebra is right, but {where} it {what}. Look for 0/0 or log 0.")
    numeric = isinstance(answer.error, ArithmeticError | ValueError | None)
    if answer.out_of_range or (trial.broke and numeric and trial.case.kind != "ordinary"):
        return OVERFLOW
    if trial.broke:
        return replace(
            breakdown(answer), hint=f"It is right on most problems. {breakdown(answer).hint}"
        )
    return Cause(
        "unknown", "It is right on small problems, but not on this one. The cause is unknown."
    )


def circumstance(failed: Sequence[Trial], passed: Sequence[Trial]) -> str | None:
    """What the failing problems have in common, and few of the others."""
    for words, test in _CIRCUMSTANCES.items():
        common = failed and all(test(trial.case) for trial in failed)
        if common and 4 * sum(test(trial.case) for trial in passed) <= len(passed):
            return words
    return None


def _has_unseen(case: Case) -> bool:
    return any(np.any(case.inputs.get(name, 1) == 0) for name in ("counts", "heads", "tails"))


def _has_repeats(case: Case) -> bool:
    sample = next(iter(case.data.values()))
    return bool(np.unique(sample).size < np.size(sample))


_CIRCUMSTANCES: dict[str, Callable[[Case], bool]] = {
    "with a single observation": lambda case: case.n == 1,
    "when all observations are equal": lambda case: not np.any(case.summaries.get("S", 1)),
    "when an outcome has not been seen": _has_unseen,
    "when values repeat": _has_repeats,
}
