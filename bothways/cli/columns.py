"""Which columns of a table hold which of a family's keys."""

import re
from inspect import Parameter

from bothways.cli.parsing import is_switch, observation_keys
from bothways.cli.request import Request
from bothways.comparisons.catalog import Family
from bothways.reading.layout import same_name
from bothways.reading.table import DataTable

type Columns = dict[str, list[int]]

TALLY_HEADINGS = ("count", "counts", "frequency", "freq", "tally", "times", "occurrences", "n")
NOT_VALUES = ("true", "false", "none", "null", "nan", "inf", "infinity")


def columns_for_keys(family: Family, table: DataTable, settings: dict[str, str]) -> Columns:
    """The keys that were set to a column's name, as in `--exposure years`."""
    columns: Columns = {}
    for key, text in settings.items():
        is_name = any(same_name(text, name) for name in table.names) and not text.isdecimal()
        is_word = re.fullmatch(r"[^\W\d][^,;]*", text) and text.lower() not in NOT_VALUES
        wanted = is_name or (is_word and not family.closed_form.labels_ok)
        if wanted and not is_switch(family, key) and key != "names":
            columns[key] = [table.find(text)]
    return columns


def choose_columns(
    family: Family, table: DataTable, key: str | None, settings: dict[str, str], request: Request
) -> Columns:
    """`key` is what the user said that the observations are, and `settings` are the other keys."""
    kind, (first, *tally) = family.closed_form.table, observation_keys(family)
    columns, chosen = columns_for_keys(family, table, settings), _find_all(table, request.column)
    free = [i for i in table.content() if [i] not in columns.values()]
    if kind == "design":
        return _design(family, table, free, columns, request)
    request.refuse("response predictors no_intercept", f"to {family.name}")
    if kind == "matrix":
        return {first: chosen or _all_numeric(table, free, 2, "--column"), **columns}
    if len(chosen) > 1:
        raise ValueError(f"{family.name} takes one column, but {len(chosen)} were named")
    # A column whose heading is one of the other keys, such as exposure, supplies that key.
    unset = [name for name in family.data_keys if name not in (first, *tally, *settings)]
    headed = {k: [i] for k in unset for i in free if [i] != chosen and same_name(table.names[i], k)}
    if family.data_keys[first].default is Parameter.empty:  # they can only go with observations
        columns, free = columns | headed, [i for i in free if [i] not in headed.values()]
    elif not chosen and len(headed) == len(table.content()) > 1:
        return headed  # a summary, such as n, mean and sd
    counts = [i for i in chosen or free if table.names[i].lower() in TALLY_HEADINGS]
    if tally and key != first and (counts or key in tally):
        index = chosen[0] if chosen else _only(table, counts or free, numeric=True)
        labels = columns.pop("faces", None) or _tally_labels(family, table, free, index)
        return {tally[0]: [*labels, index]} | columns
    if not chosen and counts and sum(map(table.is_numeric, free)) > 1 and not tally:
        cause = f"it may be a table of frequencies, but {family.name} takes a row for each value"
        raise _choose(table, cause, free)
    return {first: chosen or [_one_column(family, table, free)]} | columns


def runs_across(family: Family, table: DataTable, key: str | None) -> bool:
    """Whether a table's one row holds all the observations, or a count below each label."""
    if not any(table.names):
        return family.closed_form.table == "column" and not family.closed_form.labels_ok
    (first, *tally), content = observation_keys(family), table.content()
    named = all(table.names[i].lower() not in ("", *TALLY_HEADINGS) for i in content)
    return key != first and all([tally, content[1:], named, *map(table.is_numeric, content)])


def _one_column(family: Family, table: DataTable, free: list[int]) -> int:
    (first, *tally), labels_ok = observation_keys(family), family.closed_form.labels_ok
    named = [i for i in free if _headed(table, i, first)]
    if named and not (len(free) > 1 and table.counts_rows(named[0])):
        return named[0]
    if labels_ok and len(free) == 2:
        if tally and table.is_numeric(free[1]):
            raise _choose(table, f"if its second column holds counts, add --{tally[0]}", free)
        if table.counts_rows(free[0]) and not table.is_numeric(free[1]):
            return free[1]
    return _only(table, free, numeric=not labels_ok)


