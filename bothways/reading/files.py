"""Tables from CSV, TSV, plain text and .npy files."""

import re
from collections.abc import Collection
from contextlib import suppress
from functools import reduce
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from bothways.progress import waiting
from bothways.reading.layout import Format, find_delimiter, find_layout, ragged, rows, squeeze
from bothways.reading.table import DataTable
from bothways.reading.text import BadLine, read_text, source_name


@waiting("reading the table")
def read_table(
    path: str | Path, given: Format | None = None, *, expect: Collection[str] = ()
) -> DataTable:
    """Read a table of several columns from a file, or from standard input if `path` is "-".

    `expect` holds the names of columns that the user asked for, which help to find the header.
    """
    given = given or Format()
    if Path(path).suffix.lower() == ".npy":
        return read_array(path, given)
    return parse_table(source_name(path), read_text(path, given.encoding), given, expect)


def parse_table(
    source: str, text: str, given: Format, expect: Collection[str] = (), several: bool = True
) -> DataTable:
    """`several` is false if one column would do, so that 2,5 may be one number."""
    try:
        delimiter = given.delimiter or find_delimiter(text, given, several)
        text = squeeze(text) if delimiter == " " else text
        if text[:20].lstrip().startswith("```"):  # pasted with its code fence
            text = re.sub(r"(?m)^```.*", "", text)
        layout = find_layout(text, delimiter, given, [n for n in expect if not n.isdecimal()])
        top, width, titles = layout.top, layout.width, layout.titles
        start = top.last_line + 1 if layout.headed else top.line
        text = "".join(text.split("\n", start - 1)[start - 1 :])
        if width == 1 and '""' in text:  # how pandas writes a missing value
            text = re.sub(r'(?m)^""$', "NaN", text)
        text = "\n" * (start - 1) + text  # so that errors can name the file's own line
        columns = _read_columns(text, delimiter, width)
    except ValueError as error:
        raise ValueError(f"{source}{',' if isinstance(error, BadLine) else ':'} {error}") from None

    def place(row: int) -> str:
        return f"line {next(islice(rows(text, delimiter), row, None)).line}"

    notes = []
    if titles:
        first, last = titles[0].line, titles[-1].last_line
        lines = f"line {first} was" if first == last else f"lines {first} to {last} were"
        notes.append(f"{source}: {lines} taken as a title, and skipped.")
    # In a single column, an empty cell and a blank row look the same.
    if width == 1 and (gap := re.compile(r"\n[^\S\n]*\n\s*\S").search(text, max(start - 2, 0))):
        line = text.count("\n", 0, gap.start()) + 2
        notes.append(f"{source}: line {line} is blank. Blank lines were skipped.")
    names = ((top.cells if layout.headed else ()) + ("",) * width)[:width]
    doubt = top.line if layout.headed and layout.doubtful else None
    return DataTable(source, names, columns, place, given, delimiter, doubt, notes)


def from_lists(source: str, lists: list[list[str]], given: Format) -> DataTable:
    """Columns without names, from values that stood side by side."""
    columns = [pa.chunked_array([cells]) for cells in lists]
    return DataTable(source, ("",) * len(lists), columns, lambda row: f"value {row + 1}", given)


def read_array(path: str | Path, given: Format) -> DataTable:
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
    return DataTable(str(path), names or ("",) * len(arrow), arrow, lambda i: f"row {i + 1}", given)


def _read_columns(text: str, delimiter: str, width: int) -> list[pa.ChunkedArray]:
    """Every cell as text, without the blank rows. Arrow is faster, but takes regular files only."""
    if next(rows(text, delimiter), None) is None:
        raise ValueError("there is a header, but no data below it")
    names, quoted = [str(i) for i in range(width)], '"' in text
    with suppress(pa.ArrowInvalid):
        table = csv.read_csv(
            pa.py_buffer(text.encode()),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=2**22),
            csv.ParseOptions(delimiter=delimiter, newlines_in_values=quoted),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
        # Arrow accepts an unclosed quote, or one after a space. Python's reader rechecks those.
        doubts = (pc.match_substring_regex(cells, '\n|^ +"') for cells in table.columns)
        if not (quoted and any(pc.any(doubt).as_py() for doubt in doubts)):
            filled = (pc.not_equal(pc.utf8_trim_whitespace(c), "") for c in table.columns)
            return list(table.filter(reduce(pc.or_, filled)).columns)
    found = list(rows(text, delimiter, strict=True))
    if odd := next((row for row in found if len(row.cells) != width), None):
        raise ragged(odd, width)
    return [pa.chunked_array([cells]) for cells in zip(*(r.cells for r in found), strict=True)]
