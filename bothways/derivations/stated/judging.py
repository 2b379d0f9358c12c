"""The verdict on one claim about a variable's conditional or posterior distribution."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from bothways.comparisons.plain import plain
from bothways.derivations.calling.answers import Answer
from bothways.derivations.diagnosis.causes import CANCELLATION, breakdown
from bothways.derivations.result import Finding
from bothways.derivations.stated.claims import Claim, TypedClaim
from bothways.derivations.stated.explaining import Explanation, explain, is_proved
from bothways.derivations.stated.function_claims import FunctionClaim, NoDistribution
from bothways.derivations.stated.identity import Miss, attempts
from bothways.derivations.stated.laws import NoValue, is_rounded
from bothways.derivations.stated.states import Trial, log_density, with_an_empty_group
from bothways.derivations.stated.subject import Subject, Target
from bothways.notation.expressions import Size

TOLERANCE = 1e-8
IN_CODE = 1e-6
ROUNDED = 2e-3
"""For a kernel that is given in numbers alone, which have been rounded."""

OWN_NUMBERS = "It happens to be right for this problem's own numbers, but not for others."
SOME_STATES = (
    "It is correct at some states, but has no value at this one, which a sampler can reach."
)


@dataclass(frozen=True)
class Judgement:
    tried: int
    finding: Finding | None = None
    proved: bool = False
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Tested:
    claim: Claim
    target: Target
    tried: int
    miss: Miss | None
    skipped: Miss | None = None
    """A state at which the answer has no value, though it is correct wherever it has one."""


def judge(subject: Subject, readings: Sequence[Claim], quantity: str) -> Judgement:
    """`readings` are the ways in which the claim may be meant.

    A parameter that it does not mention may have been integrated out, as in a block sampler.
    """
    claim = readings[0]
    variable = claim.variable
    target = subject.target(variable)
    tested = _best(subject, readings, target)
    absent = [
        v for v in subject.statement.parameters if v.name not in {variable.name, *claim.names}
    ]
    blanket = [other for other in absent if target.depends_on(other)]
    if tested.miss and not tested.miss.error and blanket:
        ways = (
            [absent]
            if quantity == "posterior"
            else [blanket, *([v] for v in blanket[:3] if blanket[1:])]
        )
        for without in ways:
            collapsed = subject.target(variable, without)
            other = _best(subject, readings, collapsed) if collapsed.integrated_out else tested
            if left := [
                v.name for v in absent if quantity == "posterior" and collapsed.depends_on(v)
            ]:
                return _by_quadrature(subject, tested, left)
            if not other.miss or quantity == "posterior":
                tested = other
                break
    tested, notes = _at_other_sizes(subject, tested) if not tested.miss else (tested, [])
    if tested.miss:
        return Judgement(tested.tried, _finding(subject, tested, tested.miss, quantity))
    if tested.skipped and isinstance(tested.claim, FunctionClaim):
        return Judgement(tested.tried, _finding(subject, tested, tested.skipped, quantity))
    return Judgement(
        tested.tried,
        None,
        not notes and is_proved(tested.claim, tested.target),
        (*notes, *_notes(subject, tested, quantity)),
    )


def _varied(subject: Subject, claim: Claim) -> frozenset[str]:
    """A function may take from its surroundings whatever it does not name.

    A formula that names none of the observations that it needs has had their numbers put in.
    """
    needed = {v.name for v in subject.statement.observed} & subject.beside[claim.variable.name]
    is_general = isinstance(claim, TypedClaim) and not _is_numeric(subject, claim)
    if is_general and (not needed or needed & claim.names):
        return frozenset(subject.given_names)
    return claim.names & subject.given_names


def _is_numeric(subject: Subject, claim: Claim) -> bool:
    """Whether the problem's own numbers have been put in for all of its names."""
    if not isinstance(claim, TypedClaim):
        return False
    if subject.given_names.isdisjoint(subject.beside[claim.variable.name]):
        return False  # there is nothing that it should have named
    symbols = {symbol for f in claim.law.arguments.values() for symbol in f.free_symbols}
    return not any(isinstance(s, Size) or s.name in subject.given_names for s in symbols)


