"""A family's data from a file: which columns, and for which keys."""

import re
from collections.abc import Callable
from dataclasses import replace
from inspect import Parameter
from pathlib import Path
from typing import Any

import numpy as np

from bothways.cli.columns import choose_columns, columns_for_keys, counts_across
from bothways.cli.observations import (
    TRUTH,
    accepts,
    from_words,
    read_keys,
    require_labels,
    takes_any_label,
)
from bothways.cli.output import remark
from bothways.cli.parsing import is_file, observation_keys
from bothways.cli.request import Request
from bothways.closed_form.validate import Values
from bothways.comparisons.catalog import Family
from bothways.reading.files import Table, parse_table, read_array
from bothways.reading.text import read_text, source_name

type Keys = dict[str, Any]


def from_file(
    family: Family, words: list[str], key: str | None, settings: dict[str, str], request: Request
) -> tuple[Keys, Callable[[str], str]]:
    """The data, and a function that makes a complaint about "row 3" name the file's own line."""
    path = next(filter(is_file, words))
    others = [word for word in words if word != path]
    if key and len(others) == 1 and not is_file(others[0]):  # as in: rolls.csv --counts times
        request = replace(request, column=[*(request.column or ()), others.pop()])
    elif others or len(words) > 1:
        raise ValueError(
            f"give one file, or values, but not both {path} and {(others or words)[0]}. "
            "To choose a column, use --column"
        )
    if Path(path).suffix.lower() == ".toml":
        raise ValueError(f"{path} is a problem file, which names its own family: give it alone")
    source = source_name(path)
    named = [*(request.column or ()), *(request.predictors or ()), request.response or ""]
    named += [value for value in settings.values() if re.match(r"[^\W\d]", value)]
    if Path(path).suffix.lower() == ".npy":
        table = read_array(path)
    else:
        text = read_text(path, request.encoding)
        if text.lstrip().startswith("{"):
            raise ValueError(f"{source} looks like a problem file: give it without a family")
        if request.flat or (not any(named) and _is_plain_list(family, text, request)):
            request.refuse("column response predictors delimiter", "together with --flat")
            keys = read_keys(family, settings)
            values = _plain_list(family, text, request)
            return keys | from_words(family, values, key, keys, request), _in(source)
        table = _parse(family, source, text, request, named)
    columns = choose_columns(family, table, key, columns_for_keys(family, table, settings), request)
    keys = read_keys(family, {k: text for k, text in settings.items() if k not in columns})
    keys = _read_columns(family, table, columns, key, keys, request) | keys
    for note in table.notes:
        remark(note)
    return keys, lambda message: _locate(message, table, columns)


def _is_plain_list(family: Family, text: str, request: Request) -> bool:
    """One line of values, or a list in brackets."""
    if family.closed_form.table != "column" or request.header:
        return False
    return "\n" not in text.strip() or bool(re.fullmatch(r"\s*\[[^\[\]]*\]\s*", text))


def _plain_list(family: Family, text: str, request: Request) -> list[str]:
    if family.closed_form.table != "column":
        request.refuse("flat", f"to {family.name}, which takes several columns")
    text = "\n".join(text.split("\n")[request.header or 0 :]).replace('"', "")
    if not family.closed_form.labels_ok and not re.search(r"(^|[\s,;\[])[-+−.]*\d", text):
        raise ValueError(f"there are no numbers in the data, which begin {text.strip()[:40]!r}")
    if re.fullmatch(r"(?i)[^\n]*[,;\t] *counts?\s*", text[:200]):
        raise ValueError(f"there is a header, {text.strip()[:40]!r}, but no data below it")
    if family.closed_form.labels_ok and re.search(r"[^\W\d][,;]", text):
        return text.strip().split("\n")  # commas separate, so a label may have spaces
    return [word for word in re.split(r"[ \t\n]+", text) if word]


def _parse(family: Family, source: str, text: str, request: Request, named: list[str]) -> Table:
    several = family.closed_form.table != "column" or any(map(str.isdecimal, named))
    expect = [part for name in filter(None, named) for part in (name, *name.split(","))]
    table = parse_table(source, text, request.format, expect, several)
    line, top = table.doubtful_header, table.names[0]
    if line is None or len(table.names) > 1 or not family.closed_form.labels_ok:
        return table
    if not accepts(family, [top]) or _is_heading(family, top):
        return table
    if takes_any_label(family):
        raise ValueError(
            f"{source}, line {line}: is {top!r} the header, or an observation? "
            f"Say --header {line} or --header 0"
        )
    return parse_table(
        source,
        "\n" * (line - 1) + text.split("\n", line - 1)[-1],
        replace(request.format, header=0),
    )


