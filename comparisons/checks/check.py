"""One quantity, found both ways."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from bothways.closed_form.validate import Values
from bothways.comparisons.plain import plain

type Kind = Literal["density", "evidence", "map", "mean", "distribution", "predictive"]
type Verdict = Literal["agree", "disagree", "inconclusive", "undefined"]

KINDS: tuple[Kind, ...] = ("density", "evidence", "map", "mean", "distribution", "predictive")


@dataclass(frozen=True, eq=False)
class Check:
    """For a vector parameter, `exact`, `estimate` and `error` have an entry for each of its own."""

    kind: Kind
    name: str
    exact: Values = np.nan
    estimate: Values = np.nan
    error: Values = np.nan
    """The Monte Carlo standard error; for a check that uses no draws, the tolerance."""
    verdict: Verdict = "inconclusive"
    p_value: float | None = None
    """For a check on draws: corrected for the entries within it, but not for the other checks."""
    detail: str = ""

    def to_dict(self) -> dict[str, Any]:
        return {key: plain(value) for key, value in vars(self).items()}


def within(gap: Values, tolerance: Values) -> Verdict:
    return "agree" if np.all(np.abs(gap) <= tolerance) else "disagree"
