"""Try a derivation on every problem, and turn its failures into a verdict and findings."""

import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from bothways.comparisons.catalog import Family
from bothways.comparisons.plain import plain
from bothways.comparisons.verdict.worst import worst
from bothways.derivations.calling.attempts import Attempt, try_on
from bothways.derivations.calling.derivation import Derivation, Work, readings
from bothways.derivations.calling.printing import PRINTS, silenced
from bothways.derivations.cases.case import ESTIMATES, Case
from bothways.derivations.cases.generating import STRESS, cases, options
from bothways.derivations.diagnosis.causes import INEXACT, breakdown, diagnose, fragility
from bothways.derivations.diagnosis.clues import Cause
from bothways.derivations.diagnosis.shrinking import shrink
from bothways.derivations.result import Checked, Finding

FIRST_CASES = 8
"""The number of problems that are used to find out how a function expects to be called."""

STRESS_SECONDS = 1.0
"""After this much CPU time, a slow function gets only one stress problem of each kind."""

NEAR = 1e-6
"""The relative error allowed to an optimiser or a quadrature, unless the errors have a pattern."""


def check(family: Family, quantity: str, work: Work) -> Checked:
    """Look for mistakes on ordinary problems and, if there are none, on extreme ones."""
    with silenced() as sink:
        derivation = _best(readings(family, quantity, work)).with_outputs_varied()
        problems = cases(derivation.setting)
        attempts = [try_on(derivation, case) for case in problems if case.kind == "ordinary"]
        findings = list(_mistakes(derivation, [attempt for attempt in attempts if attempt.judged]))
        if not findings:
            attempts += _stressed(derivation, problems)
            findings = list(_weaknesses(derivation, attempts))
        given = dict.fromkeys(name for attempt in attempts for name in attempt.answer.values)
        notes = list(_notes(derivation, attempts, list(given)))
    judged = sum(attempt.judged for attempt in attempts)
    if not judged:
        raise ValueError(f"the {quantity} of {family.name} exists in none of the test problems")
    outputs = {n: worst((f.verdict for f in findings if n in f.outputs), "correct") for n in given}
    notes += [PRINTS] * sink.printed
    return Checked(quantity, outputs, judged, tuple(findings), tuple(notes))


def _best(candidates: Iterable[Derivation]) -> Derivation:
    """The first way to call the work that makes it correct, or else the one that fails least."""
    scored = []
    for derivation in candidates:
        quantity = derivation.quantity
        usable = (case for case in cases(derivation.setting) if case.has(quantity))
        attempts = [try_on(derivation, case) for case in islice(usable, FIRST_CASES)]
        passed = sum(attempt.judged and not attempt.errors for attempt in attempts)
        failed = sum(bool(attempt.errors) for attempt in attempts)
        if passed and not failed:
            return derivation
        raised = sum(attempt.answer.error is not None for attempt in attempts)
        # A list or a string may hide an error without fixing it: `2 * x` repeats a list.
        suspect = derivation.arrays not in ("given", "float") and failed >= passed
        scored.append(((suspect, raised, failed), derivation))
    return min(scored, key=lambda pair: pair[0])[1]


def _stressed(derivation: Derivation, problems: Sequence[Case]) -> Iterator[Attempt]:
    start = time.thread_time()
    for i, case in enumerate(case for case in problems if case.kind != "ordinary"):
        if i >= len(set(STRESS)) and time.thread_time() - start > STRESS_SECONDS:
            return
        yield try_on(derivation, case)


def _mistakes(derivation: Derivation, attempts: Sequence[Attempt]) -> Iterator[Finding]:
    """The mistakes that ordinary problems show. Outputs that share a cause share a finding."""
    causes: dict[Cause, list[str]] = {}
    for name in dict.fromkeys(name for attempt in attempts for name in attempt.errors):
        failed = [a for a in attempts if name in a.errors]
        off = [a.errors[name] for a in failed if not a.broke]
        # An unlucky problem can cost a good formula a few digits; an inexact one loses them often.
        is_off = max(off, default=0) > 1e-5 or len(off) > len(attempts) / 5
        if is_off or sum(np.isfinite(a.errors[name]) for a in failed) > len(attempts) / 2:
            cause = diagnose(derivation, name, attempts)
            if cause != INEXACT or max(off, default=0) > NEAR:
                causes.setdefault(cause, []).append(name)
        # A failure of arithmetic on a few problems is only fragility, and is reported later.
        elif any(map(_has_bug, failed)) or len(failed) > len(attempts) / 2:
            cause = breakdown(min(failed, key=_size).answer, always=len(failed) == len(attempts))
            causes.setdefault(cause, []).append(name)
    affected = {name for names in causes.values() for name in names}
    for cause, names in causes.items():
        failed = [attempt for attempt in attempts if names[0] in attempt.errors]
        clear = [a for a in failed if not a.broke and a.errors[names[0]] > 0.01]
        start = min(clear or [a for a in failed if not a.broke] or failed, key=_size)
        yield _finding(derivation, "wrong", cause, names, start, affected)


