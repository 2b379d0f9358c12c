"""A table whose cells stay text until a column is asked for, as numbers or as words."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bothways.closed_form.validate import Values, unknown
from bothways.reading import notation
from bothways.reading.layout import SAMPLE, same_name

type Column = str | int
"""A name, a position counted from 1 and written as text, or an index from `find`."""

SUMMARY = r"(?i)((grand |sub)?totals?|sum|mean|average|avg|celkem|summe|gesamt|σ)\W*$"


@dataclass(frozen=True, eq=False)
class Table:
    source: str
    names: tuple[str, ...]
    """From the header; empty strings where there is none."""
    columns: list[Any]
    """Arrow arrays, in which text still has the spaces around it."""
    place: Callable[[int], str]
    """A row's index → where the user finds it: "line 7"."""
    decimal: str | None = None
    delimiter: str = ""
    doubtful_header: int | None = None
    """The header's line, if it might as well be data."""
    notes: list[str] = field(default_factory=list)
    """What was decided on the user's behalf."""

    def __len__(self) -> int:
        return len(self.columns[0])

    def find(self, column: Column) -> int:
        if isinstance(column, int):
            return column
        found = [i for i, name in enumerate(self.names) if name == column.strip()]
        found = found or [i for i, name in enumerate(self.names) if same_name(name, column)]
        if len(found) > 1:
            raise ValueError(
                f"{self.source} has {len(found)} columns named {column!r}: "
                f"choose one by its position, as in {found[0] + 1}"
            )
        if found:
            return found[0]
        if column.strip().isdecimal() and 1 <= int(column) <= len(self.names):
            return int(column) - 1
        if not any(self.names):
            raise ValueError(
                f"{self.source} has no column {column!r}, as it has no header. Give a position "
                f"from 1 to {len(self.names)}, or the header's line with --header"
            )
        raise unknown(f"column in {self.source}:", column, map(self.label, range(len(self.names))))

    def label(self, column: int) -> str:
        return self.names[column] or str(column + 1)

    def cell(self, column: int, row: int) -> str:
        return str(self.columns[column][row].as_py()).strip()

    def content(self) -> list[int]:
        """The columns, without empty ones and without the row numbers that pandas and R save."""
        filled = [i for i, name in enumerate(self.names) if name or any(self._head(i))]
        indexed = any(self.names) and self.names[0] in ("", "Unnamed: 0") and len(filled) > 1
        return [i for i in filled if i > 0 or not (indexed and self._counts_rows(0))]

    def is_numeric(self, column: Column) -> bool:
        """Whether the column is meant to hold numbers, even if some are spoiled or missing."""
        cells = [cell for cell in self._head(self.find(column)) if not notation.is_missing(cell)]
        return 2 * sum(map(notation.is_meant_as_number, cells)) >= len(cells) or any(
            map(notation.marks, cells)
        )

    def distinct(self, column: Column) -> list[str]:
        return list(self._text(self.find(column)).unique().to_pylist())

    def words(self, column: Column) -> Values:
        """The column as a NumPy array of text, none of it missing."""
        index = self.find(column)
        cells = self._text(index).combine_chunks().dictionary_encode()
        distinct, codes = cells.dictionary.to_pylist(), cells.indices.to_numpy()
        missing = np.array([notation.is_missing(word) for word in distinct])
        if missing.any():
            raise self._bad_cell(index, int(np.argmax(missing[codes])))
        return np.array(distinct, dtype=str)[codes]

    def numbers(self, column: Column) -> Values:
        """The column as finite floats."""
        index = self.find(column)
        cells = self.columns[index]
        if cells.type == pa.string():
            cells = self._parse(index)
        values = np.asarray(cells.to_numpy(), dtype=float)
        if not (finite := np.isfinite(values)).all():
            raise self._bad_cell(index, int(np.argmin(finite)))
        self._refuse_summaries(index, values)
        return values

    def _parse(self, index: int) -> Any:
        if (self.decimal or notation.decimal_mark(self._head(index))) == ".":
            with suppress(pa.ArrowInvalid):  # a clean column is read in one pass
                return _to_floats(self.columns[index], ".")
        cells = self._text(index)
        has = {mark: pc.match_substring(cells, mark) for mark in ".,"}
        mark = self.decimal or self._decimal_mark(index, pc.or_(*has.values()))
        other = notation.OTHER_MARK[mark]
        if mark == "," and not self.decimal and len(self.names) == 1:
            self.notes.append(f"{self.source}: the commas were read as decimal marks.")
        if not pc.any(has[other]).as_py():
            with suppress(pa.ArrowInvalid):  # no thousands are marked
                return _to_floats(cells, mark)
        valid = pc.match_substring_regex(cells, notation.number_pattern(mark)).to_numpy()
        if not valid.all():
            raise self._bad_cell(index, int(np.argmin(valid)), mark)
        cells = pc.replace_substring_regex(cells, f"[{other}{notation.SPACERS}]", "")
        return _to_floats(pc.replace_substring_regex(cells, notation.MINUS, "-"), mark)

    def _decimal_mark(self, index: int, marked: Any) -> str:
        """As the column shows it. 1,234 shows nothing, and then the other columns may."""
        rows = np.flatnonzero(marked.to_numpy())[:SAMPLE]
        cells = [self.cell(index, row) for row in rows.tolist()]
        if mark := notation.decimal_mark(cells):
            return mark
        unclear = [(row, c) for row, c in zip(rows, cells, strict=True) if notation.marks(c)]
        others = [notation.marks(c) for i in range(len(self.names)) for c in self._head(i)]
        shown = {mark for fits in others if len(fits) == 1 for mark in fits}
        commas = any("," in cell for _, cell in unclear)
        # Beside 987, or where 2 is not written 2.000, the point in 1.230 may well mark thousands.
        whole = [cell for cell in self._head(index) if cell.isdecimal()]
        padded = any(cell.endswith("0") for _, cell in unclear)
        odd = whole and self.delimiter != "," and (padded or max(map(len, whole)) == 3)
        if not unclear or not (commas or odd or self.delimiter == ";" or "," in shown):
            return "."
        if len(shown) == 1 and self.delimiter != ",":
            return shown.pop()
        if shown == {"."}:
            return "."
        row, cell = unclear[0]
        raise ValueError(
            f"{self._where(index, int(row))}: does {cell!r} have decimals, or thousands? "
            "Name the decimal mark, with --decimal , or --decimal ."
        )

    def _refuse_summaries(self, index: int, values: Values) -> None:
        """A spreadsheet's totals would pass for an observation."""
        for row in range(max(len(self) - 4, 1), len(self)):
            for other in range(len(self.names)):
                word = self.cell(other, row)
                if not re.match(SUMMARY, word) or word in self._head(other)[:row]:
                    continue
                # "Average" is also a grade, between poor and good.
                if word.lower() != "average" or np.isclose(values[row], values[:row].mean(), 0.02):
                    raise ValueError(
                        f"{self.source}, {self.place(row)}: {word!r} looks like a summary of the "
                        "rows above. Delete that row or, if it is an observation, rename it"
                    )
        if np.count_nonzero(values) > 4 and np.isclose(values[-1], values[:-1].sum(), 1e-9, 0):
            self.notes.append(
                f"{self._where(index, len(self) - 1)} is the sum of the values above it. "
                "It was read as an observation: delete it if it is a total."
            )

    def _bad_cell(self, index: int, row: int, mark: str | None = None) -> ValueError:
        cell = self.cell(index, row)
        if notation.is_missing(cell):
            cause = f"the value is missing ({cell or 'empty'}). Fill it in, or delete the row"
        elif mark and notation.marks(cell):
            cause = f"{cell!r} does not fit the decimal mark {mark!r} of the other numbers"
        elif notation.marks(cell) or re.fullmatch(r"(?i)[-+]?inf(inity)?", cell):
            cause = f"{cell!r} is not a finite number"
        else:
            cause = f"{cell[:60]!r} is not a number"
            if all(map(notation.marks, re.split(r"[\s,;]+", cell))):
                cause += ". To read all values as one list, add --flat"
            elif (row == 0 and not any(self.names)) or (row < 4 and not re.search(r"\d", cell)):
                cause += ". If that line is the header, or above it, say where with --header"
        return ValueError(f"{self._where(index, row)}: {cause}")

    def _where(self, index: int, row: int) -> str:
        column = f", column {self.label(index)}" if len(self.names) > 1 else ""
        return f"{self.source}, {self.place(row)}{column}"

    def _text(self, index: int) -> Any:
        return pc.utf8_trim_whitespace(self.columns[index].cast(pa.string()))

    def _head(self, index: int) -> list[str]:
        return [str(cell).strip() for cell in self.columns[index][:SAMPLE].to_pylist()]

    def _counts_rows(self, index: int) -> bool:
        cells = self._head(index)
        return all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells)


def _to_floats(cells: Any, mark: str) -> Any:
    return (cells if mark == "." else pc.replace_substring(cells, ",", ".")).cast(pa.float64())