def _test(subject: Subject, claim: Claim, target: Target, trials: Iterable[Trial]) -> _Tested:
    tolerance = TOLERANCE if isinstance(claim, TypedClaim) else IN_CODE
    if isinstance(claim, TypedClaim) and _is_numeric(subject, claim) and _has_decimals(claim):
        tolerance = ROUNDED
    tried, passed, undefined = 0, 0, list[Miss]()
    for trial in trials:
        tried += 1
        for miss in attempts(claim, target, trial, tolerance):
            if miss and not miss.error:
                return _Tested(claim, target, tried, miss)
            passed += miss is None
            undefined += [miss] if miss else []
    # A formula may have no value at a few states, as the mean of an empty group has none.
    if len(undefined) > passed and not (passed and isinstance(claim, FunctionClaim)):
        return _Tested(claim, target, tried, undefined[0])
    return _Tested(claim, target, tried, None, undefined[0] if undefined else None)


def _has_decimals(claim: TypedClaim) -> bool:
    numbers = (atom for f in claim.law.arguments.values() for atom in f.atoms() if atom.is_Rational)
    return any(abs(number.p) >= 100 and number.q > 1 for number in numbers)


def _best(subject: Subject, readings: Sequence[Claim], target: Target) -> _Tested:
    """The first reading that passes; or else the first that gives numbers."""
    results = []
    for claim in readings:
        if getattr(claim, "variant", 0) and not any(getattr(c, "reading", "") for c in readings):
            continue  # a distribution has only one meaning
        trials = list(
            subject.trials(_varied(subject, claim), likely=isinstance(claim, FunctionClaim))
        )
        if not trials:
            raise ValueError(
                "the model's density is zero at every state that was tried. Are the data possible?"
            )
        if isinstance(claim, FunctionClaim):
            trials += _with_empty_groups(subject, claim, trials[-1])
        results.append(_test(subject, claim, target, trials))
        if (miss := results[-1].miss) and not miss.error and _is_numeric(subject, claim):
            told = explain(claim, target, miss, subject)
            pairs = [(told.yours[key], told.right[key]) for key in told.right if key.isidentifier()]
            if pairs and all(is_rounded(*map(np.asarray, pair)) for pair in pairs):
                return replace(results[-1], miss=None)
        if not results[-1].miss and not (results[-1].skipped and isinstance(claim, FunctionClaim)):
            return results[-1]
    return min(results, key=lambda each: (bool(each.miss), bool(each.miss and each.miss.error)))


def _with_empty_groups(subject: Subject, claim: Claim, trial: Trial) -> list[Trial]:
    """The possible states, among those in which a label that the function takes is unused."""
    labels = claim.names - {claim.variable.name}
    return [
        other
        for other in with_an_empty_group(subject.statement, trial, labels)
        if np.isfinite(log_density(subject.terms, other.everything)[0][0])
    ]


def _at_other_sizes(subject: Subject, tested: _Tested) -> tuple[_Tested, list[str]]:
    """Writing 8 for the eight schools is no mistake. Writing one length for another is."""
    claim, notes = tested.claim, []
    if not isinstance(claim, TypedClaim) or _varied(subject, claim) != subject.given_names:
        return tested, []
    sizes = subject.inputs.sizes
    used = {s for f in claim.law.arguments.values() for s in f.free_symbols if isinstance(s, Size)}
    for size, trial in subject.other_sizes(_varied(subject, claim)):
        other = _test(subject, claim, tested.target, [trial])
        if other.miss and not other.miss.error:
            is_confused = any(each != size and sizes[each] == sizes[size] for each in used)
            if is_confused or (size in used and not subject.roles.positions & subject.given_names):
                return replace(other, tried=tested.tried + 1), []
            notes.append(
                f"It holds for data of this form, with {size} = {sizes[size]}, but not for others."
            )
        tested = replace(tested, tried=tested.tried + 1)
    return tested, notes


