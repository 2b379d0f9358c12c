"""A family's data from values that were typed, or that stand in a file as a plain list."""

import re
from typing import Any

import numpy as np

from bothways.cli.options import parse_prior
from bothways.cli.output import remark
from bothways.cli.parsing import is_switch, observation_keys
from bothways.cli.request import Request
from bothways.closed_form.types import Array
from bothways.comparisons.catalog import Family
from bothways.reading.arguments import is_setting, read_list, read_settings, read_value
from bothways.reading.notation import is_missing, marks

TRUTH = {"true": True, "yes": True, "t": True, "false": False, "no": False, "f": False}
DIE_FACES = 6
PAIR = r"-?\d+,(0|[1-9]\d*)"


def accepts(family: Family, *args: object, **keys: object) -> bool:
    try:
        family.observe(*args, **keys)
    except ValueError:
        return False
    return True


def takes_any_label(family: Family) -> bool:
    """Whether any word is a valid label, as for a die. A coin takes only words such as H and T."""
    return accepts(family, ["any word at all"])


def read_keys(family: Family, settings: dict[str, str]) -> dict[str, Any]:
    """The keys other than the observations."""
    keys = {key: read_value(key, text) for key, text in settings.items()}
    for key, value in keys.items():
        if is_switch(family, key):
            keys[key] = (TRUTH | {"1": True, "0": False}).get(str(value).lower(), value)
        elif isinstance(value, list) and all(str(v).lower() in ("true", "false") for v in value):
            keys[key] = [TRUTH[entry.lower()] for entry in value]
    return keys


def from_words(
    family: Family, words: list[str], key: str | None, keys: dict[str, Any], request: Request
) -> dict[str, Any]:
    """`key` is what the user said that the words are, and `keys` are the other data."""
    first, *tally = observation_keys(family)
    if family.closed_form.table != "column":
        rows = _rows(first, words, request.decimal)
        # One list beside several responses, as in --X 1,2,3 --y 2,4,5, is a column.
        is_column = family.closed_form.table == "design" and _is_list(rows) and len(rows) == 1
        return {first: rows[0] if is_column and _is_list(rows[0]) else rows}
    if key in tally and is_setting(words[0]):
        return {key: read_settings(f"--{key}", " ".join(words))}
    if key and len(words) == 1 and not request.decimal and re.fullmatch(PAIR, words[0]):
        words = words[0].split(",")  # an option's value is a comma list, as in --counts 5,12
    values = read_list(key or first, words, request.decimal)
    if not family.closed_form.labels_ok or key in tally:
        if len(words) == 1 and re.fullmatch(r"[~./]*[^\W\d][^,;]*", words[0]):
            raise ValueError(f"{words[0]!r} is not a number, and no file has that name")
        return {key or first: values}
    for row, value in enumerate(values, 1):
        if is_missing(value):
            raise ValueError(f"{first} (row {row}) = {value!r} is missing")
    if tally and not key and all(map(marks, values)):
        require_labels(family, np.array(values, dtype=float), keys, request)
    return {first: values}


def require_labels(family: Family, numbers: Array, keys: dict[str, Any], request: Request) -> None:
    """Bare numbers may be labels, or how often each occurred. Go on only if they are labels."""
    first, tally = observation_keys(family)
    # A list among the other inputs, such as alpha, shows how many labels there are.
    stated = [
        *keys.values(),
        *(v for v in (parse_prior(request.prior) or {}).values() if _is_list(v)),
    ]
    size = next((len(v) if _is_list(v) else v for v in stated), None)
    if size is not None and len(numbers) != size:
        return  # they cannot be counts, since there is not one for each label
    faces = np.unique(numbers)
    like_a_die = np.isin(faces, np.arange(1, DIE_FACES + 1)).all() and len(numbers) != DIE_FACES
    many_repeats = len(numbers) >= max(3 * len(faces), 3 * DIE_FACES)
    if size is None and (like_a_die or many_repeats):
        remark(f"The numbers were read as {first}. If they are {tally}, add --{tally}.")
        return
    shown = " ".join(f"{number:g}" for number in numbers[:8]) + " …" * (len(numbers) > 8)
    question = f"are {shown} the {first} themselves, or how often each came up?"
    raise ValueError(f"{question} Add --{first} or --{tally}")


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _is_list(value: object) -> bool:
    return isinstance(value, list)


def _rows(name: str, words: list[str], decimal: str | None) -> Any:
    """A matrix in brackets, or one word to a row: 1,2 3,4."""
    if "[" in words[0]:
        return read_value(name, " ".join(words))
    if decimal == ",":
        return [read_list(name, [word], decimal) for word in words]
    rows = [read_value(name, row) for word in words for row in word.split(";") if row.strip()]
    return list(map(as_list, rows))
