"""Where the table is in a text, and how it is written, judged from its first lines."""

import csv
import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from statistics import multimode

from bothways.closed_form.family import count
from bothways.reading.notation import is_meant_as_number, marks

SAMPLE = 200
ONE_COLUMN = "\x1f"
"""The delimiter of a file that has none: a character that no text holds."""


@dataclass(frozen=True)
class Format:
    """What the user says about a file. Whatever is None is worked out from the file."""

    delimiter: str | None = None
    decimal: str | None = None
    header: int | None = None
    """The line that names the columns, or 0 if there is none."""
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"--decimal must be . or , but is {self.decimal!r}")
        if self.delimiter is not None and not re.fullmatch(r"[\t\x1f !#-~]", self.delimiter):
            raise ValueError(
                f"--delimiter must be one character, tab, space or none, but is {self.delimiter!r}"
            )


@dataclass(frozen=True)
class Row:
    line: int
    last_line: int
    cells: tuple[str, ...]
    raw: str
    """The cells with their spaces and delimiters."""

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def words(self) -> int:
        return len(" ".join(self.cells).split())


@dataclass(frozen=True)
class Layout:
    width: int
    header: Row | None
    first_line: int
    """Where the data begin."""
    titles: list[Row]
    doubtful: bool = False
    """Words stand above words, so what is taken as the header might be data."""


def same_name(first: str, second: str) -> bool:
    """Apart from letter case, stray spaces and how accents are stored."""

    def key(name: str) -> list[str]:
        return unicodedata.normalize("NFKC", name).casefold().split()

    return key(first) == key(second)


def rows(text: str, delimiter: str, first_line: int = 1, strict: bool = False) -> Iterator[Row]:
    """The rows that are not blank, with their line numbers."""
    lines = (match.group() for match in re.finditer(r".*\n|.+", text))
    reader = csv.reader(islice(lines, first_line - 1, None), delimiter=delimiter, strict=strict)
    line = first_line
    try:
        for cells in reader:
            last_line = first_line - 1 + reader.line_num
            row = Row(line, last_line, tuple(map(str.strip, cells)), delimiter.join(cells))
            if row.filled:
                yield row
            line = row.last_line + 1
    except csv.Error:
        raise ValueError(
            f"line {line}: a quotation mark is not closed, or a cell is huge"
        ) from None


def squeeze(text: str) -> str:
    """Columns lined up with spaces or tabs become columns with one space between them."""
    text = text.replace("\t", " ")
    while "  " in text:
        text = text.replace("  ", " ")
    return text.replace("\n ", "\n").replace(" \n", "\n").strip(" ")


def find_delimiter(text: str, given: Format, several: bool) -> str:
    """`several` says that the caller expects several columns, which settles what 2,5 is."""
    if declared := re.match(r'"?sep=(.)"?\n', text):
        return declared.group(1)
    for delimiter in "\t;|,":
        sample = _sample(text, delimiter, given)
        width = _usual_width(sample)
        if width < 2 or (delimiter == "\t" and all(row.filled < 2 for row in sample)):
            continue  # tabs that only indent separate nothing
        if delimiter != "," or _commas_separate(sample, width, given, several):
            return delimiter
    sample = _sample(squeeze(text[:1_000_000]), " ", given)
    has_numbers = any(marks(cell) for row in _body(sample) for cell in row.cells)
    return " " if has_numbers and min(_widths(sample), default=1) > 1 else ONE_COLUMN


def find_layout(text: str, delimiter: str, given: Format, expect: Collection[str]) -> Layout:
    """`expect` holds names of columns that the user asked for: a row with one is the header."""
    sample = [_uncommented(row, delimiter) for row in _sample(text, delimiter, given)]
    if not sample:
        raise ValueError("there are no data")
    width = _usual_width(sample)
    if given.header is not None:
        if given.header and sample[0].line != given.header:
            raise ValueError(f"--header {given.header} points at a blank line")
        return _layout(sample, 0, width, headed=given.header > 0)
    body = [row for row in _body(sample) if len(row.cells) == width]
    numeric = [i for i in range(width) if 2 * sum(_holds_number(r, i) for r in body) >= len(body)]
    start = int(_opens_with_title(sample))
    data = (i for i in range(start, len(sample)) if _is_data(sample[i], numeric, width))
    first_data = next(data, None)
    named = [
        i
        for i, row in enumerate(sample)
        if any(same_name(cell, name) for cell in row.cells for name in expect)
        and (width == 1 or len(row.cells) > 1)
    ]
    if named:  # the nearest above the data, since a title may mention the name too
        index = max((i for i in named if i <= (first_data or 0)), default=named[0])
        return _layout(sample, index, width, headed=True)
    end = len(sample) - 1 if first_data is None else first_data
    while start < end and _is_title(sample[start], sample[start + 1], width, numeric):
        start += 1
    if start == first_data:
        commas = [row for row in sample[start:] if "," in row.raw and marks(row.cells[0])]
        if delimiter == ONE_COLUMN and commas and not (given.decimal or given.delimiter):
            raise _one_or_two(commas[0])
        return _without_clear_header(sample, start, width, numeric, delimiter)
    top, below = sample[start], [row for row in sample[start + 1 :] if len(row.cells) == width]
    if any(all(_holds_number(row, i) for row in below) for i in numeric):
        return _layout(sample, start, width, headed=True)
    recurs = any(a and a == b for r in below for a, b in zip(top.cells, r.cells, strict=False))
    return _layout(sample, start, width, headed=not recurs, doubtful=not recurs)


