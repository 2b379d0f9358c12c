"""A family's data from a file: which columns, and for which keys."""

import re
from dataclasses import replace
from inspect import Parameter
from pathlib import Path
from typing import Any

import numpy as np

from bothways.cli.columns import Columns, choose_columns, columns_for_keys, runs_across
from bothways.cli.observations import TRUTH, accepts, read_keys, require_labels, takes_any_label
from bothways.cli.options import parse_prior
from bothways.cli.output import remark
from bothways.cli.parsing import is_file, observation_keys
from bothways.cli.request import Request
from bothways.closed_form.data.flips import spelling
from bothways.closed_form.data.labels import lookalikes
from bothways.closed_form.types import Array
from bothways.closed_form.validate import BadValue
from bothways.comparisons.catalog import Family
from bothways.comparisons.problem import Problem
from bothways.reading.arguments import read_list
from bothways.reading.files import from_lists, parse_table, read_array
from bothways.reading.layout import header_or_data, rows
from bothways.reading.summaries import find_combination
from bothways.reading.table import DataTable
from bothways.reading.text import read_text, source_name

type Keys = dict[str, Any]


def from_file(
    family: Family, words: list[str], key: str | None, settings: dict[str, str], request: Request
) -> tuple[Keys, Problem]:
    path = next(filter(is_file, words))
    others = [word for word in words if word != path]
    if key and len(others) == 1 and not is_file(others[0]):  # as in: rolls.csv --counts times
        request = replace(request, column=[*(request.column or ()), others.pop()])
    elif others or len(words) > 1:
        both = f"{path} and {(others or words)[0]}"
        raise ValueError(f"give one file, or values, not both {both}. To choose, use --column")
    table = in_file = _read_table(family, path, settings, request)
    if len(table) == 1 and not request.column and runs_across(family, table, key):
        # Turn the row into a column, with the headings as its labels if it has any.
        cells = [[table.names[i], str(table.numbers(i)[0])] for i in table.content()]
        lists = [list(each) for each in zip(*cells, strict=True) if any(each)]
        table = from_lists(table.source, lists, replace(table.given, decimal="."))
        if len(lists) > 1:
            key, request = observation_keys(family)[-1], replace(request, column=["2"])
    columns = choose_columns(family, table, key, settings, request)
    named = columns_for_keys(family, table, settings)
    keys = read_keys(family, {k: text for k, text in settings.items() if k not in named})
    read, (first, *tally) = _read_columns(family, table, columns, request), observation_keys(family)
    bare = tally and not key and first in read and read[first].dtype.kind != "U"
    if bare and not _is_heading(family, table.names[columns[first][0]]):
        require_labels(family, read[first], keys, request)
    keys = read | keys
    for note in in_file.notes:
        remark(note)
    try:
        problem = Problem.of(family, family.observe(**keys), parse_prior(request.prior))
    except BadValue as error:
        raise ValueError(_with_line(error, table, columns)) from None
    return keys, replace(problem, source=tuple(in_file.read[i] for i in sorted(in_file.read)))


def _read_table(family: Family, path: str, settings: dict[str, str], request: Request) -> DataTable:
    if Path(path).suffix.lower() == ".npy":
        return read_array(path, request.format)
    source, text = source_name(path), read_text(path, request.encoding)
    if Path(path).suffix.lower() == ".toml" or text.lstrip().startswith("{"):
        raise ValueError(f"{source} looks like a problem file: give it without a family")
    named = [*(request.column or ()), *(request.predictors or ()), request.response or ""]
    named += [value for value in settings.values() if re.match(r"[^\W\d]", value)]
    several = family.closed_form.table != "column"
    is_list = "\n" not in text.strip() or re.fullmatch(r"\s*\[[^\[\]]*\]\s*", text)
    if request.flat or (is_list and not (any(named) or several or request.header)):
        request.refuse("column response predictors delimiter", "together with --flat")
        request.refuse("flat" if several else "", f"to {family.name}, which takes several columns")
        cells = _plain_list(family, text.split("\n", request.header or 0)[-1], request.decimal)
        return from_lists(source, [cells], replace(request.format, decimal="."))
    expect = [part for name in filter(None, named) for part in (name, *name.split(","))]
    several |= any(map(str.isdecimal, named))
    table = parse_table(source, text, request.format, expect, several)
    line = table.doubtful_header
    if line is None or not family.closed_form.labels_ok or _is_header(family, table):
        return table
    text = "\n" * (line - 1) + text.split("\n", line - 1)[-1]
    return parse_table(source, text, replace(request.format, header=0), (), several)


def _plain_list(family: Family, text: str, decimal: str | None) -> list[str]:
    """One line of values, or a list in brackets."""
    if re.fullmatch(r'(?i)[^\n]*[,;\t] *"?counts?"?\s*', text[:200]):
        raise ValueError(f"there is a header, {text.strip()[:40]!r}, but no data below it")
    if family.closed_form.labels_ok and re.search(r'[^\W\d][,;]|"', text):
        text = re.sub(r"(?m)[,;] *$", "", text.strip("[] \n"))
        delimiter = next((mark for mark in ";,\t" if mark in re.sub('".*?"', "", text)), " ")
        return [cell for row in rows(text, delimiter) for cell in row.cells]
    return read_list("the data", re.findall(r"[^ \t\n]+", text.replace('"', "")), decimal)


