"""What was read from a file, so that a result can show it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bothways.closed_form.family import count
from bothways.closed_form.types import Array

MAX_LABELS = 20


@dataclass(frozen=True)
class ColumnRead:
    position: int
    """Counted from 1."""
    name: str
    """Empty if the column has no header."""
    rows: int
    range: tuple[float, float] | None = None
    labels: tuple[str, ...] | None = None
    """The distinct labels, in sorted order."""

    @classmethod
    def of_numbers(cls, index: int, name: str, values: Array) -> Self:
        return cls(index + 1, name, len(values), (float(np.min(values)), float(np.max(values))))

    def to_dict(self) -> dict[str, Any]:
        return {
            "column": self.name or None,
            "position": self.position,
            "rows": self.rows,
            "range": self.range and list(self.range),
            "labels": self.labels and list(self.labels),
        }

    def __str__(self) -> str:
        column = repr(self.name) if self.name else self.position
        if self.range:
            held = ("from {:.12g} to {:.12g}" if self.rows > 1 else "{:.12g}").format(*self.range)
        else:
            labels = self.labels or ()
            held = f"with {count(len(labels), 'label')}: {', '.join(labels[:MAX_LABELS])}"
            held += ", …" * (len(labels) > MAX_LABELS)
        return f"column {column}, {count(self.rows, 'row')}, {held}"
