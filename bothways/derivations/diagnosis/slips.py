"""Make a common mistake in the update on purpose, and see whether it gives the user's numbers."""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import partial
from itertools import permutations, product

import numpy as np

from bothways.closed_form.distributions import Beta
from bothways.closed_form.types import Array, Real
from bothways.derivations.cases.case import Case, Inputs
from bothways.derivations.diagnosis.clues import Cause, Clues, same, times
from bothways.derivations.diagnosis.misreadings import Convert, confusions, real_valued

type Slip = tuple[str, str, Callable[[Case], Inputs]]
"""A mistake: the name and hint of its Cause, and the posterior's fields that it would give."""

CROSS = "the cross term, for the gap between the data and the prior's mean"


def in_update(clues: Clues) -> Iterator[Cause]:
    """The update has a slip, which then shows in whatever is derived from the posterior."""
    direct = clues.quantity == "posterior"
    names = [clues.output] if direct else real_valued(clues.first.prior)
    slips = [*_between_fields(clues), *(s for name in names for s in _in_field(clues, name))]
    slips += [] if direct else [s for name in names for s in _after_update(name)]
    yield from _fitting(clues, slips)


def in_counting(clues: Clues) -> Iterator[Cause]:
    for name in real_valued(clues.first.prior):
        hint = f"{name} grows by the number of observations, N, where something else belongs."
        yield from _fitting(clues, [("count for sum", hint, _adding(name, lambda c: c.n))])


def in_exponents(clues: Clues) -> Iterator[Cause]:
    names = real_valued(clues.first.prior)
    yield from _fitting(clues, _offsets(names))
    if "d" in clues.first.summaries:
        yield from _fitting(clues, _dimension_offsets(names))


def _fitting(clues: Clues, slips: Iterable[Slip]) -> Iterator[Cause]:
    def value(slip: Callable[[Case], Inputs], case: Case) -> Array:
        if clues.quantity == "posterior":
            return slip(case).get(clues.output, np.nan)
        return clues.exact(case.with_posterior(slip(case)))

    if clues.quantity not in ("ml", "log_evidence"):
        yield from clues.fitting((name, hint, partial(value, slip)) for name, hint, slip in slips)


def _gain(case: Case, name: str) -> Array:
    """What the data add to a field of the prior."""
    return case.exact("posterior")[name] - np.asarray(case.prior[name], dtype=float)


def _adding(name: str, gain: Callable[[Case], Real]) -> Callable[[Case], Inputs]:
    """An update in which the data add `gain` to one field."""
    return lambda case: {name: case.prior[name] + gain(case)}


def _between_fields(clues: Clues) -> Iterator[Slip]:
    prior = clues.first.prior
    is_beta = isinstance(clues.first.problem.prior, Beta)
    pairs = permutations(real_valued(prior), 2)
    alike = [(f, g) for f, g in pairs if np.shape(prior[f]) == np.shape(prior[g])]

    def crossed(f: str, g: str, c: Case) -> Inputs:
        return {f: c.prior[f] + _gain(c, g), g: c.prior[g] + _gain(c, f)}

    def borrowed(f: str, g: str, keep: int, c: Case) -> Inputs:
        return {f: c.prior[f] + keep * _gain(c, f) + _gain(c, g)}

    for f, g in alike:
        if is_beta:
            what = "failures" if f == "b" else "successes"
            hint = f"{f} grows by all the trials, where only the {what} belong."
            yield "trials for failures", hint, partial(borrowed, f, g, 1)
        # α + N could be a swap with ν's update, but a missing ½ is the likelier cause.
        if not any(same(_gain(clues.first, f) * k, _gain(clues.first, g)) for k in (2, 0.5)):
            hint = f"The updates are swapped: {f} gets what the data should add to {g}."
            if clues.quantity != "posterior":
                yield "swapped", hint, partial(crossed, f, g)
            yield "swapped", hint, partial(borrowed, f, g, 0)


