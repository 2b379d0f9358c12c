"""Totals, means and the like, which a spreadsheet saves as if they were observations."""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bothways.closed_form.types import Array

SUMMARY = r"^((grand |sub-?)?totals?|sum|mean|celkem|summe|gesamt|σ)\W*$"
STATISTICS: dict[str, list[Callable[[Array], float]]] = {
    "total|sum|all": [np.sum],
    "mean|average|avg": [np.mean],
    r"sd|st\w*\W*dev\w*|std": [np.std, partial(np.std, ddof=1)],
    "var|variance": [np.var, partial(np.var, ddof=1)],
    "se|sem": [lambda x: np.std(x, ddof=1) / np.sqrt(len(x))],
    "n|count": [len, np.sum],
    "range": [np.ptp],
    "median": [np.median],
    "min|minimum": [np.min],
    "max|maximum": [np.max],
}
"""A name alone proves nothing: Max is a person too. The number beside it must fit as well."""
NAMES = "|".join(STATISTICS)
BLOCK = 8
"""How many rows of summaries may stand at either end of a table."""


def find_labels(cells: pa.ChunkedArray) -> dict[int, str]:
    """By row, the cells that name a statistic or, near either end of the table, mention one."""
    every, text = range(len(cells)), pc.utf8_trim_whitespace(cells)
    named = pc.match_substring_regex(text, rf"(?i){SUMMARY}|^({NAMES})\W*$").to_numpy()
    rows = sorted({*np.flatnonzero(named).tolist(), *every[:BLOCK], *every[-BLOCK:]})
    labels = zip(rows, map(str.lower, text.take(rows).to_pylist()), strict=True)
    return {row: label for row, label in labels if re.search(rf"{SUMMARY}|\b({NAMES})\b", label)}


def find_named(labels: dict[int, str], values: Array | None) -> int | None:
    """A row that holds the statistic that it names, of all the data or of the group above it."""
    plainly = next((row for row, label in labels.items() if re.match(SUMMARY, label)), None)
    if plainly is not None or values is None or not labels:
        return plainly
    marked = np.array(list(labels))
    if list(labels.values()).count("average") == 1 and labels.get(len(values) - 1) == "average":
        return len(values) - 1  # elsewhere it may be a grade, between poor and good

    def holds(row: int) -> bool:
        groups = np.delete(values, marked), values[marked[marked < row].max(initial=-1) + 1 : row]
        name = next(name for name in STATISTICS if re.search(rf"\b({name})\b", labels[row]))
        return any(_equals(values[row], f, rest) for f in STATISTICS[name] for rest in groups)

    alike = ([row for row in labels if labels[row] == label] for label in set(labels.values()))
    return min((rows[0] for rows in alike if all(map(holds, rows))), default=None)


def find_set_apart(cells: pa.ChunkedArray) -> int | None:
    """The first of a few adjacent rows with labels, if the others are blank, numbered or dated."""
    rows = np.flatnonzero(pc.match_substring_regex(cells, r"^[^-+−.\d]").to_numpy())
    together = 0 < len(rows) <= min(BLOCK, len(cells) - 2) and np.ptp(rows) < len(rows)
    return int(rows[0]) if together else None


def find_unnamed(values: Array, labelled: bool = False) -> int | None:
    """A row that matches a statistic too well for chance. `labelled` rows need less evidence."""
    # A total is the largest value, and half the column's sum. Small counts do that by chance.
    row, filled = int(np.argmax(values)), np.count_nonzero(values)
    if filled > 3 and np.isclose(2 * values[row], values.sum(), 1e-9, 0) and values.min() >= 0:
        digits = values[row] / min(map(_unit, values[:200]))
        if digits > 100 or (row in (0, len(values) - 1) and (digits > 10 or filled > 5)):
            return row
    above, last = values[:-1], values[-1]
    is_mean = labelled and len(above) > 3 and last == above.mean() and last not in above
    if is_mean and _unit(last) < above.std() / 4:
        return len(above)
    # Nobody scrolls through a long table to type a summary with no label.
    for size in range(1, min(BLOCK, len(values) - 3) + 1) if len(values) <= 10_000 else ():
        if _summarises(values[-size:], values[:-size]):
            return len(values) - size
        if _summarises(values[:size], values[size:]):
            return 0
    return None


def find_combination(columns: list[Array]) -> int | None:
    """A column that holds the sum of the others in each row, or else their mean."""
    table = np.array([column[:200] for column in columns])
    for j, column in enumerate(table):
        rounding, rest = min(1, *map(_unit, column)) / 2, table.sum(axis=0) - column
        fits = (np.allclose(rest / n, column, 1e-9, rounding) for n in (1, len(table) - 1))
        if len(column) > 2 and np.ptp(column) > 4 * rounding and any(fits):
            return j
    return None


def _summarises(block: Array, rest: Array) -> bool:
    """Whether each value is a statistic of the rest, to more digits than chance would give."""
    chance, functions = 1.0, [f for each in STATISTICS.values() for f in each]
    if not all(any(_equals(value, f, rest) for f in functions) for value in block):
        return False
    for value in set(block) - set(rest):
        unit, spread = _unit(value), max(rest.std(), abs(value - rest.mean()))
        finer = _equals(value, np.mean, rest) and unit < min(1, *map(_unit, rest[:200]))
        chance *= 0 if finer else min(1, unit / spread)
    return chance < 1e-3 and len(set(block)) > len(block) / 2


def _equals(value: float, statistic: Callable[[Array], float], rest: Array) -> bool:
    """Whether the value equals the statistic of the rest, up to its own rounding."""
    rounding = min(1, _unit(value)) / 2 + 1e-12 * abs(value)
    return len(rest) > 1 and abs(statistic(rest) - value) <= rounding


def _unit(value: float) -> float:
    """The place of the last digit that is not 0: 0.01 for 1.25, and 100 for 1200."""
    return 10.0 ** int(Decimal(str(value)).normalize().as_tuple().exponent)
