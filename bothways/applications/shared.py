"""What several applications need: the three methods, labels, and results made of plain fields."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from bothways.closed_form.validate import Values, require, single, unknown, whole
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
