"""A table whose cells stay text until a column is asked for, as numbers or as words."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bothways.closed_form.types import Array
from bothways.closed_form.validate import unknown
from bothways.comparisons.source import ColumnRead
from bothways.reading import notation, summaries
from bothways.reading.layout import SAMPLE, Format, same_name

type Column = str | int
"""A name, a position counted from 1 and written as text, or an index from `find`."""


@dataclass(frozen=True, eq=False)
class DataTable:
    source: str
    names: tuple[str, ...]
    """From the header; empty strings where there is none."""
    columns: list[pa.ChunkedArray]
    """Text in these still has the spaces around it."""
    place: Callable[[int], str]
    """Says where the row with this index is in the file, as in "line 7"."""
    given: Format
    delimiter: str = ""
    doubtful_header: int | None = None
    """The header's line, if that line might be data instead."""
    notes: list[str] = field(default_factory=list)
    """What was decided on the user's behalf."""
    read: dict[int, ColumnRead] = field(default_factory=dict)
    """The columns that have been asked for."""

    def __len__(self) -> int:
        return len(self.columns[0])

    def find(self, column: Column) -> int:
        if isinstance(column, int):
            return column
        found = [i for i, name in enumerate(self.names) if name == column.strip()]
        found = found or [i for i, name in enumerate(self.names) if same_name(name, column)]
        if len(found) > 1:
            cause = f"{self.source} has {len(found)} columns named {column!r}"
            raise ValueError(f"{cause}: choose one by its position, as in {found[0] + 1}")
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
        filled = [i for i, name in enumerate(self.names) if name or any(self.head(i))]
        named = [i for i in filled if not re.fullmatch(r"(Unnamed: [\d.]+)?", self.names[i])]
        return [i for i in filled if not named or i >= named[0] or not self.is_numeric(i)]

    def counts_rows(self, index: int) -> bool:
        """Whether a column numbers the rows. In the first, numbers may restart, skip or shuffle."""
        try:
            numbers = self._text(index).cast(pa.float64()).cast(pa.int64()).to_numpy()
        except pa.ArrowInvalid:
            return False
        steps, size = np.diff(numbers), len(numbers)
        if size < 3 or index > self.content()[0]:
            return bool(size > 1 and all(steps == 1) and (size > 2 or numbers[0] in (0, 1)))
        runs = np.all((steps > 0) | (numbers[1:] == numbers[0])) and np.mean(steps == 1) >= 0.5
        return bool(np.ptp(numbers) > 1 and (runs or np.all(np.diff(np.sort(numbers)) == 1)))

    def is_numeric(self, column: Column) -> bool:
        """Whether the column is meant to hold numbers, even if some are bad or missing."""
        cells = [cell for cell in self.head(self.find(column)) if not notation.is_missing(cell)]
        meant = sum(map(notation.is_meant_as_number, cells))
        return 2 * meant >= len(cells) or any(map(notation.marks, cells))

    def words(self, column: Column, *, numbered: bool = False) -> Array:
        """The column as labels. With `numbered`, as integers if every label is a whole number."""
        index = self.find(column)
        cells = self._text(index).combine_chunks().dictionary_encode()
        distinct = np.array([normalize("NFC", word) for word in cells.dictionary.to_pylist()])
        codes = cells.indices.to_numpy()
        if (missing := np.array([*map(notation.is_missing, distinct)])).any():
            raise self._bad_cell(index, int(np.argmax(missing[codes])))
        if (again := distinct == self.names[index]).any() and not self.given.keep_all:
            raise self._bad_cell(index, int(np.argmax(again[codes])))
        numbered &= all(re.fullmatch(r"-?(0|[1-9]\d{0,8})(\.0)?", word) for word in distinct)
        distinct = distinct.astype(float).astype(int) if numbered else distinct
        self._refuse_summaries(index, distinct[codes] if numbered else None)
        labels = tuple(map(str, np.unique(distinct)))
        self.read[index] = ColumnRead(index + 1, self.names[index], len(self), labels=labels)
        return distinct[codes]

    def numbers(self, column: Column) -> Array:
        """The column as finite floats."""
        index = self.find(column)
        cells = self._parse(index) if self.columns[index].type == "string" else self.columns[index]
        values = np.asarray(cells.to_numpy(), dtype=float)
        if not (finite := np.isfinite(values)).all():
            raise self._bad_cell(index, int(np.argmin(finite)))
        self._refuse_summaries(index, values)
        self.read[index] = ColumnRead.of_numbers(index, self.names[index], values)
        return values

    def _parse(self, index: int) -> pa.ChunkedArray:
        cells = self._text(index)
        if (self.given.decimal or notation.decimal_mark(self.head(index))) == ".":
            with suppress(pa.ArrowInvalid):  # a clean column is read in one pass
                return _to_floats(cells, ".")
        has = {mark: pc.match_substring(cells, mark) for mark in ".,"}
        mark = self.given.decimal or self._decimal_mark(index, pc.or_(*has.values()))
        other = notation.OTHER_MARK[mark]
        if not pc.any(has[other]).as_py():
            with suppress(pa.ArrowInvalid):  # no thousands are marked
                return _to_floats(cells, mark)
        valid = pc.match_substring_regex(cells, notation.number_pattern(mark)).to_numpy()
        if not valid.all():
            raise self._bad_cell(index, int(np.argmin(valid)), mark)
        cells = pc.replace_substring_regex(cells, f"[{other}{notation.SPACERS}]", "")
        return _to_floats(pc.replace_substring_regex(cells, notation.MINUS, "-"), mark)

    def _decimal_mark(self, index: int, marked: pa.ChunkedArray) -> str:
        """The column's decimal mark. If all its cells are like 1,234, other columns decide."""
        rows = np.flatnonzero(marked.to_numpy())[:SAMPLE]
        cells = [self.cell(index, row) for row in rows.tolist()]
        if mark := notation.decimal_mark(cells):
            return mark
        unclear = [(row, c) for row, c in zip(rows, cells, strict=True) if notation.marks(c)]
        others = [notation.marks(c) for i in range(len(self.names)) for c in self.head(i)]
        shown = {mark for fits in others if len(fits) == 1 for mark in fits}
        commas = any("," in cell for _, cell in unclear)
        # Beside 987, or where 2 is not written 2.000, the point in 1.230 may well mark thousands.
        whole = [cell for cell in self.head(index) if cell.isdecimal()]
        padded = any(cell.endswith("0") for _, cell in unclear)
        odd = whole and self.delimiter != "," and (padded or max(map(len, whole)) == 3)
        if not unclear or not (commas or odd or self.delimiter == ";" or "," in shown):
            return "."
        if shown == {"."} or (shown == {","} and self.delimiter != ","):
            return shown.pop()
        row, cell = unclear[0]
        raise ValueError(
            f"{self.where(index, int(row))}: does {cell!r} have decimals, or thousands? "
            "Name the decimal mark, with --decimal , or --decimal ."
        )

    def _refuse_summaries(self, index: int, values: Array | None) -> None:
        if self.given.keep_all:
            return
        rows = [summaries.find_named(labels, values) for labels in self._summary_labels]
        if index > 0 and 0 not in self.read:
            rows.append(summaries.find_set_apart(self._text(0)))
        if values is not None:
            rows.append(summaries.find_unnamed(values, labelled=not self.is_numeric(0)))
        if (row := next((row for row in rows if row is not None), None)) is not None:
            shown = " ".join(self.cell(i, row) for i in sorted({0, index})).strip()
            raise ValueError(
                f"{self.source}, {self.place(row)}: {shown!r} looks like a summary of the others. "
                "Delete it or, if it is an observation, add --keep-all"
            )

    @cached_property
    def _summary_labels(self) -> list[dict[int, str]]:
        return [summaries.find_labels(cells) for cells in self.columns if cells.type == "string"]

    def _bad_cell(self, index: int, row: int, mark: str | None = None) -> ValueError:
        cell = self.cell(index, row)
        if cell and cell == self.names[index]:
            cause = f"{cell!r} repeats the header. Delete it or, if it is a label, add --keep-all"
        elif notation.is_missing(cell):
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
        return ValueError(f"{self.where(index, row)}: {cause}")

    def where(self, index: int, row: int) -> str:
        column = f", column {self.label(index)}" if len(self.names) > 1 else ""
        return f"{self.source}, {self.place(row)}{column}"

    def _text(self, index: int) -> pa.ChunkedArray:
        return pc.utf8_trim_whitespace(self.columns[index].cast(pa.string()))

    def head(self, index: int) -> list[str]:
        return [str(cell).strip() for cell in self.columns[index][:SAMPLE].to_pylist()]


def _to_floats(cells: pa.ChunkedArray, mark: str) -> pa.ChunkedArray:
    return (cells if mark == "." else pc.replace_substring(cells, ",", ".")).cast(pa.float64())
