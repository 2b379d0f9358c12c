"""Make a failing problem as small and round as it can be while it still fails in the same way."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from bothways.closed_form.validate import Values
from bothways.derivations.calling.attempts import Trial, judge
from bothways.derivations.calling.derivation import Derivation
from bothways.derivations.cases.case import Case
from bothways.derivations.cases.generating import OFFSET, rounded, to_whole

ROUND = (1, 0, 2, 3, 4, 5, 10, -1, 0.5, 20, 100, 1000)
"""The easiest numbers to work with, in that order."""

MAX_STEPS = 250


def size(case: Case) -> tuple[int, int]:
    return sum(np.size(value) for value in (*case.data.values(), *case.prior.values())), case.n


def shrink(derivation: Derivation, trial: Trial, still: Callable[[Trial], bool]) -> Trial:
    """Greedily: take any simpler value of any input with which the failure is `still` there."""
    steps = MAX_STEPS if trial.case.n <= 20 else MAX_STEPS // 8

    def improved(candidates: Iterator[Callable[[], Case]]) -> bool:
        nonlocal trial, steps
        for make in candidates:
            if (steps := steps - 1) < 0:
                break
            with suppress(ValueError):  # not every simpler number makes a valid problem
                case = make()
                if case.n and case.problem.prior.proper >= trial.case.problem.prior.proper:
                    simpler = judge(derivation, case)
                    if still(simpler):
                        trial = simpler
                        return True
        return False

    places = derivation.places(trial.case)
    if derivation.quantity == "predictive":
        improved(_single_outcomes(trial.case))
        places += [("future", ""), ("at", "")]
    while any([improved(_edits(trial.case, *place)) for place in places]):  # noqa: C419
        pass
    return trial


def _single_outcomes(case: Case) -> Iterator[Callable[[], Case]]:
    for point in case.at:
        yield lambda point=point: replace(case, points=np.array([point]))  # type: ignore[misc]


def _edits(case: Case, part: str, name: str) -> Iterator[Callable[[], Case]]:
    problem = case.problem

    def edit(value: Values) -> Case:
        if part in ("prior", "data"):
            return case.edited(**{part: {name: value}})
        future = problem.future(value if part == "future" else case.future)
        at = problem.closed_form.outcomes(value if part == "at" else case.at, problem.data, future)
        return replace(case, points=at, future=None if case.future is None else future)

    values = {"prior": case.prior, "data": case.data}.get(part, {})
    now = values[name] if values else case.at if part == "at" else case.future
    if np.asarray(now).dtype.kind in "if":
        for simpler in _simpler(np.asarray(now + np.int64(0))):
            if _cost(simpler) < _cost(now):
                yield lambda simpler=simpler: edit(simpler[()])  # type: ignore[misc]


def _simpler(array: Values) -> Iterator[Values]:
    """The whole array at once, then entry by entry."""
    base = _base(array)
    if array.ndim == 2 and len(array) == array.shape[1]:
        yield np.eye(len(array))
    if array.size > 1:
        yield from (base + number for number in (1, 0))
        yield np.asarray(to_whole(array))
        yield from (np.asarray(rounded(array, figures)) for figures in (1, 2))
    if array.size > 12:
        return
    for index in np.ndindex(array.shape):
        near = (np.round(array[index]), *(rounded(float(array[index]), n) for n in (1, 2, 3)))
        for number in (*(base[index] + each for each in ROUND), *near):
            if array.dtype.kind == "f" or number % 1 == 0:
                simpler = array.copy()
                simpler[index] = number
                yield simpler


def _base(array: Values) -> Values:
    """Numbers near the large offset are round if they are that plus a round number."""
    return np.where(np.abs(array - OFFSET) < 1e6, OFFSET, 0).astype(array.dtype)


def _cost(value: Values) -> float:
    numbers = np.ravel(value)[:50]
    return sum(
        ROUND.index(x) if x in ROUND else 20 * len(f"{abs(x):.14e}".split("e")[0].rstrip("0"))
        for x in (numbers - _base(numbers)).tolist()
    )
