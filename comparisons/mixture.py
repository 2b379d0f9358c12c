"""A family whose prior is a mixture. To everything else it is a family like any other."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from bothways.closed_form.families.mixture import mixed
from bothways.comparisons.catalog import Family

if TYPE_CHECKING:
    from bothways.models.recipe import Recipe


@dataclass(frozen=True)
class MixtureFamily(Family):
    base: Family

    @cached_property
    def recipe(self) -> "Recipe":
        from bothways.models.recipes import mixture

        return mixture.mixed(self.base.recipe)


def mixture_family(base: Family) -> MixtureFamily:
    """The same one each time, so that its model is compiled once."""
    if id(base) not in _MADE:
        _MADE[id(base)] = MixtureFamily(mixed(base.closed_form), base.model, base)
    return _MADE[id(base)]


_MADE: dict[int, MixtureFamily] = {}
"""By identity, as a Recipe holds a dict and cannot be hashed. Each entry keeps its key alive."""
