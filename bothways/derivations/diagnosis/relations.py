"""The answer is a simple function of the right one: a root, a multiple, or off by a term."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import fields, replace
from functools import partial
from typing import Any

import numpy as np

from bothways.closed_form.validate import Values
from bothways.derivations.cases.case import ESTIMATES, Case
from bothways.derivations.diagnosis.clues import ENOUGH, Cause, Clues, Guess, same, simple, times
from bothways.derivations.diagnosis.misreadings import inverse

DROPPED = "dropped constant"
_UNBIASED = "That corrects a bias, which this estimate does not do."
_ROOT = "This is the right value's square root: a standard deviation (sd) for a variance?"
_SQUARE = "This is the right value squared: a variance for a standard deviation (sd)?"
_RECIPROCAL = "This is one over the right value: a rate for a scale, or a precision for a variance?"

type Relation = tuple[Callable[[Values, int], Values], str, str]
"""The wrong value from the right one and N, the cause, and a hint."""

RELATIONS: tuple[Relation, ...] = (
    (lambda r, n: np.sqrt(r), "sd for variance", _ROOT),
    (lambda r, n: r**2, "sd for variance", _SQUARE),
    (lambda r, n: inverse(r), "rate for scale", _RECIPROCAL),
    (lambda r, n: -r, "sign", "The sign is wrong, and nothing else."),
    (lambda r, n: 1 - r, "swapped", "This is 1 minus the right value: two outcomes are swapped."),
    (lambda r, n: r / (1 - r), "odds", "These are the odds, not the probability."),
    (lambda r, n: np.log(r), "log", "This is the log of the right value."),
    (lambda r, n: np.exp(r), "log", "The log is missing: this is exp of the right value."),
    (lambda r, n: r * n / (n - 1), "N − 1 for N", f"It divides by N − 1, not by N. {_UNBIASED}"),
    (lambda r, n: r * (n - 1) / n, "N − 1 for N", "It has N − 1 for N in a numerator."),
    (lambda r, n: r * n / (n + 1), "N + 1 for N", "It divides by N + 1, not by N."),
    (lambda r, n: r * (n + 1) / n, "unbiased", f"It has an extra factor (N + 1)/N. {_UNBIASED}"),
    (lambda r, n: r + r / n - 1, "unbiased", f"This is the unbiased m + m/N − 1. {_UNBIASED}"),
    (lambda r, n: r * n, "sum for mean", "It is N times too large: a division by N is missing."),
    (lambda r, n: r / n, "mean for sum", "It is divided by N once too often."),
)


def transformed(clues: Clues) -> Iterator[Cause]:
    def value(relation: Callable[[Values, int], Values], case: Case) -> Values:
        return relation(clues.right(case), case.n)

    yield from clues.fitting((Cause(c, hint), partial(value, f)) for f, c, hint in RELATIONS)
    if clues.explained_by(lambda c: clues.right(c) * c.n / (c.n - c.summaries.get("d", np.nan))):
        yield Cause("unbiased", f"It divides by N − d where N belongs. {_UNBIASED}")
    # A ratio near 1 must not pass for a constant merely by being near 1.
    ratio = clues.constant(lambda yours, case: yours / clues.right(case))
    if ratio and clues.constant(lambda yours, case: yours / clues.right(case) - 1):
        yield _factor(ratio, clues.quantity)


def _factor(factor: float, quantity: str) -> Cause:
    size = f"It is always {factor:.7g} times the right value"
    if abs(factor - 1) < 1e-3:
        return Cause("rounded constant", f"{size}. Is a constant such as π rounded?")
    if quantity == "log_evidence" and any(same(factor, 1 / np.log(base)) for base in (2, 10)):
        return Cause("log", f"{size}: the log has another base than e.")
    if quantity != "predictive" and simple(factor) in (2, 0.5):
        name = "missing half" if factor > 1 else "stray half"
        return Cause(name, f"{size}: a ½ or a 2 is missing, or is there once too often.")
    return Cause(DROPPED, f"{size}: a constant factor is dropped, or is one too many.")


def offset(clues: Clues) -> Iterator[Cause]:
    """Too large or too small by a multiple of one simple term."""
    evidence = clues.quantity == "log_evidence"
    first = clues.first

    def per(term: str, yours: Values, case: Case) -> Values:
        # An input that is absent, such as `upper`, becomes nan, and that problem is passed over.
        return (yours - clues.right(case)) / np.asarray(case.inputs[term] if term else 1, float)

    shapes = ((), np.shape(clues.yours[0]))
    terms = [name for name, value in first.inputs.items() if np.shape(value) in shapes]
    for term in dict.fromkeys(("", "N", *terms)):
        if (factor := clues.constant(partial(per, term))) is None:
            continue
        side, fraction = "large" if factor > 0 else "small", simple(factor)
        amount = times(fraction, term) if fraction else f"{abs(factor):.6g}{'·' * bool(term)}{term}"
        if abs(factor) < 1e-2 and term in ("", "N"):
            hint = f"It is too {side} by {amount}. Is a constant such as π rounded, or an ε added?"
            yield Cause("rounded constant", hint)
        elif evidence and term in ("", "N"):
            which = "for each observation, such as 1/√(2π), " * bool(term)
            hint = f"It is too {side} by {amount}: a constant {which}is dropped, or is extra."
            yield Cause(DROPPED, hint)
        elif fraction or not term:
            yield Cause("offset", f"It is always too {side} by exactly {amount}.")


def in_fraction(clues: Clues) -> Iterator[Cause]:
    """If the right value is n/D, then n/(D + c) and (n + c)/D each give a multiple of D away."""
    if clues.quantity not in ESTIMATES:
        return
    pairs = [(yours, clues.right(c)) for yours, c in zip(clues.yours, clues.cases, strict=True)]
    if _are_chances(clues):
        if all(same(yours, right * np.sum(yours)) for yours, right in pairs):
            hint = "The proportions are right, but do not sum to 1: check the denominator."
            yield Cause("denominator", hint)
        yield from clues.fitting(_unsummed(clues))
        return
    fields_ = [[np.sum(v) for v in c.right("posterior").values()] for c in clues.cases]
    totals = [*np.transpose(fields_), np.sum(fields_, axis=1), [case.n for case in clues.cases]]
    for part, gap in (("denominator", lambda y, r: r / y - 1), ("numerator", lambda y, r: y - r)):
        multiples = np.array([1 / np.ravel(gap(*pair))[0] for pair in pairs])  # type: ignore[no-untyped-call]
        for total in totals:
            if _on_a_line(np.asarray(total, dtype=float), multiples):
                yield Cause(
                    part, f"The {part} is off by a constant. Recount the exponents in the density."
                )


def unnormalised(clues: Clues) -> Iterator[Cause]:
    if _are_chances(clues) and not any(same(np.sum(yours), 1.0) for yours in clues.yours):
        hint = "The entries do not sum to 1, and are not in the right proportions either."
        yield Cause("not normalised", hint)


def _are_chances(clues: Clues) -> bool:
    rights = [clues.right(case) for case in clues.cases]
    return clues.quantity in ESTIMATES and all(r.size > 1 and same(r.sum(), 1.0) for r in rights)


def _unsummed(clues: Clues) -> Iterator[Guess]:
    """Chances are weights over their total. Here a part of that total is left entry by entry."""

    def value(name: str, shift: int, case: Case) -> Values:
        prior = 0 if clues.quantity == "ml" else case.inputs["alpha"] - (clues.quantity == "map")
        weights, part = case.inputs["counts"] + prior, case.inputs[name] - shift
        return weights / (weights.sum() - part.sum() + part)

    if {"counts", "alpha"} <= set(clues.first.inputs):
        for name, shift in (("alpha", 0), ("alpha", 1), ("counts", 0)):
            hint = f"The numerator is right, but the denominator has {name} where a sum belongs."
            yield Cause("missing sum", hint), partial(value, name, shift)


def _on_a_line(x: Values, y: Values) -> bool:
    x, y = x[np.isfinite(x + y)], y[np.isfinite(x + y)]
    # A level line is a constant ratio or gap, which says nothing of a fraction.
    if len(np.unique(x)) < ENOUGH or np.allclose(y, y[0], rtol=1e-6, atol=0):
        return False
    line = np.polynomial.Polynomial.fit(x, y, 1)
    return bool(np.allclose(line(x), y, rtol=1e-7, atol=0))


def in_shape(clues: Clues) -> Iterator[Cause]:
    """The predictive is of the right kind, but one of its own fields, or its height, is wrong."""
    if clues.quantity != "predictive":
        return
    spanning = [(y, c) for y, c in zip(clues.yours, clues.cases, strict=True) if y.size > 2][
        :ENOUGH
    ]
    if len(spanning) < ENOUGH:
        return
    ratios = [yours / clues.right(case) for yours, case in spanning]
    if all(np.allclose(ratio / ratio[0], 1, rtol=1e-8) for ratio in ratios):
        hint = "The shape in `at` is right, but the normalising constant is dropped or wrong."
        yield Cause(DROPPED, f"{hint} It must add up to 1 over all outcomes.")
    for field in fields(clues.first.predictive):
        found = []
        for yours, case in spanning:
            if (value := _fit(case, field.name, yours)) is None:
                break
            found.append((value, getattr(case.predictive, field.name)))
        else:
            yield _wrong_field(clues.first.predictive, field.name, *np.transpose(found))


def _fit(case: Case, name: str, yours: Values) -> float | None:
    """The value of one field with which the predictive gives the user's numbers, if any does."""
    right = getattr(case.predictive, name)
    if not isinstance(right, float) or np.ndim(case.at) > 1:
        return None
    with suppress(ValueError):
        located = name in ("loc", "mu0")
        low, high = (-1.0, 1.0) if located else (-12.0, 12.0)
        reach = 10 * (np.ptp(case.at) + abs(right))
        for _ in range(8):
            grid = np.linspace(low, high, 101)
            values = right + reach * grid if located else right * np.exp(grid)
            logs = replace(case.predictive, **{name: values[:, None]}).logpdf(case.at)
            misfit = np.nan_to_num(np.abs(logs - np.log(yours)).max(axis=1), nan=np.inf)
            best = int(np.argmin(misfit))
            low, high = grid[max(best - 1, 0)], grid[min(best + 1, 100)]
        return float(values[best]) if misfit[best] < 1e-7 else None
    return None


def _wrong_field(predictive: Any, name: str, yours: Values, right: Values) -> Cause:
    words = {"df": "degrees of freedom", "loc": "location", "mu0": "location", "var0": "variance"}
    what = words.get(name, name)
    details = (
        (right / 2, "You have half the right value."),
        (right * 2, "You have twice the right value."),
        (
            right**2,
            "You have its square: the squared scale (a variance) stands for the scale (an sd).",
        ),
        (
            np.sqrt(right),
            "You have its root: the scale (an sd) stands for the squared scale (a variance).",
        ),
        (1 / right, "You have its reciprocal: a rate or precision for a scale."),
        *((right + by, f"You are off by {by:+g}.") for by in (-2, -1, -0.5, 0.5, 1, 2)),
    )
    detail = next((text for value, text in details if same(yours, value, 1e-5)), "")
    if not detail and name in ("scale", "var0") and np.all(yours < right):
        detail = "It is too narrow: it must allow both for the noise and for the uncertain mean."
    squared = " (or squared scale)" * (name == "scale")
    hint = f"It is a {type(predictive).__name__}, rightly, but with the wrong {what}{squared}."
    return Cause(f"wrong {what}", f"{hint} {detail}".rstrip())