def _in_field(clues: Clues, name: str) -> Iterator[Slip]:
    def gaining(factor: Callable[[Case], float]) -> Callable[[Case], Inputs]:
        """An update in which the data add `factor` times what they should."""
        return _adding(name, lambda c: factor(c) * _gain(c, name))

    def gains(term: Callable[[Case], float]) -> bool:
        return all(same(_gain(case, name), term(case)) for case in clues.cases[:3])

    half_n, whole_n = gains(lambda c: c.n / 2), gains(lambda c: c.n)
    hint = f"The prior's {name} is returned unchanged: the data never reach it."
    yield "prior unchanged", hint, gaining(lambda c: 0)
    hint = f"The prior is ignored in {name}: it holds only what the data add."
    yield "prior ignored", hint, lambda c: {name: _gain(c, name)}
    if half_n:
        hint = f"{name} grows by N where N/2 belongs."
        hint += " What power of the variance has one observation?"
        yield "N for N/2", hint, gaining(lambda c: 2)
        hint = f"N/2 is rounded down in {name}, as by `//`. An odd N adds a half."
        yield "integer division", hint, gaining(lambda c: c.n // 2 / (c.n / 2))
    hint = f"A ½ is missing: the data add twice as much to {name} as they should."
    yield "missing half", hint, gaining(lambda c: 2)
    hint = f"A stray ½: the data add half as much to {name} as they should"
    yield "stray half", f"{hint}{' (N/2 for N)' * whole_n}.", gaining(lambda c: 0.5)
    hint = f"A sign is wrong: the data move {name} in the opposite direction."
    yield "sign", hint, gaining(lambda c: -1)
    counted = half_n or whole_n
    hint = f"N − 1 stands for N in the update of {name}. No degree of freedom is lost here."
    yield "N − 1 for N", hint, gaining(lambda c: (c.n - 1) / c.n)
    if not counted:
        yield "N − 1 for N", hint, gaining(lambda c: c.n / (c.n - 1))
    what = "by one observation, however many there are" if counted else "by a mean, not a sum"
    hint = f"{name} grows {what}: a factor N is missing."
    yield "mean for sum", hint, gaining(lambda c: 1 / c.n)
    hint = f"The data add N times too much to {name}, as if a sum stood for a mean."
    yield "sum for mean", hint, gaining(lambda c: c.n)
    if name in ("lower", "minimum") and "m" in clues.first.summaries:
        hint = f"{name} is the smaller of two bounds, but both must hold at once."
        yield "min for max", hint, lambda c: {name: np.minimum(c.prior[name], c.inputs["m"])}
    if "mu0" in clues.first.prior and name != "mu0" and not counted:
        yield from _in_squares(name)


def centred(case: Case) -> Case:
    """The case with the prior's mean set to the data's, so that there is no cross term."""
    return case.edited({"mu0": next(iter(case.exact("ml").values()))})


def _in_squares(name: str) -> Iterator[Slip]:
    """The update adds the data's sum of squares and a cross term. Give either a wrong weight."""

    def weighted(within: Callable[[int], float], cross: float, case: Case) -> Inputs:
        spread = _gain(centred(case), name)
        gap = _gain(case, name) - spread
        return {name: case.prior[name] + within(case.n) * spread + cross * gap}

    squares = "the data's own sum of squares"
    table: list[tuple[str, str, Callable[[int], float], float]] = [
        ("missing cross term", f"lacks {CROSS}. Complete the square", lambda n: 1, 0),
        ("missing term", f"lacks {squares}", lambda n: 0, 1),
        ("missing half", f"has a ½ missing from {squares}", lambda n: 2, 1),
        ("missing half", f"has a ½ missing from {CROSS}", lambda n: 1, 2),
        ("missing cross term", f"lacks a ½, and also {CROSS}", lambda n: 2, 0),
        ("stray half", f"has a stray ½ on {squares}", lambda n: 0.5, 1),
        ("stray half", f"has a stray ½ on {CROSS}", lambda n: 1, 0.5),
        ("sign", f"has the wrong sign on {CROSS}", lambda n: 1, -1),
        ("N − 1 for N", f"mixes N − 1 and N in {squares}", lambda n: n / (n - 1), 1),
        ("N − 1 for N", f"mixes N − 1 and N in {squares}", lambda n: (n - 1) / n, 1),
        ("mean for sum", f"has a variance in place of {squares}", lambda n: 1 / n, 1),
        ("mean for sum", f"has a variance in place of {squares}", lambda n: 1 / (n - 1), 1),
    ]
    for cause, text, within, cross in table:
        yield cause, f"The update of {name} {text}.", partial(weighted, within, cross)


def _after_update(name: str) -> Iterator[Slip]:
    def converted(convert: Convert, case: Case) -> Inputs:
        return {name: convert(case.exact("posterior")[name])}

    for cause, hint, convert, _ in confusions(name):
        yield cause, hint, partial(converted, convert)


def _offsets(names: list[str]) -> Iterator[Slip]:
    def moved(group: list[str], by: float, case: Case) -> Inputs:
        return {name: case.exact("posterior")[name] + by for name in group}

    for group in [*([name] for name in names), *([names] if len(names) > 1 else [])]:
        for by in (1, -1, 0.5, -0.5, 2, -2, 1.5, -1.5):
            side = "large" if by > 0 else "small"
            hint = (
                f"A constant is off: this is the answer if the posterior's {' and '.join(group)} "
                f"were too {side} by {times(Fraction(by), '')}. Recount the exponents."
            )
            yield "offset", hint, partial(moved, group, by)


def _dimension_offsets(names: list[str]) -> Iterator[Slip]:
    def moved(name: str, sign: int, extra: int, case: Case) -> Inputs:
        return {name: case.exact("posterior")[name] + sign * (case.summaries["d"] + extra)}

    amounts = {0: "d", -1: "d − 1", 1: "d + 1"}
    for name, sign, extra in product(names, (1, -1), amounts):
        hint = (
            f"This is the answer if the posterior's {name} were too "
            f"{'large' if sign > 0 else 'small'} by {amounts[extra]}. "
            "Look at how the dimension, d, enters."
        )
        cause = "wrong degrees of freedom" if name == "df" else "offset"
        yield cause, hint, partial(moved, name, sign, extra)
