"""What a comparison found."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from bothways.closed_form.distributions import Univariate
from bothways.closed_form.types import Array
from bothways.comparisons.checks.check import Check, Verdict
from bothways.comparisons.checks.exact import Exact
from bothways.comparisons.plain import plain
from bothways.comparisons.problem import Problem
from bothways.progress import waiting

if TYPE_CHECKING:
    import xarray as xr


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    exact: Exact
    verdict: Verdict
    summary: str
    """The verdict in a sentence or two, with the reason."""
    fault: str | None
    """On `disagree`: derivation, model, prior, likelihood, sampler or unknown."""
    checks: list[Check]
    history: list[list[Check]]
    """The checks on each run of draws, before any was judged."""
    seed: int
    asked: tuple[int, int]
    """The chains and draws that were asked for, which with the seed repeat this report."""
    own_draws: bool
    """Whether the draws are from the user's sampler."""
    judged_once: bool
    """Whether the draws could not be made again, and so were judged at a less strict level."""
    sampler: dict[str, Any]
    resolution: dict[str, float]
    """The smallest errors that this run would very probably have caught."""
    notes: tuple[str, ...]
    draws: dict[str, Array]
    """Each parameter, shaped (chain, draw, ...)."""
    statistics: dict[str, Array]
    new_data: Array | None
    """Draws from PyMC's predictive, shaped (chain, draw, ...)."""
    at: Array | None
    future: Any
    derived: dict[str, tuple[Univariate, Array]] = field(default_factory=dict)
    """Each quantity's exact distribution, and its draws, shaped (chain, draw, ...)."""
    formulas: str = ""
    """The quantities that came with the call, as they were read."""

    @property
    def problem(self) -> Problem | None:
        return self.exact.problem

    def doubted(self, summary: str) -> Self:
        """The same report, with its verdict withdrawn for this reason."""
        withdrawn = ("disagree", "agree") if self.exact.is_sampled else ("disagree",)
        checks = [
            replace(c, verdict="inconclusive") if c.verdict in withdrawn else c for c in self.checks
        ]
        return replace(self, verdict="inconclusive", fault=None, summary=summary, checks=checks)

    @cached_property
    @waiting("drawing from the prior and the predictives, for ArviZ")
    def idata(self) -> "xr.DataTree":
        """For ArviZ: the draws that the checks used, the data, the log likelihood, and draws from
        the prior and both predictives. It is built when it is first asked for."""
        from bothways.comparisons.methods.inference_data import inference_data

        return inference_data(self)

    @waiting("writing out the result")
    def to_dict(self) -> dict[str, Any]:
        shown = ("verdict", "summary", "fault", "seed", "sampler", "resolution", "notes", "checks")
        about = self.problem.described() if self.problem else {"family": None}
        about |= {"method": self.exact.method} | (
            {"formulas": self.formulas} if self.formulas else {}
        )
        return about | {key: plain(getattr(self, key)) for key in shown}