def _weaknesses(derivation: Derivation, attempts: Sequence[Attempt]) -> Iterator[Finding]:
    """The numerical weaknesses of a formula whose algebra is correct, one for each cause."""
    failed = [a for a in attempts if a.broke or (a.errors and a.case.kind != "ordinary")]
    causes: dict[str, tuple[Cause, Attempt]] = {}
    for attempt in sorted(failed, key=_size):
        cause = fragility(derivation, attempt, attempts)
        causes.setdefault(cause.name, (cause, attempt))
    if "overflow" in causes:  # SciPy's functions overflow without setting NumPy's flag
        causes.pop("not a number", None)
    if len(causes) > 1:  # digits lost just short of an overflow have the same cause
        causes.pop("unknown", None)
    affected = {name for attempt in failed for name in attempt.errors}
    for cause, attempt in causes.values():
        # Wrong numbers on many large problems point to a wrong branch, not to lost digits.
        gross = cause.name == "unknown" and sum(a.case.kind == "large" for a in failed) >= 4
        verdict = "wrong" if gross else "fragile"
        yield _finding(derivation, verdict, cause, list(attempt.errors), attempt, affected)


def _finding(
    derivation: Derivation,
    verdict: str,
    cause: Cause,
    names: list[str],
    start: Attempt,
    affected: set[str],
) -> Finding:
    """Shrink the failure `start` to a counterexample. `affected` has every wrong output."""
    attempt = shrink(derivation, start, names)
    case, quantity = attempt.case, derivation.quantity
    unaffected = [name for name in attempt.answer.values if name not in affected]
    lead = ""  # with several outputs, say first which of them are wrong
    if len(case.exact(quantity)) > 1 and attempt.answer.error is None:
        lead = _are(names, verdict) + (f"; {_are(unaffected, 'right')}. " if unaffected else ". ")
    predicts = quantity == "predictive"
    return Finding(
        quantity,
        verdict,
        cause.name,
        lead + cause.hint,
        case.problem.to_dict(),
        tuple(names),
        yours=plain(attempt.answer.values),
        right=plain(case.exact(quantity)),
        at=plain(case.at) if predicts else None,
        future=plain(case.problem.future(case.future)) if predicts else None,
    )


def _notes(derivation: Derivation, attempts: Sequence[Attempt], given: list[str]) -> Iterator[str]:
    first, setting = attempts[0].case, derivation.setting
    if given and (absent := [n for n in first.exact(derivation.quantity) if n not in given]):
        yield f"Not given, and so not checked: {', '.join(absent)}."
    unnamed = options(setting.family) - setting.options - {"future"}
    if unnamed := unnamed - (set(first.prior) if derivation.quantity == "ml" else set()):
        yield f"Not named, and so left at the default: {', '.join(sorted(unnamed))}."
    errors = [a.error for a in attempts if a.case.kind == "ordinary" and a.errors]
    if len(errors) > FIRST_CASES and max(errors) <= NEAR:
        yield f"It is not exact: the relative error reaches {max(errors):.0e}."
    if derivation.first_face == 0:
        yield "It counts the faces from 0, and was checked so. Problem files count them from 1."
    yield from changes(derivation.changes_inputs(first))
    if derivation.quantity in ESTIMATES:
        yield from _impossible(derivation.quantity, attempts)


def changes(inputs: list[str]) -> list[str]:
    note = f"It changes its input {', '.join(inputs)} in place, which will surprise its caller."
    return [note] if inputs else []


def _impossible(quantity: str, attempts: Sequence[Attempt]) -> Iterator[str]:
    """Where no estimate exists, any answer passes, but an impossible one gets a note."""
    for attempt in sorted(attempts, key=_size):
        problem = attempt.case.problem
        for index, (name, exact) in enumerate(attempt.case.exact(quantity).items()):
            yours = attempt.answer.values.get(name, np.nan)
            if np.isfinite(exact).any() or not np.isfinite(yours).all():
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


def _has_bug(attempt: Attempt) -> bool:
    """Whether it raised an error that is not about arithmetic, such as a NameError."""
    return not isinstance(attempt.answer.error, ArithmeticError | ValueError | Warning | None)


def _size(attempt: Attempt) -> tuple[int, int]:
    case = attempt.case
    return sum(np.size(value) for value in (*case.data.values(), *case.prior.values())), case.n


def _are(names: Sequence[str], state: str) -> str:
    listed = " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
    return f"{listed} {'is' if len(names) == 1 else 'are'} {state}"
