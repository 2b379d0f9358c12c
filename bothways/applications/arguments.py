"""Read the arguments that applications have in common, or raise a ValueError that says why not."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from bothways.closed_form.data.alignment import by_label
from bothways.closed_form.types import Array
from bothways.closed_form.validate import measurements, positive, require, single, unknown, whole


def read_choice(kind: str, name: object, known: Collection[str]) -> str:
    if (key := str(name).lower()) not in known:
        raise unknown(kind, name, known)
    return key


def read_count(name: str, value: object, minimum: int, limit: int) -> int:
    number = single(name, whole(name, value, minimum=minimum))
    require(name, number, number <= limit, f"is past the limit of {limit:,}")
    return number


def read_positive(name: str, value: object) -> float:
    return single(name, positive(name, value))


def read_sample(name: str, values: object, *, empty: bool = False) -> Array:
    x = measurements(name, values)
    if x.size != x.shape[-1]:
        raise ValueError(f"{name} must be one list of numbers, but has shape {x.shape}")
    if not (x.size or empty):
        raise ValueError(f"{name} is empty")
    return x.ravel()


def read_whole_numbers(name: str, values: object, minimum: int = 0) -> Array:
    return np.asarray(whole(name, read_sample(name, values), minimum=minimum))


def one_per_key(name: str, values: Any, keys: Sequence[object]) -> list[Any]:
    """One value for each key, from a dict or a pandas Series, or a list in the keys' order."""
    if hasattr(values, "keys"):
        values, known = by_label(name, values), set(keys)
        if extra := [key for key in values if key not in known]:
            raise unknown(f"key in {name}:", extra[0], map(repr, keys[:20]))
        values = [values[key] for key in keys if key in values]
    listed = list(values) if np.iterable(values) else []
    if len(listed) != len(keys):
        raise ValueError(f"{name} needs one entry for each of: {', '.join(map(repr, keys[:20]))}")
    return listed


def find_positions(kind: str, wanted: Sequence[object], known: Sequence[object]) -> list[int]:
    for item in wanted:
        if item not in known:
            raise unknown(kind, item, map(str, known[:20]))
    return [known.index(item) for item in wanted]
