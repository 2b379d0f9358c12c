"""Make a common slip on purpose in the update, and see if it fits."""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import partial
from itertools import permutations, product

import numpy as np

from bothways.closed_form.distributions import Beta
from bothways.closed_form.validate import Values
from bothways.derivations.cases.case import Case, Outputs
from bothways.derivations.diagnosis.clues import Cause, Clues, same, times
from bothways.derivations.diagnosis.misreadings import confusions, real_valued

type Slip = tuple[Cause, Callable[[Case], Outputs]]
"""A mistake, and the posterior's fields as it would leave them."""

CROSS = "the cross term, for the gap between the data and the prior's mean"


def in_update(clues: Clues) -> Iterator[Cause]:
    """The update has a slip, which then shows in whatever is derived from the posterior."""
    direct = clues.quantity == "posterior"
    names = [clues.output] if direct else real_valued(clues.first.prior)
    slips = [*_between_fields(clues), *(s for name in names for s in _in_field(clues, name))]
    slips += [] if direct else [s for name in names for s in _after_update(name)]
    yield from _fitting(clues, slips)


def in_counting(clues: Clues) -> Iterator[Cause]:
    def counted(name: str, case: Case) -> Outputs:
        return {name: case.prior[name] + case.n}

    for name in real_valued(clues.first.prior):
        hint = f"{name} grows by the number of observations, N, where something else belongs."
        yield from _fitting(clues, [(Cause("count for sum", hint), partial(counted, name))])


def in_exponents(clues: Clues) -> Iterator[Cause]:
    names = real_valued(clues.first.prior)
    yield from _fitting(clues, _offsets(names))
    if "d" in clues.first.summaries:
        yield from _fitting(clues, _dimension_offsets(names))


def _fitting(clues: Clues, slips: Iterable[Slip]) -> Iterator[Cause]:
    def value(slip: Callable[[Case], Outputs], case: Case) -> Values:
        if clues.quantity == "posterior":
            return slip(case).get(clues.output, np.nan)
        return clues.right(case.believing(slip(case)))

    if clues.quantity not in ("ml", "log_evidence"):
        yield from clues.fitting((cause, partial(value, slip)) for cause, slip in slips)


def _gain(case: Case, name: str) -> Values:
    """What the data add to a field of the prior."""
    return case.right("posterior")[name] - np.asarray(case.prior[name], dtype=float)


def _between_fields(clues: Clues) -> Iterator[Slip]:
    prior = clues.first.prior
    is_beta = isinstance(clues.first.problem.prior, Beta)
    alike = [
        (f, g)
        for f, g in permutations(real_valued(prior), 2)
        if np.shape(prior[f]) == np.shape(prior[g])
    ]

    def crossed(f: str, g: str, c: Case) -> Outputs:
        return {f: c.prior[f] + _gain(c, g), g: c.prior[g] + _gain(c, f)}

    def borrowed(f: str, g: str, keep: int, c: Case) -> Outputs:
        return {f: c.prior[f] + keep * _gain(c, f) + _gain(c, g)}

    for f, g in alike:
        if is_beta:
            what = "failures" if f == "b" else "successes"
            hint = f"{f} grows by all the trials, where only the {what} belong."
            yield Cause("trials for failures", hint), partial(borrowed, f, g, 1)
        # α + N is also "α given ν's gain", but the missing half is the likelier story.
        if not any(same(_gain(clues.first, f) * k, _gain(clues.first, g)) for k in (2, 0.5)):
            hint = f"The updates are swapped: {f} gets what the data should add to {g}."
            if clues.quantity != "posterior":
                yield Cause("swapped", hint), partial(crossed, f, g)
            yield Cause("swapped", hint), partial(borrowed, f, g, 0)


