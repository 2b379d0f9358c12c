"""What is common to the sets of variables that can be integrated out, once the others are given."""

from abc import ABC, abstractmethod

import numpy as np

from bothways.closed_form.distributions import Distribution, Univariate
from bothways.closed_form.distributions.base import as_tuple
from bothways.closed_form.stated.density.points import Points
from bothways.closed_form.stated.density.summands import Summand
from bothways.closed_form.types import Array
from bothways.notation.statement import Variable


class NoExactAnswer(ValueError):
    """The model is valid, but is beyond both closed forms and quadrature."""


class NotStandard(Exception):
    """The numbers show that this variable's conditional is no standard distribution after all."""

    def __init__(self, name: str) -> None:
        self.name = name


def improper(variable: Variable, cause: str) -> ValueError:
    return variable.error(
        f"the posterior is improper: {cause}. Give {variable.name} a proper prior, or more data"
    )


class Solved(ABC):
    """A piece's conditional distribution, at each of several points."""

    @property
    @abstractmethod
    def log_integral(self) -> Array:
        """Of the piece's terms of the log joint, over its variables."""

    @abstractmethod
    def peak(self) -> tuple[Array, dict[str, Array]]:
        """The greatest sum of those terms, and where it is; `nan` if that is not one place."""

    @abstractmethod
    def laws(self) -> dict[str, Univariate]:
        """The distribution of each entry by itself."""

    def draw(self, rng: np.random.Generator, size: int) -> dict[str, Array]:
        """One draw at each point; or `size` of them, if there is only one point."""
        laws = self.laws().items()
        return {name: draw_from(law, rng, size, law.batch_shape[0]) for name, law in laws}

    @property
    def magnitude(self) -> Array | float:
        """The size of any terms that cancel in `log_integral`, and so add to its rounding error."""
        return 0.0

    def require_proper(self) -> None:
        """Most conditionals always are."""
        return


def draw_from(law: Distribution, rng: np.random.Generator, size: int, points: int) -> Array:
    (draws,) = as_tuple(law.sample(size if points == 1 else 1, rng))
    return draws[:, 0] if points == 1 else draws[0]


class Piece(ABC):
    """Variables that are independent of every other piece, given those left to quadrature."""

    independent = False
    """Whether its entries are also independent of each other."""

    @property
    @abstractmethod
    def names(self) -> tuple[str, ...]: ...

    @property
    @abstractmethod
    def owned(self) -> tuple[Summand, ...]:
        """The terms of the log joint that its integral accounts for."""

    @property
    @abstractmethod
    def width(self) -> int:
        """About how many numbers it works on at each point."""

    @abstractmethod
    def at(self, points: Points) -> Solved: ...

    @property
    def integral_width(self) -> int:
        """The width, when only `log_integral` is needed."""
        return self.width

    def log_integral(self, points: Points) -> tuple[Array, Array | float]:
        """At each point; and the size of the terms that cancel in it."""
        solved = self.at(points)
        return solved.log_integral, solved.magnitude
