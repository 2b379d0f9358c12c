"""One quantity, found both ways."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from typing import Any, Literal

import numpy as np

from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.types import Array, Real
from bothways.comparisons.plain import plain
from bothways.comparisons.problem import Labels, axis_labels

type Verdict = Literal["agree", "disagree", "inconclusive", "undefined"]
type Index = tuple[int, ...]

MAX_ROWS = 8
"""A longer vector gets one row in a report, for its worst entry."""


class Test(Enum):
    """What a check compares, in the order of a report: its kind, its name in JSON, and its title.

    The braces stand for the check's subject, which is a parameter or an outcome.
    """

    __test__ = False  # pytest must not take this for a class of tests

    DENSITY = "density", "log density", "log density, worst gap"
    LIKELIHOOD = "density", "log likelihood", "log likelihood, worst point"
    TOTAL = "density", "total probability", "total probability"
    EVIDENCE = "evidence", "log evidence", "log evidence"
    ML = "ml", "{}", "ML of {}"
    MAP = "map", "{}", "MAP of {}"
    SLOPE = "summary", "density of {}", "density of {} ÷ slope of CDF"
    INTEGRATED_MEAN = "summary", "mean of {}", "mean of {}, from the CDF"
    INTEGRATED_SD = "summary", "sd of {}", "sd of {}, from the CDF"
    QUANTILES = "summary", "quantiles of {}", "CDF at the quantiles of {}"
    HDI = "summary", "HDI of {}", "probability in the HDI of {}"
    EXACT_DRAWS = "summary", "exact draws of {}", "CDF at exact draws of {}"
    MEAN = "mean", "{}", "mean of {}"
    SD = "sd", "{}", "sd of {}"
    VARIANCE = "sd", "variance of {}", "variance of {}"
    COVARIANCE = "distribution", "covariance", "covariance"
    SUPPORT = "distribution", "support", "share of impossible draws"
    CDF = "distribution", "CDF of {}", "share of {} below a quantile"
    SPREAD = "distribution", "spread of {}", "spread of {}"
    DEPENDENCE = "distribution", "dependence", "dependence, worst gap"
    OVERALL_SPREAD = "distribution", "spread", "spread, sampled/exact"
    FORMULA = "quantity", "formula of {}", "formula of {}, worst point"
    QUANTITY_MEAN = "quantity", "{}", "mean of {}"
    QUANTITY_SD = "quantity", "sd of {}", "sd of {}"
    QUANTITY_CDF = "quantity", "CDF of {}", "share of {} below a quantile"
    QUANTITY_SPREAD = "quantity", "spread of {}", "spread of {}"
    PLUG_IN = "predictive", "{} plug-in", "{} predictive, worst outcome"
    BAYES_RULE = "predictive", "by Bayes' rule", "predictive, by Bayes' rule"
    FAR_PREDICTIVE = "predictive", "at {}", "predictive at {}, by Bayes' rule"
    PREDICTIVE = "predictive", "at {}", "predictive at {}"
    NEW_CDF = "predictive", "CDF of {}", "share of {} below a quantile"
    NEW_SPREAD = "predictive", "spread of {}", "spread of {}"

    def __init__(self, kind: str, json_name: str, title: str) -> None:
        self.kind, self.json_name, self.title = kind, json_name, title


@dataclass(frozen=True, eq=False)
class Check:
    """For a vector parameter, `exact`, `estimate` and `error` have an entry for each of its own."""

    test: Test
    subject: str = ""
    exact: Real = np.nan
    estimate: Real = np.nan
    error: Real = np.nan
    """The Monte Carlo standard error; for a check that uses no draws, the tolerance."""
    verdict: Verdict = "inconclusive"
    p_value: float | None = None
    """For a check on draws: corrected for the entries within it, but not for the other checks."""
    detail: str = ""
    by_rank: Array | None = None
    """For a mean: how many standard errors the draws' average rank lies from the centre."""
    label: str = ""
    """A name to use in place of the test's own."""

    @property
    def kind(self) -> str:
        return self.test.kind

    @property
    def name(self) -> str:
        return self.label or self.test.json_name.format(self.subject)

    @property
    def sampled(self) -> bool:
        return self.p_value is not None

    @property
    @quiet
    def gaps(self) -> Array:
        """The estimate less the exact value, in units of the error."""
        gap = np.subtract(self.estimate, self.exact)
        return np.where(gap == 0, 0.0, gap / np.asarray(self.error, dtype=float))

    @property
    def scores(self) -> Array:
        """The gaps; but for a mean, the gap in its ranks wherever that is the clearer one."""
        if self.by_rank is None:
            return self.gaps
        return np.where(
            np.isfinite(self.gaps) & (np.abs(self.gaps) > np.abs(self.by_rank)),
            self.gaps,
            self.by_rank,
        )

    @property
    def worst_entry(self) -> Index:
        sizes = np.fmax(np.abs(self.scores), -1)  # an entry with no score is never the worst
        return tuple(map(int, np.unravel_index(sizes.argmax(), sizes.shape)))

    @property
    def rows(self) -> list[Index]:
        """The entries that a report shows, each in a row of its own."""
        shape = self.gaps.shape
        if not shape or (
            self.test in (Test.ML, Test.MAP, Test.MEAN, Test.QUANTITY_MEAN)
            and np.prod(shape) <= MAX_ROWS
        ):
            return list(np.ndindex(shape))
        return [self.worst_entry]

    def is_innocent(self, index: Index) -> bool:
        """Whether this entry is close to its exact value, in a vector that fails for another."""
        sizes = np.nan_to_num(np.abs(self.scores))
        return self.verdict == "disagree" and sizes[index] < min(
            sizes.max(), 3 if self.sampled else 1
        )

    def to_dict(self) -> dict[str, Any]:
        keys = "kind", "name", "exact", "estimate", "error", "verdict", "p_value", "detail"
        return {key: plain(getattr(self, key)) for key in keys}


def within(gap: Real, tolerance: Real) -> Verdict:
    return "agree" if np.all(np.abs(gap) <= tolerance) else "disagree"


def in_order(checks: Iterable[Check]) -> list[Check]:
    order = list(Test)
    return sorted(checks, key=lambda check: order.index(check.test))


def find(checks: Iterable[Check], test: Test, subject: str = "") -> Check | None:
    return next((c for c in checks if c.test is test and c.subject == subject), None)


def entry_name(name: str, index: Index, labels: Labels) -> str:
    """`p[4]`: an entry of a parameter, by its label or else counted from 1."""
    if not index:
        return name
    words = (axis_labels(labels, axis)[i] if labels else str(i + 1) for axis, i in enumerate(index))
    return f"{name}[{', '.join(words)}]"
