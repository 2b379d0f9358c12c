"""Where the table is in a text, and how it is written, judged from its first lines."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import islice, pairwise, product, starmap, tee
from statistics import fmean, multimode

from bothways.closed_form.family import count
from bothways.reading.notation import is_meant_as_number, marks
from bothways.reading.text import BadLine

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
    keep_all: bool = False
    """Whether what looks like a summary, or like the header again, is an observation too."""

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"--decimal must be . or , but is {self.decimal!r}")
        if self.delimiter is not None and not re.fullmatch(r"[\t\x1f !#-~]", self.delimiter):
            raise ValueError(f"--delimiter {self.delimiter!r} is not one character, tab or space")


@dataclass(frozen=True)
class Row:
    line: int
    last_line: int
    cells: tuple[str, ...]
    raw: str

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


@dataclass(frozen=True)
class Layout:
    width: int
    titles: list[Row]
    top: Row
    """The header, or else the first row of data."""
    headed: bool
    doubtful: bool = False
    """Whether the header might be data, because the cells below it are words too."""


def same_name(first: str, second: str) -> bool:
    """Whether two names are equal, apart from case, stray spaces and how accents are stored."""
    one, other = (unicodedata.normalize("NFKC", n).casefold().split() for n in (first, second))
    return one == other


def rows(text: str, delimiter: str, line: int = 1, strict: bool = False) -> Iterator[Row]:
    """The rows from this line on that are not blank."""
    lines, copy = tee(islice((match[0] for match in re.finditer(r".*\n|.+", text)), line - 1, None))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    above = line - 1
    try:
        for cells in reader:
            last = above + reader.line_num
            raw = "".join(islice(copy, last - line + 1))
            if "".join(cells).strip():
                yield Row(line, last, tuple(map(str.strip, cells)), raw)
            line = last + 1
    except csv.Error:
        raise BadLine(line, "a quotation mark is not closed, or is misplaced") from None


def squeeze(text: str) -> str:
    """Columns lined up with spaces or tabs become columns with one space between them."""
    parts = text.split('"')  # every other part is a quoted cell, which must stay as it is
    single = (re.sub("  +", " ", part.replace("\t", " ")) for part in parts[::2])
    parts[::2] = [part.replace("\n ", "\n").replace(" \n", "\n") for part in single]
    return '"'.join(parts).strip(" ")


def find_delimiter(text: str, given: Format, several: bool) -> str:
    """`several` says that the caller expects several columns, so that 2,5 is two numbers."""
    if declared := re.match(r'"?sep=(.)"?\n', text):
        return declared.group(1)
    for delimiter in "\t;|,":
        sample = _sample(text, delimiter, given)
        width = max(_widths(sample))
        if width < 2 or (delimiter == "\t" and all(row.filled < 2 for row in sample)):
            continue  # tabs that only indent separate nothing
        if delimiter != "," or _commas_separate(sample, width, given, several):
            return delimiter
    sample = _sample(squeeze(text[:1_000_000]), " ", given)
    has_numbers = any(marks(cell) for row in _body(sample) for cell in row.cells)
    return " " if has_numbers and min(_widths(sample)) > 1 else ONE_COLUMN


def find_layout(text: str, delimiter: str, given: Format, expect: Collection[str]) -> Layout:
    """`expect` holds names of columns that the user asked for: a row with one is the header."""
    sample = [_uncommented(row, delimiter) for row in _sample(text, delimiter, given)]
    if not sample or (given.header and sample[0].line != given.header):
        raise ValueError("--header points at a blank line" if sample else "there are no data")
    # The later rows show how many columns there are, and which of them hold numbers.
    width = max(_widths(sample))
    sample = _above_row_names(sample, width, delimiter)
    body = [row.cells for row in _body(sample) if len(row.cells) == width]
    shares = (fmean(map(is_meant_as_number, cells)) for cells in zip(*body, strict=True))
    numeric = [i for i, share in enumerate(shares) if share >= 0.5]

    def layout(start: int, headed: bool, doubtful: bool = False) -> Layout:
        top = sample[start]
        wider = [row for row in sample[start + 1 :] if any(row.cells[len(top.cells) :])]
        if headed and (any(top.cells[width:]) or wider):
            raise ragged(top if len(top.cells) != width else wider[0], width)
        if headed and width == 1 and re.search(r"\w,\w", top.cells[0]):
            raise BadLine(top.line, "the header has more cells than most lines below it")
        return Layout(width, sample[:start], top, headed, doubtful)

    if given.header is not None:
        return layout(0, headed=given.header > 0)
    # Skip the titles, which stand above both the header and the first row of data.
    start = int(len(sample) > 2 and _is_prose_above_header(*sample[:2]))
    data = (i for i in range(start, len(sample)) if _is_data(sample[i], width, numeric))
    first_data = next(data, None)
    wide = (i for i, row in enumerate(sample) if width == 1 or len(row.cells) > 1)
    named = [i for i in wide if any(starmap(same_name, product(sample[i].cells, expect)))]
    if named:  # the nearest above the data, since a title may mention the name too
        return layout(max((i for i in named if i <= (first_data or 0)), default=named[0]), True)
    end = len(sample) - 1 if first_data is None else first_data
    while start < end and _is_title(sample[start], sample[start + 1], width, numeric):
        start += 1
    top, *below = sample[start:]
    columns = list(zip(*(r.cells for r in (top, *below) if len(r.cells) == width), strict=True))
    if start != first_data:  # the top row has no numbers where the data do
        sure = any(all(map(is_meant_as_number, {*columns[i]} - {top.cells[i]})) for i in numeric)
        return layout(start, sure or not any(map(_begins_with_label, columns)), doubtful=not sure)
    # The top row looks like data. Take it as data, unless something makes that doubtful.
    commas = [row for row in (top, *below) if "," in row.raw and marks(row.cells[0])]
    if delimiter == ONE_COLUMN and commas and not (given.decimal or given.delimiter):
        raise _one_or_two(commas[0])
    above = sample[start - 1]
    if start and delimiter != " " and above.filled > 1 and above.last_line + 1 == top.line:
        return layout(start - 1, headed=True)  # a header, but of another width
    words = any(top.cells[i] and not is_meant_as_number(top.cells[i]) for i in numeric)
    corner = not top.cells[0] and any(columns[0][1:2])  # as above row names
    if words or corner or (below and _numbers_as_names(top, below)):
        raise header_or_data(top.line, top.raw)
    return layout(start, headed=False)


def header_or_data(line: int, text: str) -> BadLine:
    question = f"is this a header, or data? Say --header {line} or --header 0"
    return BadLine(line, question, text.strip()[:60])


def ragged(row: Row, width: int) -> BadLine:
    return BadLine(
        row.line,
        f"{count(len(row.cells), 'cell')}, where other lines have {width}. "
        "Is a value missing, or has a decimal comma split one in two? --delimiter names the "
        "separator, --header the header's line, and --flat reads all values as one list",
    )


def _above_row_names(sample: list[Row], width: int, delimiter: str) -> list[Row]:
    """R's write.table puts no cell above the row names, which it quotes, or else numbers."""
    short = max((i for i, row in enumerate(sample) if len(row.cells) != width), default=0)
    top, *below = sample[short:]
    names = {row.cells[0] for row in below}
    quoted = all(row.raw.startswith('"') for row in (top, *below))
    # Where commas separate, a decimal comma makes the rows one cell longer too.
    numbered = delimiter != "," and all(map(str.isdecimal, names))
    numbered &= width > 2 or names == set(map(str, range(1, len(below) + 1)))  # not 12 500
    fits = len(top.cells) == width - 1 and len(names) == len(below) > 0
    if fits and (quoted or numbered) and not any(map(is_meant_as_number, top.cells)):
        return [*sample[:short], replace(top, cells=("", *top.cells)), *below]
    return sample