def _tally_labels(family: Family, table: DataTable, free: list[int], counts: int) -> list[int]:
    """The column of labels beside the counts. pandas saves it unnamed, from `value_counts()`."""
    others, first = [i for i in free if i != counts], table.head(0)
    if not others and counts > 0 and first[0] and first != list(map(str, range(len(first)))):
        return [0]
    labels = [i for i in others if any(_headed(table, i, key) for key in family.data_keys)]
    labels = labels or [i for i in others if len(others) == 1 or not table.is_numeric(i)]
    if others and len(labels) != 1:
        raise _choose(table, "several columns might hold the labels", others, "--faces")
    return labels


def _only(table: DataTable, free: list[int], numeric: bool) -> int:
    """The one column that can hold the data. If there are several, the user must choose."""
    found = [i for i in free if not numeric or table.is_numeric(i)] or free
    if len(found) != 1:
        option = "--column" + ("" if any(table.names) else ", or read all as one list with --flat")
        raise _choose(table, f"{len(found)} columns might hold the data", found, option)
    if found[0] == table.content()[0] and table.content()[1:] and table.counts_rows(found[0]):
        raise _choose(table, f"{table.label(found[0])} may only number the rows", table.content())
    return found[0]


def _design(
    family: Family, table: DataTable, free: list[int], named: Columns, request: Request
) -> Columns:
    """A regression's columns. `free` are those that no option has `named` yet."""
    design, response, *_ = family.data_keys
    predictors = _find_all(table, request.predictors) + _find_all(table, request.column)
    headed = named.get(response) or [i for i in free if _headed(table, i, response)][:1]
    y = [table.find(request.response)] if request.response else headed
    if not y:
        raise _choose(table, "no column is named as the response", free, "--response")
    if y[0] in predictors:
        raise ValueError(f"{table.label(y[0])} is both response and predictor")
    predictors = predictors or _all_numeric(table, [i for i in free if [i] != y], 1, "--predictors")
    return {design: predictors, **named, response: y}


def _all_numeric(table: DataTable, free: list[int], fewest: int, option: str) -> list[int]:
    """All numeric columns. If there are more than `fewest`, none may look like row numbers."""
    numeric = [i for i in free if table.is_numeric(i)]
    if free and not numeric:
        raise ValueError(f"{table.source} has no numbers in {_listed(table, free)}")
    if words := [i for i in free if i not in numeric]:
        table.notes.append(f"{table.source}: text columns were left out ({_listed(table, words)}).")
    for counter in filter(table.counts_rows, numeric if len(free) > fewest else ()):
        raise _choose(table, f"{table.label(counter)} may only number the rows", numeric, option)
    return numeric


def _find_all(table: DataTable, texts: list[str] | None) -> list[int]:
    """Names may be listed with commas or spaces, unless a column has that very name."""
    known = [*table.names, *map(str, range(1, len(table.names) + 1))]
    indices: list[int] = []
    for text in texts or ():
        names = [name for name in text.split("," if "," in text else None) if name.strip()]
        whole, *parts = (any(same_name(n, other) for other in known) for n in (text, *names))
        indices += map(table.find, names if not whole and ("," in text or all(parts)) else [text])
    if len(set(indices)) < len(indices):
        raise ValueError("the same column is named twice")
    return indices


def _headed(table: DataTable, index: int, key: str) -> bool:
    """Whether a column is named after a key. X is not, since R gives that name to row names."""
    name = table.names[index]
    return name != "X" and any(same_name(name, each) for each in (key, key.removesuffix("s")))


def _choose(table: DataTable, why: str, among: list[int], option: str = "--column") -> ValueError:
    return ValueError(f"{table.source}: {why}. Choose from {_listed(table, among)} with {option}")


def _listed(table: DataTable, indices: list[int]) -> str:
    return ", ".join(map(table.label, indices[:12])) + ", …" * (len(indices) > 12)
