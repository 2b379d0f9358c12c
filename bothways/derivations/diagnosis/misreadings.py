"""The formula is correct for other inputs: another book's convention, or the wrong statistic."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations

import numpy as np

from bothways.closed_form.types import Array
from bothways.derivations.cases.case import Case, Inputs
from bothways.derivations.diagnosis.clues import Cause, Clues, Guess

type Convert = Callable[[Array], Array]


def in_inputs(clues: Clues) -> Iterator[Cause]:
    yield from clues.fitting(_misread(clues))


def inverse(value: Array) -> Array:
    return np.linalg.inv(value) if np.ndim(value) == 2 else 1 / np.asarray(value, dtype=float)


def real_valued(values: Inputs) -> list[str]:
    return [name for name, value in values.items() if np.asarray(value).dtype.kind == "f"]


def confusions(name: str) -> Iterator[tuple[str, str, Convert, Convert]]:
    """Other books' conventions for a parameter: a cause, a hint, a conversion and its inverse."""
    if name == "mu0":
        return
    is_spread = "var" in name or "cov" in name or name in ("nu", "precision")
    pair = "precision and variance" if is_spread else "rate and scale"
    hint = f"{name} is used as its reciprocal: {pair} are confused."
    yield "rate for scale", hint, inverse, inverse
    hint = f"{name} is squared, as if it were a standard deviation (sd) and not a variance."
    yield "sd for variance", hint, np.square, np.sqrt
    pair = "standard deviation (sd) and variance"
    hint = f"The root of {name} stands for {name}: {pair} are confused."
    yield "sd for variance", hint, np.sqrt, np.square


def _misread(clues: Clues) -> Iterator[Guess]:
    first = clues.first

    def reading(
        part: str, name: str, convert: Convert, back: Convert = np.asarray
    ) -> Callable[[Case], Array]:
        """The correct answer for a converted input, which may then be converted back."""
        return lambda c: back(clues.exact(c.edited(**{part: {name: convert(c.value(part, name))}})))

    def exchanged(f: str, g: str, case: Case) -> Array:
        return clues.exact(case.edited({f: case.prior[g], g: case.prior[f]}))

    def rescaled_sd(power: float, case: Case) -> Array:
        sd = case.data["sd"] * (case.n / (case.n - 1)) ** power
        return clues.exact(case.edited(data={"sd": sd}))

    def averaged(name: str, case: Case) -> Array:
        return clues.exact(case.edited(data={name: case.data[name] / case.n}))

    def trimmed(part: slice, case: Case) -> Array:
        rows = {k: v[part] for k, v in case.data.items() if np.shape(v)[:1] == (case.n,)}
        return clues.exact(case.edited(data=rows))

    settings = [("prior", name) for name in real_valued(first.prior)]
    known = first.problem.data.known
    samples = [key for key, value in first.data.items() if np.ndim(value) and key not in known]
    settings += [("data", name) for name in real_valued(first.data) if name not in samples]
    for part, name in settings:
        for cause, hint, convert, back in confusions(name):
            yield cause, hint, reading(part, name, convert)
            yield cause, hint, reading(part, name, convert, back)
        for factor, cause_name, what in ((2, "missing half", "twice"), (0.5, "stray half", "half")):
            hint = f"A factor of 2 or ½ is astray: {name} counts for {what} as much as it should."
            yield cause_name, hint, reading(part, name, partial(np.multiply, factor))
        yield "sign", f"{name} enters with the wrong sign.", reading(part, name, np.negative)
    for f, g in combinations(real_valued(first.prior), 2):
        yield "swapped", f"The prior's {f} and {g} are swapped.", partial(exchanged, f, g)
    if "sd" in first.data:
        hint = "N − 1 and N are confused in the sum of squares"
        hint += ": sd is the one that divides by N − 1."
        yield from (("N − 1 for N", hint, partial(rescaled_sd, p)) for p in (0.5, -0.5))
    for name in samples:
        hint = f"The mean of {name} stands where its sum belongs: a factor N is missing."
        yield "mean for sum", hint, partial(averaged, name)
        if first.data[name].dtype.kind == "b":
            hint = f"{name} is read the wrong way round: true and false are swapped."
            yield "swapped", hint, reading("data", name, np.logical_not)
        # Where log x belongs, using x is the same as being given exp x.
        for convert, what in ((np.exp, "log"), (np.sqrt, "square"), (inverse, "reciprocal")):
            hint = f"{name} itself is used where its {what} belongs."
            yield "wrong statistic", hint, reading("data", name, convert)
        for convert, what in ((np.log, "log"), (np.square, "square")):
            hint = f"The {what} of {name} is used where {name} itself belongs."
            yield "wrong statistic", hint, reading("data", name, convert)
    for part_, which in ((slice(1, None), "first"), (slice(-1), "last")):
        hint = f"The {which} observation is left out. Check the range of the sum."
        yield "observation skipped", hint, partial(trimmed, part_)