def _finding(subject: Subject, tested: _Tested, miss: Miss, quantity: str) -> Finding:
    claim, target, verdict = tested.claim, tested.target, "wrong"
    passed_others = tested.tried > 1 and bool(_varied(subject, claim))
    answer = Answer({}, None if isinstance(miss.error, NoValue) else miss.error)
    if miss is tested.skipped:
        cause, verdict = breakdown(answer), "fragile"
        told = Explanation(cause.name, f"{claim.variable.name}: {SOME_STATES} {cause.hint}")
    elif miss.error:
        cause = breakdown(answer, always=True)
        told = Explanation(cause.name, f"{claim.variable.name}: {cause.hint}")
        verdict = "inconclusive" if isinstance(miss.error, NoDistribution) else verdict
    elif isinstance(claim, FunctionClaim) and passed_others and _is_far_from_zero(subject, miss):
        told, verdict = Explanation(CANCELLATION.name, CANCELLATION.hint), "fragile"
    else:
        told = explain(claim, target, miss, subject)
        varied = _varied(subject, claim)
        for trial in (
            subject.small_trials(varied) if isinstance(claim, TypedClaim) and varied else ()
        ):
            small = _test(subject, claim, target, [trial]).miss
            if (
                small
                and not small.error
                and (again := explain(claim, target, small, subject)).cause == told.cause
            ):
                miss, told = small, again
                break
        own = list(islice(subject.trials((), likely=isinstance(claim, FunctionClaim)), 2))
        if varied and own and not _test(subject, claim, target, own).miss:
            told = replace(told, diagnosis=f"{told.diagnosis} {OWN_NUMBERS}")
    state = {
        name: value for name, value in miss.trial.state.items() if name not in target.integrated_out
    }
    state = {
        name: v
        for name, v in state.items()
        if name != claim.variable.name and target.depends_on(subject.statement[name])
    }
    where = dict(zip((index.name for index in claim.variable.indices), miss.entry, strict=False))
    return Finding(
        quantity,
        verdict,
        told.cause,
        told.diagnosis,
        subject.problem_file(miss.trial.inputs),
        (claim.variable.name,),
        plain(told.yours),
        plain(told.right),
        proved=told.proved,
        state=plain(state | {letter: k + 1 for letter, k in where.items()}),
    )


def _is_far_from_zero(subject: Subject, miss: Miss) -> bool:
    """Whether it failed on the problem's own data, and their raw squares would cancel."""
    data = (miss.trial.inputs.values[variable.name] for variable in subject.statement.observed)
    return miss.trial.is_own and any(x.size > 1 and abs(x.mean()) > 1e4 * x.std() > 0 for x in data)


def _notes(subject: Subject, tested: _Tested, quantity: str) -> list[str]:
    claim, name, notes = tested.claim, tested.claim.variable.name, []
    if (gone := ", ".join(tested.target.integrated_out)) and quantity != "posterior":
        notes.append(
            f"This is {name}'s conditional with {gone} integrated out. "
            f"In a sampler, draw {gone} straight after it."
        )
    if isinstance(claim, TypedClaim) and _varied(subject, claim) != subject.given_names:
        notes.append(f"The answer for {name} names no data, and was checked on this problem's own.")
    if isinstance(claim, FunctionClaim):
        if claim.first:
            notes.append(f"The function for {name} counts from 1, and was checked so.")
        if claim.reading:
            notes.append(f"What the function for {name} returns was read as {claim.reading}.")
    if tested.skipped:
        notes.append(
            f"The answer for {name} has no value at some states ({tested.skipped.error}). "
            "Is a group empty?"
        )
    return notes


def _by_quadrature(subject: Subject, tested: _Tested, left: list[str]) -> Judgement:
    """A marginal posterior with no closed form is compared with the numerical one."""
    claim, name = tested.claim, tested.claim.variable.name
    trial = next(subject.trials(()))
    others = claim.names & set(trial.state) - {name}
    verdict, diagnosis = (
        "inconclusive",
        f"{', '.join(left)} cannot be integrated out in closed form, so this was not checked.",
    )
    if (
        not others
        and not np.ndim(trial.state[name])
        and (posterior := subject.solved(subject.inputs))
    ):
        marginal = posterior.marginals()[list(trial.state).index(name)]
        points = np.asarray(marginal.quantile(np.linspace(0.02, 0.98, 13)))
        gaps = claim.at(trial, ()).log_density(points)[0] - marginal.logpdf(points)
        if np.ptp(gaps) < 1e-3:
            return Judgement(
                1,
                notes=(
                    f"The answer for {name} was compared with quadrature, on this problem alone.",
                ),
            )
        verdict = "wrong"
        diagnosis = (
            f"It is not {name}'s marginal posterior, which has no closed form here: "
            f"that needs {', '.join(left)} integrated out."
        )
    hint = " If it is meant to be conditional on the rest, give it as conditionals=."
    file = subject.problem_file(subject.inputs)
    return Judgement(
        1, Finding("posterior", verdict, "no closed form", diagnosis + hint, file, (name,))
    )
