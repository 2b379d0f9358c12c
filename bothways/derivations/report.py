"""`bothways.check_derivation`, and the report that it returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from bothways.comparisons.catalog import Family
from bothways.comparisons.problem import Prior, Problem
from bothways.comparisons.verdict.worst import worst
from bothways.derivations.calling.derivation import Work
from bothways.derivations.checker import ASKED, Checker
from bothways.derivations.pages import findings_page
from bothways.derivations.result import Checked, Finding
from bothways.display.page import TONES, Page, Shown, Table, Text
from bothways.progress import waiting

if TYPE_CHECKING:
    import pymc as pm


class BadInput(ValueError):
    def _render_traceback_(self) -> list[str]:
        """Jupyter shows this in place of our own frames, which would say nothing about a typo."""
        return [f"ValueError: {self}"]


@dataclass(frozen=True, repr=False)
class DerivationReport(Shown):
    """The verdict on a derivation, with a finding for each mistake."""

    family: str
    checks: tuple[Checked, ...]

    @property
    def verdict(self) -> str:
        """`correct`, `wrong`, `inconclusive`, or `fragile`: correct, but not in floating point."""
        return worst(each.verdict for each in self.checks)

    @property
    def findings(self) -> list[Finding]:
        return [finding for each in self.checks for finding in each.findings]

    @property
    def proved(self) -> bool:
        """Whether all of it was proved equal to the correct formulas, and not only tested."""
        return all(each.proved for each in self.checks)

    @property
    def symbols(self) -> dict[str, str]:
        """What each of your symbols was taken to mean."""
        return {name: meaning for each in self.checks for name, meaning in each.symbols.items()}

    @property
    def notes(self) -> list[str]:
        return [f"{each.quantity}: {note}" for each in self.checks for note in each.notes]

    def to_dict(self) -> dict[str, Any]:
        return {
            "family": self.family,
            "verdict": self.verdict,
            "proved": self.proved,
            "quantities": {each.quantity: each.summary() for each in self.checks},
            "symbols": self.symbols,
            "findings": [finding.to_dict() for finding in self.findings],
            "notes": self.notes,
        }

    def page(self) -> Page:
        rows = [
            (c.quantity, c.verdict, c.how, str(c.problems), "; ".join(c.causes))
            for c in self.checks
        ]
        return [
            Text(f"{self.family}: your derivation is {self.verdict}", TONES[self.verdict]),
            Table(
                ("quantity", "verdict", "how", "problems tried", "mistake"),
                list(rows),
                (0, 1, 2, 4),
            ),
            *(block for each in self.checks for block in findings_page(each.quantity, each)),
        ]


def check_derivation(
    problem: "str | Family | Problem | pm.Model | None" = None,
    *,
    posterior: Work | None = None,
    conditionals: Work | None = None,
    map: Work | None = None,
    ml: Work | None = None,
    mean: Work | None = None,
    variance: Work | None = None,
    predictive: Work | None = None,
    log_evidence: Work | None = None,
    laplace: Work | None = None,
    prior: Prior = None,
    notation: str | None = None,
    family: str | Family | None = None,
) -> DerivationReport:
    """Check your own formulas or functions against a problem's, and say what is amiss.

    The problem is a stated model, a PyMC model, a catalog problem or a family's name. Its data and
    named constants are varied. A formula is read as mathematics, in plain text or LaTeX. A function
    names the inputs that it wants (and `at`, for a predictive).

    posterior     A distribution or a kernel; for a catalog family, also formulas for its fields.
    conditionals  A line such as "beta ~ Gamma(…)" for each, or a dict of functions by variable.
    laplace       The mean and sd of the Laplace approximation, in the parameter's own scale.
    prior         For a catalog family, a prior that is fixed, such as bw.Beta(1, 1).
    notation      The book whose symbols and conventions you follow, such as "hoff".

    >>> check_derivation("coin", map="theta = (h + a)/(N + a + b)").findings[0].cause
    'mean for mode'
    """
    given = posterior, conditionals, map, ml, mean, variance, predictive, log_evidence, laplace
    works = {name: work for name, work in zip(ASKED, given, strict=True) if work is not None}
    try:
        with waiting("checking your derivation"):  # a decorator would lengthen the traceback
            checker = Checker.of(family if problem is None else problem, prior, notation)
            if not works:
                raise ValueError(f"there is nothing to check: give one of {', '.join(ASKED)}")
            checks = tuple(checker.check(quantity, work) for quantity, work in works.items())
    except ValueError as error:
        raise BadInput(str(error)) from None
    return DerivationReport(checker.name, checks)
