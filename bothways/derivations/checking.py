"""Try a derivation on every problem, and turn its failures into a verdict and findings."""

import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from bothways.comparisons.catalog import Family
from bothways.comparisons.plain import plain
from bothways.derivations.calling.attempts import Trial, judge
from bothways.derivations.calling.derivation import Derivation, Work, readings
from bothways.derivations.calling.printing import PRINTS, hushed
from bothways.derivations.cases.case import ESTIMATES, Case
from bothways.derivations.cases.generating import STRESS, cases, options
from bothways.derivations.diagnosis.causes import INEXACT, breakdown, diagnose, fragility
from bothways.derivations.diagnosis.clues import Cause
from bothways.derivations.diagnosis.shrinking import shrink, size
from bothways.derivations.result import Checked, Finding, worst

FIRST_LOOK = 8
"""The number of problems on which to settle how a function wants to be called."""

PATIENCE = 1.0
"""CPU seconds after which a slow function is spared the repeats of the stress problems."""

NEAR = 1e-6
"""An optimiser or a quadrature may come only so close. Errors with a pattern are still wrong."""


def check(family: Family, quantity: str, work: Work) -> Checked:
    with hushed() as chatter:
        derivation = _best(readings(family, quantity, work)).with_its_outputs_varied()
        problems = cases(derivation.setting)
        trials = [judge(derivation, case) for case in problems if case.kind == "ordinary"]
        findings = list(_mistakes(derivation, [trial for trial in trials if trial.judged]))
        if not findings:
            trials += _stressed(derivation, [case for case in problems if case.kind != "ordinary"])
            findings = list(_weaknesses(derivation, trials))
        given = dict.fromkeys(name for trial in trials for name in trial.answer.values)
        notes = list(_notes(derivation, trials, list(given)))
    judged = sum(trial.judged for trial in trials)
    if not judged:
        raise ValueError(f"the {quantity} of {family.name} exists in none of the test problems")
    outputs = {name: worst(f.verdict for f in findings if name in f.outputs) for name in given}
    notes += [PRINTS] * chatter.heard
    return Checked(quantity, outputs, judged, tuple(findings), tuple(notes))


def _best(candidates: Iterable[Derivation]) -> Derivation:
    """The first reading under which it is right; failing that, the first that gives numbers."""
    scored = []
    for derivation in candidates:
        quantity = derivation.quantity
        usable = (case for case in cases(derivation.setting) if case.has(quantity))
        trials = [judge(derivation, case) for case in islice(usable, FIRST_LOOK)]
        passed = sum(trial.judged and not trial.errors for trial in trials)
        failed = sum(bool(trial.errors) for trial in trials)
        if passed and not failed:
            return derivation
        raised = sum(trial.answer.error is not None for trial in trials)
        # A list or a string may silence an error without mending it: `2 * x` repeats a list.
        suspect = derivation.arrays not in ("given", "float") and failed >= passed
        scored.append(((suspect, raised, failed), derivation))
    return min(scored, key=lambda pair: pair[0])[1]


def _stressed(derivation: Derivation, stress: Sequence[Case]) -> Iterator[Trial]:
    start = time.thread_time()
    for i, case in enumerate(stress):
        if i >= len(set(STRESS)) and time.thread_time() - start > PATIENCE:
            return
        yield judge(derivation, case)


def _mistakes(derivation: Derivation, trials: Sequence[Trial]) -> Iterator[Finding]:
    """What ordinary problems show to be wrong, as opposed to numerically weak."""
    causes: dict[Cause, list[str]] = {}
    for name in dict.fromkeys(name for trial in trials for name in trial.errors):
        failed = [trial for trial in trials if name in trial.errors]
        off = [trial for trial in failed if not trial.broke]
        # An unlucky problem can cost a sound formula a few digits; an inexact one loses them often.
        is_off = any(t.errors[name] > 1e-5 for t in off) or len(off) > len(trials) / 5
        numeric = [trial for trial in failed if np.isfinite(trial.errors[name])]
        if is_off or len(numeric) > len(trials) / 2:
            cause = diagnose(derivation, name, trials)
            if cause != INEXACT or any(t.errors[name] > NEAR for t in off):
                causes.setdefault(cause, []).append(name)
        elif (
            any(t.answer.error is not None and not _is_numeric(t) for t in failed)
            or len(failed) > len(trials) / 2
        ):
            cause = breakdown(min(failed, key=_size).answer, always=len(failed) == len(trials))
            causes.setdefault(cause, []).append(name)
    spoilt = {name for names in causes.values() for name in names}
    for cause, names in causes.items():
        failed = [trial for trial in trials if names[0] in trial.errors]
        clear = [t for t in failed if not t.broke and t.errors[names[0]] > 0.01]
        start = min(clear or [t for t in failed if not t.broke] or failed, key=_size)
        yield _finding(derivation, "wrong", cause, names, start, spoilt)


