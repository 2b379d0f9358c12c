"""What a comparison is asked to do."""

from collections.abc import Callable
from dataclasses import dataclass, field

from bothways.closed_form.validate import Values
from bothways.comparisons.checks.exact import Cells, Draws
from bothways.comparisons.engine.target import Target

OWN_SAMPLER = "your sampler"
GENERAL_SAMPLER = "pm.sample"


@dataclass(frozen=True)
class Settings:
    seed: int
    draws: int
    chains: int
    at: Values | None
    future: Values | None
    native: bool
    progress: Callable[[str], None]


@dataclass(frozen=True, eq=False)
class Given:
    """What a user puts in place of the catalog's PyMC side."""

    model: Target | None = None
    own_model: bool = False
    """True also for a model that the engine cannot compile, of which there are only draws."""
    draws: Draws | None = None
    cells: Cells | None = None
    """For draws that were rounded: the least and the greatest value that each may have had."""
    statistics: dict[str, Values] = field(default_factory=dict)
    source: str | None = None
    """Who made the draws."""
    notes: tuple[str, ...] = ()