def ragged(row: Row, width: int) -> ValueError:
    return ValueError(
        f"line {row.line}: {count(len(row.cells), 'cell')}, where other lines have {width}. "
        "Is a value missing, or has a decimal comma split one in two? --delimiter names the "
        "separator, --header the header's line, and --flat reads all values as one list"
    )


def _layout(
    sample: list[Row], start: int, width: int, headed: bool, doubtful: bool = False
) -> Layout:
    top = sample[start]
    if not headed:
        return Layout(width, None, top.line, sample[:start])
    if any(top.cells[width:]) or any(any(r.cells[len(top.cells) :]) for r in sample[start + 1 :]):
        raise ragged(*((top, width) if len(top.cells) != width else _first_wider(sample, top)))
    if width == 1 and re.search(r"\w,\w", top.cells[0]):
        raise ValueError(f"line {top.line}: the header has more cells than most lines below it")
    header = replace(top, cells=(*top.cells, *[""] * width)[:width])
    return Layout(width, header, top.last_line + 1, sample[:start], doubtful)


def _first_wider(sample: list[Row], top: Row) -> tuple[Row, int]:
    width = len(top.cells)
    return next(row for row in sample if row.line > top.line and len(row.cells) > width), width


def _without_clear_header(
    sample: list[Row], start: int, width: int, numeric: list[int], delimiter: str
) -> Layout:
    """The first row of the right width holds numbers. Make sure that it is data, and the first."""
    top = sample[start]
    above = sample[start - 1]
    if start and delimiter != " " and above.filled > 1 and above.last_line + 1 == top.line:
        return _layout(sample, start - 1, width, headed=True)  # a header, but of another width
    partly_words = any(top.cells[i] and not _holds_number(top, i) for i in numeric)
    if partly_words or (0 in numeric and not top.cells[0]) or _numbers_as_names(top, sample[-1]):
        raise ValueError(
            f"line {top.line}: is this a header, or data? Say --header {top.line} or --header 0"
        )
    return _layout(sample, start, width, headed=False)


def _numbers_as_names(top: Row, other: Row) -> bool:
    """Years above measurements, or the 0, 1, 2 that pandas writes above unnamed columns."""

    def years(row: Row) -> int:
        return sum(bool(re.fullmatch(r"(19|20)\d\d", cell)) for cell in row.cells)

    counted = top.cells == tuple(map(str, range(max(len(top.cells), 2))))
    return years(top) > years(other) + 1 or (counted and not all(map(str.isdecimal, other.cells)))


def _opens_with_title(sample: list[Row]) -> bool:
    """A title may hold numbers, as "2024 survey" does, if a blank line and a header follow it."""
    if len(sample) < 3:
        return False
    top, below = sample[:2]
    prose = len(top.raw.split()) > 1 and any(map(str.isalpha, top.raw.split()))
    headed = not any(map(is_meant_as_number, below.cells))
    alone = top.filled == 1 or top.raw.strip() == " ".join(top.cells)
    return prose and alone and headed and below.line > top.last_line + 1


def _is_title(row: Row, below: Row, width: int, numeric: list[int]) -> bool:
    """Whether a row that stands above the data is neither the header nor a damaged row of data."""
    if all(marks(cell) for cell in row.cells if cell):
        raise ragged(row, width)
    if _is_data(below, numeric, width):
        return len(row.cells) != width or 2 * row.filled < below.filled
    if row.raw.startswith(("# ", "sep=")):
        return True
    apart = below.line > row.last_line + 1
    if width > 1:
        return len(row.cells) != width or row.filled < below.filled or (apart and bool(numeric))
    if not numeric:
        return apart and row.words > 1
    return apart or (row.words > below.words and not re.search(r"\d", below.cells[0]))


def _is_data(row: Row, numeric: list[int], width: int) -> bool:
    return len(row.cells) == width and any(_holds_number(row, i) for i in numeric)


def _holds_number(row: Row, column: int) -> bool:
    return is_meant_as_number(row.cells[column])


def _uncommented(row: Row, delimiter: str) -> Row:
    """NumPy puts "# " before a header."""
    if delimiter == " " and row.cells[0] == "#" and row.filled > 1:
        return replace(row, cells=row.cells[1:])
    if re.match(r"# +[^\W\d]", row.cells[0]):
        return replace(row, cells=(row.cells[0][1:].strip(), *row.cells[1:]))
    return row


def _commas_separate(sample: list[Row], width: int, given: Format, several: bool) -> bool:
    """Whether commas stand between cells, as opposed to inside numbers."""
    full = [row for row in sample if len(row.cells) == width]
    lines = [row.raw.split() for row in full]
    with_commas = (word for words in lines for word in words if "," in word)
    if any(not marks(word) or "," in (word[0], word[-1]) for word in with_commas):
        return True
    if given.decimal == "," or all(len(words) > 1 for words in lines):
        return False
    if several or given.decimal == ".":
        return several
    if is_meant_as_number(sample[0].cells[0]):
        raise _one_or_two(full[0])
    return False  # a header of one cell stands above them


def _one_or_two(row: Row) -> ValueError:
    return ValueError(
        f"line {row.line}: is {row.raw.strip()!r} one number or two? "
        "Say --decimal , if it is one, or choose a column, as in --column 1"
    )


def _sample(text: str, delimiter: str, given: Format) -> list[Row]:
    return list(islice(rows(text, delimiter, given.header or 1), SAMPLE))


def _body(sample: list[Row]) -> list[Row]:
    """The later half, which is clear of titles."""
    return sample[len(sample) // 2 :]


def _widths(sample: list[Row]) -> list[int]:
    return multimode(len(row.cells) for row in _body(sample))


def _usual_width(sample: list[Row]) -> int:
    return max(_widths(sample), default=0)
