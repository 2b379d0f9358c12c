"""What a diagnosis has to go on: one wrong output, on a dozen problems, beside the right values."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from bothways.closed_form.validate import Values
from bothways.derivations.calling.attempts import Trial
from bothways.derivations.calling.derivation import Derivation
from bothways.derivations.cases.case import Case

ENOUGH = 5
"""A cause is named only if it gives the user's very numbers on at least so many problems."""


@dataclass(frozen=True)
class Cause:
    name: str
    """A short, stable name, for programs and for tables."""
    hint: str


type Guess = tuple[Cause, Callable[[Case], Values]]
"""A possible mistake, and the value that it would give."""


@dataclass(frozen=True)
class Clues:
    derivation: Derivation
    output: str
    trials: Sequence[Trial]

    @property
    def quantity(self) -> str:
        return self.derivation.quantity

    @cached_property
    def cases(self) -> list[Case]:
        return [trial.case for trial in self.trials]

    @property
    def first(self) -> Case:
        return self.trials[0].case

    @property
    def places(self) -> list[tuple[str, str]]:
        return self.derivation.places(self.first)

    @cached_property
    def yours(self) -> list[Values]:
        return [trial.answer.values[self.output] for trial in self.trials]

    def right(self, case: Case) -> Values:
        return case.right(self.quantity)[self.output]

    def ask(self, case: Case) -> Values:
        """The user's value on a further problem."""
        value = self.derivation.answer(case).values.get(self.output, np.nan)
        if not np.isfinite(value).all():
            raise ValueError("the derivation has no answer here")
        return value

    def explained_by(self, guess: Callable[[Case], Values]) -> bool:
        """Whether the guess gives the user's value wherever it gives any, mistakes included."""
        fits = 0
        for trial, yours in zip(self.trials, self.yours, strict=True):
            with suppress(ValueError, ArithmeticError):
                value = np.asarray(guess(trial.case), dtype=float)
                if np.isfinite(value).all():
                    if not same(yours, value):
                        return False
                    fits += self.output in trial.errors
        return fits >= ENOUGH

    def fitting(self, guesses: Iterable[Guess]) -> Iterator[Cause]:
        return (cause for cause, guess in guesses if self.explained_by(guess))

    def constant(
        self, measure: Callable[[Values, Case], Values], rtol: float = 1e-6
    ) -> float | None:
        """The value of measure(yours, case), if that is the same in every problem and entry."""
        values: list[Values] = []
        for yours, case in zip(self.yours, self.cases, strict=True):
            with suppress(ValueError, ArithmeticError):
                value = np.ravel(measure(yours, case))
                if (value := value[np.isfinite(value)]).size:
                    values.append(value)
                    if not np.all(np.abs(value - values[0][0]) <= rtol * abs(values[0][0])):
                        return None
        return float(values[0][0]) if len(values) >= ENOUGH and values[0][0] else None

    def always(self, holds: Callable[[Case], bool]) -> bool:
        """Whether a probe, which makes further problems from these, comes out true each time."""
        count = 0
        for trial in self.trials:
            with suppress(ValueError, ArithmeticError):
                if self.output in trial.errors:
                    if not holds(trial.case):
                        return False
                    count += 1
        return count >= ENOUGH


def same(first: Values, second: Values, rtol: float = 1e-8) -> bool:
    if np.shape(first) != np.shape(second):
        return False
    return bool(np.all(np.abs(first - second) <= rtol * np.max(np.abs(second)) + 1e-13))


def simple(number: float | None) -> Fraction | None:
    """The small fraction that this is, if any."""
    if number is None or not 0.01 < abs(number) < 100:
        return None
    fraction = Fraction(number).limit_denominator(4)
    return fraction if abs(fraction - number) < 1e-4 * abs(number) else None


def times(factor: Fraction, term: str) -> str:
    """As on paper: N/2, 2·N, 3/2."""
    top, bottom = abs(factor.numerator), factor.denominator
    text = term if top == 1 and term else "·".join(filter(None, (str(top), term)))
    return text if bottom == 1 else f"{text}/{bottom}"