def _is_header(family: Family, table: DataTable) -> bool:
    """Whether the words on the first line are a header. Raises if that cannot be told."""
    tops = {i: name for i, name in enumerate(table.names) if name and accepts(family, [name])}
    if not tops or "" in table.names or any(_is_heading(family, name) for name in table.names):
        return True
    index, top = next(iter(tops.items()))
    below = {spelling(word) for word in table.head(index) if word != top}
    if not takes_any_label(family) and (not below or spelling(top) in below):
        return False
    raise ValueError(f"{table.source}, {header_or_data(table.doubtful_header or 1, top)}")


def _is_heading(family: Family, word: str) -> bool:
    usual = "face side label outcome result value category class colou?r word answer type name data"
    stems = [*usual.split(), *(key.removesuffix("s") for key in family.data_keys), family.name]
    return any(re.fullmatch(f"{stem}s?", word.lower()) for stem in stems)


def _read_columns(family: Family, table: DataTable, columns: Columns, request: Request) -> Keys:
    form, (first, *tally) = family.closed_form, observation_keys(family)
    keys: Keys = {}
    for name, indices in columns.items():
        if name == first and form.table != "column":
            keys |= _matrix(family, table, indices, request)
        elif name in tally and len(indices) == 2:
            keys[name] = _by_label(table, *indices)
        elif name == first and form.labels_ok:
            keys[name] = _labels(family, table, indices[0])
        elif name in (first, *tally):
            keys[name] = table.numbers(indices[0])
        else:
            values = _numbers_or_truths(table, indices[0])
            # A known variance repeats on every row, and a summary such as n has one row only.
            setting = family.data_keys[name].default is Parameter.empty or first not in columns
            single = setting and form.table == "column" and np.all(values == values[0])
            keys[name] = values[0] if single and (first in columns or len(table) == 1) else values
    return keys


def _matrix(family: Family, table: DataTable, indices: list[int], request: Request) -> Keys:
    values, names = [table.numbers(i) for i in indices], [table.label(i) for i in indices]
    chosen = request.column or request.predictors or request.keep_all
    if not chosen and len(values) > 2 and (j := find_combination(values)) is not None:
        cause = f"{names[j]} is the others' sum or mean"
        raise ValueError(f"{table.source}: {cause}. Choose with --column, or add --keep-all")
    has_ones = any(np.all(column == 1) for column in values)
    if family.closed_form.table == "design" and not (request.no_intercept or has_ones):
        values, names = [np.ones(len(table)), *values], ["intercept", *names]
    if not values:
        raise ValueError(f"{table.source} has no predictors, and --no-intercept leaves nothing")
    keys: Keys = {observation_keys(family)[0]: np.stack(values, axis=1)}
    return keys | {"names": names} if "names" in family.data_keys else keys


def _labels(family: Family, table: DataTable, index: int) -> Array:
    """Labels as integers where possible, for speed. A coin's 101 stays text: it is three flips."""
    any_label = takes_any_label(family)
    if " " in table.cell(index, 0) and not any_label:
        raise ValueError(f"{table.where(index, 0)} has several values. To read all, add --flat")
    words = table.words(index, numbered=any_label or max(map(len, table.head(index))) == 1)
    pair = lookalikes(np.array(table.read[index].labels))
    if pair and any_label and not table.given.keep_all:
        cause = f"{table.source}: are {pair[0]!r} and {pair[1]!r} one label or two?"
        raise ValueError(f"{cause} Spell them alike or, if they are two, add --keep-all")
    return words


def _by_label(table: DataTable, labels: int, counts: int) -> dict[str, float]:
    words = table.words(labels).tolist()
    if len(set(words)) < len(words):
        row = next(row for row, word in enumerate(words) if word in words[:row])
        raise ValueError(f"{table.where(labels, row)}: {words[row]!r} has a count already")
    return dict(zip(words, table.numbers(counts).tolist(), strict=True))


def _numbers_or_truths(table: DataTable, index: int) -> Array:
    if table.is_numeric(index):
        return table.numbers(index)
    words = np.strings.lower(table.words(index))
    if not (known := np.isin(words, list(TRUTH))).all():
        row = int(np.argmin(known))
        cause = "is not a number, or true or false"
        raise ValueError(f"{table.where(index, row)}: {table.cell(index, row)!r} {cause}")
    return np.isin(words, [word for word, truth in TRUTH.items() if truth])


def _with_line(error: BadValue, table: DataTable, columns: Columns) -> str:
    """The error's message, with the file's line in place of the row where that is certain."""
    row, value = error.row, error.value
    if row is None or error.key not in columns:
        return str(error)
    # A cell may hold several observations, such as HHT, and then rows are not the table's.
    cell = table.cell(columns[error.key][0], row) if row < len(table) else None
    if cell is None or (isinstance(value, str) and value.lower() not in ("", cell.lower())):
        return f"{table.source}: {error}"
    return f"{table.source}, {table.place(row)}: {error.without_position()}"
