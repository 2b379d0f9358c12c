"""What several applications need: the three methods, labels, and results made of plain fields."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from bothways.closed_form.data.alignment import by_label
from bothways.closed_form.validate import Values, measurements, require, single, unknown, whole
from bothways.comparisons.plain import plain
from bothways.display.page import Shown

METHODS = {"ml": "ML", "map": "MAP", "bayes": "Bayes"}


@dataclass(frozen=True, eq=False, repr=False)
class Result(Shown):
    """A result whose JSON is its fields."""

    def to_dict(self) -> dict[str, Any]:
        return {name: plain(value) for name, value in vars(self).items()}


def choice(kind: str, name: object, known: Any) -> str:
    if (key := str(name).lower()) not in known:
        raise unknown(kind, name, known)
    return key


def how_many(name: str, value: object, minimum: int, limit: int) -> int:
    number = single(name, whole(name, value, minimum=minimum))
    require(name, number, number <= limit, f"is past the limit of {limit:,}")
    return int(number)


def generator(seed: object) -> np.random.Generator:
    return np.random.default_rng(None if seed is None else single("seed", whole("seed", seed)))


def read_sample(name: str, values: Any, *, empty: bool = False) -> Values:
    x = measurements(name, values)
    if x.size != x.shape[-1]:
        raise ValueError(f"{name} must be one list of numbers, but has shape {x.shape}")
    if not (x.size or empty):
        raise ValueError(f"{name} is empty")
    return x.ravel()


def read_labels(labels: Any, size: int) -> tuple[Values, Values]:
    """The distinct labels in order, and each example's position among them."""
    array = np.asarray(labels)
    array = array[:, 0] if array.shape[1:] == (1,) else array
    if array.shape != (size,):
        raise ValueError(f"there are {size:,} examples, but the labels have shape {array.shape}")
    if array.dtype.kind in "fO":
        missing = np.isin(array.astype(str), ("nan", "None", "<NA>", "NaT"))
        require("label", array, ~missing, "is missing")
    try:
        return np.unique(array, return_inverse=True)
    except TypeError:
        raise ValueError("the labels mix numbers and text: use one kind") from None


def require_classes(classes: Values) -> None:
    if len(classes) < 2:
        have = f"only one class, {str(classes[0])!r}" if len(classes) else "no examples"
        raise ValueError(f"a classifier needs at least 2 classes, but there is {have}")


def in_order(name: str, values: Any, keys: list[Any]) -> list[Any]:
    """One value for each key, from a dict or a pandas Series, or a list in the keys' order."""
    if hasattr(values, "keys"):
        values, known = by_label(name, values), set(keys)
        if strangers := [key for key in values if key not in known]:
            raise unknown(f"key in {name}:", strangers[0], map(repr, keys[:20]))
        values = [values[key] for key in keys if key in values]
    listed = list(values) if np.iterable(values) else []
    if len(listed) != len(keys):
        raise ValueError(f"{name} needs one entry for each of: {', '.join(map(repr, keys[:20]))}")
    return listed


def positions(kind: str, wanted: list[Any], known: list[Any]) -> list[int]:
    for item in wanted:
        if item not in known:
            raise unknown(kind, item, map(str, known[:20]))
    return [known.index(item) for item in wanted]


def standard_error(values: Values) -> Values:
    """Of the mean of independent values along the first axis."""
    return values.std(axis=0, ddof=1) / np.sqrt(len(values))


@contextmanager
def needing_scikit_learn(what: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{what} needs scikit-learn. Install it with: pip install scikit-learn", name=error.name
        ) from None