def _begins_with_label(cells: tuple[str, ...]) -> bool:
    """Whether the first cell recurs too often to be a header that joined files repeat."""
    places = [*(i for i, cell in enumerate(cells) if cell and cell == cells[0]), len(cells)]
    close = any(b - a < (3 if b < len(cells) else 2) for a, b in pairwise(places))
    return len(places) > 2 and (close or len(places) - 1 > Counter(cells).most_common(2)[1][1])


def _numbers_as_names(top: Row, below: list[Row]) -> bool:
    """Whether the top row is a header of numbers: years, or the 0, 1, 2 that pandas writes."""
    years = [sum(bool(re.fullmatch(r"(19|20)\d\d", c)) for c in r.cells) for r in (top, below[-1])]
    if top.cells == ("0",) and all(row.cells[0].isdecimal() for row in below):
        counts = [int(row.cells[0]) for row in below]  # 0 may be data, unless far from the rest
        return min(counts) > max(5, max(counts) / 4)
    names = top.cells[1:] if top.cells[2:] and not marks(top.cells[0]) else top.cells
    return names == tuple(map(str, range(len(names)))) or years[0] > years[1] + 1


def _is_prose_above_header(top: Row, below: Row) -> bool:
    """A title may hold numbers, as "2024 survey" does, if a blank line and a header follow it."""
    words = " ".join(top.cells).split()
    prose = len(words) > 1 and any(map(str.isalpha, words))
    alone = top.filled == 1 or top.raw.split() == words
    headed = not any(map(is_meant_as_number, below.cells))
    return prose and alone and headed and below.line > top.last_line + 1


