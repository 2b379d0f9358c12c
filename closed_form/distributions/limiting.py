"""Priors with an improper limit, which has a log density up to a constant, and no draws."""

from typing import ClassVar

from bothways.closed_form.distributions.base import Univariate
from bothways.closed_form.validate import positive, real


class Limiting(Univariate):
    """A distribution whose fields are positive, except in a few named `limits`."""

    limits: ClassVar[tuple[tuple[float, ...], ...]]

    def __post_init__(self) -> None:
        check = positive if self.proper else real
        self._store(**{name: check(name, value) for name, value in self.to_dict().items()})

    @property
    def proper(self) -> bool:
        values = tuple(self.to_dict().values())
        return not (all(isinstance(v, int | float) for v in values) and values in self.limits)