def _weaknesses(derivation: Derivation, trials: Sequence[Trial]) -> Iterator[Finding]:
    failed = [t for t in trials if t.broke or (t.errors and t.case.kind != "ordinary")]
    causes: dict[str, tuple[Cause, Trial]] = {}
    for trial in sorted(failed, key=_size):
        cause = fragility(derivation, trial, trials)
        causes.setdefault(cause.name, (cause, trial))
    if "overflow" in causes:  # SciPy's functions overflow without a word
        causes.pop("not a number", None)
    if len(causes) > 1:  # digits lost just short of an overflow are no second finding
        causes.pop("unknown", None)
    spoilt = {name for trial in failed for name in trial.errors}
    for cause, trial in causes.values():
        # Plain wrong numbers on many large problems are a wrong branch, not a loss of digits.
        gross = cause.name == "unknown" and sum(t.case.kind == "large" for t in failed) >= 4
        verdict = "wrong" if gross else "fragile"
        yield _finding(derivation, verdict, cause, list(trial.errors), trial, spoilt)


def _finding(
    derivation: Derivation,
    verdict: str,
    cause: Cause,
    names: list[str],
    start: Trial,
    spoilt: set[str],
) -> Finding:
    def still(trial: Trial) -> bool:
        return (
            type(trial.answer.error) is type(start.answer.error)
            and trial.broke == start.broke
            and all(
                trial.errors.get(n, 0) >= min(start.errors[n], 0.01)
                for n in names
                if n in start.errors
            )
        )

    trial = shrink(derivation, start, still)
    case, quantity = trial.case, derivation.quantity
    sound = [name for name in trial.answer.values if name not in spoilt]
    lead = ""
    if len(case.right(quantity)) > 1 and trial.answer.error is None:
        lead = _are(names, verdict) + (f"; {_are(sound, 'right')}. " if sound else ". ")
    predicts = quantity == "predictive"
    return Finding(
        quantity,
        verdict,
        cause.name,
        lead + cause.hint,
        case.problem.to_dict(),
        tuple(names),
        yours=plain(trial.answer.values),
        right=plain(case.right(quantity)),
        at=plain(case.at) if predicts else None,
        future=plain(case.problem.future(case.future)) if predicts else None,
    )


def _notes(derivation: Derivation, trials: Sequence[Trial], given: list[str]) -> Iterator[str]:
    first, setting = trials[0].case, derivation.setting
    if given and (absent := [n for n in first.right(derivation.quantity) if n not in given]):
        yield f"Not given, and so not checked: {', '.join(absent)}."
    unnamed = options(setting.family) - setting.options - {"future"}
    if unnamed := unnamed - (set(first.prior) if derivation.quantity == "ml" else set()):
        yield f"Not named, and so left at the default: {', '.join(sorted(unnamed))}."
    errors = [t.error for t in trials if t.case.kind == "ordinary" and t.errors]
    if len(errors) > FIRST_LOOK and max(errors) <= NEAR:
        yield f"It is not exact: the relative error reaches {max(errors):.0e}."
    if derivation.first_face == 0:
        yield "It counts the faces from 0, and was checked so. Problem files count them from 1."
    yield from changes(derivation.changes_inputs(first))
    if derivation.quantity in ESTIMATES:
        yield from _impossible(derivation.quantity, trials)


def changes(inputs: list[str]) -> list[str]:
    note = f"It changes its input {', '.join(inputs)} in place, which will surprise its caller."
    return [note] if inputs else []


def _impossible(quantity: str, trials: Sequence[Trial]) -> Iterator[str]:
    """Where there is no right answer none is wrong, but a negative probability deserves a word."""
    for trial in sorted(trials, key=_size):
        problem = trial.case.problem
        for index, (name, right) in enumerate(trial.case.right(quantity).items()):
            yours = trial.answer.values.get(name, np.nan)
            if np.isfinite(right).any() or not np.isfinite(yours).all():
                continue
            marginal = problem.posterior.marginals()[index]
            if np.any(np.isneginf(marginal.logpdf(yours)) & (yours != 0) & (yours != 1)):
                kind = "negative" if np.any(yours < 0) else "out of range"
                yield (
                    f"It returns an impossible value ({kind}) where no {quantity} exists: "
                    f"{name} = {np.round(yours, 4).tolist()} for a posterior {problem.posterior}. "
                    "That is not counted against it, but raising an error there is safer."
                )
                return


def _is_numeric(trial: Trial) -> bool:
    return isinstance(trial.answer.error, ArithmeticError | ValueError | Warning)


def _size(trial: Trial) -> tuple[int, int]:
    return size(trial.case)


def _are(names: Sequence[str], state: str) -> str:
    listed = " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
    return f"{listed} {'is' if len(names) == 1 else 'are'} {state}"
