"""The outcome of a check. The fields mirror the JSON."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from bothways.comparisons.plain import plain

WORST_FIRST = ("wrong", "fragile", "correct")


@dataclass(frozen=True)
class Finding:
    """One mistake. `finding["diagnosis"]` works as well as `finding.diagnosis`."""

    quantity: str
    verdict: str
    cause: str
    """A short name, such as "missing half", or "unknown"."""
    diagnosis: str
    counterexample: dict[str, Any]
    """A problem file."""
    outputs: tuple[str, ...] = ()
    """Those that this mistake spoils."""
    yours: dict[str, Any] = field(default_factory=dict)
    right: dict[str, Any] = field(default_factory=dict)
    at: Any = None
    future: Any = None

    def to_dict(self) -> dict[str, Any]:
        return dict(plain(vars(self)))

    def __getitem__(self, key: str) -> Any:
        return vars(self)[key]


@dataclass(frozen=True)
class Checked:
    """One quantity, tried on a number of problems."""

    quantity: str
    outputs: dict[str, str]
    """The verdict on each output that was given."""
    problems: int
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def verdict(self) -> str:
        return worst(finding.verdict for finding in self.findings)


def worst(verdicts: Iterable[str]) -> str:
    return min(verdicts, key=WORST_FIRST.index, default="correct")
