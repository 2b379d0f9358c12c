"""Tables from CSV, TSV, plain text and .npy files."""

import re
from collections.abc import Collection
from functools import reduce
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from bothways.reading.layout import (
    Format,
    Layout,
    find_delimiter,
    find_layout,
    ragged,
    rows,
    squeeze,
)
from bothways.reading.table import Table
from bothways.reading.text import read_text, source_name

__all__ = ["Table", "parse_table", "read_array", "read_table"]


def read_table(
    path: str | Path, given: Format | None = None, *, expect: Collection[str] = ()
) -> Table:
    """Read a table of several columns from a file, or from standard input if `path` is "-".

    `expect` holds the names of columns that the user asked for, which help to find the header.
    """
    if Path(path).suffix.lower() == ".npy":
        return read_array(path)
    given = given or Format()
    return parse_table(source_name(path), read_text(path, given.encoding), given, expect)


def parse_table(
    source: str, text: str, given: Format, expect: Collection[str] = (), several: bool = True
) -> Table:
    """`several` is false if one column would do, so that 2,5 may be one number."""
    try:
        delimiter = given.delimiter or find_delimiter(text, given, several)
        text = _tidy(text, delimiter)
        layout = find_layout(text, delimiter, given, [n for n in expect if not n.isdecimal()])
        if layout.width == 1 and '\n""\n' in text:  # how pandas writes a missing value
            *above, body = text.split("\n", layout.first_line - 1)
            text = "\n".join([*above, re.sub(r'(?m)^""$', "NaN", body)])
        columns = _read_columns(text, delimiter, layout)
    except ValueError as error:
        raise ValueError(f"{source}{',' if str(error)[:4] == 'line' else ':'} {error}") from None

    def place(row: int) -> str:
        return f"line {next(islice(rows(text, delimiter, layout.first_line), row, None)).line}"

    names = layout.header.cells if layout.header else ("",) * layout.width
    doubt = layout.header.line if layout.header and layout.doubtful else None
    notes = []
    if layout.titles:
        first, last = layout.titles[0].line, layout.titles[-1].last_line
        lines = f"line {first} was" if first == last else f"lines {first} to {last} were"
        notes.append(f"{source}: {lines} taken as a title, and skipped.")
    if layout.width == 1:
        if layout.header and given.header is None and not expect and re.search(r"\d", names[0]):
            # It may be a spoiled first value, such as "about 3".
            notes.append(f"{source}: {names[0]!r} was taken as the header, and not as a value.")
        notes += _gaps(source, text, layout.first_line)
    return Table(source, names, columns, place, given.decimal, delimiter, doubt, notes)


def _gaps(source: str, text: str, first_line: int) -> list[str]:
    """In a single column, an empty cell and a blank row look the same, so say which was assumed."""
    body = text.split("\n", first_line - 1)[-1].rstrip()
    blank = re.compile(r"\n[^\S\n]*(?=\n)")
    lines = [first_line + body.count("\n", 0, gap.end()) for gap in islice(blank.finditer(body), 6)]
    if body and not body.split("\n", 1)[0].strip():
        lines.insert(0, first_line)
    if not lines:
        return []
    listed = ", ".join(map(str, lines[:5])) + ", …" * (len(lines) > 5)
    said = (
        f"line {listed} is blank, and was"
        if len(lines) == 1
        else f"lines {listed} are blank, and were"
    )
    return [f"{source}: {said} skipped. If a value is missing there, it is left out."]


def read_array(path: str | Path) -> Table:
    """A NumPy array of one or two dimensions, or of records. Pickles are refused: they run code."""
    try:
        with Path(path).expanduser().open("rb") as file:
            array = np.lib.format.read_array(file, allow_pickle=False)
    except (ValueError, MemoryError) as error:
        raise ValueError(f"{path} is not a .npy array of numbers or text: {error}") from None
    names = array.dtype.names
    if not array.size:
        raise ValueError(f"{path} is empty")
    if array.ndim > (1 if names else 2):
        raise ValueError(f"{path} has shape {array.shape}, but a table has rows and columns only")
    array = np.atleast_1d(array)
    columns = [array[name] for name in names] if names else list(array.reshape(len(array), -1).T)
    if any(column.dtype.kind not in "biufUS" or column.ndim > 1 for column in columns):
        raise ValueError(f"{path} holds {array.dtype}, but real numbers or text are needed")
    kinds = {"f": float, "b": int, "i": np.int64, "u": np.uint64}
    arrow = [pa.chunked_array([c.astype(kinds.get(c.dtype.kind, str))]) for c in columns]
    return Table(str(path), names or ("",) * len(columns), arrow, lambda row: f"row {row + 1}")


def _tidy(text: str, delimiter: str) -> str:
    """Changes within lines only, so that errors can still name the file's own line."""
    if delimiter == " ":
        text = squeeze(text)
    if "`" in text[:20] and text.lstrip().startswith("```"):  # pasted with its code fence
        text = "\n".join("" if line.startswith("```") else line for line in text.split("\n"))
    if '"' in text:
        text = text.replace(f'{delimiter} "', f'{delimiter}"')
    return text if text.endswith("\n") else text + "\n"


def _read_columns(text: str, delimiter: str, layout: Layout) -> list[Any]:
    """Every cell as text, without the blank rows. Arrow does the bulk of the work."""
    names = [str(i) for i in range(layout.width)]
    content, start, quoted = text.encode(), 0, '"' in text
    for _ in range(layout.first_line - 1):
        start = content.index(b"\n", start) + 1

    def check_each_row() -> None:
        for row in rows(text, delimiter, layout.first_line, strict=True):
            if len(row.cells) != layout.width:
                raise ragged(row, layout.width)

    if next(rows(text, delimiter, layout.first_line), None) is None:
        raise ValueError("there is a header, but no data below it")
    try:
        table = csv.read_csv(
            pa.py_buffer(content).slice(start),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=2**22),
            csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=quoted,
                invalid_row_handler=lambda row: (
                    "error" if row.text.replace(delimiter, "").strip() else "skip"
                ),
            ),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        check_each_row()
        raise
    if quoted and any(pc.any(pc.match_substring(c, "\n")).as_py() for c in table.columns):
        check_each_row()  # a stray quotation mark swallows the lines after it
    filled = []
    for column in table.columns:
        filled.append(pc.binary_length(pc.utf8_trim_whitespace(column)).cast(pa.bool_()))
        if pc.all(filled[-1]).as_py():  # then no row is blank
            return list(table.columns)
    return list(table.filter(reduce(pc.or_, filled)).columns)
