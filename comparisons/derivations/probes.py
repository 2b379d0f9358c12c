"""Where no known mistake fits, change one input at a time to find where the trouble lies."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from bothways.closed_form.validate import Values
from bothways.comparisons.derivations.case import Case
from bothways.comparisons.derivations.clues import Cause, Clues, same
from bothways.comparisons.derivations.relations import DROPPED
from bothways.comparisons.derivations.slips import CROSS, centred


def no_effect(clues: Clues) -> Iterator[Cause]:
    """An input that should matter and does not, or the reverse."""

    def idle(part: str, name: str, mine: bool, case: Case) -> bool:
        moved = _nudged(case, part, name)
        yours = same(clues.ask(moved), clues.ask(case))
        right = same(clues.right(moved), clues.right(case))
        if yours and right:
            raise ValueError("this problem cannot tell")
        return yours if mine else right

    places = [("prior", name) for name in clues.first.prior]
    places += [("data", name) for name in clues.first.data if name != "faces"]
    if lost := [place for place in places if clues.always(partial(idle, *place, True))]:
        names = ", ".join(name for _, name in lost)
        has = f"{names} {'has' if len(lost) == 1 else 'have'} no effect on it, but should."
        if set(lost) >= {("prior", name) for name in clues.first.prior}:
            yield Cause("prior ignored", f"The prior is ignored: {has}")
        if all(part == "prior" for part, _ in lost):
            yield Cause("no effect", f"Part of the prior is ignored: {has}")
        yield Cause("no effect", f"An input is ignored: {has}")
    if extra := [name for part, name in places if clues.always(partial(idle, part, name, False))]:
        yield Cause("stray input", f"It depends on {', '.join(extra)}, but should not.")


def in_constant(clues: Clues) -> Iterator[Cause]:
    """The log evidence is off by a term in the data alone, or in the prior alone."""
    if clues.quantity != "log_evidence":
        return

    def gap(case: Case) -> Values:
        return clues.ask(case) - clues.right(case)

    def steady(part: str, names: list[str], case: Case) -> bool:
        return all(same(gap(_nudged(case, part, name)), gap(case)) for name in names)

    def for_any_data(case: Case) -> bool:
        other = clues.cases[clues.cases.index(case) - 1]
        try:
            moved = other.edited(case.prior)
        except ValueError:  # the two differ in dimension
            moved = _nudged(case, "data", next(iter(case.data)))
        return same(gap(moved), gap(case))

    if clues.always(partial(steady, "prior", list(clues.first.prior))):
        yield Cause(
            DROPPED,
            "A constant that depends on the data alone, such as a factorial or a binomial "
            "coefficient, is dropped or is one too many. The evidence is that of the data as "
            f"given ({', '.join(clues.first.data)}): a count has a coefficient, a sequence none.",
        )
    if clues.always(for_any_data):
        hint = (
            "It is off by a term in the prior alone: is the prior's normalising constant dropped?"
        )
        yield Cause(DROPPED, hint)


def special_cases(clues: Clues) -> Iterator[Cause]:
    """It comes out right when some input has a special value."""

    def right_in(case: Case) -> bool:
        if not np.isfinite(clues.right(case)).all():
            raise ValueError("there is no right value")
        return same(clues.ask(case), clues.right(case))

    def right_with(part: str, name: str, value: Values, case: Case) -> bool:
        now = getattr(case, part)[name]
        level = np.mean(now) if value is None else value
        square = np.ndim(now) == 2 and len(now) == now.shape[1]
        flat = np.eye(len(now)) if square else np.ones_like(now)
        return right_in(case.edited(**{part: {name: (level * flat)[()]}}))

    first = clues.first
    located = "mu0" in first.prior and clues.quantity != "ml"
    if located and clues.always(lambda case: right_in(centred(case))):
        if clues.output in ("mu0", "mu", "coef"):
            hint = "It averages the prior's mean and the data's, but with the wrong weights."
            yield Cause("wrong weights", hint)
        hint = f"It is right only when mu0 equals the data's own estimate, so look at {CROSS}."
        yield Cause("wrong cross term", hint)
    places = [("prior", name) for name in first.prior]
    places += [("data", name) for name in list(first.data)[1:] if name != "faces"]
    for part, name in places:
        for value in (None, 0, 1):
            if clues.always(partial(right_with, part, name, value)):
                when = (
                    f"the entries of {name} are all equal"
                    if value is None
                    else f"{name} is {value}"
                )
                yield Cause(
                    "special case", f"It is right only when {when}. Look at how {name} enters."
                )
    name = next(iter(first.data))
    if np.ndim(first.data[name]) == 1 and clues.always(partial(right_with, "data", name, None)):
        hint = f"It is right only when all of {name} are equal. Look at how their spread enters."
        yield Cause("special case", hint)


def _nudged(case: Case, part: str, name: str) -> Case:
    value = np.asarray(getattr(case, part)[name])
    if value.dtype.kind == "f":
        matrix = value.ndim == 2 and len(value) == value.shape[1]
        candidates = [value * 1.37 + (0 if matrix else 0.11), value * 0.63]
    elif value.dtype.kind in "ib":
        bumped = np.where(np.arange(value.size).reshape(value.shape), value, 1 - value)
        candidates = [value * 3 + 1, value + 1, value - 1, bumped.astype(value.dtype)]
    else:
        candidates = []
    for candidate in candidates:
        try:
            return case.edited(**{part: {name: candidate[()]}})
        except ValueError:
            continue
    raise ValueError(f"{name} cannot be changed alone")
