"""The result of checking one quantity. The fields mirror the JSON."""

from dataclasses import dataclass, field
from typing import Any

from bothways.comparisons.plain import plain
from bothways.comparisons.verdict.worst import worst


@dataclass(frozen=True)
class Finding:
    """One mistake. `finding["diagnosis"]` works as well as `finding.diagnosis`."""

    quantity: str
    verdict: str
    cause: str
    """A short name, such as "missing half", or "unknown"."""
    diagnosis: str
    counterexample: dict[str, Any]
    """A small problem that shows the mistake, as a problem file."""
    outputs: tuple[str, ...] = ()
    """The outputs that this mistake makes wrong."""
    yours: dict[str, Any] = field(default_factory=dict)
    right: dict[str, Any] = field(default_factory=dict)
    at: object = None
    future: object = None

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
        return worst((finding.verdict for finding in self.findings), "correct")

    @property
    def causes(self) -> list[str]:
        return list(dict.fromkeys(finding.cause for finding in self.findings))