def _in_field(clues: Clues, name: str) -> Iterator[Slip]:
    def gaining(factor: Callable[[Case], float]) -> Callable[[Case], Outputs]:
        return lambda c: {name: c.prior[name] + factor(c) * _gain(c, name)}

    def gains(term: Callable[[Case], Values]) -> bool:
        return all(same(_gain(case, name), np.float64(term(case))) for case in clues.cases[:3])

    half_n, whole_n = gains(lambda c: c.n / 2), gains(lambda c: c.n)
    hint = f"The prior's {name} is returned unchanged: the data never reach it."
    yield Cause("prior unchanged", hint), gaining(lambda c: 0)
    hint = f"The prior is ignored in {name}: it holds only what the data add."
    yield Cause("prior ignored", hint), lambda c: {name: _gain(c, name)}
    if half_n:
        hint = (
            f"{name} grows by N where N/2 belongs. What power of the variance has one observation?"
        )
        yield Cause("N for N/2", hint), gaining(lambda c: 2)
        hint = f"N/2 is rounded down in {name}, as by `//`. An odd N adds a half."
        yield Cause("integer division", hint), gaining(lambda c: c.n // 2 / (c.n / 2))
    hint = f"A ½ is missing: the data add twice as much to {name} as they should."
    yield Cause("missing half", hint), gaining(lambda c: 2)
    hint = (
        f"A stray ½: the data add half as much to {name} as they should{' (N/2 for N)' * whole_n}."
    )
    yield Cause("stray half", hint), gaining(lambda c: 0.5)
    hint = f"A sign is wrong: the data move {name} in the opposite direction."
    yield Cause("sign", hint), gaining(lambda c: -1)
    counted = half_n or whole_n
    hint = f"N − 1 stands for N in the update of {name}. No degree of freedom is lost here."
    yield Cause("N − 1 for N", hint), gaining(lambda c: (c.n - 1) / c.n)
    if not counted:
        yield Cause("N − 1 for N", hint), gaining(lambda c: c.n / (c.n - 1))
    what = "by one observation, however many there are" if counted else "by a mean, not a sum"
    yield (
        Cause("mean for sum", f"{name} grows {what}: a factor N is missing."),
        gaining(lambda c: 1 / c.n),
    )
    hint = f"The data add N times too much to {name}, as if a sum stood for a mean."
    yield Cause("sum for mean", hint), gaining(lambda c: c.n)
    if name in ("lower", "minimum") and "m" in clues.first.summaries:
        hint = f"{name} is the smaller of two bounds, but both must hold at once."
        yield Cause("min for max", hint), lambda c: {name: np.minimum(c.prior[name], c.inputs["m"])}
    if "mu0" in clues.first.prior and name != "mu0" and not counted:
        yield from _in_squares(name)


def centred(case: Case) -> Case:
    """With the prior's mean moved onto the data's, so that there is no cross term."""
    return case.edited({"mu0": next(iter(case.right("ml").values()))})


def _in_squares(name: str) -> Iterator[Slip]:
    def weighted(within: Callable[[int], float], cross: float) -> Callable[[Case], Outputs]:
        def fields(case: Case) -> Outputs:
            spread = _gain(centred(case), name)
            gap = _gain(case, name) - spread
            return {name: case.prior[name] + within(case.n) * spread + cross * gap}

        return fields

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
        yield Cause(cause, f"The update of {name} {text}."), weighted(within, cross)


def _after_update(name: str) -> Iterator[Slip]:
    def converted(convert: Callable[..., Values], case: Case) -> Outputs:
        return {name: convert(case.right("posterior")[name])}

    for cause, convert, _ in confusions(name):
        yield cause, partial(converted, convert)


def _offsets(names: list[str]) -> Iterator[Slip]:
    def moved(group: list[str], by: float, case: Case) -> Outputs:
        return {name: case.right("posterior")[name] + by for name in group}

    for group in [*([name] for name in names), *([names] if len(names) > 1 else [])]:
        for by in (1, -1, 0.5, -0.5, 2, -2, 1.5, -1.5):
            side = "large" if by > 0 else "small"
            hint = (
                f"A constant is off: this is the answer if the posterior's {' and '.join(group)} "
                f"were too {side} by {times(Fraction(by), '')}. Recount the exponents."
            )
            yield Cause("offset", hint), partial(moved, group, by)


def _dimension_offsets(names: list[str]) -> Iterator[Slip]:
    def moved(name: str, sign: int, extra: int, case: Case) -> Outputs:
        return {name: case.right("posterior")[name] + sign * (case.summaries["d"] + extra)}

    amounts = {0: "d", -1: "d − 1", 1: "d + 1"}
    for name, sign, extra in product(names, (1, -1), amounts):
        hint = (
            f"This is the answer if the posterior's {name} were too "
            f"{'large' if sign > 0 else 'small'} by {amounts[extra]}. "
            "Look at how the dimension, d, enters."
        )
        cause = Cause("wrong degrees of freedom" if name == "df" else "offset", hint)
        yield cause, partial(moved, name, sign, extra)
