"""The formula is right for other inputs: another book's convention, or the wrong statistic."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations

import numpy as np

from bothways.closed_form.validate import Values
from bothways.derivations.cases.case import Case, Outputs
from bothways.derivations.diagnosis.clues import Cause, Clues, Guess


def in_inputs(clues: Clues) -> Iterator[Cause]:
    yield from clues.fitting(_misread(clues))


def inverse(value: Values) -> Values:
    return np.linalg.inv(value) if np.ndim(value) == 2 else 1 / np.asarray(value, dtype=float)


def real_valued(values: Outputs) -> list[str]:
    return [name for name, value in values.items() if np.asarray(value).dtype.kind == "f"]


def confusions(name: str) -> Iterator[tuple[Cause, Callable[..., Values], Callable[..., Values]]]:
    """Other books' conventions: each with the way into it, and the way back."""
    if name == "mu0":
        return
    pair = (
        "precision and variance"
        if "var" in name or "cov" in name or name in ("nu", "precision")
        else "rate and scale"
    )
    hint = f"{name} is used as its reciprocal: {pair} are confused."
    yield Cause("rate for scale", hint), inverse, inverse
    hint = f"{name} is squared, as if it were a standard deviation (sd) and not a variance."
    yield Cause("sd for variance", hint), np.square, np.sqrt
    hint = (
        f"The root of {name} stands for {name}: standard deviation (sd) and variance are confused."
    )
    yield Cause("sd for variance", hint), np.sqrt, np.square


def _misread(clues: Clues) -> Iterator[Guess]:
    first = clues.first

    def reading(
        part: str,
        name: str,
        convert: Callable[..., Values],
        back: Callable[..., Values] = np.asarray,
    ) -> Callable[[Case], Values]:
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

    def averaged(name: str, case: Case) -> Values:
        return clues.right(case.edited(data={name: case.data[name] / case.n}))

    def trimmed(part: slice, case: Case) -> Values:
        rows = {k: v[part] for k, v in case.data.items() if np.shape(v)[:1] == (case.n,)}
        return clues.right(case.edited(data=rows))

    settings = [("prior", name) for name in real_valued(first.prior)]
    samples = [
        key for key, v in first.data.items() if np.ndim(v) and key not in first.problem.data.known
    ]
    settings += [("data", name) for name in real_valued(first.data) if name not in samples]
    for part, name in settings:
        for cause, convert, back in confusions(name):
            yield cause, reading(part, name, convert)
            yield cause, reading(part, name, convert, back)
        for factor, cause_name, what in ((2, "missing half", "twice"), (0.5, "stray half", "half")):
            hint = f"A factor of 2 or ½ is astray: {name} counts for {what} as much as it should."
            yield Cause(cause_name, hint), reading(part, name, partial(np.multiply, factor))
        yield Cause("sign", f"{name} enters with the wrong sign."), reading(part, name, np.negative)
    for f, g in combinations(real_valued(first.prior), 2):
        yield Cause("swapped", f"The prior's {f} and {g} are swapped."), partial(exchanged, f, g)
    if "sd" in first.data:
        hint = (
            "N − 1 and N are confused in the sum of squares: sd is the one that divides by N − 1."
        )
        yield from ((Cause("N − 1 for N", hint), partial(rescaled_sd, p)) for p in (0.5, -0.5))
    for name in samples:
        hint = f"The mean of {name} stands where its sum belongs: a factor N is missing."
        yield Cause("mean for sum", hint), partial(averaged, name)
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
