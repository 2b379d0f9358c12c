"""Make a common slip on purpose, in the update or in reading an input, and see if it fits."""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import partial
from itertools import combinations, permutations

import numpy as np

from bothways.closed_form.distributions import Beta
from bothways.closed_form.validate import Values
from bothways.comparisons.derivations.case import Case, Outputs
from bothways.comparisons.derivations.clues import Cause, Clues, Guess, same, times

type Slip = tuple[Cause, Callable[[Case], Outputs]]
"""A mistake, and the posterior's fields as it would leave them."""

CROSS = "the cross term, for the gap between the data and the prior's mean"


def inverse(value: Values) -> Values:
    return np.linalg.inv(value) if np.ndim(value) == 2 else 1 / np.asarray(value, dtype=float)


def in_update(clues: Clues) -> Iterator[Cause]:
    """The update has a slip, which then shows in whatever is derived from the posterior."""
    direct = clues.quantity == "posterior"
    names = [clues.output] if direct else _real(clues.first.prior)
    slips = [*_between_fields(clues), *(s for name in names for s in _in_field(clues, name))]
    slips += [] if direct else [s for name in names for s in _after_update(name)]
    yield from _fitting(clues, slips)


def in_exponents(clues: Clues) -> Iterator[Cause]:
    yield from _fitting(clues, _offsets(_real(clues.first.prior)))


def _fitting(clues: Clues, slips: Iterable[Slip]) -> Iterator[Cause]:
    def value(slip: Callable[[Case], Outputs], case: Case) -> Values:
        if clues.quantity == "posterior":
            return slip(case).get(clues.output, np.nan)
        return clues.right(case.believing(slip(case)))

    if clues.quantity not in ("ml", "log_evidence"):
        yield from clues.fitting((cause, partial(value, slip)) for cause, slip in slips)


def in_inputs(clues: Clues) -> Iterator[Cause]:
    yield from clues.fitting(_misread(clues))


def _real(values: Outputs) -> list[str]:
    return [name for name, value in values.items() if np.asarray(value).dtype.kind == "f"]


def _gain(case: Case, name: str) -> Values:
    """What the data add to a field of the prior."""
    return case.right("posterior")[name] - np.asarray(case.prior[name], dtype=float)


def _between_fields(clues: Clues) -> Iterator[Slip]:
    prior = clues.first.prior
    is_beta = isinstance(clues.first.problem.prior, Beta)
    alike = [
        (f, g) for f, g in permutations(_real(prior), 2) if np.shape(prior[f]) == np.shape(prior[g])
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
    hint = f"{name} grows by the number of observations, N, where something else belongs."
    yield Cause("count for sum", hint), lambda c: {name: c.prior[name] + c.n}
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


def _confusions(name: str) -> Iterator[tuple[Cause, Callable[..., Values], Callable[..., Values]]]:
    """Other books' conventions: each with the way into it, and the way back."""
    if name == "mu0":
        return
    pair = (
        "precision and variance"
        if "var" in name or "cov" in name or name in ("nu", "precision")
        else "rate and scale"
    )
    hint = f"{name} is used as its reciprocal: {pair} are confused. Check this family's convention."
    yield Cause("rate for scale", hint), inverse, inverse
    hint = f"{name} is squared, as if it were a standard deviation (sd) and not a variance."
    yield Cause("sd for variance", hint), np.square, np.sqrt
    hint = (
        f"The root of {name} stands for {name}: standard deviation (sd) and variance are confused."
    )
    yield Cause("sd for variance", hint), np.sqrt, np.square


def _after_update(name: str) -> Iterator[Slip]:
    def converted(convert: Callable[..., Values], case: Case) -> Outputs:
        return {name: convert(case.right("posterior")[name])}

    for cause, convert, _ in _confusions(name):
        yield cause, partial(converted, convert)


def _offsets(names: list[str]) -> Iterator[Slip]:
    def moved(group: list[str], by: float, case: Case) -> Outputs:
        return {name: case.right("posterior")[name] + by for name in group}

    for group in [*([name] for name in names), *([names] if len(names) > 1 else [])]:
        for by in (1, -1, 0.5, -0.5, 2, -2, 1.5, -1.5):
            hint = (
                f"A constant is off: this is the answer with the posterior's {' and '.join(group)} too "
                f"{'large' if by > 0 else 'small'} by {times(Fraction(by), '')}. Recount the exponents."
            )
            yield Cause("offset", hint), partial(moved, group, by)


def _misread(clues: Clues) -> Iterator[Guess]:
    first = clues.first

    def reading(part: str, name: str, convert: Callable[..., Values], back: Callable[..., Values] = np.asarray) -> Callable[[Case], Values]:  # fmt: skip
        def value(case: Case) -> Values:
            return back(
                clues.right(case.edited(**{part: {name: convert(getattr(case, part)[name])}}))
            )

        return value

    def exchanged(f: str, g: str, case: Case) -> Values:
        return clues.right(case.edited({f: case.prior[g], g: case.prior[f]}))

    def rescaled_sd(power: float, case: Case) -> Values:
        sd = case.data["sd"] * (case.n / (case.n - 1)) ** power
        return clues.right(case.edited(data={"sd": sd}))

    def trimmed(part: slice, case: Case) -> Values:
        rows = {k: v[part] for k, v in case.data.items() if np.shape(v)[:1] == (case.n,)}
        return clues.right(case.edited(data=rows))

    settings = [("prior", name) for name in _real(first.prior)]
    samples = [
        key for key, v in first.data.items() if np.ndim(v) and key not in first.problem.data.known
    ]
    settings += [("data", name) for name in _real(first.data) if name not in samples]
    for part, name in settings:
        for cause, convert, back in _confusions(name):
            yield cause, reading(part, name, convert)
            yield cause, reading(part, name, convert, back)
        for factor, cause_name, what in ((2, "missing half", "twice"), (0.5, "stray half", "half")):
            hint = f"A factor of 2 or ½ is astray: {name} counts for {what} as much as it should."
            yield Cause(cause_name, hint), reading(part, name, partial(np.multiply, factor))
        yield Cause("sign", f"{name} enters with the wrong sign."), reading(part, name, np.negative)
    for f, g in combinations(_real(first.prior), 2):
        yield Cause("swapped", f"The prior's {f} and {g} are swapped."), partial(exchanged, f, g)
    if "sd" in first.data:
        hint = (
            "N − 1 and N are confused in the sum of squares: sd is the one that divides by N − 1."
        )
        yield from ((Cause("N − 1 for N", hint), partial(rescaled_sd, p)) for p in (0.5, -0.5))
    for name in samples:
        if first.data[name].dtype.kind == "b":
            hint = f"{name} is read the wrong way round: true and false are swapped."
            yield Cause("swapped", hint), reading("data", name, np.logical_not)
        for convert, what in (
            (np.exp, "its log"),
            (np.sqrt, "its square"),
            (inverse, "its reciprocal"),
        ):
            hint = f"{name} itself is used where {what} belongs."
            yield Cause("wrong statistic", hint), reading("data", name, convert)
        for convert, what in ((np.log, "log"), (np.square, "square")):
            hint = f"The {what} of {name} is used where {name} itself belongs."
            yield Cause("wrong statistic", hint), reading("data", name, convert)
    for part_, which in ((slice(1, None), "first"), (slice(-1), "last")):
        hint = f"The {which} observation is left out. Check the range of the sum."
        yield Cause("observation skipped", hint), partial(trimmed, part_)