def _is_data(row: Row, width: int, numeric: list[int]) -> bool:
    return len(row.cells) == width and any(is_meant_as_number(row.cells[i]) for i in numeric)


def _is_title(row: Row, below: Row, width: int, numeric: list[int]) -> bool:
    """Whether a row that stands above the data is neither the header nor a damaged row of data."""
    if all(marks(cell) for cell in row.cells if cell):
        raise ragged(row, width) if len(row.cells) != width else header_or_data(row.line, row.raw)
    if _is_data(below, width, numeric):
        return len(row.cells) != width or 2 * row.filled < below.filled
    if row.raw.lstrip('"').startswith(("# ", "sep=")):
        return True
    # A title is set apart by a blank line, fills fewer cells, or has more words than a heading.
    apart = below.line > row.last_line + 1
    if width > 1:
        sparse = row.filled + (not row.cells[0]) < below.filled  # row names need no heading
        return len(row.cells) != width or sparse or (apart and bool(numeric))
    longer = len(row.raw.split()) > (len(below.raw.split()) if numeric else 1)
    return (apart or (longer and not re.search(r"\d", below.raw))) if numeric else apart and longer


def _uncommented(row: Row, delimiter: str) -> Row:
    """NumPy puts "# " before a header."""
    if delimiter == " " and row.cells[0] == "#" and row.filled > 1:
        return replace(row, cells=row.cells[1:])
    return replace(row, cells=(re.sub(r"^# +(?=[^\W\d])", "", row.cells[0]), *row.cells[1:]))


def _commas_separate(sample: list[Row], width: int, given: Format, several: bool) -> bool:
    """Whether commas stand between cells, as opposed to inside numbers."""
    full = [row for row in sample if len(row.cells) == width]
    lines = [row.raw.split() for row in full]
    with_commas = (word for words in lines for word in words if "," in word)
    if any(not marks(word) or "," in (word[0], word[-1]) for word in with_commas):
        return True
    if given.decimal == "," or all(len(words) > 1 for words in lines):
        return False
    if not (several or given.decimal) and is_meant_as_number(sample[0].cells[0]):
        raise _one_or_two(full[0])
    return several  # if not, a header of one cell stands above them, or they mark thousands


def _one_or_two(row: Row) -> BadLine:
    remedy = "Say --decimal , if it is one, or choose a column, as in --column 1"
    return BadLine(row.line, f"is {row.raw.strip()!r} one number or two? {remedy}")


def _sample(text: str, delimiter: str, given: Format) -> list[Row]:
    return list(islice(rows(text, delimiter, given.header or 1), SAMPLE))


def _body(sample: list[Row]) -> list[Row]:
    """The later half of the rows, which has no titles in it."""
    return sample[len(sample) // 2 :]


def _widths(sample: list[Row]) -> list[int]:
    return multimode(len(row.cells) for row in _body(sample)) or [0]
