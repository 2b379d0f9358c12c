"""Which columns of a table hold which of a family's keys."""

import re

from bothways.cli.parsing import is_switch, observation_keys
from bothways.cli.request import Request
from bothways.comparisons.catalog import Family
from bothways.reading.layout import same_name
from bothways.reading.table import Table

type Columns = dict[str, list[int]]

TALLY_HEADINGS = ("count", "counts", "frequency", "freq", "tally", "times", "occurrences", "n")
NOT_VALUES = ("true", "false", "none", "null", "nan", "inf", "infinity")


def columns_for_keys(family: Family, table: Table, settings: dict[str, str]) -> Columns:
    """The keys that were set to a column's name, as in `--exposure years`."""
    columns: Columns = {}
    for key, text in settings.items():
        is_name = any(same_name(text, name) for name in table.names) and not text.isdecimal()
        is_word = re.fullmatch(r"[^\W\d][^,;]*", text) and text.lower() not in NOT_VALUES
        if is_switch(family, key) or key == "names" or not (is_name or is_word):
            columns[key] = []  # it has a value, so no column is wanted
        elif is_name or not family.closed_form.labels_ok:
            columns[key] = [table.find(text)]
    return columns


def choose_columns(
    family: Family, table: Table, key: str | None, columns: Columns, request: Request
) -> Columns:
    """`key` is what the user said that the observations are, and `columns` are already settled."""
    kind = family.closed_form.table
    if kind != "design":
        request.refuse("response predictors no_intercept", f"to {family.name}")
    chosen = _find_all(table, request.column)
    first = next(iter(family.data_keys.values()))
    taken = {index for indices in columns.values() for index in indices} | set(chosen)
    headed = {
        name: [index]
        for name in family.data_keys
        for index in table.content()
        if name not in columns and index not in taken and same_name(table.names[index], name)
    }
    if kind == "column":
        others = {k: v for k, v in headed.items() if k not in observation_keys(family)}
        if first.default is first.empty:  # they can only go with the observations
            table.notes.extend(f"{table.source}: the column {k} was used too." for k in others)
            columns |= others
        elif not chosen and others and len(others) == len(table.content()) > 1:
            return others  # a summary, such as n, mean and sd
    columns = {name: indices for name, indices in columns.items() if indices}
    free = [i for i in table.content() if [i] not in columns.values()]
    if kind == "design":
        return _design(family, table, free, chosen, columns, request)
    if kind == "matrix":
        return {first.name: chosen or _all_numeric(table, free, "--column"), **columns}
    return _one_column(family, table, key, free, chosen) | columns


def counts_across(table: Table, columns: list[int]) -> bool:
    """Whether the header holds labels, with one row of counts below them."""
    labels = [table.names[i].lower() for i in columns]
    named = all(label and label not in TALLY_HEADINGS for label in labels)
    return len(table) == 1 and len(columns) > 1 and named and all(map(table.is_numeric, columns))


def _one_column(
    family: Family, table: Table, key: str | None, free: list[int], chosen: list[int]
) -> Columns:
    first, *tally = observation_keys(family)
    if len(chosen) > 1:
        raise ValueError(f"{family.name} takes one column, but {len(chosen)} were named")
    if len(table) == 1 and not any(table.names) and not chosen and not family.closed_form.labels_ok:
        return {first: free}  # an array of one row
    if tally and key != first and not chosen and counts_across(table, free):
        return {tally[0]: free}
    counts = [i for i in chosen or free if table.names[i].lower() in TALLY_HEADINGS]
    if tally and key != first and (counts or key in tally):
        index = (chosen or counts or [_only_candidate(table, free, numeric=True)])[0]
        labels = [i for i in free if i != index]
        if len(labels) > 1:
            labels = [i for i in labels if not table.is_numeric(i) or _is_key(table, i, family)]
        if len(labels) > 1:
            table.notes.append(f"{table.source}: the labels are column {table.label(labels[0])}.")
        return {tally[0]: [*labels[:1], index]}
    if not chosen and counts and sum(map(table.is_numeric, free)) > 1 and not tally:
        raise ValueError(
            f"{table.source} may be a table of frequencies, but {family.name} takes one row for "
            "each observation. If that is what it has, choose the column with --column"
        )
    chosen = chosen or [i for i in free if _headed(table, i, first)][:1]
    if not chosen and tally and len(free) == 2 and table.is_numeric(free[1]):
        raise ValueError(
            f"{table.source} has two columns. If the second says how often each label came up, add "
            f"--{tally[0]} --column {table.label(free[1])}; if not, choose one with --column"
        )
    numeric = not family.closed_form.labels_ok
    return {first: chosen or [_only_candidate(table, free, numeric)]}


def _only_candidate(table: Table, free: list[int], numeric: bool) -> int:
    candidates = [i for i in free if not numeric or table.is_numeric(i)] or free
    if len(candidates) != 1:
        raise ValueError(
            f"{table.source} has {len(candidates)} columns that might hold the data "
            f"({_listed(table, candidates)}). Choose one with --column"
            + ("" if any(table.names) else ", or read all values as one list with --flat")
        )
    if len(free) > 1:
        label = table.label(candidates[0])
        table.notes.append(f"{table.source}: column {label} was read, as the only one of numbers.")
    return candidates[0]


def _design(
    family: Family,
    table: Table,
    free: list[int],
    chosen: list[int],
    named: Columns,
    request: Request,
) -> Columns:
    design, response, *_ = family.data_keys
    predictors = _find_all(table, request.predictors) + chosen
    if request.response:
        named[response] = [table.find(request.response)]
    elif response not in named:
        named[response] = [i for i in free if _headed(table, i, response)][:1]
    if not named[response]:
        raise ValueError(
            f"which column of {table.source} is the response? "
            f"Choose one of {_listed(table, free)} with --response"
        )
    if named[response][0] in predictors:
        raise ValueError(f"{table.label(named[response][0])} is both response and predictor")
    rest = [i for i in free if [i] != named[response]]
    return {design: predictors or _all_numeric(table, rest, "--predictors"), **named}


def _all_numeric(table: Table, free: list[int], option: str) -> list[int]:
    numeric = [i for i in free if table.is_numeric(i)]
    if free and not numeric:
        raise ValueError(f"{table.source} has no numbers in {_listed(table, free)}")
    if words := [i for i in free if i not in numeric]:
        table.notes.append(
            f"{table.source}: text columns were left out ({_listed(table, words)}). "
            f"To choose, use {option}."
        )
    return numeric


def _find_all(table: Table, texts: list[str] | None) -> list[int]:
    """Names may be listed with commas or spaces, unless a column has that very name."""

    def names(text: str) -> list[str]:
        if any(same_name(text, name) for name in table.names):
            return [text]
        if "," in text:
            return [name for name in text.split(",") if name.strip()]
        known = [*table.names, *map(str, range(1, len(table.names) + 1))]
        listed = all(any(same_name(word, name) for name in known) for word in text.split())
        return text.split() if listed and text.strip() else [text]

    indices = [table.find(name) for text in texts or () for name in names(text)]
    if len(set(indices)) < len(indices):
        raise ValueError("the same column is named twice")
    return indices


def _headed(table: Table, index: int, key: str) -> bool:
    return any(same_name(table.names[index], name) for name in (key, key.removesuffix("s")))


def _is_key(table: Table, index: int, family: Family) -> bool:
    return any(_headed(table, index, key) for key in family.data_keys)


def _listed(table: Table, indices: list[int]) -> str:
    return ", ".join(map(table.label, indices[:12])) + ", …" * (len(indices) > 12)