def _is_heading(family: Family, word: str) -> bool:
    usual = "face side label outcome result value category class colou?r word answer type name data"
    stems = [*usual.split(), *(key.removesuffix("s") for key in family.data_keys), family.name]
    return any(re.fullmatch(f"{stem}s?", word.lower()) for stem in stems)


def _read_columns(
    family: Family,
    table: Table,
    columns: dict[str, list[int]],
    key: str | None,
    given: Keys,
    request: Request,
) -> Keys:
    form, (first, *tally) = family.closed_form, observation_keys(family)
    keys: Keys = {}
    for name, indices in columns.items():
        if name == first and form.table != "column":
            keys |= _matrix(family, table, indices, request)
        elif name in tally and counts_across(table, indices):
            keys[name] = {table.label(i): table.numbers(i)[0] for i in indices}
        elif name in tally and len(indices) == 2:
            keys[name] = _by_label(table, *indices)
        elif name == first and form.labels_ok:
            keys[name] = _labels(family, table, indices[0])
        elif name in (first, *tally):
            keys[name] = np.concatenate([table.numbers(index) for index in indices])
        else:
            values = _numbers_or_truths(table, indices[0])
            # A known variance repeats on every row, and a summary such as n has one row only.
            setting = family.data_keys[name].default is Parameter.empty or first not in columns
            single = setting and form.table == "column" and np.all(values == values[0])
            keys[name] = values[0] if single and (first in columns or len(table) == 1) else values
    if tally and not key and first in columns:
        index = columns[first][0]
        if keys[first].dtype.kind != "U" and not _is_heading(family, table.names[index]):
            require_labels(family, keys[first], given, request)
    return keys


def _matrix(family: Family, table: Table, indices: list[int], request: Request) -> Keys:
    values, names = [table.numbers(i) for i in indices], [table.label(i) for i in indices]
    if family.closed_form.table == "design" and not request.no_intercept:
        if any(np.all(column == 1) for column in values):
            table.notes.append("The predictors have a column of ones, so no intercept was added.")
        else:
            values, names = [np.ones(len(table)), *values], ["intercept", *names]
    if not values:
        raise ValueError(f"{table.source} has no predictors, and --no-intercept leaves nothing")
    keys: Keys = {observation_keys(family)[0]: np.stack(values, axis=1)}
    return keys | {"names": names} if "names" in family.data_keys else keys


def _labels(family: Family, table: Table, index: int) -> Values:
    """Whole numbers where all the labels are, as those are far quicker to count than text."""
    distinct = table.distinct(index)
    if all(re.fullmatch(r"-?(0|[1-9]\d{0,8})(\.0)?", word) for word in distinct):
        return table.numbers(index).astype(np.int64)
    if " " in distinct[0] and not takes_any_label(family):
        raise ValueError(
            f"{table.source}, {table.place(0)}: {distinct[0][:40]!r} is more than one value. "
            "To read all values as one list, add --flat"
        )
    return table.words(index)


def _by_label(table: Table, labels: int, counts: int) -> dict[str, float]:
    by_label: dict[str, float] = {}
    pairs = zip(table.words(labels).tolist(), table.numbers(counts).tolist(), strict=True)
    for row, (label, count) in enumerate(pairs):
        if label in by_label:
            raise ValueError(f"{table.source}, {table.place(row)}: {label!r} has a count already")
        by_label[label] = count
    return by_label


def _numbers_or_truths(table: Table, index: int) -> Values:
    if table.is_numeric(index):
        return table.numbers(index)
    words = np.strings.lower(table.words(index))
    if not (known := np.isin(words, list(TRUTH))).all():
        row = int(np.argmin(known))
        raise ValueError(
            f"{table.source}, {table.place(row)}, column {table.label(index)}: "
            f"{str(words[row])!r} is not a number, or true or false"
        )
    return np.isin(words, [word for word, truth in TRUTH.items() if truth])


def _locate(message: str, table: Table, columns: dict[str, list[int]]) -> str:
    found = re.match(r"(\w+) \(row (\d+)(, entry \d+)?\) = ('.*?'|)", message)
    if not found or found[1] not in columns:
        return message
    row, shown = int(found[2]) - 1, found[4].strip("'").lower()
    # A cell may hold several observations, such as HHT, and then rows are not the table's.
    if row >= len(table) or (shown and table.cell(columns[found[1]][0], row).lower() != shown):
        return f"{table.source}: {message}"
    return f"{table.source}, {table.place(row)}: {re.sub(r' \(row .*?\)', '', message, count=1)}"


def _in(source: str) -> Callable[[str], str]:
    return lambda message: re.sub(
        r"\(row (\d+)\)", lambda m: f"(value {m[1]} in {source})", message
    )
